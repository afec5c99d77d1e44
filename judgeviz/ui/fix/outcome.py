"""A fix beside what it replaces: figures, histograms, and the recipe to take away."""

from collections.abc import Sequence

import streamlit as st

from judgeviz.analysis.distributions import distribution_of
from judgeviz.charts.histograms import Panel, small_multiples
from judgeviz.metrics.table import METRICS
from judgeviz.mitigate.apply import scored_table
from judgeviz.mitigate.out_of_fold import BeforeAfter
from judgeviz.mitigate.recipe import recipes_as_json
from judgeviz.mitigate.sentences import Namer, in_words, steps
from judgeviz.study.grid import is_short
from judgeviz.ui import html, plots
from judgeviz.ui.pinning import Words
from judgeviz.ui.review.meeting import offer_to_adopt
from judgeviz.ui.view import View


def show_figures(result: BeforeAfter, names: Sequence[str]) -> None:
    tiles = []
    for name in names:
        metric, change = METRICS[name], result.change(name)
        if change.before.defined or change.after.defined:
            was = f"was {metric.text(change.before)}"
            tiles.append(html.Tile(metric.title, metric.text(change.after), was, metric.help))
    with st.container(key="jv_fix_figures"):
        html.tiles(tiles)


def show_histograms(
    view: View, result: BeforeAfter, titles: tuple[str, str], verdict: Words
) -> None:
    """A pin takes the `verdict` along, since a fix that does harm can still look good."""
    panels, after = [], result.after.decisions
    between = bool(after.scale.between_levels(after.value).any())
    for column, side in enumerate((result.before, result.after)):
        condition = side.answers.found[side.final.members[0].source]
        histogram = distribution_of(
            condition, side.decisions, side.gold, between and not is_short(after.scale)
        )
        panels.append(Panel(histogram, 0, column, titles[column]))
    figure = small_multiples(panels, view.colours, 210)
    fixed = view.label(panels[0].distribution.condition)
    plots.chart(
        figure, f"Decisions of {fixed}, before and after the fix", "fix_histograms", verdict
    )
    html.caption(
        "Scores are drawn at the nearest bar." * any(p.distribution.rounded for p in panels),
        f"{view.gold_name} on the same items." * (result.after.gold is not None),
    )


def show_intervals(result: BeforeAfter, names: Sequence[str], titles: tuple[str, str]) -> None:
    after = result.after
    items, gold = html.counted(after.answers.size, "item"), after.gold
    if gold is not None and not gold.covered.all():
        items += f", {gold.covered.sum():,} of them with gold"
    unseen = " Each is scored by a recipe that never saw its gold." * (len(after.parts) > 1)
    units = f" Error is in units of {after.scale}." * ("mae" in names and gold is not None)
    html.section("With paired 95% intervals", f"On {items}.{unseen}{units}")
    plots.table(
        result.table(names, *titles), f"{titles[0]} and {titles[1].lower()}, with paired intervals"
    )


def show_recipe(view: View, result: BeforeAfter, name: Namer, note: str = "") -> None:
    recipe, found = result.after.saved, result.after.answers.found
    fitted = "Fitted once more, to all the gold. " * recipe.needs_gold
    html.section("The recipe", f"{note}{fitted}Use it on new scores with judgeviz apply.")
    plots.table(steps(recipe, name))
    with st.container(horizontal=True):
        html.download("Save the recipe", "recipe.json", lambda: recipes_as_json([recipe]))
        offer_to_adopt(view, in_words(recipe, name), lambda: recipes_as_json([recipe]))
        used = {source: found[source] for source in recipe.sources}
        html.download_table(
            "Download its scores", "scores", lambda: scored_table(recipe, view.study, used)
        )
        if len(result.after.parts) > 1:
            html.download_table(
                "Download the held-out scores", "held-out-scores", result.after.held_out_table
            )
    if len(result.after.parts) > 1:
        html.caption(
            "The figures above are those of the held-out scores. The recipe's own scores saw all "
            "the gold, so they look better against it than new ones will."
        )
