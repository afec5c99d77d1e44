"""How often intervals hold the truth, which other libraries compute on a large population."""

from dataclasses import dataclass

import krippendorff
import numpy as np
import pandas as pd
from scipy import stats
from sklearn.metrics import cohen_kappa_score

from judgeviz import Condition, Scale, Study, audit

ITEMS, RUNS, RATERS = 200, 3, 2


@dataclass(frozen=True)
class Simulated:
    """A judge that sees an item's quality through its own slope, offset and noise."""

    levels: int
    slope: float
    offset: float
    noise: float
    items: int = ITEMS
    per_group: int = 1

    def scores(self, items, random):
        """Item x run, and item x rater. Items of a group share some of the judge's error."""
        quality = random.beta(2, 2, (items, 1))
        seen = 0.5 + self.offset + self.slope * (quality - 0.5) + random.normal(0, 0.08, (items, 1))
        if self.per_group > 1:
            seen += random.normal(0, 0.05, (items // self.per_group, 1)).repeat(self.per_group, 0)
        judge = seen + random.normal(0, self.noise, (items, RUNS))
        people = quality + random.normal(0, 0.1, (items, RATERS))
        return [np.floor(at * self.levels).clip(0, self.levels - 1) + 1 for at in (judge, people)]

    def study(self, items, random):
        ids, scale = pd.Index(np.arange(items).astype(str)), Scale(1, self.levels)
        judge, people = self.scores(items, random)
        condition = Condition("judge", scale)

        def long(scores, coder):
            coders = np.tile(np.arange(scores.shape[1]), items)
            return pd.DataFrame(
                {"item": ids.repeat(scores.shape[1]), coder: coders, "score": scores.ravel()}
            )

        decisions = long(judge, "run").assign(condition=condition.id)
        gold = long(people, "rater").assign(criterion="")
        groups = {"group": np.arange(items) // self.per_group} if self.per_group > 1 else {}
        return Study(
            "simulated", pd.DataFrame(groups, ids), (condition,), decisions, gold, {"": scale}
        )


@dataclass(frozen=True)
class Rare(Simulated):
    """One item in 50 passes. The judge finds 80% of those, and passes 2% of the rest."""

    def scores(self, items, random):
        good = random.random((items, 1)) < 0.02
        seen = np.where(good, random.random((items, 1)) < 0.8, random.random((items, 1)) < 0.02)
        return (seen ^ (random.random((items, RUNS)) < 0.005)) + 1.0, good.repeat(RATERS, 1) + 1.0


JUDGES = {
    "1-5, compressed": Simulated(5, 0.6, 0.1, 0.07),
    "1-5, like gold": Simulated(5, 1.0, 0.0, 0.06),
    "1-5, spiked": Simulated(5, 0.25, 0.2, 0.03),
    "1-100": Simulated(100, 0.7, 0.1, 0.07),
    "30 labels": Simulated(5, 0.8, 0.05, 0.07, items=30),
    "8 groups": Simulated(5, 0.8, 0.05, 0.07, per_group=25),
    "2% positives": Rare(2, 1, 0, 0),
}


def coverage(judge, studies, population):
    """Among the studies that show an interval. NaN where hardly any does."""
    random = np.random.default_rng(0)
    truth = true_metrics(*judge.scores(population, random), judge.levels, random)
    found = [
        audit(judge.study(judge.items, random), seed=seed).conditions[0] for seed in range(studies)
    ]
    held = {}
    for name, value in truth.items():
        shown = [f.metrics[name] for f in found if f.metrics[name].has_interval]
        enough = len(shown) > studies / 20
        held[name] = float(np.mean([e.low <= value <= e.high for e in shown])) if enough else np.nan
    return held


def true_metrics(judge, people, levels, random):
    """From the definitions in docs/methods.md, with none of judgeviz's code."""
    given, rated = (
        scores if levels <= 20 else (scores - 1) // 10 + 1 for scores in (judge, people)
    )
    p, q = (np.bincount(s.astype(int).ravel(), minlength=11) / s.size for s in (given, rated))
    counts = np.unique(judge, return_counts=True)[1]
    means, gold = judge.mean(axis=1).round(9), people.mean(axis=1).round(9)
    pairs = [(run, rater) for run in given.T for rater in rated.T]
    grid = np.arange(1, min(levels, 10) + 1)
    passed, good = (judge == 2), (people[:, :1] == 2).repeat(RUNS, 1)
    verdicts = {
        "accuracy": (passed == good).mean(),
        "false_pass": passed[~good].mean(),
        "false_fail": 1 - passed[good].mean() if good.any() else np.nan,
        "precision": good[passed].mean() if passed.any() else np.nan,
        "kappa": cohen_kappa_score(passed.ravel(), good.ravel()),
    }
    return (verdicts if levels == 2 else {}) | {
        "kurtosis": stats.kurtosis(judge, axis=None),
        "top_share": counts.max() / judge.size,
        "effective_levels": np.exp(stats.entropy(counts)),
        "utilization": np.exp(stats.entropy(p) - stats.entropy(q)),
        "tvd": np.abs(p - q).sum() / 2,
        "bias": (means - gold).mean(),
        "mae": np.abs(means - gold).mean(),
        "rmse": np.sqrt(((means - gold) ** 2).mean()),
        "pearson": stats.pearsonr(means, gold)[0],
        "spearman": stats.spearmanr(means, gold)[0],
        "kendall": stats.kendalltau(means, gold)[0],
        "qwk": np.mean(
            [cohen_kappa_score(*pair, labels=grid, weights="quadratic") for pair in pairs]
        ),
        "balanced_accuracy": _balanced_accuracy(_vote(rated, grid), _vote(given, grid)),
        "self_alpha": _alpha(judge),
        "unanimous": (np.ptp(judge, axis=1) == 0).mean(),
        "gold_alpha": np.mean([_alpha(np.column_stack(pair)) for pair in pairs]),
        "human_alpha": _alpha(people),
    }


def _vote(scores, levels):
    """Item x level: an equal share for each of the commonest."""
    votes = (scores[:, :, None] == np.array(levels)).sum(axis=1)
    leads = votes == votes.max(axis=1, keepdims=True)
    return leads / leads.sum(axis=1, keepdims=True)


def _balanced_accuracy(truth, given):
    used = truth.any(axis=0)
    return ((truth * given).sum(axis=0)[used] / truth.sum(axis=0)[used]).mean()


def _alpha(table):
    """Ordinal alpha is interval alpha on mid-ranks. The package, which needs memory for every pair
    of levels on every item, checks that on the first items."""

    def ordinal(scores):
        ranks = stats.rankdata(scores).reshape(scores.shape)
        return 1 - ranks.var(axis=1, ddof=1).mean() / ranks.var(ddof=1)

    packaged = krippendorff.alpha(table[:500].T, level_of_measurement="ordinal")
    assert abs(ordinal(table[:500]) - packaged) < 1e-9
    return ordinal(table)
