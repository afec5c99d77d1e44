"""Whether a judge notices an answer that is known to be worse. This needs no gold."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from judgeviz.analysis.noise.responses import beside_clean
from judgeviz.analysis.noise.texts import shown_texts
from judgeviz.analysis.scorecard.findings import Check, Fault, Status, Thresholds, below, worry
from judgeviz.arrays import Bools, Floats
from judgeviz.metrics.metric import mean_estimate
from judgeviz.stats.resampling import Estimate, Resampling
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import DAMAGE
from judgeviz.study.kinds import kind_of
from judgeviz.study.known_worse import KnownWorse
from judgeviz.study.ratings import Ratings
from judgeviz.study.same_text import comparable_text
from judgeviz.study.study import Study


@dataclass(frozen=True)
class DamageResponse:
    """How far one kind of `damage` lowers the score, as a share of the scale.

    Of a pair, `fall` is how much more than half of the time the original is preferred. `tried`
    counts the damaged items, with those that were at the bottom and could not fall.
    """

    condition: Condition
    damage: str
    fall: Estimate
    tried: int

    def evidence(self, least_fall: float) -> Estimate:
        """The fall, with the items that a verdict on it stands on. A few items that do fall prove
        that the judge notices. A few that do not fall cannot prove that it is deaf."""
        return replace(self.fall, items=self.tried) if self.fall.low > least_fall else self.fall

    def check(self, limits: Thresholds) -> Check:
        """Whether the judge misses this damage."""
        least = limits.deaf_to_noise
        return below(Fault.DEAF_TO_NOISE, self.evidence(least), least, limits)


def damage_responses(
    study: Study, condition: Condition, resampling: Resampling
) -> list[DamageResponse]:
    """One for each kind of damage that was tried, in the order of `KnownWorse`."""
    responses = []
    for probe in damage_probes(study, condition):
        if kind_of(condition.scale) == "pairwise":
            falls = 0.5 - _position(study, study.scores(probe), condition)  # The original is a.
        else:
            falls = _falls(study, condition, probe)
        tried = study.scores(probe).covered & _was_changed(study, probe)
        if (items := tried & ~np.isnan(falls)).any():
            fall = mean_estimate(items, falls[items], resampling)
            damage = str(probe.settings[DAMAGE])
            responses.append(DamageResponse(condition, damage, fall, resampling.count(tried)))
    return responses


def damage_probes(study: Study, condition: Condition) -> list[Condition]:
    """Labels with no order cannot be lower."""
    probes = study.design.probes(condition, "damage") if condition.scale.ordered else []
    place = {str(damage): at for at, damage in enumerate(KnownWorse)}
    return sorted(probes, key=lambda probe: place.get(str(probe.settings[DAMAGE]), len(place)))


def _falls(study: Study, condition: Condition, probe: Condition) -> Floats:
    """Each item's fall, or NaN where it has none to show.

    An item at the bottom cannot fall. But to choose items by their clean score alone would credit
    a die, whose second throw is lower than a high first one. So an item is left out only if it is
    at the bottom on both sides.
    """
    pair = beside_clean(study, condition, probe)
    clean, damaged = (
        _position(study, pair.scores[c].on(pair.items), c) for c in (condition, probe)
    )
    at_home = (
        _at_home(study, probe, clean) if probe.settings[DAMAGE] == KnownWorse.MISPLACED else clean
    )
    can_fall = (np.maximum(np.maximum(clean, at_home), damaged) > 0) & pair.items
    # A misplaced response differs from the item's own in quality too, though not on average. Taking
    # that difference out, as far as the judge follows it, leaves what the wrong place costs.
    falls, luck = (clean - damaged)[can_fall], (clean - at_home)[can_fall]
    followed = np.clip(falls @ luck / (luck @ luck), 0, 1) if luck.any() else 0
    return np.where(can_fall, clean - damaged - followed * (clean - at_home), np.nan)


def _at_home(study: Study, probe: Condition, clean: Floats) -> Floats:
    """The clean score of the response that each item was given, or else of the item's own."""
    if probe.provenance.changed not in study.items:
        return clean
    own = comparable_text(study.items[probe.provenance.changed])
    by_text = pd.Series(clean).groupby(own.to_numpy()).mean()
    shown = comparable_text(shown_texts(study, probe)["shown"]).reindex(range(len(clean)))
    return shown.map(by_text).astype(float).fillna(pd.Series(clean)).to_numpy()


def _was_changed(study: Study, probe: Condition) -> Bools:
    """A text of one letter, for one, is the same however it is cut or shuffled."""
    if probe.provenance.changed not in study.items:
        return np.ones(len(study.items), dtype=bool)
    changed, after = np.zeros(len(study.items), dtype=bool), shown_texts(study, probe)["shown"]
    before = study.items[probe.provenance.changed].iloc[after.index].fillna("")
    changed[after.index] = comparable_text(before).array != comparable_text(after).array
    return changed


def _position(study: Study, scores: Ratings, condition: Condition) -> Floats:
    """Each item's mean score from 0 to 1, where 1 is the best, or says that response b is."""
    share = scores.verdicts.scale.share(scores.verdicts.means)
    return 1 - share if study.lower_is_better(condition.criterion) else share


def damage_check(responses: Sequence[DamageResponse], limits: Thresholds) -> Check | None:
    """A judge of tone need not mind another item's facts, so it is enough to notice one kind."""
    checks = (replace(response.check(limits), subject=responses) for response in responses)
    made = [check for check in checks if check.status != Status.UNCHECKED]
    return max(made, key=worry, default=None)
