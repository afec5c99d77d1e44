"""The whole mapping that some files were read with, to show and to keep."""

from collections.abc import Iterator, Sequence

from judgeviz.ingest.columns import survey
from judgeviz.ingest.formats.table import Table
from judgeviz.ingest.questions import quoted
from judgeviz.study.batch import Batch
from judgeviz.study.mapping import Mapping, Roles
from judgeviz.study.study import Study


def mapping_used(study: Study, said: Mapping, tables: Sequence[Table] = ()) -> Mapping:
    """What was `said`, with a role for every column. A scale that was inferred is left out.

    A column that is empty in `tables` is left out too, since the next file may fill it.
    """
    empty = {
        title for table in tables for title, column in survey(table).items() if not column.cells
    }
    scores, gold = (
        _shared(
            [
                _roles(batch, empty)
                for batch in study.batches
                if batch.kind == kind and batch.mapping
            ]
        )
        for kind in ("scores", "gold")
    )
    stated = {name or "all": c.lower_is_better for name, c in study.declared_criteria.items()}
    directions = {
        "lower_is_better": [name for name, lower in stated.items() if lower],
        "higher_is_better": [name for name, lower in stated.items() if lower is False],
    }
    return Mapping.of(
        **said.said | directions | {"columns": scores or said.columns, "gold_columns": gold}
    )


def remarks_on(study: Study) -> Iterator[str]:
    inferred = {
        "scale": [c.scale for c in study.conditions if c.scale_inferred],
        "gold_scale": [study.gold_scales[name] for name in sorted(study.inferred_gold)],
    }
    for key, scales in inferred.items():
        for scale in dict.fromkeys(scales):
            yield f'Inferred, so worked out again from each file: {key} = "{scale}"'


def remarks_on_the_rest(table: Table, settled: Roles) -> Iterator[str]:
    """The columns that a doubt has left with no role, so that any reading can be written."""
    taken = {title for titles in settled.values() for title in titles}
    for title, column in survey(table).items():
        if title not in taken and column.cells:
            yield f'No role yet: "{title}", which holds {quoted([*column.counts], 3)}'


def _roles(batch: Batch, empty: set[str]) -> Roles:
    assert batch.mapping
    unused = [title for title, role in batch.columns.items() if not role and title not in empty]
    roles = {role: titles for role, titles in batch.mapping.columns.items() if role != "other"}
    return roles | {"other": unused} if unused else roles


def _shared(files: list[Roles]) -> Roles:
    """One mapping holds for all the files, so it has only the roles on which they agree."""
    if not files:
        return {}
    return {
        role: titles
        for role, titles in files[0].items()
        if all(each.get(role) == titles for each in files)
    }
