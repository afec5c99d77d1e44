"""Try a fix: each control redraws the judge before and after, and is in the URL."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from judgeviz.errors import InputError
from judgeviz.metrics.sample import usable_gold
from judgeviz.mitigate.assistants import assistants_for
from judgeviz.mitigate.one_fix import read_as, redrawn, try_plan
from judgeviz.mitigate.recipe import (
    AVERAGING,
    MOST_DRAWS,
    Basis,
    Blend,
    Calibration,
    Contrast,
    Map,
    MapKind,
    Member,
    Readout,
    Recipe,
    Source,
    Target,
    plain_blend,
)
from judgeviz.mitigate.recipe_words import RecipeWords
from judgeviz.mitigate.scoring import DEFAULT_DRAWS, sampling_temperature
from judgeviz.mitigate.sentences import fix_verdict
from judgeviz.mitigate.tuner import LEAST_LABELS
from judgeviz.study.condition import Condition
from judgeviz.ui import html
from judgeviz.ui.fix import outcome
from judgeviz.ui.navigation import choose
from judgeviz.ui.parts import choose_condition, offer_experiment
from judgeviz.ui.view import View

_TITLES = "Before", "After"

_READOUTS: dict[str, tuple[Basis, Readout]] = {
    "As given": ("runs", "given"),
    "Expected score": ("probabilities", "expected"),
    "Greedy": ("probabilities", "greedy"),
    "One draw": ("probabilities", "draw"),
    "Vote of draws": ("probabilities", "vote"),
    "Mean of draws": ("probabilities", "mean"),
    "Ridge on log-probabilities": ("probabilities", "levels"),
    "Vote of the runs": ("runs", "vote"),
    "Mean of the runs": ("runs", "mean"),
}
_TARGETS: dict[str, Target | None] = {
    "None": None,
    "Uniform": "uniform",
    "Gold": "gold",
    "Gold's Beta": "beta",
}
_MAPS: dict[str, MapKind | None] = {
    "None": None,
    "Quantiles": "quantile",
    "Isotonic": "isotonic",
    "Median steps": "median",
    "Balanced steps": "balanced",
    "Tie the ends": "clip",
}
_LARGEST_PANEL = 40
_HELP = {
    "readout": "How the judge's answers become one score. Greedy takes its likeliest score, and "
    "the expected score weights each by its probability. A draw is a simulated run.",
    "calibration": "Makes the judge give each score about as often as this does. It needs "
    "probabilities or several runs.",
    "map": "Converts the judge's scores to gold's. Quantiles copies gold's histogram. Isotonic and "
    "median steps cut the error. Balanced steps favours rare scores.",
    "contrast": "Subtracts the leanings that the judge shares with a smaller model of its family.",
}
_LEAST_TOP_P = 0.05
_FIXED, _OPEN = "condition_being_fixed", "advanced_fixes_open"


@st.fragment
def show_fix(view: View) -> None:
    answer = st.container()
    controls, results = st.columns([7, 12], gap="medium")
    with controls, st.container(border=True, gap="xsmall"):
        condition = choose_condition(view)
        has_gold = usable_gold(view.study, condition, LEAST_LABELS) is not None
        plan = _choose_plan(view, condition, has_gold and Source.of(condition).can_learn)
    try:
        result = try_plan(view.study, condition, plan)
    except InputError as why:
        with results:
            html.notice(str(why), kind="error")
        return
    words = RecipeWords.of(view.study, condition.criterion)
    with results:
        outcome.show_figures(result.without_intervals(), result.shown)
        outcome.show_histograms(view, result, _TITLES, lambda: " ".join(fix_verdict(words, result)))
        if not result.before.final.as_given:
            html.caption(f"To show the fix alone, Before is {words.recipe(result.before.final)}.")
    with answer:
        html.lead(*fix_verdict(words, result))
    if not result.unchanged:
        outcome.show_intervals(result, result.shown, _TITLES)
        outcome.show_recipe(view, result, result.shown)


def _choose_plan(view: View, condition: Condition, with_gold: bool) -> Recipe:
    alike = view.study.design.alike(condition, "scale")
    ranges = [other for other in view.conditions if other in alike]
    if st.session_state.get(_FIXED, condition) != condition:
        st.session_state["fix_range"] = str(condition.scale)  # A range was chosen for the last one.
        st.session_state["heat"] = sampling_temperature(condition)
        st.session_state["top_p"] = max(condition.top_p, _LEAST_TOP_P)
    st.session_state[_FIXED] = condition
    left, right = st.columns([2, 3], gap="xsmall")
    with left:
        chosen = choose("Range", {str(c.scale): c for c in [condition, *ranges]}, "fix_range")
    with right:
        member = _choose_readout(view, chosen, with_gold)
    usual = st.container(gap="xsmall")
    has_probabilities = view.study.probabilities_of(chosen) is not None
    linked = any(key in st.query_params for key in ("top_p", "assistant"))
    as_given, member, advanced = member, redrawn(view.study, member, chosen), None
    if has_probabilities:
        opened = st.session_state.setdefault(_OPEN, linked)
        advanced = st.expander("Advanced: top-p and contrast", opened)
    with usual:
        member = _choose_sampling(member, chosen, advanced) if advanced else member
        member = _choose_draws(member, view, chosen)
    fits = with_gold and chosen.scale.ordered
    left, right = usual.columns(2, gap="xsmall")
    with left:
        member = _choose_calibration(member, with_gold)
    with right:
        kind = choose("Map to gold", _MAPS, "map", disabled=not fits, help=_HELP["map"])
    if advanced:
        with advanced:
            member = _choose_contrast(member, view, chosen, ranges)
    member = as_given if member == redrawn(view.study, as_given, chosen) else member
    with usual:
        members, blend = _choose_panel(member, view, chosen, fits)
    if not has_probabilities:
        html.caption("More fixes are possible if you have the judge's probability for each score.")
        offer_experiment("probabilities", chosen, "Rerun with probabilities")
    curve = Map(kind) if kind and fits else None
    return Recipe(chosen.criterion, str(chosen.scale), members, blend, map=curve)


def _choose_readout(view: View, condition: Condition, with_gold: bool) -> Member:
    has_probabilities = view.study.probabilities_of(condition) is not None
    repeated = view.study.scores(condition).counts.max(initial=0) > 1
    offered = {
        title: (basis, readout)
        for title, (basis, readout) in _READOUTS.items()
        if (has_probabilities if basis == "probabilities" else repeated or readout == "given")
        and (condition.scale.ordered or readout not in (*AVERAGING, "levels"))
        and (with_gold or readout != "levels")
    }
    basis, readout = choose("Which score to use", offered, "readout", help=_HELP["readout"])
    return read_as(condition, basis, readout)


def _choose_sampling(member: Member, condition: Condition, advanced: DeltaGenerator) -> Member:
    off = member.basis == "runs" or member.readout == "levels"
    as_run = sampling_temperature(condition)
    temperature = st.slider("Temperature", 0.0, 10.0, as_run, 0.1, disabled=off, **_bound("heat"))
    top_p = max(condition.top_p, _LEAST_TOP_P)
    top_p = advanced.slider(
        "Top-p", _LEAST_TOP_P, 1.0, top_p, 0.05, disabled=off, **_bound("top_p")
    )
    if off:
        return member
    return replace(member, temperature=round(temperature, 4), top_p=round(top_p, 4))


def _choose_draws(member: Member, view: View, condition: Condition) -> Member:
    if member.readout not in ("vote", "mean") or member.runs:
        return member
    if member.basis == "probabilities":
        return replace(member, runs=st.slider("Draws", 1, 50, DEFAULT_DRAWS, **_bound("draws")))
    most = min(int(view.study.scores(condition).runs.max()), MOST_DRAWS)
    if most == 1:  # A pair's two orders can vote, and are one run.
        return member
    return replace(member, runs=st.slider("Runs", 1, most, most, **_bound("runs")))


def _choose_calibration(member: Member, with_gold: bool) -> Member:
    nominal = member.source.nominal
    offered = {
        title: target
        for title, target in _TARGETS.items()
        if (with_gold or target in (None, "uniform")) and not (nominal and target == "beta")
    }
    counted = member.basis == "runs" and (member.readout == "vote" or nominal)
    off = counted or member.readout == "levels"
    target = choose("Calibrate to", offered, "calibration", disabled=off, help=_HELP["calibration"])
    return replace(member, calibration=Calibration(target)) if target and not off else member


def _choose_contrast(
    member: Member, view: View, condition: Condition, ranges: Sequence[Condition]
) -> Member:
    """An assistant is chosen by its name, and so stays the same on another range."""
    study = view.study
    others = {c: assistants_for(study, c, study.design.plain) for c in (condition, *ranges)}
    names = {other.judge: other.judge for some in others.values() for other in some}
    off = member.basis == "runs" or not names
    left, right = st.columns(2)
    with left:
        offered = {"None": ""} | names
        judge = choose("Contrast with", offered, "assistant", disabled=off, help=_HELP["contrast"])
    strength = right.slider(
        "Strength", 0.0, 2.0, 1.0, 0.05, disabled=off or not judge, **_bound("strength")
    )
    if off or not (judge and strength):
        return member
    for assistant in (other for other in others[condition] if other.judge == judge):
        return replace(member, contrast=Contrast(Source.of(assistant), round(strength, 4)))
    html.notice(f"{judge} has no probabilities on {condition.scale}, so there is no contrast.")
    return member


def _choose_panel(
    first: Member, view: View, condition: Condition, fits: bool
) -> tuple[tuple[Member, ...], Blend]:
    """The other judges are read in the same way as the first, where their answers allow it."""
    ordered, study = condition.scale.ordered, view.study
    offered = {
        view.label(other): other
        for other in view.conditions
        if other != condition
        and (other.scale.ordered if ordered else other.scale == condition.scale)
    }
    names = st.multiselect(
        "Combine with",
        list(offered),
        placeholder="Other judges or ranges",
        max_selections=_LARGEST_PANEL,
        select_all=False,
        disabled=not offered,
        **_bound("panel"),
    )
    members = [first]
    for other in map(offered.__getitem__, names):
        alike = first.basis == "runs" or study.probabilities_of(other) is not None
        source = Source.of(other)
        members.append(replace(first, source=source, contrast=None) if alike else Member(source))
    blend = plain_blend(condition.scale)
    weighted = names and fits and st.toggle("Give better judges more weight", **_bound("weighted"))
    return tuple(members), "ridge" if weighted or first.readout == "levels" else blend


def _bound(key: str) -> dict[str, Any]:
    return {"key": key, "bind": "query-params"}
