"""Tables with a column for each judge, criterion or system, and what each title then says."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
import pandas as pd

from judgeviz import limits
from judgeviz.errors import InputError
from judgeviz.ingest import names
from judgeviz.ingest.answers.criteria import CriterionScore, criteria_in, shared_criteria
from judgeviz.ingest.formats.table import Table
from judgeviz.ingest.lists import list_members
from judgeviz.study.mapping import SCORE_ROLES, Roles

Words = tuple[str, ...]
_ORDERS = (
    *product(*(words.split() for words in names.OF_AN_ORDER.values())),
    ("1", "2"),
    ("g1", "g2"),
    ("first", "second"),
)
_NESTING = re.compile(r"(?<!\d)\.|\.(?!\d)")  # The dot in `gpt-4.1` is none.
_HOLDER_OF_JUDGES = re.compile(r"^(?:judges|(?:per_)?judge_scores|scores_by_judge)\.")
# As in `answer_relevance` and `context_relevance`, which are two criteria.
_PARTS_OF_AN_ITEM = names.words("answer response context question retrieval citation")
ORDER_WORDS = frozenset(word for pair in _ORDERS for word in pair)
_SAYS_NOTHING = (
    names.SCORE | names.JUDGE | names.words("value metrics criteria annotations individual")
)


@dataclass(frozen=True)
class Heading:
    """Whose column it is, a judge's or a system's, and of which criterion."""

    owner: str
    criterion: str = ""


def distinct_words(titles: Sequence[str]) -> dict[str, Words]:
    """Each title less the words that all of them begin or end with."""
    words = [names.words_of(title) or (title,) for title in titles]
    for end in (0, -1):
        while len(words) > 1 and min(map(len, words)) > 1 and len({w[end] for w in words}) == 1:
            words = [w[:-1] if end else w[1:] for w in words]
    return dict(zip(titles, words, strict=True))


def grid(titles: Sequence[str]) -> dict[str, Heading] | None:
    """Where titles cross owners with criteria, as `gpt_clarity` and `claude_tone` do."""
    words = distinct_words(titles)
    nested = {title: _NESTING.split(title)[-2:] for title in titles if _NESTING.search(title)}
    sides = [{pair[at] for pair in nested.values()} for at in (0, 1)]
    if len(nested) == len(titles) == len(sides[0]) * len(sides[1]) and min(map(len, sides)) > 1:
        flipped = _lean(sides[0]) > _lean(sides[1])
        return {title: Heading(*pair[:: -1 if flipped else 1]) for title, pair in nested.items()}
    for owner_first in (True, False):
        # The criterion is the longest end that another title shares.
        ends = {
            t: [w[at:] if owner_first else w[:-at] for at in range(1, len(w))]
            for t, w in words.items()
        }
        shared = Counter(end for some in ends.values() for end in some)
        parts = {}
        for title, some in ends.items():
            if end := next((end for end in some if shared[end] > 1), None):
                rest = words[title][: -len(end)] if owner_first else words[title][len(end) :]
                parts[title] = Heading(_as_spelled(rest, title), _as_spelled(end, title))
        owners, criteria = (
            {getattr(p, side) for p in parts.values()} for side in ("owner", "criterion")
        )
        full = len(titles) == len(set(parts.values())) >= 0.8 * len(owners) * len(criteria)
        if full and _PARTS_OF_AN_ITEM.intersection(map(str.lower, owners)):
            return None
        if full and min(len(owners), len(criteria)) > 1 and _lean(criteria) >= _lean(owners):
            return parts
    return None


def criterion_names(titles: Sequence[str]) -> dict[str, str]:
    """`scores.Clarity` and `tone_score` as Clarity and tone."""
    named, paths = {}, [_NESTING.split(title) for title in titles]
    while paths and all(len(path) > 1 and path[0] == paths[0][0] for path in paths):
        paths = [path[1:] for path in paths]
    for title, (*parents, leaf) in zip(titles, paths, strict=True):
        parents = [key for key in parents if not names.CONTAINERS.issuperset(names.words_of(key))]
        words = names.words_of(".".join([*parents, leaf]))
        telling = [at for at, word in enumerate(words) if word not in _SAYS_NOTHING | names.PEOPLE]
        kept = words[telling[0] : telling[-1] + 1] if telling else words
        named[title] = _as_spelled(kept, title) or title
    return named if len(set(named.values())) == len(named) else {title: title for title in titles}


def headings(table: Table, roles: Mapping[str, Sequence[str]]) -> dict[str, Heading]:
    """Of the columns that hold scores."""
    if titles := roles.get("judges"):
        crossed = grid(titles)
        of_criteria = crossed and any(
            names.names_a_criterion(p.criterion) or title.endswith(f".{p.criterion}")
            for title, p in crossed.items()
        )
        plain = {title: Heading(_HOLDER_OF_JUDGES.sub("", title)) for title in titles}
        return crossed if crossed and of_criteria else plain
    named = criterion_names(roles.get("criteria", []))
    named |= (
        {t: name for t, name in table.export.criteria.items() if t in named} if table.export else {}
    )
    return {title: Heading("", criterion) for title, criterion in named.items()}


def best_match(title: str, among: Sequence[str], ignored: frozenset[str]) -> str | None:
    """The one whose words are the title's, apart from those that say nothing of the subject."""

    def subject(text: str) -> set[str]:
        return {word for word in names.words_of(text) if word not in ignored | _SAYS_NOTHING}

    wanted = subject(title)
    for alike in (wanted, {word for word in wanted if not word.isdecimal()}):
        if len(found := [other for other in among if subject(other) == alike]) == 1:
            return found[0]
    return None


def counterparts(table: Table, owners: Sequence[Words]) -> dict[str, list[str]]:
    """The columns that each owner has one of, by the title that they share."""
    found: dict[str, dict[Words, str]] = {}
    for title in table.cells:
        words = names.words_of(title)
        for owner in sorted(owners, key=len, reverse=True):
            at = next((at for at in range(len(words)) if words[at : at + len(owner)] == owner), -1)
            if at >= 0:
                shared = "_".join(words[:at] + words[at + len(owner) :])
                found.setdefault(shared, {}).setdefault(owner, title)
                break
    return {t: [of[owner] for owner in owners] for t, of in found.items() if len(of) == len(owners)}


def owners_of(titles: Sequence[str]) -> list[Words]:
    crossed = grid(titles)
    if not crossed:
        return list(distinct_words(titles).values())
    return list(dict.fromkeys(names.words_of(part.owner) for part in crossed.values()))


def systems_as_rows(table: Table, titles: Sequence[str]) -> tuple[Table, list[str]]:
    """A row for each system's response, and the titles of its scores. `titles` hold each system's
    scores, or are one column that lists them."""
    if len(titles) == 1:
        table, titles = _listed_as_columns(table, titles[0])
    owners = owners_of(titles)
    families = counterparts(table, owners)
    if left := set(titles).difference(*families.values()):
        families = {**families, "score": list(titles)} if len(left) == len(owners) else {}
    if not families:
        raise InputError(
            f"{table.name}: each system needs the same columns of scores, as in base_clarity and "
            "new_clarity. Map only those as systems."
        )
    first = next(iter(families.values()))
    spelled = [_as_spelled(owner, title) for owner, title in zip(owners, first, strict=True)]
    return _as_rows(table, titles, families, "system", spelled)


def orders_in(titles: Sequence[str]) -> list[Words]:
    """The two words that say which order each title is of, if each has one of them."""
    said = [set(names.words_of(title)) for title in titles]
    for first, second in _ORDERS:
        sides = [(first in words) - (second in words) for words in said]
        if sides and all(sides) and sum(sides) == 0:
            return [(first,), (second,)]
    return []


def name_orders(titles: Sequence[str]) -> bool:
    """Beyond doubt, since a bare 1 and 2 may as well number judges or runs."""
    orders = orders_in(titles)
    return bool(orders) and (not orders[0][0].isdecimal() or "order" in names.words_of(titles[0]))


def orders_as_rows(table: Table, titles: Sequence[str]) -> tuple[Table, list[str]]:
    """A row for each order that a pair was shown in, and the titles of its verdicts."""
    owners = orders_in(titles)
    families = {
        shared: family
        for shared, family in (counterparts(table, owners) if owners else {}).items()
        if family[0] in titles or names.REASONING.intersection(shared.split("_"))
    }
    if not owners and len(titles) == 2:
        families = {"verdict": list(titles)}
    if set(titles).difference(*families.values()):
        raise InputError(
            f"{table.name}: both orders need the same columns of verdicts, as in winner_ab and "
            "winner_ba. Map only those as orders."
        )
    return _as_rows(table, titles, families, "order", ["original", "swapped"])


def _as_rows(
    table: Table,
    titles: Sequence[str],
    families: dict[str, list[str]],
    role: str,
    owners: list[str],
) -> tuple[Table, list[str]]:
    """Each family of columns becomes one, with a row for each of the owners that `role` names."""
    limits.check_decisions(len(table.cells) * len(titles))
    cells, count = table.cells, len(owners)
    kept = cells.drop(columns=list({title for family in families.values() for title in family}))
    rows = kept.iloc[np.repeat(np.arange(len(cells)), count)].reset_index(drop=True)
    added = {"row": np.repeat(cells.index.astype("str"), count), role: np.tile(owners, len(cells))}
    scores = []
    for shared, family in families.items():
        is_score = family[0] in titles
        title = shared or ("score" if is_score else "response")
        title = f"{title} (each)" if title in rows or title == role else title
        added[title] = cells[family].to_numpy().ravel()
        if is_score:
            scores.append(title)
    rows = rows.assign(**{title: pd.array(values, dtype="str") for title, values in added.items()})
    note = f"each {role}'s columns are read as a row, and rows are counted so."
    rows.index += 1
    copies = {title: count * table.copies.get(title, 1) for title in kept}
    return replace(table, cells=rows, notes=(*table.notes, note), copies=copies), scores


def with_criteria_split(table: Table, roles: Roles) -> tuple[Table, Roles]:
    """Where the judge's answers rate several criteria, a column of scores and reasons for each."""
    if not roles["answer"] or any(roles[role] for role in (*SCORE_ROLES, "criterion")):
        return table, roles
    answers = table.coded(roles["answer"][0]).cat
    if not (criteria := shared_criteria(answers.categories.tolist())):
        return table, roles
    limits.check_study_size(len(table.cells) * len(criteria), len(criteria))
    ratings = [criteria_in(answer) for answer in answers.categories]
    scores, reasons = {}, {}
    for name in criteria:
        given = [rated.get(name, CriterionScore("", "")) for rated in ratings]
        title = f"score.{name}" if table.cells.columns.isin(criteria).any() else name
        scores[title] = pd.array([rating.score for rating in given], "str")[answers.codes]
        if any(rating.reasoning for rating in given):
            reasons[f"{title} reasoning"] = pd.array([r.reasoning for r in given], "str")[
                answers.codes
            ]
    split = replace(table, cells=table.cells.assign(**scores, **reasons))
    return split, roles | {"criteria": [*scores], "reasoning": [*reasons] or roles["reasoning"]}


def _listed_as_columns(table: Table, title: str) -> tuple[Table, list[str]]:
    members, sizes, is_list = list_members(pd.Index(table.cells[title]), bare=True)
    if not is_list.all() or np.ptp(sizes) or sizes[0] < 2:
        raise InputError(
            f'{table.name}: to be mapped as systems, "{title}" needs a list in every cell, with a '
            "score for each system."
        )
    listed = np.asarray(members).reshape(len(sizes), -1).T
    columns = {f"{title}_{at}": pd.array(row, dtype="str") for at, row in enumerate(listed, 1)}
    return replace(table, cells=table.cells.drop(columns=title).assign(**columns)), list(columns)


def _as_spelled(words: Words, title: str) -> str:
    found = re.search(r"[\W_]*".join(map(re.escape, words)), title, re.IGNORECASE)
    return found[0] if found else "_".join(words)


def _lean(parts: set[str]) -> float:
    """How much more these sound like criteria than like judges or systems."""
    owned = (names.names_a_model(p) or p.lower() in names.SYSTEMS or p.isdecimal() for p in parts)
    return (sum(map(names.names_a_criterion, parts)) - sum(owned)) / len(parts)
