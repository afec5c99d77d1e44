"""Cells that hold several ratings or sampled answers, as in `[4, 5, 4]`."""

import ast
import json
import re
import warnings
from contextlib import suppress

import numpy as np
import pandas as pd

from judgeviz import limits
from judgeviz.arrays import Ints
from judgeviz.ingest.formats.records import cell_text
from judgeviz.ingest.formats.table import categories

_BARE_SEPARATOR = re.compile(r"\s*[,;|]\s*")
_LONGEST_LITERAL = 1_000_000


def spread_lists(entries: pd.DataFrame, read: str, coder: str) -> pd.DataFrame:
    """An entry for each member of the lists in the column `read`, each with a `coder` of its own.
    Beside a list of scores, a list of as many answers is spread with it."""
    codes = entries[read].cat.codes.to_numpy()
    members, sizes, is_list = list_members(entries[read].cat.categories, bare=read == "text")
    if not is_list.any():
        return entries
    counts = sizes[codes]
    limits.check_decisions(int(counts.sum()))
    owner = np.repeat(np.arange(len(entries)), counts)
    seat = np.arange(len(owner)) - (counts.cumsum() - counts)[owner]
    spread = entries.iloc[owner].reset_index(drop=True)
    spread[read] = members[(sizes.cumsum() - sizes)[codes[owner]] + seat]
    if read == "text" and "answer" in spread:
        spread["answer"] = _beside(spread["answer"], counts[owner], seat)
    spread[coder] = _seated(spread[coder], seat)
    return spread


def list_members(texts: pd.Index, bare: bool) -> tuple[pd.Categorical, Ints, np.ndarray]:
    """All the texts' members end to end, how many each has, and which are lists at all."""
    sizes, is_list = np.ones(len(texts), dtype=np.int64), np.zeros(len(texts), dtype=bool)
    bracketed = np.flatnonzero(texts.str.startswith("[") & texts.str.endswith("]"))
    if not len(bracketed):
        return pd.Categorical([]), sizes, is_list
    listed = [[text] for text in texts.tolist()]
    for at in bracketed:
        if (found := _parsed(listed[at][0], bare)) is not None:
            listed[at], sizes[at], is_list[at] = found or [""], len(found) or 1, True
    flat = pd.Series([member for own in listed for member in own], dtype="str").str.strip()
    return categories(flat), sizes, is_list


def _parsed(text: str, bare: bool) -> list[str] | None:
    """As JSON or Python writes a list, or if `bare`, as NumPy or a person does. A judge's own
    brackets, as in `[[7]]`, are no list."""
    inside = text[1:-1].strip()
    if bare and not re.search(r"""["'\[]""", inside):
        members = _BARE_SEPARATOR.split(inside)
        if len(members) == 1 and not re.search(r"[a-z] [a-z]", inside):
            members = inside.split()
        return ["" if member in ("None", "null") else member for member in members]
    for parse in (json.loads, ast.literal_eval) if len(text) < _LONGEST_LITERAL else ():
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            with warnings.catch_warnings(action="ignore"):
                members = parse(text)
            if isinstance(members, list) and not any(isinstance(m, list) for m in members):
                return [cell_text(member) for member in members]
    return None


def _beside(answers: pd.Series, counts: Ints, seat: Ints) -> pd.Categorical:
    texts, codes = answers.cat.categories, answers.cat.codes.to_numpy()
    members, sizes, is_list = list_members(texts, bare=False)
    paired = is_list[codes] & (sizes[codes] == counts)
    choices = categories(pd.concat([pd.Series(texts), pd.Series(members, dtype="str")]))
    return choices[np.where(paired, len(texts) + (sizes.cumsum() - sizes)[codes] + seat, codes)]


def _seated(coders: pd.Series, seat: Ints) -> pd.Categorical:
    names = coders.cat.categories
    codes, pairs = pd.factorize(seat * len(names) + coders.cat.codes.to_numpy())
    seated = [f"{names[pair % len(names)]} {pair // len(names) + 1}".strip() for pair in pairs]
    return categories(pd.Series(seated, dtype="str"))[codes]
