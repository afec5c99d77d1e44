"""The five studies, each as its paper's main picture with what it says."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from judgeviz.analysis import conclusions
from judgeviz.analysis.conclusions import Takeaway
from judgeviz.analysis.diagnosis import Diagnosis
from judgeviz.analysis.subjects import Topic
from judgeviz.charts import theme
from judgeviz.charts.curves import Kind, Plot, Series, curves
from judgeviz.metrics.table import METRICS
from judgeviz.study.condition import Condition
from judgeviz.tables import quantity_of

TITLES: dict[Topic, str] = {
    "alignment": "Temperature, calibration and range",
    "range": "Spearman and position by range",
    "utilization": "Utilization against the number of levels",
    "self-agreement": "Greedy, one run, and the vote and mean of several",
    "noise": "Agreement against noise, and harmless changes",
}
_MOST_BANDS, _MOST_NOISES, _MOST_LINES = 4, 3, 12
_HEIGHT = 420


@dataclass(frozen=True, eq=False)
class Picture:
    """`said` has the main conclusion first. `lacks` is what would complete the picture."""

    said: Sequence[Takeaway]
    figure: go.Figure | None
    held: str
    lacks: str = ""

    @property
    def headline(self) -> str:
        return self.said[0].headline

    @property
    def note(self) -> str:
        sentences = [sentence for said in self.said for sentence in said[:2]]
        return " ".join(filter(None, map(str, sentences[1:])))

    @property
    def caption(self) -> str:
        return " ".join(filter(None, (f"Held equal: {self.held}." * bool(self.held), self.lacks)))


def picture(diagnosis: Diagnosis, topic: Topic, subject: Condition) -> Picture:
    """`subject` is one of `subjects(diagnosis, topic)`."""
    return _DRAWN[topic](diagnosis, subject)


def by_condition(
    diagnosis: Diagnosis, table: pd.DataFrame, name: str, x: str, y: str, kind: Kind = "line"
) -> list[Series]:
    """A series for each value of the column `name`, in its judge's colour. No two look alike."""
    colours, groups = (
        theme.judge_colours(diagnosis.study.conditions),
        table.groupby(name, sort=False),
    )
    band = kind == "bars" or len(groups) <= _MOST_BANDS
    return [
        Series(str(label), rows, x, y, colours[rows["judge"].iloc[0]], style, kind, band)
        for style, (label, rows) in enumerate(groups)
    ]


def position_plot(diagnosis: Diagnosis, positions: pd.DataFrame) -> Plot:
    gold = positions["gold_position"].mean()
    series = by_condition(diagnosis, positions, "comparison", "scale", "position")
    reference = None if pd.isna(gold) else (gold, "gold")
    return Plot("Mean position on the scale", "Range offered", series, True, (0, 1), reference)


def _alignment(diagnosis: Diagnosis, subject: Condition) -> Picture:
    one = diagnosis.only(subject)
    heats, remedies, twins = one.concentration(), one.remedies(), one.alignment()
    said, plots, held = [conclusions.of_twins(twins)] if len(twins) else [], [], ""
    if len(heats):
        heats = heats[heats["comparison"] == heats["comparison"].iloc[0]]
        held, one_heat = heats["held"].iloc[0], heats["temperature"].nunique() < 2
        heats = heats.assign(temperature="As given") if one_heat else heats
        accuracy = f"{METRICS[heats['metric'].iloc[0]].title} with gold"
        for title, y in (("Kurtosis", "kurtosis"), (accuracy, "all_runs")):
            series = by_condition(
                diagnosis, heats, "judge", "temperature", y, "bars" if one_heat else "line"
            )
            plots += [Plot(title, "Temperature" * (not one_heat), series)] * bool(
                heats[y].notna().any()
            )
    if len(remedies):
        said.append(conclusions.of_remedies(remedies[remedies["judge"] == subject.judge]))
        bars = by_condition(diagnosis, remedies, "judge", "remedy", "spearman", "bars")
        plots.append(Plot("Spearman on unseen items", "Remedy", bars))
        held = _and_for(held, "the remedies", remedies["held"].iloc[0])
    if len(twins) and twins["kurtosis"].isna().all():
        said.reverse()
    label = diagnosis.study.labels.across(subject, "temperature")
    said = said or [Takeaway(f"This is how the kurtosis of {label} moves with temperature.")]
    lacks = {
        "a base and a tuned twin": twins.empty,
        "gold, for the remedies": diagnosis.study.gold_for(subject.criterion) is None,
        "a second range": len(diagnosis.study.design.alike(subject, "scale")) < 2,
    }
    return Picture(said, _figure(plots), held, _lacking(lacks))


def _range(diagnosis: Diagnosis, subject: Condition) -> Picture:
    ranges = diagnosis.on_every_range(subject)
    positions, contrast = (
        around(table, subject) for table in (ranges.positions(), ranges.contrast())
    )
    position, plots = position_plot(diagnosis, positions), []
    (line,) = position.series
    readout, rated = (
        contrast["readout"].iloc[0].capitalize(),
        contrast.filter(["spearman", "contrastive"]).notna().any(axis=None),
    )
    if rated:
        names = {"spearman": readout} | (
            {"contrastive": "Contrastive"} if "contrastive" in contrast else {}
        )
        bars = [
            Series(name, contrast, "scale", y, line.colour, style, "bars")
            for style, (y, name) in enumerate(names.items())
        ]
        plots.append(Plot("Spearman with gold", "Range offered", bars))
    plots.append(replace(position, series=[replace(line, name="Position")]))
    said = [
        conclusions.of_positions(positions, diagnosis.thresholds),
        conclusions.of_contrast(contrast),
    ]
    held = _and_for(positions["held"].iloc[0], "Spearman", contrast["held"].iloc[0] * bool(rated))
    assistant = "the probabilities of this judge and a smaller one of its family, for the contrast"
    lacks = {
        "gold": diagnosis.study.gold_for(subject.criterion) is None,
        assistant: "contrastive" not in contrast,
    }
    return Picture(said, _figure(plots), held, _lacking(lacks))


def _utilization(diagnosis: Diagnosis, subject: Condition) -> Picture:
    prompt = subject.judge, subject.criterion, subject.variant
    alike = [c for c in diagnosis.conditions if (c.judge, c.criterion, c.variant) == prompt]
    table = around(diagnosis.only(*alike).sweep(), subject)
    colour = theme.judge_colours(diagnosis.study.conditions)[subject.judge]
    lines = [
        Series("Decisions", table, "levels", "decision_utilization", colour),
        Series("Probabilities", table, "levels", "soft_utilization", colour, 1),
        Series(
            "Gold, as far as its ties allow", table, "levels", "gold_utilization", theme.GOLD, 2
        ),
    ]
    ticks, title = {"tickvals": table["levels"].tolist()}, "Effective levels, of those on offer"
    shown = [line for line in lines if table[line.y].notna().any()]
    plot = Plot(title, "Levels on offer", shown, True, (0, 1.05), x_axis=ticks)
    lacks = _lacking({"level probabilities": lines[1] not in shown})
    return Picture([conclusions.of_sweep(table)], _figure([plot]), table["held"].iloc[0], lacks)


def _self_agreement(diagnosis: Diagnosis, subject: Condition) -> Picture:
    table, agreement = diagnosis.only(subject).votes(), diagnosis.only(subject).self_agreement()
    runs, greedy = (table[table["readout"] == name] for name in ("runs", "greedy"))
    colour = theme.judge_colours(diagnosis.study.conditions)[subject.judge]
    priced = [
        f"{k}<br>{cost:.2g}" if pd.notna(cost) else str(k)
        for k, cost in runs[["runs", "cost"]].itertuples(index=False)
    ]
    ticks = {"tickvals": runs["runs"].tolist(), "ticktext": priced}
    calls = "Calls an item" + ", and their cost" * bool(runs["cost"].notna().any())
    lines = [
        Series(name, runs, "runs", y, colour, style, band=not style)
        for style, (name, y) in enumerate({"Vote": "accuracy", "Mean": "accuracy_of_mean"}.items())
        if runs[y].notna().any()
    ]
    cold = next(((value, "greedy") for value in greedy["accuracy"].dropna()), None)
    title = f"{METRICS[table['metric'].iloc[0]].title} with gold"
    plots = [Plot(title, calls, lines, reference=cold, x_axis=ticks)] * bool(lines)
    if runs["stability"].notna().any():
        stable, reliable = (
            [Series("Vote", runs, "runs", "stability", colour)],
            (diagnosis.thresholds.unreliable, "reliable"),
        )
        plots.append(
            Plot("Alpha between two such votes", calls, stable, reference=reliable, x_axis=ticks)
        )
    needed = agreement["runs_to_be_reliable"].iloc[0] if len(agreement) else np.nan
    lacks = _lacking(
        {"gold": not lines, "a run at temperature 0": greedy.empty and subject.temperature != 0}
    )
    return Picture(
        [conclusions.of_votes(table, needed)], _figure(plots), table["held"].iloc[0], lacks
    )


def noise_picture(diagnosis: Diagnosis, lowers_quality: bool | None = None) -> Picture:
    """Of all the diagnosis's conditions."""
    steps, harmless = diagnosis.responses(lowers_quality), diagnosis.harmless()
    said, plots, labels = [], list[Plot](), list[str]()
    if len(steps):
        slopes = diagnosis.slopes(lowers_quality)
        said.append(conclusions.of_slopes(slopes, steps))
        # The condition that the headline names is always drawn.
        labels = sorted(
            dict.fromkeys(steps["label"]),
            key=lambda name: not said[0].headline.startswith(f"{name} "),
        )
        steps = steps[steps["label"].isin(labels[:_MOST_LINES])]
        y = "agreement" if steps["agreement"].notna().any() else "position"
        measure = quantity_of(next(iter(slopes["measure"].dropna()), "position"))
        what = f"{measure.title} with gold" if y == "agreement" else "Mean position"
        span = min(np.nan_to_num(steps[f"{y}_low"].min()), 0), 1
        for kind, rows in list(steps.groupby("noise", sort=False))[:_MOST_NOISES]:
            lines = by_condition(diagnosis, rows, "label", "step", y)
            plots.append(
                Plot(
                    f"{kind.capitalize()}: {what}" if not plots else kind.capitalize(),
                    "Noise",
                    lines,
                    y == "position",
                    span,
                )
            )
    if len(harmless):
        said.append(conclusions.of_harmless(harmless, diagnosis.thresholds))
        labels = list(dict.fromkeys([*labels, *harmless["label"]]))
        y = "shift" if harmless["shift"].notna().any() else "moved"
        bars = by_condition(
            diagnosis,
            harmless[harmless["label"].isin(labels[:_MOST_LINES])],
            "label",
            "kind",
            y,
            "bars",
        )
        title = "Shift, as a share of the scale" if y == "shift" else "Answers that differ"
        plots.append(Plot(title, "Harmless change", bars, True))
    styles = {label: style for style, label in enumerate(labels)}
    plots = [replace(p, series=[replace(s, style=styles[s.name]) for s in p.series]) for p in plots]
    graded, changed = ({*table.get("held", [])} for table in (steps, harmless))
    held = "each line's own prompt, temperature, items and runs"
    if max(len(graded), len(changed)) < 2:
        held = _and_for("".join(graded), "the changes", "".join(changed))
    lacks = _lacking({"graded noise": steps.empty, "harmless changes": harmless.empty})
    lacks += f" The first {_MOST_LINES} of {len(labels)} conditions are drawn." * (
        len(labels) > _MOST_LINES
    )
    said = said or [Takeaway("The clean and the noisy scores have no item in common.")]
    return Picture(said, _figure(plots), held, lacks.strip())


def _noise(diagnosis: Diagnosis, subject: Condition) -> Picture:
    asked = subject.judge, subject.criterion
    return noise_picture(
        diagnosis.only(*(c for c in diagnosis.conditions if (c.judge, c.criterion) == asked))
    )


def around(table: pd.DataFrame, subject: Condition) -> pd.DataFrame:
    """The rows of the fullest comparison that the subject is in."""
    return table[table["comparison"] == table["comparison"][table["id"] == subject.id].iloc[0]]


def _and_for(held: str, panel: str, its_own: str) -> str:
    """What a second panel holds equal, where that differs."""
    others = [part for part in its_own.split(", ") if part not in held.split(", ")]
    return f"{held}; for {panel}, {', '.join(others)}" if held and others else held or its_own


def _figure(plots: Sequence[Plot]) -> go.Figure | None:
    return curves(plots, _HEIGHT) if plots else None


def _lacking(parts: dict[str, bool]) -> str:
    missing = [part for part, lacks in parts.items() if lacks]
    return f"The whole picture also needs {'; '.join(missing)}." * bool(missing)


_DRAWN: dict[Topic, Callable[[Diagnosis, Condition], Picture]] = {
    "alignment": _alignment,
    "range": _range,
    "utilization": _utilization,
    "self-agreement": _self_agreement,
    "noise": _noise,
}
