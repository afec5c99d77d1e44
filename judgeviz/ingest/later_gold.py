"""Gold that arrives after the scores were read, or after a judge was run."""

from dataclasses import replace

from judgeviz.errors import InputError
from judgeviz.ingest import cautions
from judgeviz.ingest.build import Reading, build_reading, check_comparable
from judgeviz.ingest.roles import Chosen, gold_roles, listed_columns
from judgeviz.ingest.series import Declared
from judgeviz.ingest.source import Source
from judgeviz.ingest.tables import Table
from judgeviz.study.combine import combine_studies
from judgeviz.study.study import Study


def add_gold(study: Study, table: Table, chosen: Chosen, gold_scale: str | None) -> Reading:
    """The study with the table's ratings, beside any that it has."""
    source = Source.of(table, gold_roles(table, chosen))
    for role, what in (("item", "the items' ids"), ("gold", "ratings")):
        if not source.roles[role]:
            raise InputError(
                f"{table.name} has no column of {what}. Map one of these as {role}: "
                f"{listed_columns(table)}."
            )
    judged = [(condition.criterion or "", condition.scale) for condition in study.conditions]
    unrated = [own for own in judged if not study.gold_for(own[0])]
    known = [*study.gold_scales.items(), *unrated]
    if not unrated and len(scales := set(study.gold_scales.values())) == 1:
        gold_scale = gold_scale or str(scales.pop())
    nominal = bool(known) and not any(scale.ordered for _, scale in known)
    notes = list(cautions.about_roles([source], chosen))
    declared = Declared(gold_scale=gold_scale, nominal=nominal)
    reading = build_reading(study.name, [], source, declared, notes, known)

    gold = reading.study
    check_comparable(study.conditions, gold.gold_scales)
    criteria = {condition.id: condition.criterion or "" for condition in study.conditions}
    scored = study.decisions[["item"]].assign(criterion=study.decisions["condition"].map(criteria))
    warnings = (*gold.warnings, *cautions.about_gold(scored, gold.gold, gold.gold_scales))
    both = combine_studies([study, replace(gold, warnings=warnings)])
    return replace(reading, study=replace(both, description=study.description))
