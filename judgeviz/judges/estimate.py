"""What a run will cost, before it starts."""

import json
import subprocess
import sys
from dataclasses import dataclass

from judgeviz.config import load_config
from judgeviz.judges.connect import has_local_extra
from judgeviz.judges.outcome import rounded
from judgeviz.judges.plan import Plan
from judgeviz.judges.prompts import Form
from judgeviz.judges.spec import JudgeSpec
from judgeviz.numerals import counted
from judgeviz.study.experiments import NOISE
from judgeviz.study.families import size_in_name

_CHARACTERS_A_TOKEN = 3.6
_ENDING_TOKENS = 16
_TOKENS_AN_OPTION = 5
# The share of the matrix-multiply rate that whole runs reach, on a CPU as benchmarks.rerun finds.
_EFFICIENCY = {"cpu": 0.65, "cuda": 0.3, "mps": 0.3}
_GENERATED_TOKEN_COST = 2
_LOADING_SECONDS = 12
_SUGGESTED = {
    "Qwen/Qwen2.5-7B-Instruct": 7.6e9,
    "Qwen/Qwen3-4B-Instruct-2507": 4.0e9,
    "HuggingFaceTB/SmolLM2-1.7B-Instruct": 1.7e9,
    "google/flan-t5-base": 0.25e9,
}
_MEMORY_TO_WORK, _LARGEST_ON_A_CPU = 1.3, 2e9


@dataclass(frozen=True)
class Device:
    """`weight_bytes` is what one weight takes there: 2 in bfloat16, and otherwise 4."""

    kind: str
    rate: float
    memory: int
    weight_bytes: int = 4

    @property
    def suggested_models(self) -> list[str]:
        """The two strongest small open judges that fit, best first."""
        room = self.memory / _MEMORY_TO_WORK / self.weight_bytes
        most = room if self.kind == "cuda" else _LARGEST_ON_A_CPU
        return [model for model, weights in _SUGGESTED.items() if weights <= most][:2]


@dataclass(frozen=True)
class Cost:
    """`seconds` is for local models, and None where their size is unknown."""

    instant: int
    local_calls: int
    requests: int
    seconds: float | None


def find_device() -> Device | None:
    if not has_local_extra():
        return None
    probe = [sys.executable, "-m", "judgeviz.judges.local.probe"]
    probed = subprocess.run(probe, capture_output=True, check=False)
    return None if probed.returncode else Device(**json.loads(probed.stdout.splitlines()[-1]))


def estimate_cost(plan: Plan, device: Device | None) -> Cost:
    needed = list(filter(plan.calls, plan.spec.judges))
    local = [judge for judge in needed if judge.is_local]
    times = [_seconds(plan, judge, device) for judge in local]
    return Cost(
        instant=sum(int(q.missing[:, q.stored].sum()) for q in plan.all_questions),
        local_calls=sum(map(plan.calls, local)),
        requests=sum(plan.calls(judge) for judge in needed if not judge.is_local),
        seconds=None if None in times else sum(filter(None, times)),
    )


def cost_in_words(plan: Plan) -> str:
    judges = plan.spec.judges
    said = [f"This takes {counted(plan.all_calls, 'call')} on {counted(len(plan.items), 'item')}."]
    if (most := plan.most_calls) > plan.all_calls:
        said.append(f"If the server gives no usable probabilities, it takes {most:,}.")
    said += [price_in_words(plan, judge, plan.calls(judge)) for judge in judges]
    return " ".join(filter(None, said))


def price_in_words(plan: Plan, judge: JudgeSpec, calls: int) -> str:
    """What a server would read in so many calls, and charge where the config has its price."""
    if not (judge.server and calls):
        return ""
    empty = plan.arms[0].form.prompt(dict.fromkeys(plan.columns, ""))
    characters = plan.mean_characters + len(empty.as_one_text)
    read = calls * characters / _CHARACTERS_A_TOKEN
    said = f"{judge.judge_name} will read about {rounded(read):,.0f} tokens"
    if price := load_config().server(judge.server).prices.get(judge.model):
        return f"{said}, which cost about {rounded(price.input * read / 1e6):g} before its answers."
    return f"{said}."


def _seconds(plan: Plan, judge: JudgeSpec, device: Device | None) -> float | None:
    parameters = _parameters(plan, judge)
    if device is None or parameters is None:
        return None
    spec, questions = plan.spec, plan.questions[judge]
    item = (plan.mean_characters + len(spec.task.question)) / _CHARACTERS_A_TOKEN
    if spec.method == "generate":
        whole = item + len(spec.task.instructions) / _CHARACTERS_A_TOKEN + 2 * _ENDING_TOKENS
        tokens = plan.calls(judge) * (whole + _GENERATED_TOKEN_COST * spec.max_new_tokens)
    else:
        counts = [int(question.needs_model.sum()) for question in questions]
        # Prompts share the item's tokens, unless it comes after the range or noise changes it.
        shared = [n for n, q in zip(counts, questions, strict=True) if NOISE not in q.arm.settings]
        saved = 0 if spec.range_first or spec.task.pair else sum(shared) - max(shared)
        readings = sum(counts) - saved
        endings = (n * _ending_tokens(q.arm.form) for n, q in zip(counts, questions, strict=True))
        tokens = readings * item + sum(endings)
    return _LOADING_SECONDS + 2 * parameters * tokens / (device.rate * _EFFICIENCY[device.kind])


def _ending_tokens(form: Form) -> int:
    a_level = _TOKENS_AN_OPTION if form.levels == "letters" else 1
    return _ENDING_TOKENS + a_level * form.scale.size


def _parameters(plan: Plan, judge: JudgeSpec) -> float | None:
    known = plan.study.judges.get(judge.judge_name)
    if known and known.parameters:
        return known.parameters
    return size_in_name(judge.model)
