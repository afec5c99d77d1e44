"""Entries divided into conditions and gold, each with the scale that was declared for it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from judgeviz import limits
from judgeviz.errors import InputError
from judgeviz.ingest.entries import SETTING
from judgeviz.ingest.formats.table import Export
from judgeviz.ingest.keys import combined
from judgeviz.ingest.logprobs import offered_scale
from judgeviz.ingest.mapped_table import MappedTable
from judgeviz.ingest.options import ReadOptions
from judgeviz.ingest.scales import declared_scale
from judgeviz.ingest.scores import RawScores
from judgeviz.numerals import to_numbers
from judgeviz.study.condition import Condition, Provenance, Setting
from judgeviz.study.scale import Scale

_CONDITION_KEYS = ("file", "judge", "variant", "criterion", "scale", "temperature")


def split_off_people(
    entries: pd.DataFrame, humans: Sequence[str]
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The judges' entries, and the people's."""
    names, chosen = entries["judge"].cat.categories, set()
    for human in humans:
        alike = (names.str.casefold() == human.casefold()) | (
            to_numbers(names) == to_numbers(pd.Index([human]))[0]
        )
        if not alike.any():
            raise InputError(
                f'"{human}" is marked as a person, and is not among the judges: '
                f"{', '.join(names[:20])}."
            )
        chosen |= {human} if human in names else set(names[alike])
    if not chosen:
        return entries, entries[:0]
    people = entries["judge"].isin(chosen)
    if people.all():
        raise InputError("Every judge is marked as a person, which leaves none to audit.")
    return entries[~people].reset_index(drop=True), entries[people]


def judged_series(
    entries: pd.DataFrame, sources: Mapping[str, MappedTable], options: ReadOptions
) -> dict[RawScores, Scale | None]:
    keys = [name for name in entries if name in _CONDITION_KEYS or name.startswith(SETTING)]
    grouped = entries.groupby(combined(entries[keys]), sort=False)
    limits.check_study_size(len(entries), grouped.ngroups)
    default, found = options.parsed(options.scale), {}
    for _, rows in grouped:
        source = sources[rows["file"].iloc[0]]
        scored = bool(source.roles["score"] or source.roles["judges"])
        series = RawScores(rows, from_answers=not scored and bool(source.roles["answer"]))
        scale = declared_scale(series.first, default, options.nominal)
        if source.table.export:
            found[series] = _export_scale(series, source.table.export, scale)
            continue
        offered = offered_scale(source.table, options.nominal)
        if scale or not offered or (offered.labels and scored and not series.labels()):
            found[series] = scale
        elif offered.labels or offered.low <= 1 or offered.size > 3:
            found[series] = offered
        else:  # Columns for only the few levels that came up.
            found[replace(series, offered=tuple(offered.levels))] = None
    return found


def _export_scale(series: RawScores, export: Export, declared: Scale | None) -> Scale | None:
    """An export mixes criteria of numbers and of words, so a declared scale holds where it fits."""
    words = {label.casefold() for label in series.labels()}
    offered = {label.casefold() for label in declared.labels} if declared else set()
    if declared and (series.from_answers or words & offered or not (words or offered)):
        return declared
    return export.scales.get(series.first["criterion"], export.scales.get(""))


def gold_series(ratings: pd.DataFrame, options: ReadOptions) -> dict[RawScores, Scale | None]:
    """People who share the judge column share the judges' scale, unless gold has its own."""
    default = options.parsed(options.gold_scale or (options.scale if options.humans else None))
    found: dict[RawScores, Scale | None] = {}
    for _, rows in ratings.groupby("criterion", observed=True, sort=False):
        series, spelled = RawScores(rows, gold=True), rows.drop_duplicates("scale")
        scales = {declared_scale(e, default, options.nominal) for _, e in spelled.iterrows()}
        if len(scales) > 1 and not options.gold_scale:
            raise InputError(
                f"People rated on several scales ({', '.join(spelled['scale'])}), and gold needs "
                "one for each criterion. Keep the rows of one."
            )
        found[series] = default if options.gold_scale else scales.pop()
    return found


def condition_of(series: RawScores, scale: Scale, inferred: bool, source: MappedTable) -> Condition:
    first = series.first
    named = source.roles.get("judge") or source.roles.get("judges")
    return Condition(
        judge=first["judge"],
        scale=scale,
        variant=first["variant"] or None,
        criterion=first["criterion"] or None,
        temperature=float(first["temperature"]) if first["temperature"] else None,
        settings={
            name.removeprefix(SETTING): _setting(text)
            for name, text in first.items()
            if name.startswith(SETTING) and text
        },
        scale_inferred=inferred,
        provenance=Provenance(judge_unnamed=not named),
    )


def _setting(text: str) -> Setting:
    number = float(to_numbers(pd.Index([text]))[0])
    if np.isnan(number):
        return text
    return int(number) if number.is_integer() else number
