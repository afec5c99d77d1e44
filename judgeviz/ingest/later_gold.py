"""Gold that arrives after the scores were read, or after a judge was run."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import pandas as pd

from judgeviz.errors import InputError
from judgeviz.ingest import cautions
from judgeviz.ingest.answers.verdicts import OUTSIDE
from judgeviz.ingest.build import build_reading, check_comparable
from judgeviz.ingest.formats.table import Table
from judgeviz.ingest.items import with_systems
from judgeviz.ingest.mapped_table import MappedTable
from judgeviz.ingest.options import ReadOptions
from judgeviz.ingest.problems import of_gold
from judgeviz.ingest.reading import Reading
from judgeviz.ingest.roles.assign import gold_roles, listed_columns
from judgeviz.ingest.roles.catalogue import SYSTEM_ROLES, Chosen, Roles
from judgeviz.ingest.scores import NOT_A_SCORE
from judgeviz.study.combine import clashing, disagreements, extended
from judgeviz.study.matching import check_gold_matches
from judgeviz.study.notice import Notice, coded
from judgeviz.study.responses import column_for
from judgeviz.study.study import ANY_CRITERION, GOLD_KEYS, Study

_READ_TOGETHER = "Read the scores and this file together"


class RatingsClashError(InputError):
    """The ratings may be corrections, or another rater's."""

    def __init__(self, file: str, item: str, rater: str) -> None:
        self.cause = f'{file} gives item "{item}" another rating than the study has from "{rater}".'
        super().__init__(
            f"{self.cause} If this is a second rater, name them in a rater column. If it is a "
            f'correction, write "{rater}" there.'
        )


def add_gold(study: Study, table: Table, options: ReadOptions) -> Reading:
    """The study with the table's ratings, each with its rater and the time. A rater's new rating
    of an item stands, and their earlier one is kept apart."""
    source = _with_roles(study, table, {**options.columns, **options.gold_columns})
    reading = _read(study, source, options)
    gold = reading.study.gold.assign(time=datetime.now(UTC))
    if options.rater and not source.roles["judge"]:
        several = gold["rater"].nunique() > 1
        gold["rater"] = (
            f"{options.rater}: " + gold["rater"].astype("str") if several else options.rater
        )
    added = replace(reading.study, items=_columns_of(reading.study, study, table.stem), gold=gold)
    check_comparable(study.design.plain, added.gold_scales)
    _check_labels(study, reading, table.name)
    _check_criteria(study, added, table.name)
    notices = coded("gold", _about_row_numbers(study, added, table.name))
    check_gold_matches(study, added)

    earlier = clashing(study.gold, added.gold, GOLD_KEYS)
    if len(earlier):
        if not (options.corrects or source.roles["judge"]):
            raise RatingsClashError(table.name, *earlier.iloc[0][["item", "rater"]])
        count = f"{len(earlier):,} rating{'s' * (len(earlier) != 1)}"
        corrects = f"{table.name} corrects {count}. The earlier ones are kept, and count no more."
        notices.append(Notice("corrected_gold", corrects))
    both = extended(study, replace(added, earlier_gold=earlier, notices=(*added.notices, *notices)))
    if study.gold_source and len(study.gold) and both.size > study.size:
        both = both.described(gold_source=f"partly {study.gold_source.removeprefix('partly ')}")
    return replace(reading, study=both)


def _with_roles(study: Study, table: Table, chosen: Chosen) -> MappedTable:
    source = MappedTable.of(table, gold_roles(table, chosen, roles_of(study)))
    for role, what in (("item", "the items' ids"), ("gold", "ratings")):
        if not source.roles[role]:
            raise InputError(
                f"{table.name} has no column of {what}. Map one of these as {role}: "
                f"{listed_columns(table)}."
            )
    longer = with_systems(source)
    return longer if longer.item.isin(study.items.index).any() else source


def roles_of(study: Study) -> Roles:
    """What a gold file is read beside, when its scores are a study already."""
    systems = {
        str(role): [study.item_roles[role]] for role in study.item_roles if role in SYSTEM_ROLES
    }
    return {"criteria": [name for name in study.criteria if name], **systems}


def _read(study: Study, source: MappedTable, options: ReadOptions) -> Reading:
    unrated = [
        (c.criterion or "", c.scale) for c in study.conditions if not study.gold_for(c.criterion)
    ]
    known, gold_scale = [*study.gold_scales.items(), *unrated], options.gold_scale
    if not unrated and len(scales := set(study.gold_scales.values())) == 1:
        gold_scale = gold_scale or scales.pop()
    nominal = bool(known) and not any(scale.ordered for _, scale in known)
    notes = list(cautions.about_roles([source], options.columns))
    settled = replace(options, gold_scale=gold_scale, nominal=nominal)
    criteria = [name or "" for name in study.criteria]
    return build_reading(study.name, [], source, settled, notes, known, criteria)


def _check_labels(study: Study, reading: Reading, file: str) -> None:
    """Dropping the ratings that a judge never gives would flatter it."""
    guessed = any(c.scale_inferred and not c.scale.ordered for c in study.conditions)
    if guessed and reading.problems["problem"].isin(map(of_gold, (OUTSIDE, NOT_A_SCORE))).any():
        raise InputError(
            f"{file} has labels that the study's scale lacks, since that was inferred from the "
            f"judges' answers. {_READ_TOGETHER}."
        )


def _check_criteria(study: Study, added: Study, file: str) -> None:
    criteria = {*study.gold_scales, *added.gold_scales}
    if ANY_CRITERION in criteria and len(criteria) > 1:
        has, lacks = ("the study's gold", file)[:: 1 if ANY_CRITERION in added.gold_scales else -1]
        raise InputError(
            f"There are criteria in {has} and none in {lacks}, so one would hide the other. "
            "Name them in both, or in neither."
        )


def _about_row_numbers(study: Study, added: Study, file: str) -> Iterator[str]:
    """A study does not record whether its ids were given, so ids that count from 1 may be rows."""
    ids = study.items.index
    if not ids.equals(pd.RangeIndex(1, len(ids) + 1).astype("str")):
        return
    said = f"The study's items are numbered from 1 to {len(ids):,}, perhaps only by their rows"
    if len(other := added.items.index.difference(ids)):
        raise InputError(
            f'{said}, and {file} has an item "{other[0]}". {_READ_TOGETHER}, each with its ids.'
        )
    for text in filter(None, (column_for(study, role) for role in ("response", "response_a"))):
        theirs = added.items.get(f"{text} ({Path(file).stem})")
        known = study.items[text].reindex(added.items.index)
        if theirs is not None and disagreements(known, theirs).mean() > 0.5:
            raise InputError(
                f'{said}, and {file} has another "{text}" for most of its numbers. It was '
                "made from other rows, or from these in another order."
            )
    yield f"{said}. Check that {file} numbers them alike."


def _columns_of(added: Study, study: Study, file: str) -> pd.DataFrame:
    """A column that disagrees with the study's of that name is kept beside it."""
    known = study.items.reindex(added.items.index)
    differing = {
        name: f"{name} ({file})"
        for name, cells in added.items.items()
        if name in known and disagreements(known[name], cells).any()
    }
    return added.items.rename(columns=differing)
