"""The rest of the five studies of judge bias, which a full check adds."""

from dataclasses import replace
from typing import Any

from judgeviz.checking.planner import other_range
from judgeviz.judges.items import item_table
from judgeviz.judges.plan import Plan
from judgeviz.judges.spec import MOST_OPTIONS, USUAL_RANGES, Noise, OptionOrder, RunSpec, Sweep
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study


def further_studies(check: Plan, budget: int) -> list[RunSpec]:
    """Each study that suits the judge, on as many of the check's items as the budget allows."""
    spec, (judge,) = check.spec, check.spec.judges
    scale, varied = Scale.parse(spec.task.scale), list[dict[str, Any]]()
    if other_range(spec):
        varied += [
            {"scales": list(dict.fromkeys([str(scale), *USUAL_RANGES]))},
            {"experiment": Sweep()},
        ]
    if not (judge.function or spec.task.pair or scale.continuous or scale.size > MOST_OPTIONS):
        varied.append({"experiment": OptionOrder()})
    varied.append({"experiment": Noise(repetitions=1)})
    if judge.takes("temperature"):
        varied.append({"temperatures": [0, 1], "runs": 3})
    runs = 1 if spec.generates(judge) else 3
    plain = {"experiment": None, "sample": None, "runs": runs}
    specs = [spec.model_copy(update=plain | changes) for changes in varied]

    ids = list(check.study.items.index[check.order])
    unjudged = replace(check, study=Study(check.study.name, item_table(check.study).loc[ids[:1]]))
    an_item = sum(replace(unjudged, spec=each).all_calls for each in specs)
    if not (ids := ids[: budget // an_item]):
        return []
    return [each.model_copy(update={"only": ids}) for each in specs]
