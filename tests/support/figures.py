"""Every estimate and outcome that the library gives for a study, each under a name of its own."""

import json
import math
from collections import defaultdict
from contextlib import suppress

import judgeviz
from tests.support.uneven import diagnosis_tables


def _rows(table):
    return json.loads(table.to_json(orient="records"))


def _tables(study, seed):
    diagnosis = judgeviz.diagnose(study, seed=seed)
    return {name: _rows(getattr(diagnosis, name)()) for name in diagnosis_tables()}


def _board(study, condition):
    """With each pair both ways round, since of two level systems either may be listed first."""
    try:
        boards = judgeviz.rank_systems(study, judge=condition.id)
    except judgeviz.InputError:
        return None
    (said,) = (b.to_dict() | {"id": condition.id} for b in boards if b.condition == condition)
    for pair in said["pairs"][:]:
        turned = {
            key: {"value": _negative(pair[key]["value"]), "low": _negative(pair[key]["high"])}
            for key in ("difference", "raw")
        }
        said["pairs"].append(pair | turned | {"a": pair["b"], "b": pair["a"]})
    return said


def _negative(value):
    return None if value is None else -value


VIEWS = {
    "audit": lambda study, _, seed: judgeviz.audit(study, seed=seed).to_dict(),
    "diagnose": lambda study, _, seed: _tables(study, seed),
    "mean": lambda study, *_: _rows(judgeviz.corrected_mean(study)),
    "systems": lambda study, *_: [_board(study, condition) for condition in study.design.plain],
    "tune": lambda study, _, seed: [tuned.to_dict() for tuned in judgeviz.tune(study, seed=seed)],
    "compare": lambda old, new, seed: [
        drift.to_dict() for drift in judgeviz.compare_studies(old, new, seed=seed)
    ],
}
# These tell the members of a list apart.
_NAMING = ["id", "old", "criterion", "kind", "feature", "system", "column", "slice", "a", "b"]
_NAMING += ["between", "noise", "step", "readout"]
_FROM_RESAMPLES = {"low", "high", "p_value", "more_labels", "tvd_by_chance"}
_ABOUT_THE_FILE = {"rows", "source", "warnings", "columns"}
_WORDS = {"message", "needs", "label", "held", "comparison", "basis", "other", "withheld"}


def figures(view, study, later, seed=0, intervals=False):
    """A view's result as {name: values}. A name is the keys that lead to a figure, with what each
    list's member is about. Conditions go by a description, since ids are digests of names.
    With `intervals`, the low end of each is among the figures."""
    names = {condition.id: _described(condition) for condition in study.design.conditions}
    gathered = defaultdict(list)

    def gather(name, part):
        if isinstance(part, dict):
            if "ranking" in part:
                part = part | {"ranking": {part["metric"]: part["ranking"]}}
            about = [part[key] for key in _NAMING if isinstance(part.get(key), str)]
            name = (*name, *(names.get(word, word) for word in about))
            for key in part.keys() - _FROM_RESAMPLES - _ABOUT_THE_FILE - _WORDS:
                if not key.endswith(("_low", "_high")):
                    gather((*name, key), part[key])
            for key in part if intervals else ():
                if key == "low" or key.endswith("_low"):
                    gather((*name, key), part[key])
        elif isinstance(part, list | tuple):
            for member in part:
                gather(name, member)
        elif part is not None:
            gathered[name].append(names.get(part, part))

    with suppress(judgeviz.InputError):
        gather((view,), VIEWS[view](study, later, seed))
    return dict(gathered)


def _described(condition):
    parts = condition.judge, condition.variant, condition.criterion, condition.scale
    parts += condition.temperature, *sorted(condition.settings.items())
    return " ".join(str(part) for part in parts if part is not None)


def same(values, others):
    """In any order, and but for rounding error."""
    values, others = (sorted(side, key=_by_type) for side in (values, others))
    return len(values) == len(others) and all(map(_equal, values, others))


def _by_type(value):
    return isinstance(value, str), value


def _equal(value, other):
    if isinstance(value, str) or isinstance(other, str):
        return value == other
    return math.isclose(value, other, rel_tol=1e-6, abs_tol=1e-6)
