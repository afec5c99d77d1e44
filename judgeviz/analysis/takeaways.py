"""The words that the sentences about ranges, reliability and noise share.

An effect is claimed only if it is clear. "No effect" is said only if the intervals rule out one
that matters. Otherwise a sentence says that it cannot tell.
"""

from collections.abc import Sequence
from typing import NamedTuple

from judgeviz.analysis.comparison import HeldEqual, ScoreSource
from judgeviz.metrics.metric import Quantity
from judgeviz.metrics.table import METRICS
from judgeviz.numerals import counted, listed
from judgeviz.stats.resampling import Estimate
from judgeviz.study.experiments import SWEEP
from judgeviz.study.kinds import kind_of
from judgeviz.study.labels import probe_name, scale_name
from judgeviz.study.scale import numeral
from judgeviz.study.study import Study

_SOURCES = {
    ScoreSource.ALL_RUNS: "{runs} an item",
    ScoreSource.EACH_RUN: "one run at a time",
    ScoreSource.FIRST_RUN: "the first run in each order",
    ScoreSource.GREEDY: "the model's likeliest score",
    ScoreSource.SIMULATED_RUNS: "runs simulated from the model's stored probabilities",
    ScoreSource.SIMULATED_MEAN: "the mean of runs simulated from the model's stored probabilities",
}


class Takeaway(NamedTuple):
    """The answer to a question, and a note on it. It `claims` if it says there is an effect."""

    headline: str
    note: str = ""
    claims: bool = False


def joined(*sentences: str) -> str:
    return " ".join(filter(None, sentences))


def agreement(study: Study, metric: str = "spearman") -> str:
    return f"agreement with {study.raters_name} ({METRICS[metric].in_a_sentence})"


def figure(estimate: Estimate, percent: bool = False) -> str:
    """A figure with its interval or, where it has none, with how little it stands on."""
    text = Quantity("", percent=percent).with_interval(estimate)
    if estimate.defined and not estimate.has_interval:
        return f"{text} (on {counted(estimate.items, 'item')}, too little to be sure)"
    return text


def held_equal(held: HeldEqual) -> str:
    """As in "prompt strict, temperature 0.7, 200 items, 3 runs an item"."""
    return ", ".join(_held_parts(held))


def based_on(panels: Sequence[HeldEqual]) -> str:
    """A chart's caption. Of a later panel or line, it names only what differs from the first."""
    first, *later = map(_held_parts, panels)
    differences = (", ".join(part for part in parts if part not in first) for parts in later)
    others = [f"Part of the chart uses {text}." for text in dict.fromkeys(differences) if text]
    return joined(f"Based on {', '.join(first)}.", *others)


def _held_parts(held: HeldEqual) -> list[str]:
    shared, (fewest, most) = held.shared, held.runs
    has_range = "scale" not in held.varies and kind_of(shared.scale) == "graded"
    settings = {
        "prompt": shared.variant,
        "criterion": shared.criterion,
        "range": scale_name(shared.scale) if has_range else None,
        "temperature": None if shared.temperature is None else numeral(shared.temperature),
    } | {name.replace("_", " "): at for name, at in shared.settings.items() if name != SWEEP}
    runs = f"{fewest} to {most} runs" if fewest < most else counted(most, "run")
    parts = [f"{name} {value}" for name, value in settings.items() if value is not None]
    parts += [counted(held.items, "item"), _SOURCES[held.source].format(runs=runs)]
    if held.left_out:
        left_out = listed([probe_name(condition).lower() for condition in held.left_out])
        parts[-1] += f"; left out for too few items: {left_out}"
    return parts
