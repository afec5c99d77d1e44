"""A search's plan, its steps and its verdict, in plain words."""

from collections.abc import Iterator, Sequence

import pandas as pd

from judgeviz.improving.proof import Proof
from judgeviz.improving.search import Lever, SearchStep
from judgeviz.improving.split import ItemSplit
from judgeviz.judges.estimate import price_in_words
from judgeviz.judges.jobs.job import ImproveOrder
from judgeviz.judges.plan import Plan
from judgeviz.metrics.table import METRICS
from judgeviz.mitigate.one_fix import FixOutcome
from judgeviz.numerals import counted, listed
from judgeviz.stats.enough import FEWEST_ITEMS
from judgeviz.study.condition import Condition
from judgeviz.study.kinds import kind_of
from judgeviz.study.scale import numeral

# What a metric says of the judge, with a place for its figure.
_MEANINGS = {
    "false_pass": "passes {} of bad answers",
    "false_fail": "fails {} of good answers",
    "accuracy": "picks the answer that people prefer {} of the time",
    "balanced_accuracy": "gives people's label {} of the time, averaged over the labels",
    "mae": "misses people's scores by {} on average",
    "spearman": "follows people's order with a Spearman of {}",
}
_NO_GAIN = {
    FixOutcome.NO_FIX: "Nothing that was tried did better than the judge as it is.",
    FixOutcome.BETTER: "The new version agrees better on {items}, but it has picked up a bias.",
    FixOutcome.WORSE: "The new version is worse on {items}.",
    FixOutcome.TRADE: "The new version is better in one way and worse in another, on {items}.",
    FixOutcome.NO_BETTER_THAN_CONSTANT: (
        "The new version is no better than always giving one answer, on {items}."
    ),
    FixOutcome.PICKED_GOLD: "The labelled items are no random sample, so they can prove no gain.",
}
_UNCLEAR = "The new version shows no reliable gain on {items}."
_PROVES_SMALL_GAINS = 100
_READOUTS = {"greedy": "its likeliest score", "expected": "its expected score"}


def plan_in_words(first: Plan, split: ItemSplit, order: ImproveOrder) -> list[str]:
    (judge,) = first.spec.judges
    said = [
        f"It holds out {counted(len(split.held_out), 'labelled item')} for the final test, chooses "
        f"on {len(split.choose):,} others, and learns from up to {len(split.learn):,}."
    ]
    if not judge.takes("instructions"):
        said.append(
            f'{judge.judge_name} has no parameter "instructions", so it cannot be given worked '
            "examples or new instructions."
        )
    elif order.writer:
        said.append(f"{order.writer.judge_name} will rewrite the instructions from its mistakes.")
    else:
        said.append("With no writer, it keeps the instructions and tries the cheaper changes.")
    if not split.to_probe:
        said.append("No calls are set aside to test the new version for a bias.")
    said.append(f"It makes at most {counted(order.budget, 'call')}.")
    if price := price_in_words(first, judge, order.budget):
        said.append(f"If all are made, {price} Worked examples add to that.")
    return said


def verdict(proof: Proof) -> tuple[str, str]:
    """The headline, and the evidence."""
    outcome, size = proof.on_agreement.outcome, proof.figures.labelled
    items = f"{counted(size, 'item')} that it never saw"
    lead, *others = _telling_metrics(proof)
    if outcome == FixOutcome.NO_FIX:
        now = listed([_meaning(proof, name) for name in (lead, *others)])
        return _NO_GAIN[outcome], f"On {counted(size, 'held-out item')}, it {now}."
    if proof.reliable:
        headline = f"It now {_moved(proof, lead)}, on {items}."
        evidence = [f"It {_moved(proof, name)}." for name in others]
    else:
        headline = _NO_GAIN.get(outcome, _UNCLEAR).format(items=items)
        evidence = [f"The new version {_moved(proof, lead)}."]
        evidence += [f"It {_moved(proof, name)}." for name in others]
    evidence += _basis(proof)
    if outcome == FixOutcome.UNCLEAR and proof.gain.value > 0 and size < _PROVES_SMALL_GAINS:
        evidence.append(
            "So few items can prove only a large gain. Label more items, and improve it again."
        )
    return headline, " ".join(evidence if proof.reliable else ["Keep the first prompt.", *evidence])


def unfinished(proof: Proof, to_be_held_out: int, has_judged_enough: bool) -> tuple[str, str]:
    """In place of a verdict."""
    name, done = proof.conditions[1].variant, proof.size
    if not done:
        return (
            f"{name} has not been tested on the held-out items.",
            "If its run has stopped, resume it. If a search dropped it, choose it under Start from "
            "and start it.",
        )
    if has_judged_enough:
        return f"There is no verdict on {name} yet.", "It has still to be tested for a bias."
    return (
        f"There is no verdict on {name} yet.",
        f"It has judged {done:,} of {counted(to_be_held_out, 'held-out item')}. A verdict needs "
        f"its whole run, and {FEWEST_ITEMS} items or more.",
    )


def other_changes(proof: Proof) -> str:
    """What differs between the two versions, other than the prompt's words."""
    (old, new), recipe, said = proof.conditions, proof.new, []
    if new.judge != old.judge:
        said.append(f"The judge is {new.judge}, in place of {old.judge}.")
    if new.temperature != old.temperature and new.temperature is not None:
        said.append(f"It runs at temperature {numeral(new.temperature)}.")
    if new.scale != old.scale:
        said.append(f"It is asked on {new.scale}, and its scores are put back on {old.scale}.")
    if readout := _READOUTS.get(recipe.members[0].readout):
        fitted = ", fitted to the labels" if recipe.needs_gold else ""
        said.append(f"Its probabilities are read as {readout}{fitted}.")
    return " ".join(said)


def steps_table(proof: Proof, steps: Sequence[SearchStep]) -> pd.DataFrame:
    """A step whose answers have been removed from the study is left out."""
    conditions = {condition.id: condition for condition in proof.study.design.conditions}
    steps = [step for step in steps if step.condition in conditions]
    rows = []
    for step in steps:
        condition = conditions[step.condition]
        figures = {
            METRICS[name].title: METRICS[name].number(step.figures[name])
            if name in step.figures
            else ""
            for name in proof.aims
        }
        row = {"Version": condition.variant, "Change": _change(step, condition), **figures}
        rows.append(row | {"Result": "" if step.lever == Lever.NOTHING else _fate(step)})
    return pd.DataFrame(rows)


def steps_caption(chosen_on: int) -> str:
    return f"What the search tried, on the {counted(chosen_on, 'item')} that it chose on"


def _fate(step: SearchStep) -> str:
    if step.kept:
        return "kept"
    if step.ahead:
        return "ahead, perhaps by luck"
    return "no better" if step.figures else "dropped early"


def _change(step: SearchStep, condition: Condition) -> str:
    examples = len(condition.provenance.task.get("examples", []))
    change = {
        Lever.NOTHING: "none",
        Lever.READOUT: "",
        Lever.TEMPERATURE: "temperature 0",
        Lever.RANGE: f"the range {condition.scale}",
        Lever.EXAMPLES: counted(examples, "worked example"),
        Lever.INSTRUCTIONS: "new instructions",
    }[step.lever]
    read = _READOUTS.get(step.readout)
    if read and step.lever == Lever.READOUT and step.chosen_on:
        read = f"{read}, chosen on {counted(step.chosen_on, 'item')}"
    return ", ".join(filter(None, (change, read)))


def _telling_metrics(proof: Proof) -> list[str]:
    """Those that say what changed for the user, the largest gain first."""
    if kind_of(proof.result.after.scale) == "pass/fail":
        return sorted(("false_pass", "false_fail"), key=lambda name: -proof.result.gain(name).value)
    return list(dict.fromkeys([proof.metric, *proof.aims]))


def _meaning(proof: Proof, name: str) -> str:
    figure = proof.figures.change(name).after
    if name == "spearman" and not figure.defined:
        return "puts the items in no order"
    return _MEANINGS[name].format(METRICS[name].text(figure, "an unknown share"))


def _moved(proof: Proof, name: str) -> str:
    change, metric, now = proof.figures.change(name), METRICS[name], _meaning(proof, name)
    if not (change.before.defined and change.after.defined):
        return now
    if metric.text(change.before) == metric.text(change.after):
        return f"{now}, as before"
    way = "up" if change.after.value > change.before.value else "down"
    return f"{now}, {way} from {metric.text(change.before)}"


def _basis(proof: Proof) -> Iterator[str]:
    metric, gain = METRICS[proof.metric], proof.gain
    if gain.has_interval:
        opening = (
            "Counting unscored items as random guesses, the" if proof.result.at_chance else "The"
        )
        yield (
            f"{opening} gain in {metric.in_a_sentence} is {metric.text(gain)}, with a 95% "
            f"interval of {metric.interval(gain)}."
        )
    else:
        yield "The held-out items are too few, or too much alike, to give the gain an interval."
    if "mae" in proof.aims and proof.figures.gain_over_floor("mae").value < 0:
        yield (
            "Always giving one answer would be closer to people's scores: it would miss "
            f"them by {METRICS['mae'].number(proof.figures.floor('mae'))} on average."
        )
    if any(proof.unscored):
        old, new = proof.unscored
        yield f"The new version left {counted(new, 'item')} unscored, and the first one {old:,}."
    if proof.agrees_better:
        yield from (finding.evidence for finding in proof.new_biases)
    if proof.reliable and proof.probed < FEWEST_ITEMS:
        yield "It has not been tested for a bias by experiment. Check the new judge to do that."
    if proof.uses > 1:
        yield (
            f"These held-out items have now tested {proof.uses} versions, and the verdict allows "
            "for that."
        )
