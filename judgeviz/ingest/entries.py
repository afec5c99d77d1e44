"""Tables of any shape as long lists of entries: one for each score, still as text."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import takewhile

import numpy as np
import pandas as pd

from judgeviz import limits
from judgeviz.arrays import Ints
from judgeviz.errors import InputError
from judgeviz.ingest import names, wide
from judgeviz.ingest.columns import listed_columns, logprob_columns
from judgeviz.ingest.formats.table import Table, categories, required
from judgeviz.ingest.keys import combined, first_of_each
from judgeviz.ingest.lists import spread_lists
from judgeviz.ingest.mapped_table import MappedTable
from judgeviz.ingest.questions import Choice, UnsureError
from judgeviz.numerals import BLANK, MISSING, to_numbers
from judgeviz.stats.ranks import rank_codes
from judgeviz.study.experiments import PAIR_ORDER
from judgeviz.study.mapping import CONDITION_ROLES, SCORE_ROLES, Mapping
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
_COPIED_ROLES = ("variant", "criterion", "scale", "run", "answer", "shown")
_OF_A_RATING = names.PEOPLE | names.REFERENCE | names.AVERAGE | names.OVERALL
_ALL = slice(None)


def score_entries(source: MappedTable) -> pd.DataFrame:
    table, roles, scored = source.table, source.roles, source.scored
    given = [role for role in SCORE_ROLES if roles[role]]
    for several, one in (("judges", "judge"), ("criteria", "criterion")):
        if roles[several] and roles[one]:
            given.append(one)
    if len(given) > 1:
        raise InputError(f"{table.name}: map {given[0]} or {given[1]}, and not both.")
    columns = scored or roles["answer"] or [*logprob_columns(table)][:1]
    if not columns:
        raise InputError(
            f"{table.name} has no column of scores. Map one of these as score, judges or answer: "
            f"{listed_columns(table)}."
        )
    limits.check_decisions(len(table.cells) * len(columns))
    shared = {
        "judge": required(table, roles["judge"][0], "judge")
        if roles["judge"]
        else source.role("judge"),
        "temperature": _temperatures(source),
        **{name: source.role(name) for name in _COPIED_ROLES},
        **({"cost": _costs(table, roles["cost"][0])} if roles["cost"] else {}),
        **{SETTING + column: table.coded(column) for column in roles["settings"]},
        **({SETTING + PAIR_ORDER: source.role("order")} if roles["order"] else {}),
    }
    pieces, parts = [], wide.headings(table, roles)
    for column in columns:
        values = {"text": table.coded(column) if scored else ""}
        if part := parts.get(column):
            values |= {r: v for r, v in (("judge", part.owner), ("criterion", part.criterion)) if v}
        elif len(columns) > 1:
            values["run"] = _followed_by(source.role("run"), column)
        if reasoning := _reasoning_of(column, columns, roles["reasoning"]):
            values["reasoning"] = table.coded(reasoning)
        pieces.append(_entries(source, column, shared | values))
    return spread_lists(stack(pieces), "text" if scored else "answer", "run")


def _reasoning_of(column: str, columns: Sequence[str], reasons: Sequence[str]) -> str | None:
    """The column that is named as this one is, or else one that is named for none of them."""
    owners = {reason: wide.best_match(reason, columns, names.REASONING) for reason in reasons}
    matched = [reason for reason in reasons if owners[reason] == column]
    general = [reason for reason in reasons if owners[reason] is None or len(reasons) == 1]
    return next(iter(matched or general[: len(general) == 1]), None)


def criteria_rated(
    titles: Sequence[str], criteria: Sequence[str], stated: str | None = None
) -> dict[str, str]:
    """The criterion that each column of gold is named after, for those that name one.

    `human_tone_ann` is a rater of tone. `gold_citation_accuracy` is a criterion of its own,
    unless the user has `stated` that the gold is for accuracy.
    """
    criteria = list(dict.fromkeys(criteria))
    rated = {title: wide.best_match(title, criteria, _OF_A_RATING) for title in titles}
    lacking = [name for name in criteria if name not in rated.values()]
    named = {
        title: (name, _words_before(name, title))
        for title in titles
        for name in sorted(criteria, key=len)
        if not rated[title] and {*names.words_of(name)} <= {*names.words_of(title)}
        if names.words_of(name)
    }
    criteria_after = Counter(before for _, before in {*named.values()})
    for title, (name, before) in named.items():
        # A rater's name may come first too, and then it comes before other criteria as well.
        is_a_rater = name in lacking and (
            not before or criteria_after[before] > 1 or name == stated
        )
        rated[title] = name if is_a_rater else title
    return {title: name for title, name in rated.items() if name}


def names_a_subject(title: str) -> bool:
    """As `gold_fluency` does, and as `gold` and `human_score_2` do not."""
    return any(not word.isdecimal() for word in _words_before("", title))


def _words_before(criterion: str, title: str) -> tuple[str, ...]:
    own = names.words_of(criterion)
    before = takewhile(lambda word: word not in own, names.words_of(title))
    return tuple(word for word in before if word not in _OF_A_RATING | names.SCORE)


def _criteria_rated(
    source: MappedTable, judged: Sequence[str], stated: str | None
) -> dict[str, str]:
    """Each column of gold's criterion, if they are not simply several raters."""
    titles = source.roles["gold"]
    if source.roles["criterion"]:
        return {}
    if source.table.export and source.table.export.criteria.keys() >= set(titles):
        return {title: source.table.export.criteria[title] for title in titles}
    if len(judged) > 1 and (matched := criteria_rated(titles, judged, stated)):
        return {title: matched.get(title, title) for title in titles}
    return {}


def gold_entries(source: MappedTable, judged: Sequence[str], mapping: Mapping) -> pd.DataFrame:
    """Ratings, with the rater as `judge`. Beside scores, gold repeats on each row of an item.
    `judged` are the criteria that have scores. A declared scale may have a level such as N/A."""
    declared = (
        [mapping.gold_scale] if mapping.gold_scale else [mapping.scale, *mapping.scales.values()]
    )
    scales = filter(None, map(mapping.parsed, declared))
    blanks = BLANK - {label.lower() for scale in scales for label in scale.labels}
    table, roles, pieces, apart = source.table, source.roles, [], not source.has_scores
    criteria = _criteria_rated(source, judged, mapping.gold_criterion)
    once = None if apart else _each_item_once(source)
    for column in roles["gold"]:
        rater: pd.Series | str = column
        if apart and roles["judge"]:
            rater = required(table, roles["judge"][0], "rater")
            rater = _followed_by(rater, column) if len(roles["gold"]) > 1 else rater
        values = {
            "judge": rater,
            "criterion": criteria.get(column) or source.role("criterion"),
            "text": table.coded(column),
        }
        values["scale"] = source.role("scale") if apart else ""
        entries = _entries(source, column, values, _ALL if once is None else once)
        entries = entries if apart or once is not None else _unrepeated(entries, source, blanks)
        entries = spread_lists(entries, "text", "judge")
        pieces.append(_filled(entries, blanks))
    return stack(pieces)


def stack(pieces: list[pd.DataFrame]) -> pd.DataFrame:
    """Entries end to end, keeping their columns as categories."""
    names = dict.fromkeys([*ENTRY_COLUMNS, *(name for piece in pieces for name in piece)])
    pieces = [piece for piece in pieces if len(piece)] or [pd.DataFrame({"row": np.zeros(0, int)})]
    columns = {
        name: _joined(
            [piece[name].array if name in piece else _constant("", len(piece)) for piece in pieces]
        )
        for name in names
        if name != "row"
    }
    return pd.DataFrame(
        columns | {"row": np.concatenate([piece["row"] for piece in pieces])}, copy=False
    )


def place(entry: pd.Series) -> str:
    return f'{entry["file"]}, row {entry["row"]}, column "{entry["column"]}"'


def _joined(pieces: list[pd.Categorical]) -> pd.Categorical:
    return pd.api.types.union_categoricals(pieces) if len(pieces) > 1 else pieces[0]


def _followed_by(names: pd.Series | str, column: str) -> pd.Series | str:
    if isinstance(names, str):
        return f"{names} {column}".strip()
    return names.cat.rename_categories(names.cat.categories + f" {column}")


def _entries(
    source: MappedTable, column: str, values: dict[str, pd.Series | str], kept: Ints | slice = _ALL
) -> pd.DataFrame:
    rows = source.table.cells.index[kept]
    values = {"file": source.table.name, "column": column, "item": source.item} | values
    columns = {
        name: _constant(value, len(rows)) if isinstance(value, str) else categories(value)[kept]
        for name, value in values.items()
    }
    return pd.DataFrame(columns | {"row": rows}, copy=False)


def _constant(text: str, count: int) -> pd.Categorical:
    return pd.Categorical.from_codes(np.zeros(count, np.int8), dtype=_only(text), validate=False)


@lru_cache(maxsize=64)
def _only(text: str) -> pd.CategoricalDtype:
    return pd.CategoricalDtype(pd.Index([text], dtype="str"))


def _filled(ratings: pd.DataFrame, blanks: frozenset[str]) -> pd.DataFrame:
    """A blank is a rating that nobody gave."""
    blank = ratings["text"].cat.categories.str.lower().isin(blanks)
    return ratings[~blank[ratings["text"].cat.codes]] if blank.any() else ratings


def _each_item_once(source: MappedTable) -> Ints | None:
    """The first row of each item and criterion, if all their other rows repeat its gold."""
    if not source.roles["gold"]:
        return None
    keys = [source.item, *map(source.table.coded, source.roles["criterion"][:1])]
    key = combined(pd.DataFrame(dict(enumerate(keys))))
    first = first_of_each(key)
    key = rank_codes(key)[0]
    model = np.zeros(key.max() + 1, dtype=np.int64)
    model[key[first]] = np.flatnonzero(first)
    model = model[key]
    texts = (source.table.coded(column).array.codes for column in source.roles["gold"])
    return np.flatnonzero(first) if all((codes == codes[model]).all() for codes in texts) else None


def _unrepeated(gold: pd.DataFrame, source: MappedTable, blanks: frozenset[str]) -> pd.DataFrame:
    """Gold beside scores, less the copies that are there only because each score has a row."""
    texts, of_item = gold["text"].cat.categories, ["item", "criterion"]
    gold = _filled(gold, blanks)
    numbers, words = to_numbers(texts), pd.factorize(texts.str.lower())[0]
    alike = np.where(np.isnan(numbers), len(texts) + words, pd.factorize(numbers)[0])
    keyed = gold[of_item].assign(value=alike[gold["text"].cat.codes])
    first = first_of_each(combined(keyed))
    differs = keyed[first].duplicated(of_item)
    if not differs.any():
        return gold[first]
    roles = [role for role in CONDITION_ROLES if role != "criterion"]
    columns = [column for role in roles for column in source.roles[role]]
    rows = source.table.cells.loc[gold["row"]]
    keyed["condition"] = rows.groupby(columns).ngroup().to_numpy() if columns else 0
    if not keyed.drop_duplicates().duplicated([*of_item, "condition"]).any():
        entry = gold.loc[differs.idxmax()]
        choices = [
            Choice.mapping(
                f'"{column}" is the system that was judged',
                system=[*source.roles["system"], column],
            )
            for column in columns
            if source.table.coded(column).cat.categories.size > 1
        ]
        raise UnsureError(
            f"{place(entry)}: item {entry['item']} has other gold on an earlier row. Correct it, "
            "or if these are several raters, give each a column or put gold in a file of its own.",
            [*choices, Choice.mapping("Leave gold out", gold=[])],
        )
    # Each row of one condition is a rating, and the other conditions' rows copy those.
    return gold[keyed["condition"] == keyed.groupby(of_item)["condition"].transform("first")]


def _temperatures(source: MappedTable) -> pd.Series | str:
    cells = source.role("temperature")
    if isinstance(cells, str):
        return cells
    spelled = {text: "" for text in cells.cat.categories if text.lower() in MISSING}
    for text in sorted(set(cells.cat.categories) - set(spelled)):
        number = to_numbers(pd.Index([text]))[0]
        if not number >= 0:
            where = source.table.place((cells == text).idxmax(), source.roles["temperature"][0])
            raise InputError(f'{where}: "{text}" is not a temperature. Write a number, or nothing.')
        spelled[text] = numeral(number)
    return cells.astype("str").map(spelled)


def _costs(table: Table, title: str) -> pd.Series:
    """Each row's share of the cost that the file gives."""
    if title not in table.copies:
        return table.coded(title)
    shares = pd.Series(to_numbers(table.cells[title]) / table.copies[title]).astype("str")
    return pd.Series(categories(shares.fillna("")), table.cells.index)
