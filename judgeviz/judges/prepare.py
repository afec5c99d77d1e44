"""The study that a spec's results go into."""

from dataclasses import replace
from pathlib import Path

from judgeviz.errors import InputError
from judgeviz.ingest.read import is_saved_study, study_from_items
from judgeviz.ingest.tables import read_table
from judgeviz.judges.plan import Plan
from judgeviz.judges.spec import RunSpec
from judgeviz.study import store
from judgeviz.study.combine import combine_studies
from judgeviz.study.study import Study


def prepare_study(spec: RunSpec, folder: Path) -> None:
    """Make `folder` a study that holds the spec's items, keeping all that it already has."""
    if folder.suffix == store.SUFFIX:
        raise InputError(f"A run saves as it goes, into a folder. Leave out {store.SUFFIX}.")
    if spec.items is None:
        if not store.is_study(folder):
            raise InputError(f"The spec names no `items`, and {folder} is not yet a study.")
        return
    study = read_items(spec, spec.items)
    if not store.is_study(folder):
        Plan(spec, study).check()  # A spec that cannot run leaves no folder behind.
    with store.writing(folder):
        if store.is_study(folder):
            stored = store.load_study(folder)
            kept = {name: getattr(stored, name) for name in ("name", "description", "rows_read")}
            study = replace(combine_studies([stored, study]), **kept)
        store.replace_contents(study, folder)


def read_items(spec: RunSpec, path: Path) -> Study:
    if is_saved_study(path):
        study = store.load_study(path)
    else:
        study = study_from_items(read_table(path), spec.columns, spec.gold_scale)
    return replace(
        study,
        name=spec.name or study.name,
        description=spec.description or study.description,
        gold_source=spec.gold_source or study.gold_source,
    )
