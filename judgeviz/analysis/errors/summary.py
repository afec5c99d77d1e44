"""What sways one judge and where it fails, in a sentence and as a table."""

from collections.abc import Sequence

import pandas as pd

from judgeviz.analysis.errors.effects import Basis, Sway
from judgeviz.analysis.errors.faults import leaning, swayed, threshold_for, weak
from judgeviz.analysis.scorecard.evidence import Evidence
from judgeviz.analysis.scorecard.findings import Finding, Thresholds, magnitude
from judgeviz.numerals import listed
from judgeviz.study.kinds import kind_of
from judgeviz.tables import tidy

_FEATURES = {"length": "length", "format": "format", "position": "position", "system": "the system"}
_LONGER = "Longer is the move from a short answer to a long one, the 10th percentile to the 90th."
_HELD: dict[Basis, str] = {
    "raters": "Quality is held equal by gold, with each rater as a check on the others. "
    "The band is too small to matter.",
    "one rater": "Quality is held equal by gold alone, whose own error can pass for an effect. So "
    "one counts only if the reverse fit agrees; a second rater on 20 items would find more.",
    "discordant raters": "The raters agree too little to check each "
    "other, and gold's own error can "
    "pass for an effect. So one counts only if the reverse fit agrees.",
    "pairs": "Each row is accuracy when the better response is so, less accuracy when the worse "
    "one is. Length is in characters. The band is too small to matter.",
    "none": "Without gold these are associations. Better answers are often longer, so a fair judge "
    "shows them too.",
}
SWAYS = "sways it"
_OUTCOMES = {"found": SWAYS, "possible": "possible"}


def outcome(e: Evidence, limit: Thresholds, effect: Sway) -> str:
    """ "No effect" needs an interval that rules out one that matters."""
    if effect.basis == "none":
        return "association"
    if (found := swayed(e, limit, effect, "")) and found.status in _OUTCOMES:
        return _OUTCOMES[found.status]
    ruled_out = magnitude(effect.estimate).high < threshold_for(e.condition, limit)
    return "no effect" if ruled_out and not found else "cannot tell"


def how_held(effects: Sequence[Sway]) -> str:
    """How quality was held equal."""
    said = [_HELD[basis] for basis in dict.fromkeys(effect.basis for effect in effects)]
    by_words = any(e.feature == "length" and e.basis not in ("pairs", "none") for e in effects)
    return " For the others: ".join(said) + f" {_LONGER}" * by_words


def effects_table(e: Evidence, limit: Thresholds, effects: Sequence[Sway]) -> pd.DataFrame:
    return tidy(
        {"feature": effect.name, "effect": effect.estimate, "outcome": outcome(e, limit, effect)}
        | {"items": effect.items}
        for effect in effects
    )


def weak_findings(e: Evidence, limit: Thresholds) -> list[Finding]:
    findings = (weak(e, limit, found) for found in e.weak_slices or [])
    return [finding for finding in findings if finding and finding.status == "found"]


def flagged(e: Evidence, limit: Thresholds) -> list[bool]:
    """Which of the worst slices are findings."""
    findings = weak_findings(e, limit)
    return [weak(e, limit, found) in findings for found in e.weak_slices or []]


def error_rates(e: Evidence) -> str:
    """A verdict judge in the terms of its kind. It follows the judge's name."""
    share = {name: f"{figure.value:.0%}" for name, figure in e.metrics.items() if figure.defined}
    phrases = {
        "false_pass": "passes {} of bad answers",
        "false_fail": "fails {} of good ones"
        if "false_pass" in share
        else "fails {} of good answers",
        "consistency": "gives the same verdict in both orders on {} of pairs",
        "first_shown": "picks the first shown {} of the time",
    }
    said = [phrase.format(share[name]) for name, phrase in phrases.items() if name in share]
    return " and ".join(said)


def summary(e: Evidence, limit: Thresholds, name: str) -> tuple[str, str]:
    """A headline and a note."""
    by_outcome: dict[str, list[Sway]] = {}
    for effect in sorted(e.effects, key=lambda effect: -abs(effect.estimate.value)):
        by_outcome.setdefault(outcome(e, limit, effect), []).append(effect)
    rates = error_rates(e)
    notes = [f"It {rates}."] * bool(rates)
    if e.gold is None:
        tied = [found for found in e.effects if magnitude(found.estimate).low > 0]
        goes_with = f"Its scores go with {_features(tied)}, but so may quality." if tied else ""
        return f"Without gold, the errors of {name} cannot be seen.", " ".join([goes_with, *notes])
    swaying = _one_of_each(by_outcome.pop(SWAYS, []))
    leans = [leaning(effect) for effect in swaying]
    liked = [lean.removeprefix("favours ") for lean in leans if lean.startswith("favours ")]
    faults = [f"favours {listed(liked)}"] if liked else []
    faults += [lean for lean in leans if not lean.startswith("favours ")]
    faults += [finding.brief for finding in weak_findings(e, limit)[:1]]
    if kind_of(e.condition.scale) == "pairwise":
        notes.insert(0, f"It is right on {e.metrics['accuracy'].value:.0%} of its decisions.")
    seen = {effect.feature for effect in swaying}
    for said, sentence in (
        ("possible", "It may be swayed by {}."),
        ("cannot tell", "The data cannot tell about {}."),
        ("no effect", "No effect that matters from {}."),
    ):
        if fresh := [effect for effect in by_outcome.get(said, []) if effect.feature not in seen]:
            notes.append(sentence.format(_features(fresh)))
            seen |= {effect.feature for effect in fresh}
    if faults:
        return f"{name} {', and '.join(faults)}.", " ".join(notes)
    tried = ["clear sway"] * bool(e.effects) + ["clearly weak slice"] * (e.weak_slices is not None)
    if not tried:
        return f"Nothing is known of these items that could sway {name}.", " ".join(notes)
    return f"{name} shows no {' and no '.join(tried)}.", " ".join(notes)


def _one_of_each(effects: Sequence[Sway]) -> list[Sway]:
    return list({effect.feature: effect for effect in reversed(effects)}.values())[::-1]


def _features(effects: Sequence[Sway]) -> str:
    return listed(
        [said for name, said in _FEATURES.items() if any(e.feature == name for e in effects)]
    )
