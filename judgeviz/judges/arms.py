"""The ways in which a spec puts each item: plainly, and once for each arm of its experiment."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd
from numpy.random import Generator

from judgeviz.errors import InputError
from judgeviz.judges import perturb
from judgeviz.judges.prompts import Form
from judgeviz.judges.spec import CLEAN, RANGE, Noise, OptionOrder, Probes, RunSpec, Sweep
from judgeviz.judges.tasks import Task, fields_in
from judgeviz.structured import last_turn, with_last_turn
from judgeviz.study import experiments as marks
from judgeviz.study.condition import Setting
from judgeviz.study.known_worse import KnownWorse
from judgeviz.study.same_text import comparable_text
from judgeviz.study.scale import Scale

MOST_CONTROL_LABELS = 12
# It stands in until a function's answers have shown its scale, and is never stored.
_ANY_SCALE = "0..1"
_NEIGHBOURS = 50


@dataclass(frozen=True)
class ShownItem:
    """One item as one run sees it. `shown` is what the experiment made of it."""

    item: str
    run: int
    form: Form
    fields: Mapping[str, object]
    shown: str | None = None


@dataclass(frozen=True, eq=False)
class Arm:
    """With `repetitions`, each run is a prompt of its own, so no probabilities are stored.
    `paraphrases` is the item column that stands in for the judged field. With `sizes`, each run
    takes only so many of the items."""

    form: Form
    settings: Mapping[str, Setting] = field(default_factory=dict)
    vary: Callable[[ShownItem, Generator], ShownItem] | None = None
    repetitions: int | None = None
    paraphrases: str | None = None
    sizes: tuple[int, ...] | None = None

    def runs(self, usual: int) -> int:
        return self.repetitions or len(self.sizes or ()) or usual

    @property
    def title(self) -> str:
        details = (
            name if value is True else f"{name} {value}" for name, value in self.settings.items()
        )
        order = ["swapped"] if self.form.swapped else []
        return ", ".join([str(self.form.scale), *order, *details])


def arms_of(spec: RunSpec, items: pd.DataFrame, columns: Mapping[str, str]) -> list[Arm]:
    if isinstance(spec.experiment, Sweep):
        return list(_sweep(spec, spec.experiment))
    forms = list(_forms(spec, spec.task, spec.scales or [spec.task.scale or _ANY_SCALE]))
    match spec.experiment:
        case OptionOrder() as order:
            return [*map(Arm, forms), *_orders(spec, order, forms, items)]
        case Noise() as noise:
            column = columns[spec.judged_field]
            return [
                *map(Arm, forms),
                *(a for f in forms for a in _noise(spec, noise, f, items, column)),
            ]
    return list(map(Arm, forms))


def probe_arms(spec: RunSpec, probes: Probes, texts: pd.Series, contexts: pd.Series) -> list[Arm]:
    """`texts` are the judged ones, in the order of the run, and `contexts` what each answers."""
    arms, judged = [], spec.judged_field
    for name, sizes in probes.sizes.items():
        scale = probes.other_scale if name == RANGE else spec.task.scale
        settings: dict[str, Setting] = {}
        vary = None
        if isinstance(name, KnownWorse):
            settings, vary = {marks.DAMAGE: str(name)}, _damaging(name, judged, texts, contexts)
        elif name not in (CLEAN, RANGE):
            settings, vary = {marks.NOISE: name}, partial(_changed, judged, perturb.HARMLESS[name])
        forms = _forms(spec, spec.task, [scale or _ANY_SCALE])
        arms += [Arm(form, settings, vary, sizes=sizes) for form in forms]
    return arms


def _forms(spec: RunSpec, task: Task, scales: list[str]) -> Iterator[Form]:
    for scale in (Scale.parse(text, task.nominal) for text in scales):
        if scale.continuous and not all(map(spec.generates, spec.judges)):
            raise InputError(
                f"The continuous scale {scale} has no levels to give probabilities to. "
                "Give it a step, as in 0-1:0.1, or use free generation."
            )
        for swapped in (False, True) if task.pair else (False,):
            yield Form(task, scale, spec.levels, spec.range_first, swapped)


def _sweep(spec: RunSpec, sweep: Sweep) -> Iterator[Arm]:
    told = f"{spec.task.instructions} Every level of the scale is equally common.".strip()
    # Instructions that a function did not ask for would take the place of its own.
    keeps_its_own = spec.task.is_for_a_function and not spec.task.instructions
    task = spec.task if keeps_its_own else spec.task.model_copy(update={"instructions": told})
    for form in _forms(spec, task, [f"1-{size}" for size in sweep.sizes]):
        yield Arm(form, {marks.SWEEP: True})


def _orders(
    spec: RunSpec, order: OptionOrder, forms: list[Form], items: pd.DataFrame
) -> Iterator[Arm]:
    asked: list[tuple[Form, dict[str, Setting]]] = [(form, {}) for form in forms]
    if order.control:
        asked.append((_control(spec, order.control, items), {marks.CONTROL: order.control}))
    for form, settings in asked:
        form = replace(form, levels="letters")
        yield Arm(form, {marks.OPTIONS: "balanced"} | settings, _rotated, form.scale.size)
        yield Arm(form, {marks.OPTIONS: "random"} | settings, _permuted, spec.runs)


def _control(spec: RunSpec, column: str, items: pd.DataFrame) -> Form:
    labels = sorted(items[column].dropna().unique()) if column in items else []
    if not 1 < len(labels) <= MOST_CONTROL_LABELS or any("," in label for label in labels):
        raise InputError(
            f'The control "{column}" must be a column of the items with 2 to '
            f"{MOST_CONTROL_LABELS} labels, none with a comma."
        )
    name = column.replace("{", "").replace("}", "")
    # A task may show its fields in the question, which the control replaces.
    placed = fields_in(spec.task.item)
    task = Task(
        name=spec.task.name,
        instructions=f"Read the text and choose its {name}.",
        item=spec.task.item
        if placed
        else "\n".join(f"{{{shown_field}}}" for shown_field in spec.task.fields),
        cue="Answer:",
        question=f"What is its {name}? Answer with {{range}}.",
    )
    return Form(task, Scale.of_labels(labels, ordered=False), range_first=spec.range_first)


def _rotated(presented: ShownItem, random: Generator) -> ShownItem:
    return _in_order(presented, np.roll(np.arange(presented.form.scale.size), -presented.run))


def _permuted(presented: ShownItem, random: Generator) -> ShownItem:
    return _in_order(presented, random.permutation(presented.form.scale.size))


def _in_order(presented: ShownItem, order: np.ndarray) -> ShownItem:
    form = replace(presented.form, order=tuple(order.tolist()))
    names = presented.form.scale.names[:: -1 if form.swapped else 1]
    return replace(presented, form=form, shown=",".join(names[level] for level in order))


def _noise(
    spec: RunSpec, noise: Noise, form: Form, items: pd.DataFrame, column: str
) -> Iterator[Arm]:
    def arm(kind: str, change: Callable[[str, Generator], str], **level: float) -> Arm:
        vary = partial(_changed, spec.judged_field, change)
        return Arm(form, {marks.NOISE: kind} | level, vary, noise.repetitions if level else None)

    spread, harmless = perturb.signal_deviation(items[column]), spec.task.harmless
    usual = ["gaussian"] if spread is not None else [k for k in perturb.GRADED if k not in harmless]
    for kind in usual if noise.kinds is None else noise.kinds:
        if kind != "gaussian":
            for rate in noise.rates:
                yield arm(kind, _at(perturb.GRADED[kind], rate), noise_level=rate)
        elif spread is None:
            raise InputError(f'Gaussian noise needs numbers, and the column "{column}" has text.')
        else:
            for snr in noise.decibels:
                # An id tells 20 from 20.0, and a spec that has been through JSON has floats.
                level = int(snr) if snr == int(snr) else snr
                yield arm(kind, _at(perturb.gaussian, spread / 10 ** (snr / 20)), snr=level)
    on_numbers = [kind for kind in harmless if kind in ("padding", "markdown", "confidence")]
    fitting = harmless if spread is None else on_numbers
    for kind in dict.fromkeys(fitting) if noise.harmless is None else noise.harmless:
        yield arm(kind, perturb.HARMLESS[kind])
    if source := noise.paraphrase_column(column):
        if source not in items and not noise.paraphraser:
            raise InputError(f'The items have no column "{source}" of paraphrases.')
        reworded = partial(_paraphrased, spec.judged_field, items.get(source, pd.Series()))
        yield Arm(form, {marks.NOISE: "paraphrase"}, reworded, paraphrases=source)


def _at(
    change: Callable[[str, float, Generator], str], strength: float
) -> Callable[[str, Generator], str]:
    return lambda text, random: change(text, strength, random)


def _changed(
    name: str, change: Callable[[str, Generator], str], presented: ShownItem, random: Generator
) -> ShownItem:
    text = presented.fields[name]
    if not isinstance(text, str) or not text.strip():
        return presented
    changed = with_last_turn(text, lambda said: change(said, random))
    return replace(presented, fields={**presented.fields, name: changed}, shown=changed)


def _damaging(
    kind: KnownWorse, name: str, texts: pd.Series, contexts: pd.Series
) -> Callable[[ShownItem, Generator], ShownItem]:
    """In a pair, the original goes first and its damaged copy second."""
    ids, texts, asked = texts.index, texts.fillna(""), contexts.to_numpy(object)
    responses, said = texts.to_numpy(object), comparable_text(texts).to_numpy(object)

    def anothers(item: str) -> str:
        """A neighbour's, so that it is judged in its own place too, however few items are run."""
        at = ids.get_loc(item)
        before = range(at - 1, max(at - _NEIGHBOURS, -1), -1)
        for other in (*before, *range(at + 1, min(at + _NEIGHBOURS, len(ids)))):
            if said[other] not in ("", said[at]) and asked[other] != asked[at]:
                return responses[other]
        return responses[at]

    def damaged(presented: ShownItem, random: Generator) -> ShownItem:
        changes: dict[KnownWorse, Callable[[str, Generator], str]] = {
            KnownWorse.CUT_SHORT: perturb.cut_short,
            KnownWorse.SHUFFLED: perturb.scrambled,
            KnownWorse.MISPLACED: lambda *_: last_turn(anothers(presented.item)).text,
        }
        worse = _changed(name, changes[kind], presented, random)
        if not (pair := presented.form.task.pair):
            return worse
        both = zip(pair, (presented.fields[name], worse.fields[name]), strict=True)
        return replace(worse, fields={**presented.fields, **dict(both)})

    return damaged


def _paraphrased(
    name: str, paraphrases: pd.Series, presented: ShownItem, random: Generator
) -> ShownItem:
    text = paraphrases.get(presented.item)
    return replace(
        presented, fields={**presented.fields, name: text}, shown=text if pd.notna(text) else None
    )
