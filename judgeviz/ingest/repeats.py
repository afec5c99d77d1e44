"""Rows that score the same item under the same condition again: runs, copies, or a question."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from judgeviz.arrays import Bools, Ints
from judgeviz.ingest import names
from judgeviz.ingest.columns import Column, survey
from judgeviz.ingest.entries import place
from judgeviz.ingest.keys import combined, first_of_each, turns
from judgeviz.ingest.mapped_table import KEY_ROLES, MappedTable
from judgeviz.ingest.questions import Choice, UnsureError
from judgeviz.study.mapping import Repeats
from judgeviz.study.tables import DECISION_KEYS

_EVEN = 0.8
_COLUMNS_TRIED = 30
_KEYS = names.IDS | names.words("turn step version swapped position order rank")
_REMARKS = names.words("raw notes note")


@dataclass(frozen=True)
class Settled:
    """The entries that count, with a name for each run or rater, and those that do not."""

    entries: pd.DataFrame
    coders: pd.Categorical
    left_out: pd.DataFrame
    problem: str = ""
    note: str = ""


def settle_runs(
    entries: pd.DataFrame, sources: Sequence[MappedTable], how: Repeats | None
) -> Settled:
    key = combined(entries[DECISION_KEYS])
    turn = turns(key)
    if not turn.any():
        return Settled(entries, _named(entries["run"], turn), entries[:0])
    again = turn > 0
    source = next(s for s in sources if s.table.name == entries["file"][again].iloc[0])
    how = how or (source.table.export.repeats if source.table.export else None)
    if how:
        earlier = (turns(key[::-1])[::-1] > 0) & (how == "last")
        return _without(entries, "run", key, earlier, "replaced by a later row", "runs")
    # Where each rater has a row, the judge's score is only copied down beside them.
    copies, by_rater = _copies(entries, key), any(_gain(source, c) for c in source.roles["gold"])
    unnamed = (entries["run"] == "").to_numpy() & (not by_rater)
    runs = unnamed & _repeat_evenly(entries["condition"], turn)
    all_copied = runs.any() and copies[runs & again].all()
    doubtful, columns = again & ~runs & ~copies, _telling_apart(source)
    if doubtful.any() or all_copied or (columns and not by_rater):
        raise _question(entries[doubtful if doubtful.any() else again], source, columns, all_copied)
    return _without(entries, "run", key, copies & ~runs, "an exact copy, which counts once", "runs")


def split_off_copied_gold(ratings: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Files of scores may each repeat the gold. Gives the ratings that count, and those copies."""
    if ratings["file"].nunique() < 2:
        return ratings, ratings[:0].assign(rater="")
    same = ["item", "criterion", "judge"]
    turn = turns(combined(ratings[["file", *same]]))
    copies = ratings.assign(turn=turn).duplicated([*same, "score", "turn"]).to_numpy()
    return ratings[~copies], ratings.assign(rater=_named(ratings["judge"], turn))[copies]


def settle_raters(
    ratings: pd.DataFrame, sources: Sequence[MappedTable], how: Repeats | None
) -> Settled:
    """Where no column names the rater, an item's several rows are several people's."""
    key = combined(ratings[["criterion", "item", "judge"]])
    turn = turns(key)
    if not turn.any():
        return Settled(ratings, _named(ratings["judge"], turn), ratings[:0])
    source = next(s for s in sources if s.table.name == ratings["file"][turn > 0].iloc[0])
    named = (ratings["judge"].astype("str") != ratings["column"].astype("str")).to_numpy()
    copies = _copies(ratings, key) & (named | ~_repeat_evenly(ratings["criterion"], turn))
    if how == "last":
        earlier = (turns(key[::-1])[::-1] > 0) & named
        return _without(
            ratings, "judge", key, earlier, "replaced by a later row", "further ratings"
        )
    doubtful = (turn > 0) & named & ~copies
    columns = _telling_apart(source) if how is None and not source.scored else []
    if how is None and (doubtful.any() or columns):
        first = ratings[doubtful if doubtful.any() else turn > 0].iloc[0]
        choices = [_as_part_of_the_id(source, column) for column in columns[:2]]
        choices += [
            Choice("Each counts as a rating of its own", {"repeats": "runs"}),
            Choice("The last is a correction, and stands", {"repeats": "last"}),
        ]
        raise UnsureError(f"{place(first)}: item {first['item']} is rated again. Why?", choices)
    return _without(
        ratings, "judge", key, copies & named, "an exact copy, which counts once", "further ratings"
    )


def _without(
    entries: pd.DataFrame, coder: str, key: Ints, dropped: Bools, problem: str, rest: str
) -> Settled:
    kept, turn, said = entries[~dropped], turns(key[~dropped]), []
    for rows, fate in (
        (entries[dropped], f"is {problem}"),
        (kept[turn > 0], f"counts among {rest}"),
    ):
        if len(rows):
            more = f", as with {len(rows) - 1:,} more" if len(rows) > 1 else ""
            said.append(
                f"{place(rows.iloc[0])} repeats item {rows['item'].iloc[0]} and {fate}{more}."
            )
    return Settled(kept, _named(kept[coder], turn), entries[dropped], problem, " ".join(said))


def _copies(entries: pd.DataFrame, key: Ints) -> Bools:
    said = entries.filter(["answer", "reasoning"]).assign(
        key=pd.factorize(key)[0], score=pd.factorize(entries["score"])[0] + 1
    )
    return ~first_of_each(combined(said))


def _repeat_evenly(owner: pd.Series, turn: Ints) -> Bools:
    """For each entry, whether nearly all of its condition's items come several times."""
    codes, size = owner.cat.codes.to_numpy(), len(owner.cat.categories)
    items, twice = (np.bincount(codes[turn == nth], minlength=size) for nth in (0, 1))
    most = pd.Series(turn).groupby(codes).max().reindex(range(size), fill_value=0).to_numpy() + 1
    usual = np.bincount(codes, minlength=size) / np.maximum(items, 1)
    return ((twice >= _EVEN * items) & (most <= 2 * usual))[codes]


def _telling_apart(source: MappedTable) -> list[str]:
    """Columns without a role in which the repeated rows differ, the likeliest key first. Ids of
    calls, times, prices and other scores differ between any runs."""
    if source.table.export:
        return []
    taken, found = set(source.columns(*source.roles.keys() - {"other"})), {}
    for column in [c for c in survey(source.table).values() if c.title not in taken][
        :_COLUMNS_TRIED
    ]:
        spare = column.is_measure or column.words & (names.REASONING | _REMARKS)
        scored = column.kind in ("numbers", "labels") and (
            column.is_named_a_score or column.by_people
        )
        is_a_key = column.words & _KEYS or (spare and _is_crossed(source, column))
        if column.words & names.CALLS or scored or (spare and not is_a_key):
            continue
        values = len(source.table.coded(column.title).cat.categories)
        if (values < len(source.item) or column.kind == "text") and (
            gain := _gain(source, column.title)
        ):
            found[column.title] = -gain, values
    return sorted(found, key=found.__getitem__)


def _is_crossed(source: MappedTable, column: Column) -> bool:
    """Each item comes once with each of its values, as with a `top_k` and never a latency."""
    if not column.repeats or column.words & (names.RUNS | {"attempts", "iteration", "retries"}):
        return False
    rows, values = len(source.item), len(source.table.coded(column.title).cat.categories)
    return values > 1 and _gain(source, column.title) * values == rows * (values - 1)


def _gain(source: MappedTable, title: str) -> int:
    """How many more rows the column tells apart than the item and the condition do."""
    key = {"": source.item} | {c: source.table.coded(c) for c in source.columns(*KEY_ROLES)}
    longer = key | {title: source.table.coded(title)}
    without, with_it = (
        len(pd.unique(combined(pd.DataFrame(columns)))) for columns in (key, longer)
    )
    return with_it - without


def _question(
    again: pd.DataFrame, source: MappedTable, columns: list[str], copied: bool
) -> UnsureError:
    first, choices = again.iloc[0], []
    question = f"{place(first)}: item {first['item']} is scored again by the same judge"
    question += f", as in {len(again) - 1:,} more. " if len(again) > 1 else ". "
    if columns:
        column = columns[0]
        question += f'The column "{column}" tells the rows apart. What is it?'
        choices.append(_as_part_of_the_id(source, column))
        roles = {
            "system": "the system that was judged",
            "judge": "the judge",
            "variant": "the judge's prompt",
            "criterion": "the criterion",
        }
        if survey(source.table)[column].kind != "text":
            free = [role for role in roles if not source.roles[role]]
            choices += [
                Choice.mapping(f'"{column}" is {roles[role]}', **{role: [column]}) for role in free
            ]
            if len(free) < len(roles):
                settings = [*source.roles["settings"], column]
                choices.append(
                    Choice.mapping(f'"{column}" is a setting of the judge', settings=settings)
                )
    else:
        question += (
            "The scores are the same throughout. Are they copies?" if copied else "Which counts?"
        )
    last = "They are copies, and count once" if copied else "The last replaces the earlier ones"
    choices.append(Choice(last, {"repeats": "last"}))
    choices.append(Choice("Each row is of another response", {"repeats": "items"}))
    if not first["run"]:
        choices.append(Choice("They are repeated runs on the same response", {"repeats": "runs"}))
    return UnsureError(question, choices)


def _as_part_of_the_id(source: MappedTable, column: str) -> Choice:
    words = f'Each "{column}" is another item'
    return Choice.mapping(words, item=[*source.roles["item"], column])


def _named(coders: pd.Series, turn: Ints) -> pd.Categorical:
    """A name for each run or rater that is unique on its item."""
    spelled = coders.cat.categories
    if any(name.isdecimal() for name in spelled):
        spelled = [name or "unnamed" for name in spelled]  # Numbering them would repeat a name.
    codes, pairs = pd.factorize(turn * len(spelled) + coders.cat.codes.to_numpy())
    labels = [_nth(spelled[pair % len(spelled)], pair // len(spelled) + 1) for pair in pairs]
    return pd.Categorical(labels)[codes]


def _nth(name: str, count: int) -> str:
    if not name:
        return str(count)
    return name if count == 1 else f"{name} ({count})"
