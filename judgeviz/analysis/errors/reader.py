"""Items laid out for reading, with what people and the judges made of each."""

from collections.abc import Iterator, Sequence

import numpy as np

from judgeviz.analysis.errors.items import errors_of
from judgeviz.arrays import Ints
from judgeviz.study.condition import Condition
from judgeviz.study.experiments import pair_order
from judgeviz.study.responses import column_for, pair_columns, response_column
from judgeviz.study.review import Opinion, ReadItem
from judgeviz.study.study import Study

_SHORT = 60


def read_items(study: Study, conditions: Sequence[Condition], items: Ints) -> Iterator[ReadItem]:
    """With the opinion of each condition, in the order given."""
    first, opinions = conditions[0], [_opinions(study, c, items) for c in conditions]
    judged = pair_columns(study) or list(filter(None, [response_column(study, first)]))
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
    swapped: dict[int, list[str]] = {}
    orders = study.design.orders.get(condition, [condition])
    for one in orders:
        rows = study.decisions_of(one)
        shown = f" with {pair_order(one)[0]} first" if len(orders) > 1 else ""
        rows = rows[np.isin(rows["item"].cat.codes, items)].sort_values("run")
        texts = [rows[name].tolist() for name in ("reasoning", "answer") if name in rows]
        columns = rows["item"].cat.codes, rows["score"], rows["reason"], *texts
        for item, score, reason, *written in zip(*columns, strict=True):
            verdict = f"unscored ({reason})" if np.isnan(score) else one.scale.name_of(score)
            text = next((text for text in written if isinstance(text, str)), "")
            said.setdefault(item, []).append((verdict + shown, text))
            if pair_order(one) == "ba":
                swapped.setdefault(item, []).append(verdict + shown)
    wrong = errors_of(study, condition).wrong
    return {
        item: Opinion(
            study.labels.within_criterion(condition),
            ", ".join(verdict for verdict, _ in runs),
            bool(wrong[item]),
            [run for run in dict.fromkeys(runs) if run[1].strip() not in ("", run[0])],
            tuple(swapped.get(item, ())),
        )
        for item, runs in said.items()
    }
