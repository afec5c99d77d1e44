"""The columns that say which item a row is about, and under which condition it was judged."""

import re
from typing import Literal

from judgeviz.ingest import names
from judgeviz.ingest.columns import Column, titles
from judgeviz.ingest.propose.draft import Draft
from judgeviz.ingest.propose.texts import is_a_prompt
from judgeviz.ingest.questions import Choice, UnsureError, quoted
from judgeviz.ingest.times import WRITTEN_DATE
from judgeviz.study.mapping import (
    CONDITION_ROLES,
    SCORE_ROLES,
    SYSTEM_ROLES,
    TAKES_SEVERAL,
    TEXT_ROLES,
)

_MOST_NAMES, _MOST_SETTINGS, _MOST_RUNS, _LONGEST_NAME = 500, 20, 10, 100
_COLUMNS_TRIED, _ITEMS_TO_BE_SURE = 12, 8
_HIGHEST_COUNT = 10_000
_TWIN = re.compile(r" \(\d+\)$")
_NOT_ITEMS = names.PEOPLE - {"golden"} | {"judge", "user", "reviewer", "model", "1", "2", "a", "b"}
_RESPONSES = ("response", "response_a", "response_b")

Side = Literal["judge", "system"] | None


def find_by_name(draft: Draft, *roles: str) -> None:
    for role in (role for role in roles if role not in draft.chosen):
        free = draft.free
        found = [
            column
            for synonym in names.SYNONYMS[role].split()
            for column in free
            if synonym in (column.name, column.leaf) and _fits(draft, column, role)
        ]
        draft.give(role, found if role == "settings" else found[:1])


def find_item(draft: Draft) -> None:
    """Of several ids, the one that the conditions share, or else the likeliest by its name."""
    if "item" in draft.chosen:
        return
    synonyms, free = names.SYNONYMS["item"].split(), draft.free
    ids = [c for c in free if c.name in synonyms or _is_an_id(draft, c)]
    ids = [column for column in ids if not column.words & names.CALLS] or ids
    ids.sort(key=lambda c: ([*synonyms, c.name].index(c.name), -len(c.counts)))
    keys = draft.of(*CONDITION_ROLES, "run", "system")
    if not ids:
        ids = [column for column in free[:1] if _could_be_ids(draft, column, keys)]
    elif len(ids) > 1 and ids[1].name == "response_id" and draft.varies(ids[1], [ids[0].title]):
        ids = ids[1:]
    elif len(ids) > 1 and ids[0].name != "item":
        setups = (*names.MODELS, *names.SETUPS, *names.SYNONYMS["variant"].split())
        keys += [c.title for c in free if c.name in setups and c.repeats and c not in ids]
        rows = len(draft.table.cells)
        shared = [c for c in ids if draft.count(c.title) < rows == draft.count(c.title, *keys)]
        ids = shared or ids
    ids = ids[:1] + _second_id(draft, ids[0], keys) if ids else []
    draft.give("item", ids)
    if len(ids) > 1 and not draft.of("group"):
        draft.give("group", [column for column in ids if column.words & names.QUESTIONS][:1])


def _second_id(draft: Draft, first: Column, keys: list[str]) -> list[Column]:
    """One that tells an id's rows apart, as a query's documents do. Where nearly all ids come
    again, any other might as well name a run or a judge."""
    rows, count = len(draft.table.cells), draft.count(first.title, *keys)
    if count == rows:
        return []
    others = [c for c in draft.free if c is not first and _ends_in_id(c)]
    others = [c for c in others if not c.words & (names.CALLS | _NOT_ITEMS - {"user"})]
    return [
        column
        for column in others
        if 2 * count > rows or _are_question_and_piece(first, column)
        if draft.count(column.title, *keys) < rows == draft.count(first.title, column.title, *keys)
    ][:1]


def _are_question_and_piece(*ids: Column) -> bool:
    words = ids[0].words | ids[1].words
    return bool(words & names.QUESTIONS and words & names.PIECES)


def tell_judge_from_system(draft: Draft) -> None:
    """A model, a method or even a temperature may be the judge's or the judged system's."""
    if draft.of("systems", "orders"):
        return
    for column in draft.columns_of("judge"):
        if "judge" not in draft.chosen and _lists_criteria(draft, column):
            draft.give("judge", [])
            draft.give("criterion", [column])
    for role in (role for role in ("variant", "temperature", "run") if role not in draft.chosen):
        for column in draft.columns_of(role):
            if _describes_the_response(draft, column, role):
                draft.give(role, [])
                (_add_to_id if role == "run" else _add_system)(draft, column)
    for column in draft.free:
        if {column.name, column.leaf} & {*names.MODELS} and _fits(draft, column, "system"):
            judged = draft.of("judge", "judges") or "judge" in draft.chosen
            if not judged and (_side(draft, column) or _unproven_side(draft, column)) == "judge":
                draft.give("judge", [column])
            else:
                _add_system(draft, column)
    while (setup := _explaining_repeats(draft)) and (part := _role_of_setup(draft, setup)):
        if part == "item":
            _add_to_id(draft, setup)
        else:
            draft.give(part, [*draft.columns_of(part), setup])
    if setup:  # With an id, the repeats are found and asked about.
        draft.roles["item"] = _ids(draft)


def _role_of_setup(draft: Draft, column: Column) -> str | None:
    if _lists_criteria(draft, column):
        return "criterion"
    side = None if column.by_a_judge else _side(draft, column)
    is_variant = side == "judge" and column.words & names.SETUPS and not draft.of("variant")
    role = "variant" if is_variant else None
    if column.name in names.PIECES - {"candidate"}:
        role = "item"
    elif side == "system":
        role = "system" if _names_the_system(draft, column) else "item"
    return None if role in draft.chosen else role


def _lists_criteria(draft: Draft, column: Column) -> bool:
    """As an `evaluator` does whose values are faithfulness and relevance."""
    if "criterion" in draft.chosen or draft.of("criterion", "criteria") or len(column.counts) < 2:
        return False
    return all(names.names_a_criterion(c) and not names.names_a_model(c) for c in column.counts)


def _names_the_system(draft: Draft, column: Column) -> bool:
    """Of a column that tells an id's responses apart: by its name, or by doing so all alone."""
    if column.words & (names.SETUPS | {"model", "system"}):
        return True
    alone = draft.count(*_keys(draft), column.title) > 0.9 * len(draft.table.cells)
    return alone and not column.words & names.ATTRIBUTES


def _keys(draft: Draft) -> list[str]:
    return [*_ids(draft), *draft.of(*CONDITION_ROLES, *SYSTEM_ROLES, "run")]


def find_item_by_description(draft: Draft) -> None:
    """With no id and no text, the columns that several conditions' rows have in common."""
    keys = [c.title for c in draft.columns_of(*CONDITION_ROLES, "system") if len(c.counts) > 1]
    if "item" in draft.chosen or _ids(draft) or not keys:
        return
    keys += draft.of("run") + [c.title for c in draft.free if c.name in ("order", "swapped")]
    rows, ids = len(draft.table.cells), list[Column]()
    described = [
        c for c in draft.free if c.kind in ("words", "names", "text") and not c.is_named_a_score
    ]
    for column in described[:_COLUMNS_TRIED]:
        count = draft.count(*titles(ids), column.title)
        whole = not (draft.table.cells[column.title] == "").any()
        if whole and (draft.count(*titles(ids)) if ids else 1) < count <= 0.75 * rows:
            ids.append(column)
            if draft.count(*titles(ids), *keys) == rows:
                draft.give("item", ids)
                return


def _explaining_repeats(draft: Draft) -> Column | None:
    """A column of a few names under which items come again."""
    if not _ids(draft):
        return None
    keys = _keys(draft)
    named = [c for c in draft.free if c.kind == "words" or (c.name in names.SETUPS and c.repeats)]
    named = [c for c in named if not (c.by_people or c.is_reference or c.words & names.STATUS)]
    named = [column for column in named if column.name in names.SETUPS or not column.is_measure]
    named.sort(key=lambda column: column.name not in names.SETUPS)
    for column in named[:_COLUMNS_TRIED]:
        if draft.count(*keys, column.title) > 1.1 * draft.count(*keys):
            return column
    return None


def check_twins(draft: Draft) -> None:
    """A name that comes twice does no harm until a role depends on it."""
    for role in (r for r in (*SCORE_ROLES, "gold", "item", "judge") if r not in draft.chosen):
        for title in draft.of(role):
            twins = [t for t in draft.columns if _TWIN.sub("", t) == _TWIN.sub("", title)]
            if len(twins) > 1:
                choices = [Choice.mapping(f'"{twin}"', **{role: [twin]}) for twin in twins]
                every = Choice.mapping(f"All: {quoted(twins)}", **{role: twins})
                raise UnsureError(
                    f'{draft.table.name} has {len(twins)} columns named "{twins[0]}". Which is '
                    f"the {role}?",
                    choices + [every] * (role in TAKES_SEVERAL),
                )


def _fits(draft: Draft, column: Column, role: str) -> bool:
    """A column called "prompt" or "order" may as well belong to the item."""
    exact, ids = column.name == role, draft.of("item")
    if column.name in names.EXPERIMENTAL:
        return draft.varies(column, ids) and (role == "shown" or len(column.counts) <= _MOST_NAMES)
    match role:
        case "variant" if column.name.startswith("prompt"):
            constant = len(column.counts) == 1 and column.kind != "text"
            if not (constant or draft.varies(column, ids)):
                return False
        case "judge" if column.could_be_scores and _holds_verdicts(draft, column):
            return False
        case "judge" if _names_the_rater(draft, column):
            return False
        case "order":
            return {cell.lower() for cell in column.counts} <= {"ab", "ba"}
        case "cost":
            return column.kind == "numbers"
        case "time":
            dated = [bool(re.match(WRITTEN_DATE, cell)) for cell in column.cells]
            if column.name in ("day", "created", "ts") and column.kind == "numbers":
                return bool(column.numbers.min() > _HIGHEST_COUNT)
            return column.kind == "numbers" or sum(dated) >= 0.9 * len(dated)
        case "run" if not exact:
            few = len(column.counts) <= min(_MOST_RUNS, len(column.cells) - 1)
            return column.repeats or few
    if exact or role not in (*CONDITION_ROLES, "system"):
        return True
    few = len(column.counts) <= (_MOST_SETTINGS if role == "settings" else _MOST_NAMES)
    repeats = column.repeats or role in ("judge", "system", "scale", "temperature")
    return few and repeats and 0 < max(map(len, column.counts), default=0) <= _LONGEST_NAME


def _names_the_rater(draft: Draft, column: Column) -> bool:
    """As `annotator` does beside `human_score` and `judge_score`."""
    rated = [c for c in draft.columns.values() if c is not column and c.could_be_rated]
    both = any(c.by_people for c in rated) and any(c.by_a_judge for c in rated)
    is_a_person = column.words & (names.PEOPLE | {"reviewer"})
    return bool(both and is_a_person) and not any(map(names.names_a_model, column.counts))


def _holds_verdicts(draft: Draft, column: Column) -> bool:
    """As `judge` does beside `human`, where nothing else is a score."""
    others = [c for c in draft.columns.values() if c is not column]
    scored = any(
        c.name in names.SYNONYMS["answer"].split() or (c.could_be_judged and c.is_named_a_score)
        for c in others
    )
    told = draft.of(*SCORE_ROLES, "answer") or len(draft.columns) < draft.table.cells.shape[1]
    people = [other for other in others if other.by_people]
    rated = column.is_two_way or column.shares_scale(people)
    rated = rated or (column.kind == "numbers" and bool(draft.known.gold or "llm" in column.words))
    return bool(rated and column.by_a_judge and not (scored or told))


def _ends_in_id(column: Column) -> bool:
    return not names.IDS.isdisjoint(names.words_of(column.title)[-1:])


def _is_an_id(draft: Draft, column: Column) -> bool:
    if not _ends_in_id(column) or column.words & _NOT_ITEMS:
        return False
    cells = draft.table.cells[column.title]
    if column.name == "prompt_id" and len(column.counts) ** 2 * _MOST_SETTINGS < len(cells):
        return False  # So few prompts are templates, and no questions.
    return (len(column.counts) > 1 or len(cells) == 1) and not (cells == "").any()


def _could_be_ids(draft: Draft, column: Column, keys: list[str]) -> bool:
    """A first column whose values set rows apart, and that has no other meaning."""
    cells, title = draft.table.cells, column.title
    if title != cells.columns[0] or cells.shape[1] == 1 or not draft.table.has_header:
        return False
    setup = column.name in (*names.MODELS, *names.SETUPS) and draft.count(title) < len(cells)
    described = setup or is_a_prompt(column) or column.words & names.RESPONSE
    if described or column.is_named_a_score or column.by_people or (cells[title] == "").any():
        return False
    unique = draft.count(title, *keys) == len(cells)
    if column.kind != "numbers":
        return unique or (bool(keys) and column.kind == "names")
    counting = cells[title].drop_duplicates()
    whole = counting.str.fullmatch(r"\d{1,15}").all()
    return bool(
        unique and whole and len(counting) > 2 and counting.astype(int).is_monotonic_increasing
    )


def _ids(draft: Draft) -> list[str]:
    return draft.of("item") or draft.of("prompt") or draft.of("response")


def _side(draft: Draft, column: Column) -> Side:
    """Judges share a response and its gold, and each system has its own."""
    ids = _ids(draft)
    of_questions = bool(ids and draft.columns[ids[0]].words & names.QUESTIONS and draft.of("item"))
    if not ids or len(column.counts) == 1:
        return "system" if of_questions else None
    if not draft.varies(column, ids):
        return "system" if draft.of(*TEXT_ROLES) or of_questions else None
    if draft.of(*_RESPONSES):
        return "system" if _changes_response(draft, column) else "judge"
    ids = [*ids, *draft.of(*SYSTEM_ROLES, "criterion")]
    for gold in draft.columns_of("gold")[:1]:
        if not draft.varies(gold, ids):
            # On a few items, two systems may have the same gold by chance.
            return "judge" if draft.count(*ids) >= _ITEMS_TO_BE_SURE else None
        crossed = (
            draft.count(*ids, gold.title) * draft.count(*ids, column.title) / draft.count(*ids)
        )
        return "system" if draft.count(*ids, gold.title, column.title) < 0.99 * crossed else None
    # A question has no score of its own, so its rows are of someone's answers.
    unrated = not (draft.known.gold or draft.of("system_a"))
    return "system" if of_questions and unrated else None


def _unproven_side(draft: Draft, column: Column) -> Side:
    """In a bare table of scores the model is the judge, as it is beside other named systems."""
    if len(column.counts) == 1:
        return "system" if draft.of("response") else "judge"
    hinted = any(c.name.startswith("judge") for c in draft.columns.values())
    hinted |= bool(draft.of("reasoning")) and draft.of("item") != ["item"]
    hinted |= len(draft.of("criteria")) > 1 or bool(draft.of(*TEXT_ROLES, "system_a"))
    others = draft.of("system") or any("model" in c.words for c in draft.columns_of("system_a"))
    if others or draft.known.gold or "system" in draft.chosen or not hinted:
        return "judge"
    raise UnsureError(
        f'{draft.table.name}: did the models in "{column.title}" judge, or were they judged?',
        [
            Choice.mapping("They wrote the responses that were judged", system=[column.title]),
            Choice.mapping("They are the judges", judge=[column.title]),
        ],
    )


def _describes_the_response(draft: Draft, column: Column, role: str) -> bool:
    if len(column.counts) == 1:
        return False
    if _changes_response(draft, column):
        return True
    if role == "variant" and draft.of("gold") and draft.varies(column, _ids(draft)):
        return column.name != role and _side(draft, column) == "system"
    once_an_item = role == "variant" and not draft.varies(column, _ids(draft))
    return once_an_item and bool(draft.of("response"))


def _changes_response(draft: Draft, column: Column) -> bool:
    ids, response = draft.of("item") or draft.of("prompt"), draft.of(*_RESPONSES)
    noisy = any(c.name in names.EXPERIMENTAL for c in draft.columns_of("settings", "shown"))
    if not (ids and response) or noisy:
        return False
    items, responses = draft.count(*ids), draft.count(*ids, *response)
    # Were it the judge's, each response would come with each of its values.
    crossed = responses * draft.count(*ids, column.title) / items
    shared = draft.count(*ids, *response, column.title) - responses
    return responses > 1.1 * items and shared < 0.7 * (crossed - responses)


def _add_system(draft: Draft, column: Column) -> None:
    draft.give("system", [*draft.columns_of("system"), column])


def _add_to_id(draft: Draft, column: Column) -> None:
    if ids := draft.columns_of("item") or draft.columns_of("prompt"):
        draft.give("group", draft.columns_of("group") or ids[:1])
        draft.roles["item"] = [c.title for c in (*ids, column)]
