"""The items that a judge gets wrong, laid out for reading."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from judgeviz.analysis.errors.slices import item_errors
from judgeviz.arrays import Bools, Floats, Ints
from judgeviz.metrics.sample import Matched, Sample
from judgeviz.stats.resampling import Resampling
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import pair_order
from judgeviz.study.kinds import kind_of
from judgeviz.study.responses import column_for, response_column
from judgeviz.study.review import Opinion, ReadItem
from judgeviz.study.study import Study

# How far a grade must be from gold to disagree with it, as a share of the scale.
_FAR = 0.25
_SHORT = 60


def misses(study: Study, condition: Condition) -> Floats:
    """For each of the study's items, NaN unless both the judge and gold have it. A grade's miss is
    signed, and a verdict's is the share of its decisions that are wrong."""
    matched = Sample(
        study.scores(condition), study.gold_for(condition.criterion), Resampling()
    ).matched
    missed = np.full(len(study.items), np.nan)
    if len(matched.items):
        graded = kind_of(condition.scale) == "graded"
        missed[matched.items] = item_errors(matched)[0] * (np.sign(matched.errors) if graded else 1)
    return missed


def wrong_items(study: Study, condition: Condition, among: Bools | None = None) -> Ints:
    """Those with a wrong verdict, or a grade off gold's level. Furthest from gold first."""
    missed = np.abs(misses(study, condition))
    wrong = missed > 0
    if wrong.any() and kind_of(condition.scale) == "graded":
        wrong &= is_wrong(Sample.of(study, condition).matched)
    items = np.flatnonzero(wrong & (True if among is None else among))
    return items[np.argsort(-missed[items], kind="stable")]


def is_wrong(matched: Matched) -> Bools:
    """For each of the study's items: whether its runs vote for another grade than its raters do, or
    half of its verdicts or more are wrong."""
    wrong = np.zeros(len(matched.covered), dtype=bool)
    if kind_of(matched.scores.scale) == "graded":
        wrong[matched.items] = np.not_equal(*matched.votes)
    elif len(matched.items):
        wrong[matched.items] = item_errors(matched)[0] >= 0.5 - 1e-9
    return wrong


def fixed_and_broken(old: Matched, new: Matched) -> tuple[Bools, Bools]:
    """The items that were wrong and are right, and the reverse."""
    was, now, both = is_wrong(old), is_wrong(new), old.covered & new.covered
    return was & ~now & both, now & ~was & both


def against_every_judge(study: Study, conditions: Sequence[Condition]) -> Ints:
    """The items on which two judges or more, and no judge otherwise, disagree with gold. Most of a
    judge's decisions must, and grades must all miss on the same side."""
    judges: dict[str, list[Floats]] = {}
    for condition in conditions:
        judges.setdefault(condition.judge, []).append(misses(study, condition) / _bar(condition))
    missed = pd.DataFrame(
        {judge: pd.DataFrame(np.array(m).T).mean(axis=1) for judge, m in judges.items()}
    )
    agreed = (missed.min(axis=1) >= 1) | (missed.max(axis=1) <= -1)
    ranked = missed[agreed & (missed.count(axis=1) > 1)].mean(axis=1).abs()
    return ranked.sort_values(ascending=False, kind="stable").index.to_numpy(np.int64)


def read_items(study: Study, conditions: Sequence[Condition], items: Ints) -> Iterator[ReadItem]:
    """With the opinion of each condition, in the order given."""
    first, opinions = conditions[0], [_opinions(study, c, items) for c in conditions]
    sides = [column_for(study, "response_a"), column_for(study, "response_b")]
    judged = list(filter(None, sides if any(sides) else [response_column(study, first)]))
    gold, prompt = study.gold_for(first.criterion), column_for(study, "prompt")
    for item in items.tolist():
        cells = {str(name): text for name, text in study.items.iloc[item].dropna().items()}
        rest = {name: text for name, text in cells.items() if name not in judged}
        long = {name: text for name, text in rest.items() if len(text) > _SHORT or name == prompt}
        rated = gold.value[gold.item == item] if gold else []
        yield ReadItem(
            study.items.index[item],
            ", ".join(gold.scale.name_of(round(value, 3)) for value in rated) if gold else "",
            {name: text for name, text in rest.items() if name not in long},
            long,
            {name: cells.get(name, "") for name in judged},
            [opinion[item] for opinion in opinions if item in opinion],
        )


def _bar(condition: Condition) -> float:
    return _FAR - 1e-9 if kind_of(condition.scale) == "graded" else 0.5 + 1e-9


def _opinions(study: Study, condition: Condition, items: Ints) -> dict[int, Opinion]:
    said: dict[int, list[tuple[str, str]]] = {}
    orders = study.design.orders.get(condition, [condition])
    for one in orders:
        rows, shown = (
            study.decisions_of(one),
            f" with {pair_order(one)[0]} first" * (len(orders) > 1),
        )
        rows = rows[np.isin(rows["item"].cat.codes, items)].sort_values("run")
        texts = [rows[name].tolist() for name in ("reasoning", "answer") if name in rows]
        columns = rows["item"].cat.codes, rows["score"], rows["reason"], *texts
        for item, score, reason, *written in zip(*columns, strict=True):
            verdict = f"unscored ({reason})" if np.isnan(score) else one.scale.name_of(score)
            text = next((text for text in written if isinstance(text, str)), "")
            said.setdefault(item, []).append((verdict + shown, text))
    wrong = np.abs(misses(study, condition)) >= _bar(condition)
    return {
        item: Opinion(
            study.labels.within_criterion(condition),
            ", ".join(verdict for verdict, _ in runs),
            bool(wrong[item]),
            [run for run in dict.fromkeys(runs) if run[1].strip() not in ("", run[0])],
        )
        for item, runs in said.items()
    }
