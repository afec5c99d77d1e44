"""Tables of any shape as long lists of entries: one for each score, still as text."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from judgeviz import limits
from judgeviz.errors import InputError
from judgeviz.ingest.numbers import MISSING, to_numbers
from judgeviz.ingest.roles import Roles, listed_columns, logprob_columns
from judgeviz.ingest.tables import Table
from judgeviz.study.scale import numeral

SETTING = "setting:"
# Every entry has these, as categories. `file`, `row` and `column` say where it came from.
ENTRY_COLUMNS = (
    "file",
    "column",
    "item",
    "judge",
    "variant",
    "criterion",
    "scale",
    "temperature",
    "run",
    "text",
    "answer",
    "shown",
)


@dataclass(frozen=True, eq=False)
class Source:
    """A table with its roles, and the item of each row."""

    table: Table
    roles: Roles
    item: pd.Series

    @classmethod
    def of(cls, table: Table, roles: Roles) -> "Source":
        return cls(table, roles, _item_ids(table, roles))

    def role(self, name: str) -> pd.Series | str:
        columns = self.roles.get(name)
        return self.table.cells[columns[0]] if columns else ""


def score_entries(source: Source) -> pd.DataFrame:
    table, roles = source.table, source.roles
    if roles["judges"] and (roles["score"] or roles["judge"]):
        raise InputError(
            f"{table.name}: `judges` stands for both `judge` and `score`. Map one or the other."
        )
    columns = roles["judges"] or roles["score"] or roles["answer"] or [*logprob_columns(table)][:1]
    if not columns:
        raise InputError(
            f"{table.name} has no column of scores. Map one of these as score, judges or answer: "
            f"{listed_columns(table)}."
        )
    limits.check_study_size(len(table.cells) * len(columns), 0)
    shared = {
        "judge": _required(table, roles["judge"][0], "judge") if roles["judge"] else table.stem,
        "temperature": _temperatures(source),
        **{name: source.role(name) for name in ("variant", "criterion", "scale", "run", "answer")},
        "shown": source.role("shown"),
        **{SETTING + column: table.cells[column] for column in roles["settings"]},
    }
    pieces = []
    for column in columns:
        own = {"text": table.cells[column] if roles["judges"] or roles["score"] else ""}
        if roles["judges"]:
            own["judge"] = column
        elif len(columns) > 1:
            own["run"] = source.role("run") + " " + column if roles["run"] else column
        pieces.append(_entries(source, column, shared | own))
    return stack(pieces)


def gold_entries(source: Source, own_file: bool) -> pd.DataFrame:
    """Ratings, with the rater as `judge`. Beside scores, gold repeats on each row of an item."""
    table, roles, pieces = source.table, source.roles, []
    for column in roles["gold"]:
        rater: pd.Series | str = column
        if own_file and roles["judge"]:
            rater = _required(table, roles["judge"][0], "rater")
            rater = rater + f" {column}" if len(roles["gold"]) > 1 else rater
        values = {
            "judge": rater,
            "criterion": source.role("criterion"),
            "text": table.cells[column],
        }
        entries = _entries(
            source, column, values | {"scale": source.role("scale") if own_file else ""}
        )
        entries = entries[entries["text"] != ""]
        pieces.append(_one_rating_an_entry(entries if own_file else _unrepeated(entries, source)))
    return stack(pieces)


def stack(pieces: list[pd.DataFrame]) -> pd.DataFrame:
    """Entries end to end, keeping their columns as categories."""
    names = dict.fromkeys([*ENTRY_COLUMNS, *(name for piece in pieces for name in piece)])
    pieces = pieces or [pd.DataFrame({"row": np.zeros(0, int)})]
    columns = {
        name: pd.api.types.union_categoricals(
            [piece[name] if name in piece else _constant("", len(piece)) for piece in pieces]
        )
        for name in names
        if name != "row"
    }
    return pd.DataFrame(columns | {"row": np.concatenate([piece["row"] for piece in pieces])})


def place(entry: pd.Series) -> str:
    return f'{entry["file"]}, row {entry["row"]}, column "{entry["column"]}"'


def canonical_ids(cells: pd.Series) -> pd.Series:
    """Spreadsheets turn the id 1 into 1.0."""
    cells = _composed(cells)
    floats = cells.str.fullmatch(r"-?\d+[.,]0+")
    if floats.mean() > 0.5 and not cells[~floats].str.fullmatch(r"-?[\d.,]+").any():
        return cells.where(~floats, cells.str.replace(r"[.,]0+$", "", regex=True))
    return cells


def _composed(cells: pd.Series) -> pd.Series:
    """macOS spells an accented letter as two characters."""
    return cells if cells.str.isascii().all() else cells.str.normalize("NFC")


def _entries(source: Source, column: str, values: dict[str, pd.Series | str]) -> pd.DataFrame:
    rows = source.table.cells.index
    values = {"file": source.table.name, "column": column, "item": source.item} | values
    categories = {
        name: _constant(value, len(rows)) if isinstance(value, str) else _categories(value)
        for name, value in values.items()
    }
    return pd.DataFrame(categories | {"row": rows})


def _categories(cells: pd.Series) -> pd.Categorical:
    codes, distinct = pd.factorize(_composed(cells))
    return pd.Categorical.from_codes(codes, pd.Index(distinct, dtype="str"))


def _constant(text: str, count: int) -> pd.Categorical:
    return pd.Categorical.from_codes(np.zeros(count, np.int8), pd.Index([text], dtype="str"))


def _unrepeated(gold: pd.DataFrame, source: Source) -> pd.DataFrame:
    """Gold beside scores, less the copies that are there only because each score has a row."""
    texts, of_item = gold["text"].cat.categories, ["item", "criterion"]
    numbers = to_numbers(texts)
    alike = pd.factorize(np.where(np.isnan(numbers), texts.str.casefold(), numbers.astype(str)))[0]
    keyed = gold[of_item].assign(value=alike[gold["text"].cat.codes])
    differs = keyed.drop_duplicates().duplicated(of_item)
    if not differs.any():
        return gold[~keyed.duplicated()]
    roles = ("judge", "variant", "scale", "temperature", "settings")
    columns = [column for role in roles for column in source.roles[role]]
    rows = source.table.cells.loc[gold["row"]]
    keyed["condition"] = rows.groupby(columns).ngroup().to_numpy() if columns else 0
    if not keyed.drop_duplicates().duplicated([*of_item, "condition"]).any():
        entry = gold.loc[differs.idxmax()]
        raise InputError(
            f"{place(entry)}: item {entry['item']} has other gold on an earlier row. Correct it, "
            "or if these are several raters, give each a column or put gold in a file of its own."
        )
    # Each row of one condition is a rating, and the other conditions' rows copy those.
    return gold[keyed["condition"] == keyed.groupby(of_item)["condition"].transform("first")]


def _one_rating_an_entry(entries: pd.DataFrame) -> pd.DataFrame:
    """A cell such as [70, 60, 51] holds several raters."""
    text = entries["text"].astype("str")
    if entries.empty or not text.str.fullmatch(r"\[.*\]").all():
        return entries
    entries = entries.assign(text=text.str.strip("[]").str.split(",")).explode("text")
    seat = (entries.groupby(level=0).cumcount() + 1).astype("str")
    return entries.assign(
        text=_categories(entries["text"].str.strip()),
        judge=_categories(entries["judge"].astype("str") + " " + seat),
    )


def _item_ids(table: Table, roles: Roles) -> pd.Series:
    if parts := [canonical_ids(_required(table, column, "item")) for column in roles["item"]]:
        if len(parts) == 1:
            return parts[0]
        escaped = [part.str.replace("\\", "\\\\").str.replace("/", "\\/") for part in parts]
        return escaped[0].str.cat(escaped[1:], sep="/")
    apart = ("judge", "variant", "criterion", "scale", "temperature", "settings", "run")
    keys = [column for role in apart for column in roles.get(role, [])]
    turn = table.cells.groupby(keys).cumcount() if keys else np.arange(len(table.cells))
    return pd.Series(turn + 1, index=table.cells.index).astype("str")


def _required(table: Table, column: str, what: str) -> pd.Series:
    cells = table.cells[column]
    if (empty := cells == "").any():
        raise InputError(
            f"{table.place(empty.idxmax(), column)}: the {what} is empty. Fill it in, or remove "
            "the row."
        )
    return cells


def _temperatures(source: Source) -> pd.Series | str:
    cells = source.role("temperature")
    if isinstance(cells, str):
        return cells
    spelled = {text: "" for text in cells.unique() if text.lower() in MISSING}
    for text in sorted(set(cells.unique()) - set(spelled)):
        number = to_numbers(pd.Index([text]))[0]
        if not number >= 0:
            where = source.table.place((cells == text).idxmax(), str(cells.name))
            raise InputError(f'{where}: "{text}" is not a temperature. Write a number, or nothing.')
        spelled[text] = numeral(number)
    return cells.map(spelled)
