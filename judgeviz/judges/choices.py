"""What a rerun can choose among, and the presets that give each view the conditions it needs."""

import math
import re
import textwrap
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache

from judgeviz.config import Config, providers
from judgeviz.errors import InputError
from judgeviz.judges.estimate import Device
from judgeviz.judges.fields import named_column, names_a_response
from judgeviz.judges.function.judge import FUNCTION
from judgeviz.judges.function.loading import JudgeFunction
from judgeviz.judges.naming import judge_of
from judgeviz.judges.spec import MOST_OPTIONS, USUAL_RANGES, JudgeSpec
from judgeviz.judges.tasks import Task, built_in_tasks, task_of
from judgeviz.judges.training.record import TrainingRecord
from judgeviz.storage.store import StudyFolder
from judgeviz.storage.workspace import Workspace
from judgeviz.study.condition import Condition
from judgeviz.study.customary import spells_sides
from judgeviz.study.experiments import Experiment
from judgeviz.study.families import (
    base_name,
    is_smaller_relative,
    size_of,
    tuning_in_name,
)
from judgeviz.study.study import Study

_SAMPLE = 200
_PROVIDERS = {
    "openai": r"(?:gpt-(?!oss)|o\d\b)[\w.-]*",
    "anthropic": r"claude-[\w.-]+",
    "gemini": r"gemini-[\w.-]+",
    "deepseek": r"deepseek-(?:chat|reasoner)",
    "mistral": r"mistral-(?:small|medium|large)[\w.-]*",
    "openrouter": r"(?:openai|anthropic|x-ai)/[\w.:-]+|google/gemini[\w.:-]+",
}
_SHOWN = {
    "prompt": "Request",
    "response": "Response",
    "response_a": "Response A",
    "response_b": "Response B",
}


def judges_on_offer(
    study: Study, config: Config, device: Device | None, team: bool
) -> dict[str, JudgeSpec]:
    judges = [
        judge_of(study, condition)
        for condition in study.conditions
        if (made := condition.provenance).model
        and made.backend != FUNCTION  # A study never names code to run.
        # A study keeps an adapter's scores, and its weights may be elsewhere.
        and (not made.training or TrainingRecord.of(made.model))
    ]
    suggested = device.suggested_models if device and not team else []
    judges += [JudgeSpec(model=model) for model in (*config.models, *suggested)]
    judges += filter(
        None,
        (_by_its_name(c.judge, config, team) for c in study.conditions if not c.provenance.model),
    )
    for name, server in config.servers_on_offer(team).items():
        judges += [JudgeSpec(model=model, server=name) for model in server.models]
    judges += [JudgeSpec(model=name, function=JudgeFunction(name)) for name in config.functions]
    offered: dict[str, JudgeSpec] = {}
    for judge in judges:
        offered.setdefault(judge.judge_name, judge)
    return offered


def typed_judge(typed: str, config: Config) -> JudgeSpec:
    """A hub name or a folder, or `gpt-5 on openai`."""
    model, _, server = typed.strip().rpartition(" on ")
    if model and server in {*config.servers, *providers()}:
        return JudgeSpec(model=model.strip(), server=server)
    return JudgeSpec(model=typed.strip() or "?")


def why_not_on_offer(condition: Condition, team: bool) -> str:
    """For a function, or a judge whose scores were uploaded."""
    judge = condition.judge
    if condition.provenance.backend == FUNCTION:
        return (
            f'"{judge}" is a function, and the dashboard calls only those that the config lists. '
            "If it is listed under another name, choose that."
        )
    said = f'The study does not say how to call "{judge}".'
    if team:
        return f"{said} It is not among the models that the operator offers."
    if provider := _provider_of(judge):
        return (
            f"{said} Set {providers()[provider]['key_variable']} and start the dashboard again, "
            "or choose another model."
        )
    return (
        f'{said} Type its Hugging Face name in the box, or its name and provider, as in "gpt-5 '
        'on openai".'
    )


def _by_its_name(judge: str, config: Config, team: bool) -> JudgeSpec | None:
    """An uploaded judge, wherever a model of that name can be called. It keeps its name."""
    servers = config.servers_on_offer(team)
    listed = [JudgeSpec(model=model) for model in config.models]
    listed += [
        JudgeSpec(model=m, server=name) for name, server in servers.items() for m in server.models
    ]
    for spec in listed:
        if judge.casefold() in (spec.model.casefold(), spec.model.rpartition("/")[2].casefold()):
            return spec.model_copy(update={"name": judge})
    if not team and _provider_of(judge) in servers:
        return JudgeSpec(model=judge, name=judge, server=_provider_of(judge))
    on_the_hub = re.fullmatch(r"[\w.-]+/[\w.-]+", judge) and not _provider_of(judge)
    return JudgeSpec(model=judge, name=judge) if on_the_hub and not team else None


def _provider_of(model: str) -> str | None:
    return next((name for name, names in _PROVIDERS.items() if re.fullmatch(names, model)), None)


def twins_on_offer(
    offered: dict[str, JudgeSpec], preferred: list[str], team: bool
) -> dict[str, JudgeSpec]:
    """A base model and its tuned twin. On one's own machine, either can be named from the other."""
    for judge in (offered[name] for name in preferred):
        base = JudgeSpec(model=base_name(judge.model))
        # Makers that end a name so publish the base model too. Others may not.
        is_published = judge.model.endswith("-Instruct") and not (team or judge.server)
        named = base.judge_name in offered or is_published
        if judge.twin in offered:
            return {judge.judge_name: judge, str(judge.twin): offered[str(judge.twin)]}
        if base.model != judge.model and named:
            base = offered.get(base.judge_name, base)
            return {base.judge_name: base, judge.judge_name: judge}
    return {}


def assistant_on_offer(study: Study, offered: dict[str, JudgeSpec], judge: str) -> list[str]:
    """The smallest model of the judge's family, tuned as it is, if it is known to be smaller."""
    kin = [
        name
        for name, other in offered.items()
        if is_smaller_relative(study, name, judge)
        and size_of(study, name) < size_of(study, judge) < math.inf
        and tuning_in_name(name) == tuning_in_name(judge)
        and not TrainingRecord.of(other.model)
    ]
    return sorted(kin, key=lambda name: size_of(study, name))[:1]


def tasks_on_offer(
    study: Study, like: Condition | None = None, saved: Sequence[Task] = ()
) -> dict[str, tuple[Task, dict[str, str]]]:
    """Each task by its title, with the columns that the study has used for its fields. The first is
    the nearest to how `like` was judged. `saved` are the user's prompts from other studies."""
    offered = {}
    if like and not task_of(like):
        offered["Like this study's"] = task_like(study, like)
    for condition in [*filter(None, [like]), *study.conditions]:
        if (task := task_of(condition)) and not task.is_for_a_function:
            as_built = _is_built_in(task) and condition.variant == task.name
            title = task.title if as_built else f"{condition.variant} (this study's)"
            offered[title] = task, dict(condition.provenance.fields)
    wordings = {task.wording for task, _ in offered.values()}
    for task in (task for task in saved if task.wording not in wordings):
        opening = textwrap.shorten(task.prompt or task.instructions or task.question, 60)
        offered.setdefault(f"{task.name}: {opening}", (task, {}))
    unused = [task for task in built_in_tasks().values() if task.title not in offered]
    unused.sort(key=lambda task: not all(named_column(study, field) for field in task.fields))
    return offered | {task.title: (task, {}) for task in unused}


def saved_tasks(workspace: Workspace) -> list[Task]:
    """The prompts that were written for the workspace's studies, each once."""
    tasks: list[Task] = []
    for key in workspace.names():
        with suppress(InputError, OSError):  # It is damaged, or has just been deleted.
            folder = workspace.study(key)
            tasks += _written_tasks(folder, folder.path.stat().st_mtime_ns)
    return list({task.wording: task for task in tasks}.values())


@lru_cache(maxsize=1024)
def _written_tasks(folder: StudyFolder, written: int) -> list[Task]:
    variants = {c.variant: c for c in folder.manifest().conditions.values()}
    tasks = filter(None, map(task_of, variants.values()))
    # Worked examples are items of that study, and are left there.
    return [
        task.model_copy(update={"examples": ()})
        for task in tasks
        if not (task.is_for_a_function or _is_built_in(task))
    ]


def _is_built_in(task: Task) -> bool:
    return task.name in built_in_tasks() and built_in_tasks()[task.name].wording == task.wording


def served_models(name: str, config: Config) -> list[JudgeSpec]:
    """Those that a server says it has."""
    from judgeviz.judges.served.client import Client  # It takes long to import.

    client = Client(name, config.server(name), "", chat=True)
    return [JudgeSpec(model=model, server=name) for model in client.models()]


def task_like(study: Study, condition: Condition) -> tuple[Task, dict[str, str]]:
    """For scores that came without their prompt: their kind, scale, criterion and texts."""
    roles, scale, quality = study.item_roles, condition.scale, condition.criterion or "quality"
    fields: dict[str, str] = {role: roles[role] for role in roles if role in _SHOWN}
    paired = {"response_a", "response_b"} <= fields.keys() and spells_sides(scale)
    if not (paired or "response" in fields):
        unused = study.described(items=study.items.drop(columns=list(fields.values())))
        fields |= guess_columns(unused, ["text"])
    quality = re.sub("[{}]", "", quality).replace("_", " ")
    lower = study.lower_is_better(condition.criterion)
    if paired:
        instructions = f"Compare two responses for their {quality}."
        question = "Which is worse?" if lower else "Which is better?"
    elif scale.labels:
        instructions, question = f"Judge the {quality} of a response.", "What is your verdict?"
    else:
        instructions = f"Rate the {quality} of a response."
        question = "Lower is better." if lower else "Higher is better."
    task = Task(
        name="own prompt",
        criterion=condition.criterion,
        instructions=instructions,
        item="\n\n".join(f"{_SHOWN.get(name, 'Text')}: {{{name}}}" for name in fields or ["text"]),
        question=f"{question} Answer with {{range}}.",
        cue="Answer:" if scale.labels else "Rating:",
        scale="0-10" if scale.continuous else str(scale),
        pair=("response_a", "response_b") if paired else None,
        noise_lowers_quality=not paired,
    )
    return task, fields


def guess_columns(study: Study, fields: list[str]) -> dict[str, str]:
    """By name where one fits, and otherwise the columns with the most text, from left to right."""
    named = {field: column for field in fields if (column := named_column(study, field))}
    answers = [c for c in study.items if names_a_response(c) and c not in named.values()]
    if "response" in fields and answers:
        named.setdefault("response", answers[0])
    rest = [field for field in fields if field not in named]
    sample = study.items.head(_SAMPLE).drop(columns=list(named.values()), errors="ignore")
    longest = sorted(sample, key=lambda column: -sample[column].str.len().sum())[: len(rest)]
    return named | dict(zip(rest, (c for c in sample if c in longest), strict=False))


@dataclass(frozen=True)
class Preset:
    purpose: str = ""
    scales: tuple[str, ...] = ()
    temperatures: tuple[str, ...] = ()
    runs: int = 3
    experiment: Experiment | None = None
    twins: bool = False
    assistant: bool = False
    # Only the prompt that the judge had before will do, so none of ours stands in for it.
    own_prompt: bool = False


_PRESETS = {
    "ranges": Preset("width and shift", USUAL_RANGES, assistant=True),
    "alignment": Preset("a base model against its tuned twin", ("1-5", "0-9", "1-100"), twins=True),
    "sweep": Preset("2 to 14 levels", temperatures=("0",), runs=1, experiment="sweep"),
    "order": Preset("the effect of option order", experiment="order"),
    "runs": Preset("agreement between runs", temperatures=("0", "0.7"), runs=10),
    "temperature": Preset(
        "the effect of temperature", temperatures=("0", "0.3", "0.7", "1", "1.5"), runs=5
    ),
    "noise": Preset("the response to noise", experiment="noise"),
    "probabilities": Preset("the fixes that need probabilities"),
}


def preset_for(name: str, condition: Condition) -> Preset:
    """On the condition's own scale, where the preset names none and that one can be offered."""
    preset, scale = _PRESETS[name], condition.scale
    usable = not scale.continuous and (preset.experiment != "order" or scale.size <= MOST_OPTIONS)
    current = (str(scale),) if usable and (preset.experiment != "sweep") else ()
    return replace(preset, scales=tuple(dict.fromkeys([*current, *preset.scales])) or ("1-5",))
