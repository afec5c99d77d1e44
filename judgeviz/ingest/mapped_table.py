"""A table with its roles, and the item of each row."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import pandas as pd
import pyarrow as pa

from judgeviz import limits
from judgeviz.ingest.formats.table import Table, categories, required
from judgeviz.ingest.keys import combined, first_of_each, turns
from judgeviz.results import per_study
from judgeviz.study.batch import batch_id
from judgeviz.study.mapping import CONDITION_ROLES, SCORE_ROLES, Roles
from judgeviz.study.same_text import comparable_text

NAMING_ROLES = ("judge", "variant", "criterion")
KEY_ROLES = (*CONDITION_ROLES, "run")
_ROWS_SAMPLED = 50_000


@dataclass(frozen=True, eq=False)
class MappedTable:
    """All that is needed to make a study of a table, with nothing left to guess.

    `named` holds the roles that the file's name fills, where no column does. A table may have been
    reshaped, so `as_written` has the roles in terms of the file's own columns, `titles`. `time` and
    `batch_name` are the user's, for its batch. `group` is there where one id has turned out to be
    several items.
    """

    table: Table
    roles: Roles
    item: pd.Series
    named: dict[str, str]
    as_written: Roles
    titles: tuple[str, ...]
    time: datetime | None = None
    batch_name: str | None = None
    group: pd.Series | None = None

    @classmethod
    def of(
        cls,
        table: Table,
        roles: Roles,
        named: dict[str, str] | None = None,
        people: Collection[str] = (),
    ) -> "MappedTable":
        check_size(table, roles, len(table.cells), people)
        item = pd.Series(_item_ids(table, roles), table.cells.index)
        return cls(table, roles, item, named or {"judge": table.stem}, roles, tuple(table.cells))

    @property
    def has_scores(self) -> bool:
        """It is not a file of gold, or of items to judge."""
        return "score" in self.roles

    @property
    def judges(self) -> frozenset[str]:
        """Who scored, and in which run, variant or criterion if the file's name says that."""
        names = self.roles["judges"] or [self.named["judge"]]
        if self.roles["judge"]:
            names = self.table.coded(self.roles["judge"][0]).cat.categories.tolist()
        rest = [name for role, name in self.named.items() if role != "judge"]
        return frozenset(" ".join([name, *rest]) for name in names)

    @property
    def batch_id(self) -> str:
        """The same cells, read the same way, are the same batch whatever their file is called."""
        by_name = {role: name for role, name in self.named.items() if not self.roles.get(role)}
        if self.roles.get("judges") or not self.has_scores:
            by_name.pop("judge", None)
        read = self.columns(*SCORE_ROLES, "answer", "gold")
        return batch_id(_digest(self.table), read, by_name, self.time)

    def role(self, name: str) -> pd.Series | str:
        columns = self.roles.get(name)
        return self.table.coded(columns[0]) if columns else self.named.get(name, "")

    def columns(self, *roles: str) -> list[str]:
        return [column for role in roles for column in self.roles.get(role, [])]

    @property
    def scored(self) -> list[str]:
        return self.columns(*SCORE_ROLES)


def check_size(table: Table, roles: Roles, rows: int, people: Collection[str] = ()) -> None:
    """What a sample of the rows shows to be past a limit, before any work on all of them. `table`
    may be only the start of `rows`."""
    if "score" not in roles:
        return
    keys = table.cells[list(dict.fromkeys(c for role in NAMING_ROLES for c in roles[role]))]
    if len(keys) > _ROWS_SAMPLED:
        keys = keys.iloc[np.sort(np.random.default_rng(0).integers(len(keys), size=_ROWS_SAMPLED))]
    if roles["judge"]:
        rated = [*people, *(table.export.people if table.export else ())]
        keys = keys[~keys[roles["judge"][0]].isin(rated)]
    conditions = len(keys.drop_duplicates()) if keys.shape[1] else 1
    limits.check_study_size(rows * sum(len(roles[role]) for role in SCORE_ROLES), conditions)


def canonical_ids(cells: pd.Series) -> pd.Categorical:
    """Spreadsheets turn the id 1 into 1.0. `cells` are categories."""
    ids = pd.Series(cells.cat.categories)
    floats = ids.str.fullmatch(r"-?\d+[.,]0+")
    if (
        floats.to_numpy()[cells.cat.codes].mean() > 0.5
        and not ids[~floats].str.fullmatch(r"-?[\d.,]+").any()
    ):
        whole = ids.where(~floats, ids.str.replace(r"[.,]0+$", "", regex=True))
        return categories(whole)[cells.cat.codes]
    return cells.array


def joined_ids(parts: list[pd.Categorical], first_is_whole: bool = False) -> pd.Categorical:
    """With a slash between the parts that are not empty. One within a part is escaped."""
    if len(parts) == 1:
        return parts[0]
    key = combined(pd.DataFrame(dict(enumerate(parts))))
    texts = [pd.Series(part[first_of_each(key)]).astype("str") for part in parts]
    head, *rest = (part.str.replace("\\", "\\\\").str.replace("/", "\\/") for part in texts)
    head = texts[0] if first_is_whole else head
    for tail in rest:
        head = head + ("/" + tail).where(tail != "", "")
    return categories(head)[pd.factorize(key)[0]]


def numbered(numbers: np.ndarray) -> pd.Categorical:
    """0 as "1", and so on."""
    return pd.Categorical.from_codes(
        numbers, pd.Index(np.arange(numbers.max() + 1) + 1).astype("str")
    )


def _item_ids(table: Table, roles: Roles) -> pd.Categorical:
    """Without an id, the texts tell items apart, and without those the order of the rows."""
    if roles["item"]:
        return joined_ids([canonical_ids(required(table, c, "item")) for c in roles["item"]])
    keys = [c for role in (*KEY_ROLES, "system") for c in roles.get(role, [])]
    varying = {c: table.coded(c) for c in keys if len(table.coded(c).cat.categories) > 1}
    key = combined(pd.DataFrame(varying, index=table.cells.index))
    if varying and (texts := roles.get("prompt") or roles.get("response")):
        cells = table.coded(texts[0]).array
        return numbered(pd.factorize(comparable_text(cells.categories))[0][cells.codes])
    if np.ptp(np.unique(key, return_counts=True)[1]):
        return numbered(np.arange(len(key)))  # Conditions of unequal length cannot be lined up.
    return numbered(turns(key))


@per_study
def _digest(table: Table) -> str:
    digest = hashlib.sha256(repr(list(table.cells)).encode())
    for _, cells in table.cells.items():
        for buffer in filter(None, pa.chunked_array(cells).combine_chunks().buffers()[1:]):
            digest.update(buffer)
    return digest.hexdigest()
