"""The five published studies, each as its paper's main picture with what it says."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import plotly.graph_objects as go

from judgeviz.analysis.comparison import ComparedResult, HeldEqual, ScoreSource, around
from judgeviz.analysis.diagnosis import Diagnosis
from judgeviz.analysis.noise import responses
from judgeviz.analysis.noise import sentences as noise
from judgeviz.analysis.noise.damage import damage_responses
from judgeviz.analysis.questions import more_runs, on_harmless_changes
from judgeviz.analysis.ranges import alignment, remedies, shifts, sweep
from judgeviz.analysis.ranges import sentences as ranges
from judgeviz.analysis.reliability import runs, temperature
from judgeviz.analysis.reliability import sentences as reliability
from judgeviz.analysis.subjects import Topic
from judgeviz.analysis.takeaways import Takeaway, based_on, joined
from judgeviz.charts import theme
from judgeviz.charts.curves import Kind, Plot, Series, curves
from judgeviz.metrics.table import METRICS
from judgeviz.numerals import listed
from judgeviz.stats.resampling import Estimate
from judgeviz.study.condition import Condition

TITLES: dict[Topic, str] = {
    "alignment": "Temperature, calibration and range",
    "range": "Scores and agreement on each range",
    "utilization": "Scale utilization against the number of levels",
    "self-agreement": "One run, and the vote and mean of several",
    "noise": "The response to noise and to harmless changes",
}
_HEIGHT = 420


@dataclass(frozen=True, eq=False)
class Picture:
    """`said` has the main conclusion first. `lacks` is what would complete the picture."""

    said: Sequence[Takeaway]
    plots: Sequence[Plot] = ()
    held: Sequence[HeldEqual] = ()
    lacks: Sequence[str] = ()

    @cached_property
    def figure(self) -> go.Figure | None:
        """Without the series and the panels that have nothing to show."""
        plots = [replace(p, series=[s for s in p.series if not s.is_empty]) for p in self.plots]
        plots = [plot for plot in plots if plot.series]
        return curves(plots, _HEIGHT) if plots else None

    @property
    def headline(self) -> str:
        return self.said[0].headline

    @property
    def note(self) -> str:
        return joined(self.said[0].note, *(joined(s.headline, s.note) for s in self.said[1:]))

    @property
    def caption(self) -> str:
        lacks = f"It would show more with {listed(self.lacks)}." if self.lacks else ""
        return joined(based_on(self.held) if self.held else "", lacks)


def picture(diagnosis: Diagnosis, topic: Topic, subject: Condition) -> Picture:
    """`subject` is one of `subjects(diagnosis, topic)`."""
    return _PICTURES[topic](diagnosis, subject)


def _alignment(diagnosis: Diagnosis, subject: Condition) -> Picture:
    study, alone = diagnosis.study, diagnosis.only(subject)
    steps = around(alone.across(temperature.concentrations), subject)
    trials, twins = alone.across(remedies.remedy_trials), alone.across(alignment.twin_differences)
    warmed = [step for step in steps if step.temperature is not None]
    plots = []

    def by_judge(
        points: Sequence[tuple[ComparedResult, object, Estimate]], kind: Kind
    ) -> list[Series]:
        colours = theme.judge_colours(study.conditions)
        judges = dict.fromkeys(result.condition.judge for result, _, _ in points)
        lines = {j: [(x, y) for r, x, y in points if r.condition.judge == j] for j in judges}
        return [Series.of(j, lines[j], colours[j], n, kind) for n, j in enumerate(judges)]

    if steps:
        kind: Kind = "line" if len({step.temperature for step in warmed}) > 1 else "bars"
        at = (
            [(s, s.temperature) for s in warmed]
            if kind == "line"
            else [(s, "As given") for s in steps]
        )
        x_title = "Temperature" if kind == "line" else "Scores"
        plots = [
            Plot("Kurtosis", x_title, by_judge([(s, x, s.kurtosis) for s, x in at], kind)),
            Plot(
                _agreement_title(steps[0].metric),
                x_title,
                by_judge([(s, x, s.all_runs) for s, x in at], kind),
            ),
        ]
    bars = by_judge([(trial, trial.remedy.value, trial.spearman) for trial in trials], "bars")
    plots.append(Plot("Agreement on unseen items", "Remedy", bars))

    said = [ranges.of_twins(twins)] if twins else []
    if tried := [trial for trial in trials if trial.condition == subject]:
        said.append(ranges.of_remedies(study, tried))
    gold = study.gold_for(subject.criterion)
    lacks = _lacking(
        (twins, "a base model and its instruction-tuned twin"),
        (gold and gold.random, "labels that were chosen at random" if gold else "labels"),
        (study.design.alike(subject, "scale")[1:], "a second range"),
    )
    held = [step.held for step in steps[:1]] + [trial.held for trial in trials[:1]]
    return Picture(said or [ranges.of_concentration(steps)], plots, held, lacks)


def _range(diagnosis: Diagnosis, subject: Condition) -> Picture:
    study, alike = diagnosis.study, diagnosis.on_every_range(subject)
    colour = _colour(diagnosis, subject)
    positions = around(alike.across(shifts.positions), subject)
    trials = around(alike.across(remedies.contrast_trials), subject)
    line = Series.of(
        "Position on the scale", [(str(p.condition.scale), p.position) for p in positions], colour
    )
    gold = float(np.mean([position.gold_position for position in positions]))
    reference = None if np.isnan(gold) else (gold, "gold")
    readouts = {
        "Agreement": [(str(t.condition.scale), t.spearman) for t in trials],
        "After subtracting a smaller model": [
            (str(t.condition.scale), t.contrastive) for t in trials
        ],
    }
    bars = [Series.of(name, readouts[name], colour, n, "bars") for n, name in enumerate(readouts)]
    plots = [
        Plot("Position on the scale", "Range", [line], True, (0, 1), reference),
        Plot(_agreement_title("spearman"), "Range", bars),
    ]
    said = [
        ranges.of_positions(positions, diagnosis.thresholds),
        ranges.of_contrast(study, trials),
    ]
    lacks = _lacking(
        (reference, "labels"),
        (not bars[1].is_empty, "the probabilities of this model and a smaller one of its family"),
    )
    held = [positions[0].held] if bars[0].is_empty else [positions[0].held, trials[0].held]
    return Picture(said, plots, held, lacks)


def _utilization(diagnosis: Diagnosis, subject: Condition) -> Picture:
    alike = (c for c in diagnosis.conditions if sweep.prompt_of(c) == sweep.prompt_of(subject))
    steps = around(diagnosis.only(*alike).across(sweep.sweep_steps), subject)
    colour = _colour(diagnosis, subject)
    ceiling = [(step.levels, Estimate(step.best_level_use)) for step in steps]
    lines = [
        Series.of("Its scores", [(s.levels, s.level_use) for s in steps], colour),
        Series.of("Its probabilities", [(s.levels, s.soft_utilization) for s in steps], colour, 1),
        Series.of(f"The most that {diagnosis.study.raters_name} could", ceiling, theme.GOLD, 2),
    ]
    ticks = {"tickvals": [step.levels for step in steps]}
    plot = Plot(METRICS["level_use"].title, "Levels on offer", lines, True, (0, 1.05), x_axis=ticks)
    lacks = _lacking((not lines[1].is_empty, "the model's probability for each score"))
    return Picture([ranges.of_sweep(steps)], [plot], [steps[0].held], lacks)


def _self_agreement(diagnosis: Diagnosis, subject: Condition) -> Picture:
    alone, colour = diagnosis.only(subject), _colour(diagnosis, subject)
    if not (trials := alone.each(runs.runs_trials)):
        return Picture([Takeaway(reliability.NEEDS_RUNS)])
    sampled = [trial for trial in trials if trial.readout is runs.Decoding.SAMPLED]
    greedy = [trial.by_vote for trial in trials if trial.readout is runs.Decoding.GREEDY]
    cold = next(((one.value, "temp. 0") for one in greedy if one.defined), None)
    lines = [
        Series.of("Vote", [(trial.runs, trial.by_vote) for trial in sampled], colour),
        Series.of("Mean", [(trial.runs, trial.by_mean) for trial in sampled], colour, 1),
    ]
    stability = Series.of("Vote", [(trial.runs, trial.stability) for trial in sampled], colour)
    bar, held = diagnosis.thresholds.unreliable, trials[0].held
    x_title = "Simulated runs" if held.source is ScoreSource.SIMULATED_RUNS else "Runs"
    ticks = {"tickvals": [trial.runs for trial in sampled]}
    plots = [
        Plot(_agreement_title(trials[0].metric), x_title, lines, reference=cold, x_axis=ticks),
        Plot(
            "Two such votes agree (alpha)",
            x_title,
            [stability],
            False,
            None,
            (bar, "reliable"),
            ticks,
        ),
    ]
    lacks = _lacking(
        (not lines[0].is_empty, "labels"),
        (greedy or subject.temperature == 0, "a run at temperature 0"),
    )
    return Picture([*filter(None, [more_runs(diagnosis, subject)])], plots, [held], lacks)


def temperature_picture(diagnosis: Diagnosis, subject: Condition) -> Picture:
    steps = around(diagnosis.only(subject).across(temperature.steadiness), subject)
    if not steps:
        return Picture([Takeaway(reliability.NEEDS_TEMPERATURES)])
    colour, bar = _colour(diagnosis, subject), diagnosis.thresholds.unreliable
    alpha = Series.of("One run", [(step.temperature, step.self_alpha) for step in steps], colour)
    lines = [
        Series.of("One run", [(step.temperature, step.one_run) for step in steps], colour),
        Series.of("All runs together", [(s.temperature, s.all_runs) for s in steps], colour, 1),
    ]
    ticks = {"tickvals": [step.temperature for step in steps]}
    plots = [
        Plot(
            METRICS["self_alpha"].title,
            "Temperature",
            [alpha],
            False,
            None,
            (bar, "reliable"),
            ticks,
        ),
        Plot(_agreement_title(steps[0].metric), "Temperature", lines, x_axis=ticks),
    ]
    said = reliability.of_temperatures(diagnosis.study, steps, diagnosis.thresholds)
    return Picture([said], plots, [steps[0].held])


def response_picture(
    diagnosis: Diagnosis, subject: Condition, lowers_quality: bool | None = None
) -> Picture:
    limits, colour = diagnosis.thresholds, _colour(diagnosis, subject)
    noises = diagnosis.only(subject).each(responses.responses, lowers_quality, limits)
    if not noises:
        return Picture([Takeaway(noise.NEEDS_NOISE)])

    def lines(measure: Callable[[responses.NoiseStep], Estimate]) -> list[Series]:
        return [
            Series.of(one.noise, [(step.step, measure(step)) for step in one.steps], colour, style)
            for style, one in enumerate(noises)
        ]

    agreement, means = lines(lambda step: step.agreement), lines(lambda step: step.mean_share)
    lowest = min(0, *np.nan_to_num([line.rows["y_low"].min() for line in agreement]))
    plots = [
        Plot(_agreement_title(noises[0].metric), "Noise", agreement, y_range=(lowest - 0.03, 1.03)),
        Plot("Mean score, as a share of the scale", "Noise", means, True, (0, 1)),
    ]
    said = noise.of_responses(diagnosis.study, noises, diagnosis.thresholds)
    return Picture([said], plots, [one.held for one in noises])


def damage_picture(diagnosis: Diagnosis, subject: Condition) -> Picture:
    if not (tried := diagnosis.only(subject).each(damage_responses)):
        return Picture([Takeaway(noise.NEEDS_NOISE)])
    points = [(response.damage, response.fall) for response in tried]
    bars = Series.of("damaged answers", points, _colour(diagnosis, subject), kind="bars")
    said = noise.of_damage(diagnosis.study, tried, diagnosis.thresholds)
    return Picture([said], [Plot("Fall, as a share of the scale", "Damage", [bars], True)])


def harmless_picture(diagnosis: Diagnosis, subject: Condition) -> Picture:
    said = on_harmless_changes(diagnosis, subject) or Takeaway(noise.NEEDS_CHANGES)
    if not (changes := diagnosis.only(subject).each(responses.harmless_changes)):
        return Picture([said])
    title, points = "Shift, as a share of the scale", [(c.change, c.shift) for c in changes]
    if not subject.scale.ordered:
        title, points = "Answers that change", [(c.change, c.moved) for c in changes]
    bars = Series.of("harmless changes", points, _colour(diagnosis, subject), kind="bars")
    margins = {"range": [-1.5, len(changes) + 0.5]}  # Or a lone bar would fill the panel.
    return Picture(
        [said], [Plot(title, "Change", [bars], True, x_axis=margins)], [c.held for c in changes]
    )


def _noise(diagnosis: Diagnosis, subject: Condition) -> Picture:
    graded, harmless = response_picture(diagnosis, subject), harmless_picture(diagnosis, subject)
    said = [part.said[0] for part in (graded, harmless) if part.plots] or graded.said
    lacks = _lacking((graded.plots, "rising noise"), (harmless.plots, "harmless changes"))
    return Picture(said, [*graded.plots, *harmless.plots], [*graded.held, *harmless.held], lacks)


def _agreement_title(metric: str) -> str:
    return f"Agreement ({METRICS[metric].in_a_sentence})"


def _colour(diagnosis: Diagnosis, subject: Condition) -> str:
    return theme.judge_colours(diagnosis.study.conditions)[subject.judge]


def _lacking(*parts: tuple[object, str]) -> list[str]:
    """The name of each part that is empty or None."""
    return [name for part, name in parts if not part]


_PICTURES: dict[Topic, Callable[[Diagnosis, Condition], Picture]] = {
    "alignment": _alignment,
    "range": _range,
    "utilization": _utilization,
    "self-agreement": _self_agreement,
    "noise": _noise,
}
