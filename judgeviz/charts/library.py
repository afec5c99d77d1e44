"""The pages' charts in one call each, for a notebook."""

import textwrap
from collections.abc import Sequence

import pandas as pd
import plotly.graph_objects as go

from judgeviz.analysis.audit import Audit
from judgeviz.analysis.diagnosis import diagnose
from judgeviz.analysis.distributions import confusion, distribution
from judgeviz.analysis.noise.sentences import NEEDS_NOISE
from judgeviz.analysis.ranges.sentences import NEEDS_RANGES, NEEDS_SIZES, NEEDS_TWINS
from judgeviz.analysis.reliability.sentences import NEEDS_RUNS
from judgeviz.analysis.subjects import Topic, subjects
from judgeviz.charts.confusion import confusion_matrix
from judgeviz.charts.forest import forest, ranking_figure
from judgeviz.charts.heat import grid_cells, grid_metrics, grid_rows, heat_grid
from judgeviz.charts.histograms import arrange, small_multiples
from judgeviz.charts.pictures import TITLES, picture
from judgeviz.charts.theme import colours_in_turn, judge_colours, literal
from judgeviz.errors import InputError
from judgeviz.metrics.table import METRICS
from judgeviz.study.condition import Condition
from judgeviz.study.labels import in_reading_order, scale_name
from judgeviz.study.study import Study
from judgeviz.tables import estimate_columns, quantity_of

_CONFUSION_HEIGHT, _TITLE_CHARACTERS = 400, 90

_NEEDS: dict[Topic, str] = {
    "alignment": NEEDS_TWINS,
    "range": NEEDS_RANGES,
    "utilization": NEEDS_SIZES,
    "self-agreement": NEEDS_RUNS,
    "noise": NEEDS_NOISE,
}


def distribution_chart(
    study: Study, conditions: Sequence[Condition] | None = None, *, on_grid: bool = False
) -> go.Figure:
    """Each condition's decisions by level, against gold on the same items.

    Parameters
    ----------
    study
        From `read_study` or `run`.
    conditions
        Some of `study.conditions`. By default, all but an experiment's probes.
    on_grid
        Count on the common grid of the judge's scale and gold's.

    Examples
    --------
    >>> import pandas as pd, judgeviz
    >>> study = judgeviz.read_study(pd.DataFrame({"score": [4, 4, 5], "gold": [1, 3, 5]}))
    >>> judgeviz.charts.distribution_chart(study).write_html("scores.html")
    """
    chosen = in_reading_order(study.design.plain if conditions is None else conditions)
    if not chosen:
        raise InputError("There is no condition to draw.")
    shown = [distribution(study, condition, on_grid=on_grid) for condition in chosen]
    return small_multiples(arrange(shown, study.labels), judge_colours(study.conditions))


def confusion_chart(study: Study, condition: Condition) -> go.Figure:
    """Items by the vote of a condition's runs and of gold's raters.

    Parameters
    ----------
    study
        With gold.
    condition
        One of `study.conditions`.

    Examples
    --------
    >>> import pandas as pd, judgeviz
    >>> study = judgeviz.read_study(pd.DataFrame({"score": [4, 4, 5], "gold": [1, 3, 5]}))
    >>> judgeviz.charts.confusion_chart(study, study.conditions[0]).write_html("confusion.html")
    """
    matched = distribution(study, condition).matched
    if not (table := matched and confusion(matched)):
        raise InputError("A confusion matrix needs gold for the judged items, and few labels.")
    colour = judge_colours(study.conditions)[condition.judge]
    return confusion_matrix(table, colour, _CONFUSION_HEIGHT)


def ranking_chart(audit: Audit, criterion: str | None = None) -> go.Figure:
    """The ranking with its intervals, between a constant answer and one rater.

    Parameters
    ----------
    audit
        From `audit`.
    criterion
        Which verdict to draw, where there are several.

    Examples
    --------
    >>> import pandas as pd, judgeviz
    >>> study = judgeviz.read_study(pd.DataFrame({"score": [2, 4, 5], "gold": [1, 3, 5]}))
    >>> judgeviz.charts.ranking_chart(judgeviz.audit(study)).write_html("ranking.html")
    """
    verdicts = [v for v in audit.verdicts if criterion in (None, v.criterion)]
    if len(verdicts) != 1:
        known = ", ".join(str(verdict.criterion) for verdict in audit.verdicts) or "none"
        raise InputError(f"Name one criterion to rank. The audit has: {known}.")
    ranking, study = verdicts[0].ranking, audit.study
    figure = ranking_figure(
        ranking, study.labels, judge_colours(study.conditions), len(ranking.ranks)
    )
    if figure is None:
        raise InputError(verdicts[0].message)
    return figure


def grid_chart(audit: Audit, metrics: Sequence[str] | None = None) -> go.Figure:
    """Some metrics for each judge and scale, shaded by how worrying they are.

    Parameters
    ----------
    audit
        From `audit`.
    metrics
        Their keys. By default kurtosis, utilization and self alpha, or what stands in for them.

    Examples
    --------
    >>> import pandas as pd, judgeviz
    >>> study = judgeviz.read_study(pd.DataFrame({"score": [2, 4, 5], "gold": [1, 3, 5]}))
    >>> judgeviz.charts.grid_chart(judgeviz.audit(study), ["spearman"]).write_html("grid.html")
    """
    names, rows = metrics or grid_metrics(audit), grid_rows(audit)
    if not (names and rows) or not set(names) <= set(METRICS):
        raise InputError(f"The grid needs scores, and metrics from: {', '.join(METRICS)}.")
    scales = list(dict.fromkeys(scale for row in rows.values() for scale in row))
    cells = grid_cells(rows.items(), names, scales)
    return heat_grid(cells, [METRICS[name].title for name in names], list(map(scale_name, scales)))


def study_chart(study: Study, topic: Topic, judge: str | Condition | None = None) -> go.Figure:
    """One of the five studies as its paper's main picture, under what it says.

    Parameters
    ----------
    study
        From `read_study` or `run`.
    topic
        "alignment", "range", "utilization", "self-agreement" or "noise".
    judge
        A judge's name, or one of `study.conditions`. By default, the best ranked of those that
        have the most to show.

    Examples
    --------
    >>> import pandas as pd, judgeviz
    >>> runs = pd.DataFrame({"score": [[1, 2, 1], [3, 3, 4], [5, 4, 5]], "gold": [1, 3, 5]})
    >>> study = judgeviz.read_study(runs)
    >>> judgeviz.charts.study_chart(study, "self-agreement").write_html("runs.html")
    """
    if topic not in TITLES:
        raise InputError(f'"{topic}" is not one of the studies: {", ".join(TITLES)}.')
    diagnosis = diagnose(study)
    if isinstance(judge, Condition):
        of_ranges = topic in ("range", "utilization")
        diagnosis = diagnosis.on_every_range(judge) if of_ranges else diagnosis.only(judge)
    elif judge is not None:
        diagnosis = diagnosis.only(*(c for c in diagnosis.conditions if c.judge == judge))
    for subject in subjects(diagnosis, topic).values():
        if (drawn := picture(diagnosis, topic, subject)).figure:
            lines = map(literal, textwrap.wrap(drawn.headline, _TITLE_CHARACTERS))
            title = {"text": "<br>".join(lines), "x": 0, "y": 0.96, "yanchor": "top"}
            return drawn.figure.update_layout(
                title=title, margin_t=110, height=drawn.figure.layout.height + 74
            )
    raise InputError(f"The study lacks the scores for this picture. {_NEEDS[topic]}")


def forest_chart(table: pd.DataFrame, columns: Sequence[str] | None = None) -> go.Figure:
    """A table's estimates with their intervals, a row each and a panel for each column.

    Parameters
    ----------
    table
        From a method of `diagnose`, or from `corrected_mean`.
    columns
        Those that have a `_low` and a `_high`. By default, the first four.

    Examples
    --------
    >>> import pandas as pd, judgeviz
    >>> runs = pd.DataFrame({"score_1": [1, 2, 3, 4], "score_2": [1, 2, 3, 5]})
    >>> table = judgeviz.diagnose(judgeviz.read_study(runs)).self_agreement()
    >>> judgeviz.charts.forest_chart(table, ["ordinal"]).write_html("alpha.html")
    """
    estimates = estimate_columns(table)
    names = columns or estimates[:4]
    if not names or not set(names) <= set(estimates):
        raise InputError(f"Choose among the table's estimates: {', '.join(estimates) or 'none'}.")
    # A row is named by all the words that tell it from the others.
    words = table.drop(columns=["id", "judge", "scale"], errors="ignore").select_dtypes("str")
    telling = [name for name in words if name == "label" or words[name].nunique() > 1]
    label = words[telling].fillna("").agg(" \u00b7 ".join, axis=1) if telling else "All"
    rows = table.assign(label=label, judge=table.get("judge", ""))
    colours = colours_in_turn(rows["judge"])
    return forest(rows, {name: quantity_of(name).title for name in names}, colours)
