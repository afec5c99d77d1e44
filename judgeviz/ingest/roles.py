"""Which column plays which role: as the user says, else as its name suggests."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from judgeviz.errors import InputError
from judgeviz.ingest.formats.table import Table
from judgeviz.ingest.names import (
    EXPERIMENTAL,
    LOGPROB,
    NUMBERED,
    SYNONYMS,
    is_known_name,
    names_a_score,
    plain_name,
)
from judgeviz.numerals import mostly_numeric

Roles = dict[str, list[str]]
Chosen = Mapping[str, Sequence[str]]

ROLES = {
    "item": "What was judged. Several columns together make one id.",
    "judge": "Who gave the score.",
    "score": "The score. Several columns are repeated runs.",
    "judges": "One column for each judge, named after it.",
    "answer": "The judge's raw text. Without a score column, the score is read from it.",
    "gold": "Reference ratings. Several columns are several raters.",
    "run": "Which repetition this is.",
    "variant": "The prompt or rubric.",
    "criterion": "The quality that was rated.",
    "scale": "The range on offer, such as 1-5.",
    "temperature": "The sampling temperature.",
    "settings": "Anything else that sets conditions apart, such as top-p.",
    "shown": "What an experiment showed: the changed text, or the levels in the order offered.",
    "group": "What items share, such as their article. Intervals resample whole groups.",
}
TAKES_SEVERAL = ("item", "score", "judges", "gold", "settings")
GOLD_FILE_ROLES = ("item", "judge", "gold", "criterion", "scale", "group")
_NAMES_A_CONDITION = ("judge", "variant", "criterion", "scale", "temperature", "settings")
_SAMPLE_ROWS = 2000


def score_roles(table: Table, chosen: Chosen) -> Roles:
    """Roles in a file of scores. Choosing no column for a role turns its guess off."""
    roles = _resolve(table, chosen)
    scored = any(roles.get(role) for role in ("score", "judges"))
    if scored:
        roles = {"score": [], "judges": []} | roles
    if table.export:
        return _settled(table.export.roles, roles, ROLES)
    _guess(table, roles, [role for role in SYNONYMS if role not in roles])
    if not (roles["score"] or roles["answer"] or logprob_columns(table) or "judges" in roles):
        numeric = _free_numeric(table, roles)
        if len(numeric) == 1 and "score" not in chosen:
            roles["score"] = numeric
        elif [plain_name(c) for c in roles["gold"]] == ["label"] and not numeric:
            roles["score"], roles["gold"] = roles["gold"], []
        elif not numeric and not {"score", "gold"} & set(chosen) and _are_people(roles["gold"]):
            roles["score"], roles["gold"] = roles["gold"], []  # Their agreement is all there is.
        elif table.has_header:
            roles["judges"] = numeric
    if roles.get("judges") and "judge" not in chosen:
        roles["judge"] = []
    return {role: roles.get(role, []) for role in ROLES}


def gold_roles(table: Table, chosen: Chosen) -> Roles:
    """Roles in a file of gold, where `judge` is the rater and any score is a rating."""
    roles = _resolve(table, {role: chosen[role] for role in GOLD_FILE_ROLES if role in chosen})
    if table.export:
        known = table.export.roles
        return _settled({**known, "gold": known.get("score", [])}, roles, GOLD_FILE_ROLES)
    _guess(table, roles, [role for role in GOLD_FILE_ROLES if role not in roles])
    if not roles["gold"] and "gold" not in chosen:
        _guess(table, roles, ["score"])
        roles["gold"] = roles["score"] or _free_numeric(table, roles)
    return {role: roles[role] for role in GOLD_FILE_ROLES}


def item_roles(table: Table, chosen: Chosen) -> Roles:
    """Roles in a file of items to judge, where gold must be named as such."""
    roles = _resolve(table, chosen)
    _guess(table, roles, [role for role in ("item", "gold", "group") if role not in roles])
    return {role: roles.get(role, []) for role in GOLD_FILE_ROLES}


def logprob_columns(table: Table) -> dict[str, str]:
    """The level that each log-probability column is for."""
    matches = (LOGPROB.fullmatch(column) for column in table.cells)
    return {match[0]: match[1] for match in matches if match}


def find_column(table: Table, name: str) -> str | None:
    """By its title, however it is capitalised or spaced, or by its number."""
    columns = list(table.cells.columns)
    if name in columns:
        return name
    alike = [column for column in columns if plain_name(column) == plain_name(name)]
    if alike:
        return alike[0]
    return columns[int(name) - 1] if name.isdecimal() and 0 < int(name) <= len(columns) else None


def _settled(known: Chosen, chosen: Roles, wanted: Iterable[str]) -> Roles:
    """An export's own roles, under the user's. Its groups hold only for its own items."""
    if "item" in chosen and chosen["item"] != known["item"]:
        chosen = {"group": []} | chosen
    if chosen.get("judges"):
        chosen = {"judge": []} | chosen
    return {role: list(chosen.get(role, known.get(role, []))) for role in wanted}


def _resolve(table: Table, chosen: Chosen) -> Roles:
    roles: Roles = {}
    for role, names in chosen.items():
        if role not in ROLES:
            raise InputError(f'"{role}" is not a role. The roles are {", ".join(ROLES)}.')
        if len(names) > 1 and role not in TAKES_SEVERAL:
            raise InputError(f"The role {role} takes one column, not {len(names)}.")
        found = {name: find_column(table, name) for name in names}
        if absent := [name for name, column in found.items() if column is None]:
            raise InputError(
                f'{table.name} has no column "{absent[0]}". It has: {listed_columns(table)}.'
            )
        roles[role] = list(dict.fromkeys(filter(None, found.values())))
    return roles


def listed_columns(table: Table) -> str:
    columns = [column[:40] for column in table.cells.columns]
    return ", ".join(columns[:20]) + (", ..." if len(columns) > 20 else "")


def _guess(table: Table, roles: Roles, wanted: list[str]) -> None:
    leaves = Counter(column.rpartition(".")[2] for column in table.cells)
    for role in wanted:
        names = {column: _name(column, leaves) for column in _free(table, roles)}
        numbered = [c for c, n in names.items() if role in NUMBERED and NUMBERED[role].fullmatch(n)]
        named = [
            column
            for synonym in SYNONYMS[role].split()
            for column, name in names.items()
            if name == synonym and (name == role or _fits(table, column, role, roles))
            if name not in EXPERIMENTAL or _varies_within(table, column, roles.get("item", []))
        ]
        exact = [column for column in named if names[column] == role]
        if role == "score" and exact:
            numbered = []
        roles[role] = numbered or (named if role == "settings" else named[:1])
    if "item" in wanted and not roles["item"]:
        ids = [column for column in _free(table, roles) if plain_name(column).endswith("_id")]
        roles["item"] = sorted(ids, key=lambda column: -len(table.coded(column).cat.categories))[:1]
    if "item" in wanted and not roles["item"] and table.has_header:
        roles["item"] = [c for c in _free(table, roles)[:1] if _could_be_ids(table, c, roles)]


def _name(column: str, leaves: Counter[str]) -> str:
    """`result.score` is a score, unless another column ends alike or the whole name says more."""
    parent, _, leaf = column.rpartition(".")
    if not parent or is_known_name(column) or leaves[leaf] > 1:
        return plain_name(column)
    by_people = plain_name(parent) in SYNONYMS["gold"].split() and names_a_score(leaf)
    if by_people:
        return "human_score"
    return plain_name(leaf if is_known_name(leaf) and leaf != "id" else column)


def _fits(table: Table, column: str, role: str, roles: Roles) -> bool:
    """A column called "prompt" or "order" may as well belong to the item."""
    if role not in _NAMES_A_CONDITION:
        return True
    values = table.coded(column).cat.categories
    if role == "variant" and len(values) > 1 and plain_name(column).startswith("prompt"):
        ids = roles.get("item") or [
            c for c in table.cells if c != column and plain_name(c).endswith("_id")
        ]
        if not _varies_within(table, column, ids):
            return False
    few = len(values) <= (20 if role == "settings" else 500)
    repeats = 2 * len(values) <= len(table.cells) or role in ("judge", "scale", "temperature")
    return few and repeats and values.str.len().max() <= 100


def _varies_within(table: Table, column: str, ids: list[str]) -> bool:
    return bool(ids) and table.cells[[*ids, column]].drop_duplicates().duplicated(ids).any()


def _could_be_ids(table: Table, column: str, roles: Roles) -> bool:
    """A first column whose values set rows apart, and are not scores."""
    cells = table.cells
    if column != cells.columns[0] or cells.shape[1] == 1 or (cells[column] == "").any():
        return False
    keys = [c for role in (*_NAMES_A_CONDITION, "run") for c in roles.get(role, [])]
    if not mostly_numeric(cells[column].head(_SAMPLE_ROWS)):
        return bool(keys) or cells[column].is_unique
    counting = cells[column].drop_duplicates()
    whole = counting.str.fullmatch(r"\d{1,15}").all()
    rising = whole and len(counting) > 2 and counting.astype(int).is_monotonic_increasing
    return bool(rising) and not cells.duplicated([column, *keys]).any()


def _free(table: Table, roles: Roles) -> list[str]:
    taken = {column for columns in roles.values() for column in columns}
    return [c for c in table.cells.columns if c not in taken and not LOGPROB.fullmatch(c)]


def _are_people(columns: list[str]) -> bool:
    """Several raters, whom the file does not itself call gold."""
    return len(columns) > 1 and not any(plain_name(c).startswith("gold") for c in columns)


def _holds_numbers(cells: pd.Series) -> bool:
    """A list counts as its first member."""
    return mostly_numeric(
        cells.head(_SAMPLE_ROWS).str.replace(r"^\[\s*([^,\s]*).*\]$", r"\1", regex=True)
    )


def _free_numeric(table: Table, roles: Roles) -> list[str]:
    free = [column for column in _free(table, roles) if not plain_name(column).endswith("_id")]
    numeric = [column for column in free if _holds_numbers(table.cells[column])]
    return numeric if table.has_header else numeric[-1:]
