"""Every metric's name, and its one line of help."""

from dataclasses import dataclass

from judgeviz.stats.resampling import Estimate


@dataclass(frozen=True)
class Metric:
    title: str
    help: str
    percent: bool = False

    @property
    def in_a_sentence(self) -> str:
        named = self.title.isupper() or self.title in ("Spearman", "Pearson", "Kendall")
        return self.title if named else self.title.lower()

    def number(self, value: float) -> str:
        return f"{value:z.0%}" if self.percent else f"{value:z.2f}"

    def text(self, estimate: Estimate) -> str:
        return self.number(estimate.value) if estimate.defined else "undefined"

    def interval(self, estimate: Estimate) -> str:
        if not estimate.has_interval:
            return ""
        return f"{self.number(estimate.low)} to {self.number(estimate.high)}"

    def with_interval(self, estimate: Estimate) -> str:
        interval = self.interval(estimate)
        return f"{self.text(estimate)} ({interval})" if interval else self.text(estimate)


METRICS = {
    "kurtosis": Metric(
        "Kurtosis", "High when scores pile on one number. An even spread is near -1.2."
    ),
    "top_share": Metric("Top share", "The share of decisions on the commonest level.", True),
    "effective_levels": Metric("Effective levels", "How many levels the judge uses, in effect."),
    "utilization": Metric(
        "Utilization", "The levels that the judge uses over those that gold uses. 1 is like gold."
    ),
    "tvd": Metric("TVD", "The share of decisions that would have to move to match gold's shape."),
    "bias": Metric("Bias", "How far above gold the judge scores on average, in its own units."),
    "mae": Metric("MAE", "The mean distance from gold, in the judge's units."),
    "rmse": Metric("RMSE", "The distance from gold, with large misses weighing more."),
    "pearson": Metric("Pearson", "How closely scores follow gold along a straight line."),
    "spearman": Metric(
        "Spearman", "How well the judge puts items in gold's order. 1 is perfect and 0 is chance."
    ),
    "kendall": Metric("Kendall", "Pairs of items in gold's order, less pairs against it (tau-b)."),
    "qwk": Metric("QWK", "Agreement of one run with one rater, with far misses weighing most."),
    "balanced_accuracy": Metric(
        "Balanced accuracy", "How often the runs' vote is gold's level, each level counting alike."
    ),
    "self_alpha": Metric(
        "Self alpha", "How well runs agree (Krippendorff's alpha). 0.8 is reliable and 0 is chance."
    ),
    "unanimous": Metric("Unanimous", "The share of items on which all runs agree.", True),
    "gold_alpha": Metric("Gold alpha", "How well one run agrees with one rater (alpha)."),
    "human_alpha": Metric("Human alpha", "How well the raters agree with each other (alpha)."),
    "level_use": Metric("Level use", "Effective levels over the levels on offer.", True),
    "soft_utilization": Metric(
        "Soft utilization", "Level use of the judge's probabilities, before a score is drawn.", True
    ),
    "level_mass": Metric(
        "Level mass", "The share of the model's probability that went to the levels.", True
    ),
    "unscored_share": Metric("Unscored", "The share of decisions without a score.", True),
}
