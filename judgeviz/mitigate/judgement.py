"""Whether a fix helps, harms or only prettifies."""

from judgeviz.analysis.metrics import METRICS
from judgeviz.mitigate.trial import Trial


def judge_fix(trial: Trial) -> tuple[str, str]:
    """The answer, and its evidence. Only a change whose interval excludes 0 counts."""
    if trial.after.final == trial.before.final:
        return "Choose a fix.", "Each control redraws the judge, and the tuner searches them all."
    if trial.after.gold is None:
        return "Without gold, a better shape is no proof of a better judge.", ""
    names = [name for name in trial.shown if name in ("spearman", "mae", "balanced_accuracy")]
    gains = " and ".join(_moved(trial, name) for name in names if trial.gain(name).low > 0)
    losses = " and ".join(_moved(trial, name) for name in names if trial.gain(name).high < 0)
    use = trial.change("utilization")
    closer = abs(use.after.value - 1) < abs(use.before.value - 1)
    reshaped = use.difference.low > 0 or use.difference.high < 0
    prettier = (closer and reshaped) or trial.gain("tvd").low > 0
    if gains and losses:
        return "This is a trade.", f"{gains}, but {losses}."
    if losses:
        looks = " The histogram looks more like gold's all the same." * prettier
        return "This makes the judge worse.", f"{losses}.{looks}"
    improved = [name for name in names if trial.gain(name).low > 0]
    matched = [name for name in improved if not trial.gain_over_floor(name).low > 0]
    floor = "".join(
        f" A constant's {METRICS[name].title} is {METRICS[name].number(trial.floor(name))}."
        for name in matched
    )
    if improved and matched == improved:
        return "This is no better than one constant answer.", f"{gains}.{floor}"
    if improved:
        narrower = use.difference.high < 0 and not closer
        cost = f" The cost is a narrower scale. {_moved(trial, 'utilization')}." * narrower
        return "This makes the judge better.", f"{gains}.{floor}{cost}"
    if prettier:
        evidence = "Its shape is closer to gold's, and the judge agrees with gold no better."
        return "This only prettifies the histogram.", evidence
    return "This makes no clear difference.", "Try another control, or let the tuner search them."


def _moved(trial: Trial, name: str) -> str:
    metric, change = METRICS[name], trial.change(name)
    way = "rises" if change.difference.value > 0 else "falls"
    return f"{metric.title} {way} from {metric.text(change.before)} to {metric.text(change.after)}"
