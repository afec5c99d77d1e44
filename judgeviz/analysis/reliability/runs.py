"""What paying for more runs buys (Haldar and Hockenmaier, arXiv 2510.27106)."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from enum import auto
from itertools import compress

import numpy as np
import pandas as pd

from judgeviz.analysis.comparison import HeldEqual, ScoreSource, like_with_like
from judgeviz.analysis.reliability.temperature import at_known_temperatures, simulated_runs
from judgeviz.codes import PlainEnum
from judgeviz.metrics.readouts import Accuracy, voted, windows
from judgeviz.metrics.sample import Sample, usable_gold
from judgeviz.metrics.table import METRICS, ranking_metric
from judgeviz.mitigate.scoring import sampling_temperature
from judgeviz.stats.enough import ENOUGH_ITEMS
from judgeviz.stats.multiple_tests import clearly_past
from judgeviz.stats.resampling import Draws, Estimate, Resampling
from judgeviz.study.condition import Condition
from judgeviz.study.pairing import evenly_repeated, pairings
from judgeviz.study.prices import call_prices
from judgeviz.study.ratings import Ratings
from judgeviz.study.study import Study

_VOTE_SIZES = (1, 2, 3, 5, 7, 10, 15)
# A smaller gain in agreement with gold is not worth paying for.
WORTHWHILE_GAIN = 0.01


class Decoding(PlainEnum):
    SAMPLED = "runs"
    GREEDY = "greedy"


class RunsReadout(PlainEnum):
    """How an item's runs become its score. Greedy is one run at temperature 0."""

    VOTE = auto()
    MEAN = auto()
    GREEDY = auto()


# A way to score: how many runs to pay for, and how to read them.
_Option = tuple[int, RunsReadout]
_ONE_RUN, _GREEDY = (1, RunsReadout.VOTE), (1, RunsReadout.GREEDY)


@dataclass(frozen=True)
class RunsTrial:
    """Agreement with gold, by `metric`, of the vote and of the mean of so many `runs`.

    `gain` is the better of the two less one run. `stability` is alpha between two separate votes.
    At most one of a condition's trials has a readout that is `advised`.
    """

    condition: Condition
    held: HeldEqual
    metric: str
    readout: Decoding
    runs: int
    cost: float
    by_vote: Estimate
    by_mean: Estimate = field(default_factory=Estimate)
    gain: Estimate = field(default_factory=Estimate)
    stability: Estimate = field(default_factory=Estimate)
    advised: RunsReadout | None = None


def runs_trials(study: Study, condition: Condition, resampling: Resampling) -> Iterator[RunsTrial]:
    """One run, then more and more of them, and last one greedy run. All are on the same items."""
    scores, source = _repeated_runs(study, condition, resampling.seed)
    if not len(scores):
        return
    scores, greedy = _beside_greedy(
        scores, _greedy_run(study, condition, resampling.seed), resampling
    )
    held = like_with_like(study, {condition: scores}).scored_by(source).held
    metric, most = ranking_metric(scores.scale), int(scores.runs.max())
    gold = usable_gold(study, condition)
    accuracy = Accuracy(metric, scores, gold, resampling)
    sizes = sorted({min(size, most) for size in _VOTE_SIZES})
    read: dict[_Option, list[Ratings]] = {}
    for size in sizes:
        chosen = windows(scores, size)
        read[size, RunsReadout.VOTE] = _votes(chosen, size)
        read[size, RunsReadout.MEAN] = chosen if metric.needs_order else []
    if greedy:
        read[_GREEDY] = [greedy]
    options = {option: accuracy.draws(several) for option, several in read.items()}
    # In two runs every disagreement is a tie, so they cannot show what a vote buys.
    can_advise = most > 2 and gold and gold.random and accuracy.resampler.items >= ENOUGH_ITEMS
    advice = _advice(options, accuracy) if can_advise else None
    # One run of a pair in both orders is two calls.
    price = call_prices(study).get(condition, np.nan) * scores.questions_an_item

    def trial(decoding: Decoding, size: int, *readouts: RunsReadout) -> RunsTrial:
        better = max((options[size, readout] for readout in readouts), key=_value)
        return RunsTrial(
            condition,
            held,
            metric.name,
            decoding,
            size,
            cost=price * size,
            by_vote=accuracy.of(read[size, readouts[0]]),
            gain=accuracy.gap(better - options[_ONE_RUN]),
            advised=next((readout for readout in readouts if (size, readout) == advice), None),
        )

    for size in sizes:
        yield replace(
            trial(Decoding.SAMPLED, size, RunsReadout.VOTE, RunsReadout.MEAN),
            by_mean=accuracy.of(read[size, RunsReadout.MEAN]),
            stability=_stability(scores, size, resampling),
        )
    if greedy:
        yield trial(Decoding.GREEDY, *_GREEDY)


def runs_to_be_reliable(interval_alpha: Estimate, reliable: float) -> int | None:
    """How many runs' mean would have an alpha of `reliable`, by the Spearman-Brown formula."""
    alpha = interval_alpha.value
    if not interval_alpha.has_interval or alpha <= 0 or reliable >= 1:
        return None
    return max(1, math.ceil(reliable * (1 - alpha) / (alpha * (1 - reliable)) - 1e-9))


def are_worth_having(gains: Sequence[Estimate]) -> list[bool]:
    """For each gain, whether it is clear among so many, and large enough to matter."""
    clear = zip(gains, clearly_past(gains), strict=True)
    return [bool(is_clear) and gain.value >= WORTHWHILE_GAIN for gain, is_clear in clear]


def _advice(options: dict[_Option, Draws], accuracy: Accuracy) -> _Option | None:
    """The fewest runs that clearly beat any single call, and that more runs do not clearly beat.

    Failing that, one greedy run, where it is better than a sampled one that can be improved on.
    """

    def ahead_of(rival: _Option) -> set[_Option]:
        gains = {
            one: accuracy.gap(options[one] - options[rival]) for one in options if one != rival
        }
        return set(compress(gains, are_worth_having(list(gains.values()))))

    values = {option: _value(draws) for option, draws in options.items()}
    best = max(values, key=values.__getitem__)
    ahead = [ahead_of(single) for single in (_ONE_RUN, _GREEDY) if single in options]
    worthwhile = [
        option
        for option in options
        if all(option in some for some in ahead) and best not in ahead_of(option)
    ]
    if worthwhile:
        return min(worthwhile, key=lambda option: (option[0], -values[option]))
    greedy_is_better = values.get(_GREEDY, -np.inf) > values[_ONE_RUN]
    return _GREEDY if greedy_is_better and ahead[0] else None


def _value(draws: Draws) -> float:
    return round(float(draws[0]), 12) if np.isfinite(draws[0]) else -np.inf


def _votes(chosen: list[Ratings], size: int) -> list[Ratings]:
    """A vote of two only ties, and continuous scores have none."""
    if size == 1:
        return chosen
    return [] if size == 2 or chosen[0].scale.continuous else list(map(voted, chosen))


def _repeated_runs(study: Study, condition: Condition, seed: int) -> tuple[Ratings, ScoreSource]:
    """Runs simulated from probabilities or else the real ones, with as many for every item."""
    temperature, enough = sampling_temperature(condition), 2 * _VOTE_SIZES[-1]
    if temperature and (simulated := simulated_runs(study, condition, temperature, enough, seed)):
        return simulated, ScoreSource.SIMULATED_RUNS
    return evenly_repeated(study.scores(condition)), ScoreSource.ALL_RUNS


def _greedy_run(study: Study, condition: Condition, seed: int) -> Ratings | None:
    if condition.temperature == 0:
        return None
    cold = [study.scores(c) for c in at_known_temperatures(study, condition) if c.temperature == 0]
    first_runs = (scores.keep(scores.turn == 0) for scores in cold)
    return simulated_runs(study, condition, 0, 1, seed) or next(first_runs, None)


def _beside_greedy(
    scores: Ratings, greedy: Ratings | None, resampling: Resampling
) -> tuple[Ratings, Ratings | None]:
    """Both on their common items. A greedy run that has too few of them is left out."""
    if greedy:
        readouts = dict.fromkeys(RunsReadout, scores) | {RunsReadout.GREEDY: greedy}
        main = pairings(readouts, resampling.responses)[0]
        if not main.left_out:
            return scores.on(main.items), greedy.on(main.items)
    return scores, None


def _stability(scores: Ratings, size: int, resampling: Resampling) -> Estimate:
    """Alpha between the votes of two separate sets of runs.

    A tied vote counts as the mean of the tied levels. Unordered labels have no mean, so a tie among
    them leaves this undefined.
    """
    if not len(scores := scores.on(scores.runs >= 2 * size)):
        return Estimate()
    halves = _votes([scores.keep(scores.turn // size == half) for half in (0, 1)], size)
    if not halves or (not scores.scale.ordered and any(half.runs.max() > 1 for half in halves)):
        return Estimate()
    votes = pd.concat(
        pd.DataFrame({"question": half.question, "coder": coder, "value": half.value})
        for coder, half in enumerate(halves)
    )
    votes = votes.groupby(["question", "coder"], as_index=False).mean()
    item, order = np.divmod(votes["question"].to_numpy(), scores.questions_an_item)
    both = replace(
        scores,
        item=item,
        coder=votes["coder"].to_numpy(),
        value=votes["value"].to_numpy(),
        order=None if scores.order is None else order,
    )
    return METRICS["self_alpha"].estimate(Sample(both, None, resampling))
