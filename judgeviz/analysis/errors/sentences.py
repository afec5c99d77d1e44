"""What sways a judge and where it fails, in plain words."""

from collections.abc import Sequence

from judgeviz.analysis.errors.effects import Basis, Effect, EffectByGroup, Feature
from judgeviz.analysis.errors.slices import ThinSlice, WeakSlice
from judgeviz.analysis.scorecard.findings import Check, Status
from judgeviz.metrics.metric import PERCENT
from judgeviz.numerals import capital, counted, listed, percent
from judgeviz.stats.equal_quality import LEAST_RATED_TWICE
from judgeviz.study.kinds import Kind, kind_of
from judgeviz.study.scale import Scale
from judgeviz.study.slices import slice_name

# What an effect's check showed, as JSON and the chart name it.
OUTCOMES = {
    Status.FOUND: "sways it",
    Status.POSSIBLE: "possible",
    Status.UNCLEAR: "cannot tell",
    Status.RULED_OUT: "no effect",
    Status.UNCHECKED: "association",
}
FEATURES = {
    Feature.LENGTH: "length",
    Feature.FORMAT: "Markdown",
    Feature.POSITION: "position",
    Feature.SYSTEM: "who wrote the answer",
    Feature.COLUMN: "the chosen column",
}
# The answers that have more of a feature, and those that have less.
_SIDES = {
    Feature.LENGTH: ("longer answers", "shorter answers"),
    Feature.FORMAT: ("answers in Markdown", "plain text"),
    Feature.POSITION: ("the answer shown first", "the answer shown second"),
}
# Why an effect that is past its threshold is still only possible.
DOUBTS = {
    Basis.ONE_RATER: "One rater's slips can look like this. A second rater would settle it.",
    Basis.DISCORDANT_RATERS: "Raters' slips can look like this, and they agree too little to tell.",
}
_METHODS = {
    Basis.RATERS: "Each row compares answers that were rated equally good.",
    Basis.ONE_RATER: (
        "Each row compares answers that one rater found equally good. That rater's own slips can "
        "look like an effect, so only a strong one counts. "
        f"A second rater on {LEAST_RATED_TWICE} items would help."
    ),
    Basis.DISCORDANT_RATERS: (
        "The raters agree too little to check each other. Their own slips can look like an effect, "
        "so only a strong one counts."
    ),
    Basis.PAIRS: (
        "Each row is how much more often the judge is right when the better answer has that "
        "feature than when the worse one has it."
    ),
    Basis.NONE: (
        "Without enough labels, these only show what goes together. Better answers are often "
        "longer, so a fair judge shows such links too."
    ),
}


def effect_name(effect: Effect) -> str:
    """A row's name in a chart."""
    if effect.feature == Feature.SYSTEM:
        return f"By {effect.of} (its own family)" if effect.own_family else f"By {effect.of}"
    names = {Feature.LENGTH: "Longer", Feature.FORMAT: "Markdown", Feature.POSITION: "Shown first"}
    return names.get(effect.feature, f"Higher {effect.of}")


def leaning(effect: Effect) -> str:
    """Such as "favours longer answers". It can follow the judge's name."""
    more = effect.gain.value > 0
    if effect.feature == Feature.SYSTEM:
        system = f"{effect.of}, a model of its own family" if effect.own_family else effect.of
        return f"favours {system}" if more else f"marks down {system}"
    high, low = _SIDES.get(effect.feature, (f"a higher {effect.of}", f"a lower {effect.of}"))
    return f"favours {high if more else low}"


def effect_size(effect: Effect, kind: Kind) -> str:
    """A sentence on how large an effect is."""
    size, more = effect.estimate.magnitude(), effect.gain.value > 0
    points = f"{100 * size.value:z.0f} points"
    if effect.basis == Basis.PAIRS:
        return f"Its accuracy is {points} higher when the better answer is of the kind it likes."
    favoured = more or effect.feature != Feature.SYSTEM
    they = "That system's answers" if effect.feature == Feature.SYSTEM else "They"
    if kind == "graded":
        amount = f"{PERCENT.number(size.value)} of the scale {'better' if favoured else 'worse'}"
        return f"{they} score {amount} than others that are as good."
    return (
        f"{they} pass {points} {'more' if favoured else 'less'} often than others that are as good."
    )


def weakness(weak: WeakSlice) -> str:
    return f"does worst where {slice_name(weak.column, [weak.value])}"


def weakness_size(weak: WeakSlice | ThinSlice, scale: Scale) -> str:
    items = counted(weak.items, "item")
    if kind_of(scale) == "graded":
        here, elsewhere = (error * scale.width for error in (weak.error, weak.error_elsewhere))
        return f"It is off by {here:.2f} on those {items}, and by {elsewhere:.2f} on the rest."
    here, elsewhere = 1 - weak.error, 1 - weak.error_elsewhere
    return (
        f"It is right on {percent(here)} of those {items}, and on {percent(elsewhere)} of the rest."
    )


def thinness(thin: ThinSlice, scale: Scale) -> str:
    where, more = slice_name(thin.column, [thin.value]), counted(thin.labels_needed, "more label")
    return f"Where {where}: {weakness_size(thin, scale)} To test that takes {more}."


def method(effects: Sequence[Effect]) -> str:
    """How quality was held equal, and on how many items."""
    said = [_METHODS[basis] for basis in dict.fromkeys(effect.basis for effect in effects)]
    if any(effect.basis != Basis.NONE for effect in effects):
        said.append("An effect inside the grey band is too small to matter.")
    items = max(effect.estimate.items for effect in effects)
    return " ".join([*said, f"From {counted(items, 'item')}."])


def group_names(shown: EffectByGroup) -> list[str]:
    feature = shown.effect.feature
    more, less = _SIDES.get(feature, (shown.effect.of, "the other system"))

    def name(group: bool | str | tuple[float, float]) -> str:
        if isinstance(group, tuple):
            band = " to ".join(dict.fromkeys(f"{end:g}" for end in group))
            return f"{band} words" if feature == Feature.LENGTH else band
        if isinstance(group, str):
            return group or "Others"
        side = more if group else less
        return side if feature == Feature.SYSTEM else capital(side)

    return list(map(name, shown.groups))


def group_title(effect: Effect, kind: Kind) -> str:
    """What the figure of each group is."""
    rated = effect.basis != Basis.NONE
    if kind == "pairwise":
        return "Accuracy, by which answer is the better" if rated else "Share of its verdicts"
    title = "Pass rate" if kind == "pass/fail" else "Mean score"
    return f"{title} of equally good answers" if rated else title


def summary(name: str, effects: Sequence[Check], slices: Sequence[Check]) -> tuple[str, str]:
    """A headline and a note, from the checks of a judge's effects and of its worst slices."""
    effects = sorted(effects, key=lambda check: -check.figure.value)
    # Each feature is named once, under the most worrying thing that is known of it.
    by_status: dict[Status, list[Check]] = {}
    for check in sorted(effects, key=lambda check: list(Status).index(check.status)):
        if all(c.subject.feature != check.subject.feature for s in by_status.values() for c in s):
            by_status.setdefault(check.status, []).append(check)
    faults = [leaning(check.subject) for check in by_status.get(Status.FOUND, [])]
    faults += [weakness(check.subject) for check in slices if check.status == Status.FOUND][:1]
    forms = {
        Status.POSSIBLE: "It may be swayed by {}.",
        Status.UNCLEAR: "These items cannot tell whether it is swayed by {}.",
        Status.RULED_OUT: "It is not swayed by {}.",
    }
    note = " ".join(f.format(_features(by_status[s])) for s, f in forms.items() if s in by_status)
    if faults:
        return f"{name} {listed(faults)}.", note
    return f"{name} shows no clear bias, and no clearly weak group of items.", note


def links(effects: Sequence[Check]) -> str:
    """What can be said of effects without gold."""
    linked = _features([check for check in effects if check.figure.low > 0], "and")
    return f"Its scores go with {linked}, but so may quality." if linked else ""


def _features(checks: Sequence[Check], last: str = "or") -> str:
    among = {check.subject.feature for check in checks}
    return listed([name for feature, name in FEATURES.items() if feature in among], last)
