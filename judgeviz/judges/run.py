"""A run, as one call from Python."""

from collections.abc import Mapping
from os import PathLike
from pathlib import Path
from typing import Any

from judgeviz.study.store import load_study
from judgeviz.study.study import Study


def run(spec: Mapping[str, Any] | str | PathLike[str], out: str | PathLike[str]) -> Study:
    """Judge items as a spec's file or keys say, into the study `out`. Another call resumes."""
    # Here, so that importing judgeviz does not wait for the engine.
    from judgeviz.judges.engine import judge_items
    from judgeviz.judges.prepare import prepare_study
    from judgeviz.judges.spec import RunSpec

    asked = RunSpec.of(dict(spec)) if isinstance(spec, Mapping) else RunSpec.read(Path(spec))
    prepare_study(asked, Path(out))
    judge_items(asked, Path(out))
    return load_study(Path(out))
