"""More scores or gold for a saved study, as a batch that can be taken out again."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import pandas as pd

from judgeviz import limits
from judgeviz.errors import InputError
from judgeviz.ingest import direction
from judgeviz.ingest.additions import is_known, joined, possible_ids, quick_addition
from judgeviz.ingest.checks import checked
from judgeviz.ingest.formats.table import Table
from judgeviz.ingest.mapped_table import MappedTable
from judgeviz.ingest.propose.files import (
    as_before,
    for_the_studys_judge,
    holds_only_gold,
    propose_scores,
)
from judgeviz.ingest.questions import quoted
from judgeviz.ingest.read import (
    File,
    is_study,
    mapping_of,
    read_batches,
    read_files,
    read_tables,
    with_tables,
)
from judgeviz.ingest.reading import Reading
from judgeviz.ingest.times import read_time
from judgeviz.storage.store import StudyFolder, store_at
from judgeviz.study.batch import Batch
from judgeviz.study.batches import as_one_batch, refreshed, without_batch
from judgeviz.study.combine import with_addition
from judgeviz.study.mapping import SCORE_ROLES, Mapping
from judgeviz.study.study import Study


def add(
    study: str | os.PathLike[str],
    data: File | Sequence[File] = (),
    *,
    gold: File | None = None,
    batch: str | None = None,
    time: str | datetime | None = None,
    replaces: str | None = None,
    mapping: str | os.PathLike[str] | None = None,
    **keywords: Any,
) -> tuple[Batch, ...]:
    """Add scores or gold to a saved study, which is created if need be. Returns the new batches.

    The same file twice counts once. A file is read as the last one with its columns was.

    Parameters
    ----------
    study
        The study's folder, or its `.judgeviz` file.
    data
        A path or a DataFrame, or a list of them. With neither this nor `gold`, the keywords correct
        the study's scales and directions.
    gold
        A table of reference ratings.
    batch
        The batch's name. By default it is the file's.
    time
        When the scores were given, for rows that do not say, such as "2025-03-01".
    replaces
        The name of a batch that this takes the place of, as when its file was misread. The study as
        it was goes to the trash.
    mapping, **keywords
        As for `read_study`.

    Examples
    --------
    >>> import pandas as pd, judgeviz
    >>> march = pd.DataFrame({"item": ["a", "b"], "score": [2, 5]})
    >>> april = pd.DataFrame({"item": ["c", "d"], "score": [1, 3]})
    >>> _ = judgeviz.add("support", march, batch="March")
    >>> _ = judgeviz.add("support", april, batch="April")
    >>> [batch.name for batch in judgeviz.read_study("support").batches]
    ['March', 'April']
    """
    if not isinstance(study, str | os.PathLike):
        raise InputError(
            "Give the path of a saved study. To join studies in memory, use read_study."
        )
    said = mapping_of(mapping, **keywords)
    files = data if isinstance(data, list | tuple) else [data]
    delivery = Delivery.of(files, [] if gold is None else [gold], said, batch, time, replaces)
    return add_to_stored(Path(study), delivery, said)[1]


@dataclass(frozen=True)
class Delivery:
    """Tables and studies to add, with the `name` and `time` that the user gives their batch, and
    the name or id of a batch that it `replaces`."""

    scores: Sequence[Table]
    gold: Sequence[Table] = ()
    studies: Sequence[Study] = ()
    name: str | None = None
    time: datetime | None = None
    replaces: str | None = None

    @classmethod
    def of(
        cls,
        files: Sequence[File | Table],
        gold: Sequence[File | Table],
        mapping: Mapping,
        name: str | None,
        time: str | datetime | None,
        replaces: str | None,
    ) -> "Delivery":
        studies = [read_files([file], [], Mapping()).study for file in files if is_study(file)]
        tables = read_tables([file for file in files if not is_study(file)], gold, mapping)
        if replaces and not (files or gold):
            raise InputError(f'Give the file that is to take the place of "{replaces}".')
        moment = None if time is None else read_time(str(time))
        return cls(*tables, studies, name, moment, replaces)


def with_delivery(study: Study | None, delivery: Delivery, mapping: Mapping) -> Reading:
    """The study with what is delivered. Nothing is written."""
    if delivery.replaces:
        old = _batch_named(study, delivery.replaces)
        # A direction is put right while the old scores still show which scales it turns.
        study = study and without_batch(direction.with_directions(study, mapping), old.id)
        kept = {key: getattr(old.mapping, key, None) for key in ("scale", "gold_scale")}
        mapping = mapping.changed(**{key: getattr(mapping, key) or kept[key] for key in kept})
        delivery = replace(delivery, name=delivery.name or old.name, time=delivery.time or old.time)
    for other in delivery.studies:
        other = as_one_batch(other)
        study = refreshed(joined(study, other, mapping)) if study else other.described(origins=())
    sources, gold, mapping = _proposed(delivery, study, mapping)
    if study is None and not sources:
        raise InputError("There is no study there yet, so give a file of scores.")
    return with_tables(study, sources, gold, mapping)


def _batch_named(study: Study | None, name: str) -> Batch:
    batches = study.batches if study else ()
    alike = [batch for batch in batches if name in (batch.id, batch.name)]
    if len(alike) == 1:
        return alike[0]
    if alike:
        listing = ", ".join(f"{batch.id} (added {str(batch.added)[:19]})" for batch in alike)
        raise InputError(f'Several batches are called "{name}". Give the id of one: {listing}.')
    others = f" Its batches are {quoted([b.name for b in batches], 10)}." if batches else ""
    raise InputError(f'The study has no batch called "{name}".{others}')


def add_to_stored(
    path: Path, delivery: Delivery, mapping: Mapping, write: bool = True
) -> tuple[Reading, tuple[Batch, ...]]:
    """How the delivery was read, and the batches that were new."""
    store = store_at(path)
    is_journalled = isinstance(store, StudyFolder) and store.exists
    if write and is_journalled and (appended := _append(StudyFolder(path), delivery, mapping)):
        return appended
    outcome: list[tuple[Reading, tuple[Batch, ...]]] = []

    def change(study: Study | None) -> Study:
        reading = with_delivery(study, delivery, mapping)
        before = {batch.id for batch in study.batches} if study else set()
        if delivery.replaces:
            before.remove(_batch_named(study, delivery.replaces).id)
        outcome.append((reading, tuple(b for b in reading.study.batches if b.id not in before)))
        return reading.study if study else reading.study.described(name=path.stem)

    if write and delivery.replaces and store.exists:
        store.revise(change)
    elif write:
        store.update_or_create(change)
    else:
        change(store.read() if store.exists else None)
    return outcome[-1]


def _append(
    folder: StudyFolder, delivery: Delivery, mapping: Mapping
) -> tuple[Reading, tuple[Batch, ...]] | None:
    """Journal the scores without reading the study's own, unless they change something of it."""
    if (
        delivery.gold
        or delivery.studies
        or delivery.replaces
        or mapping.shown_to_raters is not None
    ):
        return None
    with folder.extending() as append:
        outline = folder.excerpt(pd.Index([], "str"))
        sources, gold, mapping = _proposed(delivery, outline, mapping)
        redirected = (
            direction.with_directions(outline, mapping).declared_criteria
            != outline.declared_criteria
        )
        if (
            gold
            or redirected
            or not (outline.batches and sources)
            or not all(s.roles["item"] for s in sources)
        ):
            return None
        reading = read_batches(sources, [], mapping, outline)
        piece = reading.study
        if is_known(outline, piece):
            return reading, ()
        if _about_as_many_decisions(outline) + len(piece.decisions) > limits.DECISIONS / 2:
            return None  # Only the whole study shows whether it stays within the limit.
        excerpt = folder.excerpt(possible_ids(outline, piece))
        if (addition := quick_addition(excerpt, piece, mapping)) is None:
            return None
        both = with_addition(excerpt, addition)
        direction.check_names(both, mapping)
        # What the study's next reader would refuse is refused now.
        direction.check_kinds(refreshed(checked(both, mapping)))
        append(addition)
    return replace(reading, study=piece.described(notices=addition.notices)), addition.batches


def _proposed(
    delivery: Delivery, study: Study | None, mapping: Mapping
) -> tuple[list[MappedTable], list[Table], Mapping]:
    rated = [
        table
        for table in delivery.scores
        if study and holds_only_gold(table, as_before(table, study, mapping), asking=True)
    ]
    scores, gold = [t for t in delivery.scores if t not in rated], [*rated, *delivery.gold]
    if delivery.name and not scores:
        gold = [replace(table, name=delivery.name) for table in gold[:1]] + gold[1:]
    if not scores:
        return [], gold, mapping
    mapping = as_before(scores[0], study, mapping) if study else mapping
    sources = for_the_studys_judge(
        propose_scores(scores, next(iter(gold), None), mapping), study, mapping
    )
    return (
        [replace(s, time=delivery.time, batch_name=delivery.name) for s in sources],
        gold,
        mapping,
    )


def _about_as_many_decisions(study: Study) -> int:
    columns = (sum(role in SCORE_ROLES for role in b.columns.values()) for b in study.batches)
    return study.rows_read * max(1, *columns)
