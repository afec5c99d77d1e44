"""The items that a judge gets wrong, laid out for reading."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from judgeviz.arrays import Bools, Ints
from judgeviz.metrics.item_errors import ItemErrors, item_errors
from judgeviz.metrics.sample import Sample
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import pair_order
from judgeviz.study.responses import column_for, response_column
from judgeviz.study.review import Opinion, ReadItem
from judgeviz.study.study import Study

# Gold is doubtful only where judges miss it by this share of the scale, or of their decisions.
_FAR = 0.25 - 1e-9
_SHORT = 60


def errors_of(study: Study, condition: Condition) -> ItemErrors:
    return item_errors(Sample.of(study, condition).matched)


def wrong_items(study: Study, condition: Condition, among: Bools | None = None) -> Ints:
    """The furthest from gold come first."""
    errors = errors_of(study, condition)
    items = np.flatnonzero(errors.wrong if among is None else errors.wrong & among)
    return items[np.argsort(-errors.size[items], kind="stable")]


def against_every_judge(study: Study, conditions: Sequence[Condition]) -> Ints:
    """The items that two judges or more get wrong and none gets right, the furthest first.

    Grades must all miss on the same side. A judge's conditions count together, by their mean.
    """
    errors = [errors_of(study, condition) for condition in conditions]
    misses = pd.DataFrame([np.where(e.right, 0, e.signed) for e in errors])
    by_judge = misses.groupby(np.array([condition.judge for condition in conditions])).mean()
    agreed = (by_judge.min() >= _FAR) | (by_judge.max() <= -_FAR)
    ranked = by_judge.mean()[agreed & (by_judge.count() > 1)].abs()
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
    wrong = errors_of(study, condition).wrong
    return {
        item: Opinion(
            study.labels.within_criterion(condition),
            ", ".join(verdict for verdict, _ in runs),
            bool(wrong[item]),
            [run for run in dict.fromkeys(runs) if run[1].strip() not in ("", run[0])],
        )
        for item, runs in said.items()
    }
