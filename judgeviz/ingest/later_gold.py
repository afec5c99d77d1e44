"""Gold that arrives after the scores were read, or after a judge was run."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from judgeviz.errors import InputError
from judgeviz.ingest import cautions
from judgeviz.ingest.build import Reading, build_reading, check_comparable
from judgeviz.ingest.roles import Chosen, gold_roles, listed_columns
from judgeviz.ingest.series import Declared
from judgeviz.ingest.source import Source
from judgeviz.ingest.tables import Table
from judgeviz.study.combine import GOLD_KEYS, combine_studies, disagreements, pooled
from judgeviz.study.study import ANY_CRITERION, Study

_READ_TOGETHER = "Read the scores and this file together"


def add_gold(study: Study, table: Table, chosen: Chosen, gold_scale: str | None) -> Reading:
    """The study with the table's ratings, beside any that it has."""
    reading = _read(study, table, chosen, gold_scale)
    added = reading.study
    check_comparable(study.conditions, added.gold_scales)
    _check_labels(study, reading, table.name)
    _check_beside_earlier_gold(study, added, table.name)
    notes = [*added.warnings, *_about_row_numbers(study, added, table.name)]
    list(_about_matching(study, added))  # For its refusals: some of these ratings must be of use.

    both = combine_studies([study, replace(added, items=_own_columns(study, added, table.stem))])
    earlier = [note for note in study.warnings if not cautions.is_about_matching(note)]
    mixed = study.gold_source and len(study.gold) and not study.gold_source.startswith("partly")
    result = replace(
        both,
        description=study.description,
        gold_source=f"partly {study.gold_source}" if mixed else study.gold_source,
        warnings=tuple(dict.fromkeys([*earlier, *notes, *_about_matching(study, both)])),
    )
    return replace(reading, study=result)


def _read(study: Study, table: Table, chosen: Chosen, gold_scale: str | None) -> Reading:
    source = Source.of(table, gold_roles(table, chosen))
    for role, what in (("item", "the items' ids"), ("gold", "ratings")):
        if not source.roles[role]:
            raise InputError(
                f"{table.name} has no column of {what}. Map one of these as {role}: "
                f"{listed_columns(table)}."
            )
    unrated = [
        (c.criterion or "", c.scale) for c in study.conditions if not study.gold_for(c.criterion)
    ]
    known = [*study.gold_scales.items(), *unrated]
    if not unrated and len(scales := set(study.gold_scales.values())) == 1:
        gold_scale = gold_scale or str(scales.pop())
    nominal = bool(known) and not any(scale.ordered for _, scale in known)
    notes = list(cautions.about_roles([source], chosen))
    declared = Declared(gold_scale=gold_scale, nominal=nominal)
    return build_reading(study.name, [], source, declared, notes, known)


def _check_labels(study: Study, reading: Reading, file: str) -> None:
    """Dropping the ratings that a judge never gives would flatter it."""
    guessed = any(c.scale_inferred and not c.scale.ordered for c in study.conditions)
    if guessed and reading.problems["problem"].astype("str").str.contains("scale").any():
        raise InputError(
            f"{file} has labels that the study's scale lacks, since that was inferred from the "
            f"judges' answers. {_READ_TOGETHER}."
        )


def _check_beside_earlier_gold(study: Study, added: Study, file: str) -> None:
    criteria = {*study.gold_scales, *added.gold_scales}
    if ANY_CRITERION in criteria and len(criteria) > 1:
        has, lacks = ("the study's gold", file)[:: 1 if ANY_CRITERION in added.gold_scales else -1]
        raise InputError(
            f"There are criteria in {has} and none in {lacks}, so one would hide the other. "
            "Name them in both, or in neither."
        )
    _, clashes = pooled([study.gold, added.gold], GOLD_KEYS)
    if len(clashes):
        raise InputError(
            f'{file} gives item "{clashes["item"].iloc[0]}" another rating than the study has '
            "from the same rater. If this is a second rater, name them in a rater column."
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
    yield f"{said}. Check that {file} numbers them alike."


def _about_matching(study: Study, rated: Study) -> Iterator[str]:
    criteria = {condition.id: condition.criterion or "" for condition in study.conditions}
    scored = study.decisions[["item"]].assign(criterion=study.decisions["condition"].map(criteria))
    return cautions.about_gold(scored, rated.gold, rated.gold_scales)


def _own_columns(study: Study, added: Study, file: str) -> pd.DataFrame:
    """A column that disagrees with the study's of that name is kept beside it."""
    known = study.items.reindex(added.items.index)
    differing = {
        name: f"{name} ({file})"
        for name, own in added.items.items()
        if name in known and disagreements(known[name], own).any()
    }
    return added.items.rename(columns=differing)
