"""Items, gold, decisions, probabilities and where they came from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from judgeviz import limits
from judgeviz.arrays import Ints
from judgeviz.errors import InputError
from judgeviz.study.condition import Condition, Judge
from judgeviz.study.probabilities import Probabilities
from judgeviz.study.ratings import Ratings
from judgeviz.study.scale import Scale

DECISION_COLUMNS = ("condition", "item", "run", "score", "reason", "answer", "note", "shown")
GOLD_COLUMNS = ("criterion", "item", "rater", "score")
# Gold under this name serves every criterion that has none of its own.
ANY_CRITERION = ""


@dataclass(frozen=True, eq=False)
class Study:
    """Everything an audit reads. Treat it as immutable.

    `items` is indexed by item id and holds text columns, `group` among them where items share
    one. `decisions` has DECISION_COLUMNS: an unscored one has no score and a reason, and `shown`
    is the changed text or the order of options that an experiment put. `gold` has GOLD_COLUMNS.
    `probabilities` is keyed by a condition's `id` or `prompt_id`.
    """

    name: str
    items: pd.DataFrame
    conditions: tuple[Condition, ...] = ()
    decisions: pd.DataFrame = field(default_factory=pd.DataFrame)
    gold: pd.DataFrame = field(default_factory=pd.DataFrame)
    gold_scales: Mapping[str, Scale] = field(default_factory=dict)
    probabilities: Mapping[str, Probabilities] = field(default_factory=dict)
    judges: Mapping[str, Judge] = field(default_factory=dict)
    description: str = ""
    gold_source: str = ""
    sources: tuple[str, ...] = ()
    rows_read: int = 0
    warnings: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        limits.check_study_size(len(self.decisions), len(self.conditions))
        items = self.items.astype("str").set_axis(self.items.index.astype("str").rename("item"))
        ids = pd.Index([condition.id for condition in self.conditions], dtype="str")
        known = {"item": items.index, "condition": ids}
        object.__setattr__(self, "items", items)
        object.__setattr__(self, "decisions", _typed(self.decisions, DECISION_COLUMNS, known))
        object.__setattr__(self, "gold", _typed(self.gold, GOLD_COLUMNS, known))
        if not set(self.gold["criterion"].unique()) <= set(self.gold_scales):
            raise InputError("The study has gold with no scale.")

    def __repr__(self) -> str:
        return f"Study({self.name!r}, {len(self.items)} items, {len(self.conditions)} conditions)"

    @cached_property
    def criteria(self) -> tuple[str | None, ...]:
        return tuple(dict.fromkeys(condition.criterion for condition in self.conditions))

    @cached_property
    def groups(self) -> Ints | None:
        """Each item's group as a number; an item without one is a group of its own."""
        if "group" not in self.items or self.items["group"].nunique(dropna=False) < 2:
            return None
        codes = pd.factorize(self.items["group"], sort=True)[0].astype(np.int64)
        alone = codes < 0
        codes[alone] = codes.max(initial=-1) + 1 + np.arange(alone.sum())
        return codes

    def decisions_of(self, condition: Condition) -> pd.DataFrame:
        """The condition's rows of `decisions`, unscored ones included."""
        return self.decisions.iloc[self._rows.get(condition.id, [])]

    def scores(self, condition: Condition) -> Ratings:
        """The condition's scored decisions, with runs as coders."""
        if condition.id not in self._scores:
            rows = self.decisions_of(condition)
            self._scores[condition.id] = self._ratings(rows, "run", condition.scale)
        return self._scores[condition.id]

    def gold_for(self, criterion: str | None) -> Ratings | None:
        """The reference ratings of a criterion, with raters as coders."""
        return self._gold.get(criterion or ANY_CRITERION, self._gold.get(ANY_CRITERION))

    def probabilities_of(self, condition: Condition) -> Probabilities | None:
        return self.probabilities.get(condition.id, self.probabilities.get(condition.prompt_id))

    def item_column(self, name: str) -> pd.Series:
        if name not in self.items:
            known = ", ".join(self.items) or "none"
            raise InputError(f'Items have no column "{name}". They have: {known}.')
        return self.items[name]

    def where(self, column: str, values: Sequence[str]) -> "Study":
        """The slice of items whose `column` holds one of `values`."""
        kept = self.item_column(column).isin(values).to_numpy()
        items = self.items[kept]
        return replace(
            self,
            items=items,
            decisions=self.decisions[kept[self.decisions["item"].cat.codes]],
            gold=self.gold[kept[self.gold["item"].cat.codes]],
            probabilities={
                key: stored.keep(pd.Index(stored.items).isin(items.index))
                for key, stored in self.probabilities.items()
            },
        )

    @cached_property
    def _rows(self) -> dict[str, Ints]:
        return dict(self.decisions.groupby("condition", observed=True).indices)

    @cached_property
    def _scores(self) -> dict[str, Ratings]:
        return {}

    @cached_property
    def _gold(self) -> dict[str, Ratings]:
        return {
            criterion: self._ratings(rows, "rater", self.gold_scales[criterion])
            for criterion, rows in self.gold.groupby("criterion", observed=True)
            if rows["score"].notna().any()
        }

    def _ratings(self, rows: pd.DataFrame, coder: str, scale: Scale) -> Ratings:
        scored = rows["score"].notna().to_numpy()
        item, coders = (rows[name].array.codes[scored].astype(np.int64) for name in ("item", coder))
        return Ratings(scale, len(self.items), item, coders, rows["score"].to_numpy()[scored])


def natural_order(names: pd.Index) -> pd.Index:
    """Shorter names first, which puts 2 before 10 and does not depend on the order of rows."""
    ordered = names.sort_values()
    return ordered[np.argsort(ordered.str.len(), kind="stable")]


def _typed(
    table: pd.DataFrame, columns: tuple[str, ...], known: Mapping[str, pd.Index]
) -> pd.DataFrame:
    """Exactly these columns: scores as floats, and the rest as categories of text."""
    typed = {}
    for name in columns:
        if name == "score":
            typed[name] = table[name].to_numpy(float) if name in table else np.zeros(len(table))
            continue
        blank = pd.Categorical.from_codes(np.full(len(table), -1, np.int8), pd.Index([], "str"))
        column = pd.Categorical(table[name]) if name in table else blank
        column = column.rename_categories(column.categories.astype("str"))
        if name not in known:
            typed[name] = column.set_categories(natural_order(column.categories))
            continue
        typed[name] = column.set_categories(known[name])
        if pd.isna(typed[name]).any():
            raise InputError(f"A score belongs to no {name} of the study.")
    return pd.DataFrame(typed)
