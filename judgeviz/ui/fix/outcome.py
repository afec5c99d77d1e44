"""A fix beside what it replaces: figures, histograms, and the recipe to take away."""

from collections.abc import Sequence

import streamlit as st

from judgeviz.analysis.distributions import distribution_of
from judgeviz.charts.histograms import Panel, small_multiples
from judgeviz.improving.judge_file import JudgeFile, Measured, can_be_saved
from judgeviz.metrics.table import METRICS
from judgeviz.mitigate.apply import scored_table
from judgeviz.mitigate.before_after import BeforeAfter
from judgeviz.mitigate.one_fix import judge_fix
from judgeviz.mitigate.recipe import recipes_as_json
from judgeviz.mitigate.recipe_words import RecipeWords
from judgeviz.mitigate.sentences import (
    calls_taken,
    change_table,
    fix_verdict,
    held_out_guide,
    table_title,
)
from judgeviz.mitigate.tuner import Tuning
from judgeviz.study.grid import is_short
from judgeviz.study.review import Conclusion
from judgeviz.ui import html, plots
from judgeviz.ui.pinning import Words
from judgeviz.ui.review.meeting import offer_to_adopt
from judgeviz.ui.view import View


def show_figures(result: BeforeAfter, names: Sequence[str]) -> None:
    tiles = []
    for name in names:
        metric, change = METRICS[name], result.of_scored_items.change(name)
        if change.before.defined or change.after.defined:
            was = "" if result.unchanged else f"was {metric.text(change.before)}"
            tiles.append(html.Tile(metric.title, metric.text(change.after), was, metric.help))
    with st.container(key="jv_fix_figures"):
        html.tiles(tiles)


def show_histograms(
    view: View, result: BeforeAfter, titles: tuple[str, str], verdict: Words
) -> None:
    """A pin takes the `verdict` along, since a fix that does harm can still look good."""
    panels, after = [], result.after.decisions
    on_grid = bool(after.scale.between_levels(after.value).any()) and not is_short(after.scale)
    sides = [result.before] if result.unchanged else [result.before, result.after]
    for column, side in enumerate(sides):
        condition = side.answers.conditions[side.final.members[0].source]
        histogram = distribution_of(condition, side.decisions, side.gold, on_grid)
        panels.append(Panel(histogram, 0, column, titles[column]))
    first = panels[0].distribution
    items = result.before.answers.count(first.scores.covered)
    title = f"Scores of {view.label(first.condition)}, before and after the fix"
    plots.chart(small_multiples(panels, view.colours, 210), title, "fix_histograms", verdict)
    html.caption(
        f"Bars count the scores of {html.counted(items, 'item')}.",
        "" if result.after.gold is None else f"{view.gold_name}.",
    )


def show_intervals(result: BeforeAfter, names: Sequence[str], titles: tuple[str, str]) -> None:
    html.section("How sure are these figures?", table_title(result, names))
    plots.table(change_table(result, names, *titles), f"{titles[0]} and {titles[1].lower()}")


def show_recipe(
    view: View, result: BeforeAfter, names: Sequence[str], tuning: Tuning | None = None
) -> None:
    """`names` are the metrics on the page, which the held-out scores must reproduce. What is saved
    has the verdict that the page gave: that of the `tuning`, if the recipe came from one."""
    recipe, answers = result.after.saved, result.after.answers
    words = RecipeWords.of(view.study, recipe.criterion)
    if tuning:
        gain, metrics, note = tuning.message, [tuning.metric], calls_taken(tuning)
    else:
        moved, note = judge_fix(result), ""
        gain, metrics = " ".join(fix_verdict(words, result)), [*moved.gains, *moved.losses]
    html.section("The recipe", f"Save these steps to use them on new scores. {note}".strip())
    plots.table(words.steps(recipe))
    held_out = result.after.mixed or result.capped
    with st.container(horizontal=True):
        html.download("Save the recipe", "recipe.json", lambda: recipes_as_json([recipe]))
        if can_be_saved(view.whole, recipe):  # No model was asked for grades that a mark has cut.
            html.download(
                "Save as a judge",
                "judge.json",
                lambda: _judge_file(view, result, names, gain),
                help="The recipe with its models and prompts, which scores new items by itself.",
            )
        adopted = Conclusion(
            chosen=words.recipe(recipe),
            recipe=recipes_as_json([recipe]),
            gain=gain,
            metrics=metrics,
        )
        offer_to_adopt(view, adopted)
        used = {source: answers.conditions[source] for source in recipe.sources}
        html.download_table(
            "Download its scores", "scores", lambda: scored_table(recipe, view.study, used)
        )
        if held_out:
            html.download_table(
                "Download the held-out scores", "held-out", lambda: result.held_out_table(names)
            )
    if held_out:
        html.caption(held_out_guide(result, names))


def _judge_file(view: View, result: BeforeAfter, names: Sequence[str], gain: str) -> str:
    figures = {name: result.of_scored_items.change(name).after for name in names}
    items = result.of_scored_items.labelled if result.after.gold else result.after.answers.count()
    measured = Measured.of(items, figures, gain)
    return JudgeFile.of(view.study, result.after.saved, measured).as_json()
