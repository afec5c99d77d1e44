"""Items, gold, decisions, probabilities and where they came from."""

import copy
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from judgeviz import limits
from judgeviz.arrays import Bools, Floats, Ints
from judgeviz.errors import InputError
from judgeviz.stats.resampling import ratio
from judgeviz.study.batch import Batch
from judgeviz.study.chats import chats_in, text_roles
from judgeviz.study.condition import Condition, Judge
from judgeviz.study.experiments import Design, pair_order
from judgeviz.study.gold import Gold
from judgeviz.study.gold_source import is_people
from judgeviz.study.judged_again import Responses
from judgeviz.study.kinds import kind_of
from judgeviz.study.labels import Labels
from judgeviz.study.mapping import TEXT_ROLES, TextRole
from judgeviz.study.notice import Notice
from judgeviz.study.picked_gold import Population
from judgeviz.study.probabilities import Probabilities
from judgeviz.study.ratings import Ratings
from judgeviz.study.review import Review
from judgeviz.study.sampling import labelling_order
from judgeviz.study.scale import Scale
from judgeviz.study.shared_gold import shared_gold
from judgeviz.study.tables import DECISION_COLUMNS, GOLD_COLUMNS, flagged, typed_table

# Gold under this name serves every criterion that has none of its own.
ANY_CRITERION = ""
# A settlement's rater is named so, apart from that person's own ratings, in a file of ratings too.
SETTLED_BY = "settled by "
OUTSIDE = "the score is outside the scale"
# The fields that none of a study's cached properties reads.
_IN_NO_FIGURE = {"name", "description", "notices", "origins", "review", "rows_read"}

ItemRole = Literal[
    "prompt", "response", "system", "response_a", "response_b", "system_a", "system_b", "split"
]


@dataclass(frozen=True)
class Criterion:
    """What was declared of a criterion beyond its name. A direction is None until it is stated."""

    rubric: str = ""
    lower_is_better: bool | None = None


@dataclass(frozen=True)
class Origin:
    """Where a study was read from, so that saving it there again can tell what changed since.
    `id` lasts until that study is replaced, and `size` is `Study.size` as it was read."""

    path: Path
    id: str
    version: str
    size: tuple[int, ...]


@dataclass(frozen=True, eq=False)
class Study:
    """Everything an audit reads. Treat it as immutable.

    `items` is indexed by item id and holds text columns, `group` among them where items share
    one. `decisions` has a row a decision: an unscored one has no score and a reason, and `shown`
    is the changed text or the order of options that an experiment put. `gold` has a row a rating.
    Either table keeps any further columns. `earlier_decisions` and `earlier_gold` are the entries
    that later ones replaced, and count in no figure. `probabilities` is keyed by a condition's
    `id` or `prompt_id`. `batches` are what was added, in turn. `inferred_gold` names the criteria
    whose gold is on a scale that nobody declared. `shown_to_raters` has the item columns that
    raters see, once somebody has chosen them. A slice is `cut_from_groups` if the whole had
    several, even where it has only one itself. `cut_from_picked` has the criteria whose gold is
    known to be picked from the items that it leaves out, since its own may be too few to show that.
    `cut_from_responses` has each id's number among the whole study's responses. `gold` is then
    already what was in force there.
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
    notices: tuple[Notice, ...] = ()
    declared_criteria: Mapping[str, Criterion] = field(default_factory=dict)
    item_roles: Mapping[ItemRole, str] = field(default_factory=dict)
    earlier_decisions: pd.DataFrame = field(default_factory=pd.DataFrame)
    earlier_gold: pd.DataFrame = field(default_factory=pd.DataFrame)
    review: Review = field(default_factory=Review)
    origins: tuple[Origin, ...] = ()
    batches: tuple[Batch, ...] = ()
    inferred_gold: frozenset[str] = frozenset()
    shown_to_raters: tuple[str, ...] | None = None
    cut_from_groups: bool = False
    cut_from_picked: frozenset[str | None] = frozenset()
    cut_from_responses: pd.Series | None = None

    def __post_init__(self) -> None:
        limits.check_study_size(len(self.decisions), len(self.conditions))
        items = self.items.astype("str").set_axis(self.items.index.astype("str").rename("item"))
        ids = pd.Index([condition.id for condition in self.conditions], dtype="str")
        known = {"item": pd.CategoricalDtype(items.index), "condition": pd.CategoricalDtype(ids)}
        object.__setattr__(self, "items", items)
        for kind, columns in (("decisions", DECISION_COLUMNS), ("gold", GOLD_COLUMNS)):
            for table in (kind, f"earlier_{kind}"):
                object.__setattr__(self, table, typed_table(getattr(self, table), columns, known))
        if not set(self.gold["criterion"].unique()) <= set(self.gold_scales):
            raise InputError("The study has gold with no scale.")

    def __repr__(self) -> str:
        return f"Study({self.name!r}, {len(self.items)} items, {len(self.conditions)} conditions)"

    @property
    def warnings(self) -> list[str]:
        return [notice.message for notice in self.notices]

    @property
    def size(self) -> tuple[int, ...]:
        """Counts that nothing but a removal lowers."""
        decisions = len(self.decisions) + len(self.earlier_decisions)
        return (*self.items.shape, decisions, len(self.gold) + len(self.earlier_gold))

    @cached_property
    def criteria(self) -> tuple[str | None, ...]:
        return tuple(dict.fromkeys(condition.criterion for condition in self.conditions))

    @cached_property
    def design(self) -> Design:
        return Design(self.conditions)

    @cached_property
    def labels(self) -> Labels:
        return Labels(self.design)

    @cached_property
    def groups(self) -> Ints | None:
        """Each item's group as a number; an item without one is a group of its own."""
        if "group" not in self.items or self.items["group"].nunique(dropna=False) < 2:
            return None
        codes = pd.factorize(self.items["group"], sort=True)[0].astype(np.int64)
        alone = codes < 0
        codes[alone] = codes.max(initial=-1) + 1 + np.arange(alone.sum())
        return codes

    @cached_property
    def given_groups(self) -> Ints | None:
        """The `groups`, unless all that they hold together is each response with its repeats."""
        if self.groups is None or self.responses.repeats is None:
            return self.groups
        ids = self.responses.first_ids
        by_id = (self.items["group"].fillna(ids) == ids).all()
        return None if by_id and ids.nunique() == self.responses.count() else self.groups

    @cached_property
    def text_columns(self) -> dict[TextRole, str]:
        """The item column of the prompt, and of the response or of a pair's two, where known."""
        named = {role: self.item_roles.get(role, role) for role in TEXT_ROLES}
        mapped = {role: name for role, name in named.items() if name in self.items}
        return text_roles(mapped, lambda: chats_in(self.items))

    @property
    def numbered_by_row(self) -> bool:
        """Whether scores came without ids."""
        return any(condition.provenance.items_unnamed for condition in self.conditions)

    @cached_property
    def responses(self) -> Responses:
        texts = {role: self.items[name] for role, name in self.text_columns.items()}
        return Responses(
            pd.DataFrame(texts, self.items.index),
            self.batches,
            (self.gold, self.earlier_gold),
            self.numbered_by_row,
            self.cut_from_responses,
        )

    @cached_property
    def gold_in_force(self) -> pd.DataFrame:
        """As `gold`, with each rating on every item of its response that it holds for."""
        if self.cut_from_responses is not None:
            return self.gold
        return shared_gold(self.gold, self.earlier_gold, self.batches, self.responses)

    @property
    def columns_read(self) -> list[tuple[str, str | None]]:
        """Each column of the files that were read, with its role, or None if it has none."""
        return list(dict.fromkeys(pair for batch in self.batches for pair in batch.columns.items()))

    @property
    def json_columns(self) -> list[str]:
        return list(dict.fromkeys(name for batch in self.batches for name in batch.json_columns))

    def described(self, **changes: Any) -> "Study":
        """As `replace`, without checking the tables again. Any new one must be typed as it was."""
        study = copy.copy(self)
        if changes.keys() - _IN_NO_FIGURE:
            for remembered in vars(study).keys() - self.__dataclass_fields__.keys():
                del vars(study)[remembered]
        vars(study).update(changes)
        return study

    def rows_of(self, condition: Condition) -> Ints:
        """Where the condition's own decisions are in `decisions`."""
        return self._rows.get(condition.id, np.zeros(0, np.int64))

    def decisions_of(self, condition: Condition) -> pd.DataFrame:
        """The condition's rows of `decisions`, unscored ones included."""
        if not (orders := self.design.orders.get(condition)):
            return self.decisions.iloc[self.rows_of(condition)]
        pieces = [self.decisions_of(one) for one in orders]
        runs = [
            rows["run"].cat.rename_categories(lambda run, one=one: f"{pair_order(one)} {run}").array
            for one, rows in zip(orders, pieces, strict=True)
        ]
        return pd.concat(pieces).assign(run=union_categoricals(runs))

    def scores(self, condition: Condition) -> Ratings:
        """The condition's scored decisions, with runs as coders."""
        return self._split(condition)[0]

    def calls(self, condition: Condition) -> Ratings:
        """As `scores`, with NaN for each unscored decision."""
        if orders := self.design.orders.get(condition):
            return Ratings.of_orders(*map(self.calls, orders))
        rows = self.decisions_of(condition)
        item, run = (rows[name].array.codes.astype(np.int64) for name in ("item", "run"))
        return Ratings(condition.scale, len(self.items), item, run, rows["score"].to_numpy())

    def unscored(self, condition: Condition) -> Ints:
        """The item of each of its other decisions."""
        return self._split(condition)[1]

    def decided(self, condition: Condition) -> Ints:
        """How many decisions each item has, scored or not."""
        unscored = np.bincount(self.unscored(condition), minlength=len(self.items))
        return self.scores(condition).counts + unscored

    def most_runs(self, condition: Condition) -> int:
        """The most that any item has, scored or not. A pair's two orders are one run."""
        asked = self.design.orders.get(condition, [condition])
        return max(int(self.decided(one).max(initial=0)) for one in asked)

    def unscored_share(self, condition: Condition) -> Floats:
        """Each item's share of decisions with no score. NaN where it was not asked."""
        decided = self.decided(condition).astype(float)
        return ratio(decided - self.scores(condition).counts, decided)

    def gold_for(self, criterion: str | None) -> Gold | None:
        """The reference ratings of a criterion, if it has any."""
        if criterion not in self._gold:
            if (gold := self.every_rating(criterion)) is not None:
                picked = criterion in self.cut_from_picked
                gold = self._population(criterion).fair_part(gold, picked)
            self._gold[criterion] = gold
        return self._gold[criterion]

    def settlements(self, key: str) -> pd.DataFrame:
        """The ratings that settle an item, the earliest first. Only its latest one does. One from
        a file has no time, and may be an old download, so it counts as the earliest."""
        rows = self.gold_in_force[flagged(self.gold_in_force, "settlement")]
        rows = rows[(rows["criterion"] == key) & rows["score"].notna()]
        if "time" in rows:
            rows = rows.sort_values("time", kind="stable", na_position="first")
        return rows.drop_duplicates("item", keep="last")

    @property
    def rated_by_people(self) -> bool:
        return is_people(self.gold_source)

    @property
    def raters_name(self) -> str:
        """Who gave the gold, for a sentence. Labels that a model made are never called people's."""
        return "people" if self.rated_by_people else "the labels"

    def lower_is_better(self, criterion: str | None) -> bool:
        """Whether low grades are the good ones, as they are for toxicity. Of two levels, the higher
        is always the good one."""
        declared = self.declared_criteria.get(criterion or ANY_CRITERION, Criterion())
        return bool(declared.lower_is_better) and not self.is_pass_fail(criterion)

    def is_low_gold_better(self, criterion: str | None) -> bool:
        """Whether low labels are the good ones. Where several criteria share one gold, lower has to
        be better for each of them."""
        key = self.gold_key(criterion)
        sharing = [name for name in self.criteria if self.gold_key(name) == key]
        return all(map(self.lower_is_better, sharing or [criterion]))

    def is_pass_fail(self, criterion: str | None) -> bool:
        scales = [c.scale for c in self.conditions if (c.criterion or None) == (criterion or None)]
        return bool(scales) and all(kind_of(scale) == "pass/fail" for scale in scales)

    def gold_key(self, criterion: str | None) -> str:
        """The name under which a criterion's gold is kept."""
        shared = criterion not in self.gold_scales and ANY_CRITERION in self.gold_scales
        return ANY_CRITERION if shared else criterion or ANY_CRITERION

    def rating_scale(self, criterion: str | None) -> Scale:
        """The scale that people rate on: gold's, or without gold the judges' coarsest."""
        judged = (c.scale for c in self.design.plain if c.criterion == criterion)
        coarsest = min(judged, key=lambda scale: scale.size, default=None)
        if scale := self.gold_scales.get(self.gold_key(criterion), coarsest):
            return scale
        of = f' for "{criterion}"' if criterion else ""
        raise InputError(f"Ratings take their scale from scores or gold, and there are none{of}.")

    def labelling_order(self, seed: int = 0, among: Bools | None = None) -> Ints:
        """Each response once, as the first of its items that is `among` those wanted."""
        everything = np.ones(len(self.items), dtype=bool)
        first, numbers = self.responses.once(everything), self.responses.numbers
        order = labelling_order(self.items[first], self.item_roles.get("system", "system"), seed)
        wanted = self.responses.once(everything if among is None else among)
        item = np.full(len(self.items), -1)
        item[numbers[wanted]] = np.flatnonzero(wanted)
        items = item[numbers[first][order]]
        return items[items >= 0]

    def probabilities_of(self, condition: Condition) -> Probabilities | None:
        if orders := self.design.orders.get(condition):
            ab, ba = map(self.probabilities_of, orders)
            return Probabilities.join([ab, ba]) if ab and ba else None
        return self.probabilities.get(condition.id, self.probabilities.get(condition.prompt_id))

    def item_column(self, name: str) -> pd.Series:
        if name not in self.items:
            known = ", ".join(self.items) or "none"
            raise InputError(f'Items have no column "{name}". They have: {known}.')
        return self.items[name]

    def where(self, column: str, values: Sequence[str]) -> "Study":
        """The slice of items whose `column` holds one of `values`."""
        return self.only(self.item_column(column).isin(values).to_numpy())

    def only(self, kept: Bools) -> "Study":
        items = self.items[kept]

        def rows(table: pd.DataFrame) -> pd.DataFrame:
            return table[kept[table["item"].cat.codes]]

        return replace(
            self,
            items=items,
            cut_from_groups=self.cut_from_groups or self.groups is not None,
            cut_from_picked=self.cut_from_picked
            | {criterion for criterion in self.criteria if self._is_picked(criterion, ~kept)},
            cut_from_responses=self.responses.by_item,
            decisions=rows(self.decisions),
            gold=rows(self.gold_in_force).drop(columns="copied", errors="ignore"),
            earlier_decisions=rows(self.earlier_decisions),
            earlier_gold=rows(self.earlier_gold),
            probabilities={
                key: stored.keep(pd.Index(stored.items).isin(items.index))
                for key, stored in self.probabilities.items()
            },
        )

    @cached_property
    def _rows(self) -> dict[str, Ints]:
        return dict(self.decisions.groupby("condition", observed=True).indices)

    @cached_property
    def _scores(self) -> dict[str, tuple[Ratings, Ints]]:
        return {}

    def _split(self, condition: Condition) -> tuple[Ratings, Ints]:
        if condition.id not in self._scores:
            rows = self.decisions_of(condition)
            unscored = rows["item"].array.codes[np.isnan(rows["score"].to_numpy())].astype(np.int64)
            if orders := self.design.orders.get(condition):
                scores = Ratings.of_orders(*map(self.scores, orders))
            else:
                scores = self._ratings(rows, "run", condition.scale)
            self._scores[condition.id] = scores, unscored
        return self._scores[condition.id]

    @cached_property
    def _gold(self) -> dict[str | None, Gold | None]:
        return {}

    def _population(self, criterion: str | None) -> Population:
        judges = [self.scores(c) for c in self.design.plain if c.criterion == criterion]
        order = partial(self.labelling_order, 0)
        return Population(judges, self.groups, self.responses, len(self.criteria), order)

    def _is_picked(self, criterion: str | None, among: Bools) -> bool:
        gold = self.gold_for(criterion)
        if gold is None or (gold.random and not gold.left_aside):
            return False
        rated = (self.every_rating(criterion) or gold).covered
        return self._population(criterion).shows_picking(rated, among)

    def every_rating(self, criterion: str | None) -> Gold | None:
        """As `gold_for`, with the picked items that it leaves aside."""
        key, rows = self.gold_key(criterion), self.gold_in_force
        rows = rows[(rows["criterion"] == key) & rows["score"].notna()]
        if rows.empty:
            return None
        ratings, settlements = (
            self._ratings(some, "rater", self.gold_scales[key])
            for some in (rows[~flagged(rows, "settlement")], self.settlements(key))
        )
        return Gold.of(ratings, settlements, bool(flagged(rows, "averaged").any()))

    def labelled(self, criterion: str | None) -> pd.Index:
        """The ids of the items that have gold, picked or not."""
        gold = self.every_rating(criterion)
        return self.items.index[:0] if gold is None else self.items.index[gold.covered]

    def _ratings(self, rows: pd.DataFrame, coder: str, scale: Scale) -> Ratings:
        scored = rows["score"].notna().to_numpy()
        item, coders = (rows[name].array.codes[scored].astype(np.int64) for name in ("item", coder))
        # Numbered afresh, so that other conditions' runs leave these ratings as they are.
        coders = (np.cumsum(np.bincount(coders) > 0) - 1)[coders]
        return Ratings(scale, len(self.items), item, coders, rows["score"].to_numpy()[scored])
