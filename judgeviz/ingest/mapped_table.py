"""A table with its roles, and the item of each row."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from judgeviz import limits
from judgeviz.ingest.formats.table import Table, categories
from judgeviz.ingest.keys import combined, first_of_each, turns
from judgeviz.ingest.problems import ProblemRowsError
from judgeviz.ingest.roles import Roles

NAMING_ROLES = ("judge", "variant", "criterion")
KEY_ROLES = (*NAMING_ROLES, "scale", "temperature", "settings", "run")
_ROWS_SAMPLED = 50_000


@dataclass(frozen=True, eq=False)
class MappedTable:
    """`named` holds the roles that the file's name fills, where no column does."""

    table: Table
    roles: Roles
    item: pd.Series
    named: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(
        cls,
        table: Table,
        roles: Roles,
        named: Mapping[str, str] | None = None,
        people: Collection[str] = (),
    ) -> "MappedTable":
        check_size(table, roles, len(table.cells), people)
        item = pd.Series(_item_ids(table, roles), table.cells.index)
        return cls(table, roles, item, named or {"judge": table.stem})

    def role(self, name: str) -> pd.Series | str:
        columns = self.roles.get(name)
        return self.table.coded(columns[0]) if columns else self.named.get(name, "")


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
    limits.check_study_size(rows * len(roles["judges"] or roles["score"]), conditions)


def required(table: Table, column: str, what: str) -> pd.Series:
    cells = table.coded(column)
    if "" in cells.cat.categories:
        rows, problem = cells.index[cells == ""], f"the {what} is empty"
        raise ProblemRowsError(
            f"{table.place(rows[0], column)}: {problem}. Fill it in, or remove the row.",
            pd.DataFrame({"file": table.name, "row": rows, "column": column, "problem": problem}),
        )
    return cells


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


def _item_ids(table: Table, roles: Roles) -> pd.Categorical:
    parts = [canonical_ids(required(table, column, "item")) for column in roles["item"]]
    if len(parts) == 1:
        return parts[0]
    if parts:
        key = combined(pd.DataFrame(dict(enumerate(parts))))
        first = first_of_each(key)
        texts = (pd.Series(part[first]).astype("str") for part in parts)
        head, *rest = (part.str.replace("\\", "\\\\").str.replace("/", "\\/") for part in texts)
        for tail in rest:
            head = head + "/" + tail
        return pd.Categorical.from_codes(pd.factorize(key)[0], pd.Index(head))
    keys = {c: table.coded(c) for role in KEY_ROLES for c in roles.get(role, [])}
    turn = turns(combined(pd.DataFrame(keys, index=table.cells.index)))
    return pd.Categorical.from_codes(turn, pd.Index(np.arange(turn.max() + 1) + 1).astype("str"))
