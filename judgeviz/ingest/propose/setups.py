"""Whose a model, a method or a setting is: the judge's, or the judged system's."""

from typing import Literal

from judgeviz.ingest import names
from judgeviz.ingest.columns import Column
from judgeviz.ingest.propose.draft import Draft
from judgeviz.ingest.propose.keys import COLUMNS_TRIED, fits
from judgeviz.ingest.questions import Choice, UnsureError
from judgeviz.study.mapping import (
    CONDITION_ROLES,
    RESPONSE_ROLES,
    SYSTEM_ROLES,
    TAKES_SEVERAL,
    TEXT_ROLES,
)

_ITEMS_TO_BE_SURE = 8

Side = Literal["judge", "system"] | None


def tell_judge_from_system(draft: Draft) -> None:
    """A model, a method or even a temperature may be the judge's or the judged system's."""
    if draft.of("systems", "orders"):
        return
    for column in draft.columns_of("judge"):
        if "judge" not in draft.chosen and _lists_criteria(draft, column):
            draft.give("judge", [])
            draft.give("criterion", [column])
    for column in (c for c in draft.free if _names_the_metric(draft, c)):
        draft.give("criterion", [column])
    for role in (role for role in ("variant", "temperature", "run") if role not in draft.chosen):
        for column in draft.columns_of(role):
            if _describes_the_response(draft, column, role):
                draft.give(role, [])
                (_add_to_id if role == "run" else _add_system)(draft, column)
    for column in draft.columns_of("variant") if "variant" not in draft.chosen else ():
        _check_variant(draft, column)
    for column in draft.free:
        if {column.name, column.leaf} & {*names.MODELS} and fits(draft, column, "system"):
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
        draft.roles["item"] = draft.ids


def check_sheets(draft: Draft) -> None:
    """Sheets that were joined differ in something, and nothing so far has shown in what."""
    for title in (c.title for c in draft.free if c.title == draft.table.sheet_column):
        meanings = {
            "system": "Another system's responses",
            "other": "More items",
            "judge": "Another judge's scores",
            "run": "Another run of one judge",
            "criterion": "Another criterion",
        }
        taken = {
            "judge": draft.of("judge", "judges"),
            "criterion": draft.of("criterion", "criteria"),
        }
        raise UnsureError(
            f"{draft.table.name}: what does each sheet hold?",
            [
                Choice.mapping(words, **{role: [*draft.of(role), title]})
                for role, words in meanings.items()
                if role in TAKES_SEVERAL or not taken.get(role, draft.of(role))
            ],
        )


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


def _names_the_metric(draft: Draft, column: Column) -> bool:
    """As the `name` does in `{"name": "Hallucination", "score": 0}`."""
    beside = any(score.parent == column.parent for score in draft.columns_of("score"))
    is_a_name = column.title.rpartition(".")[2].lower() == "name"
    named = bool(column.counts) and all(map(names.names_a_criterion, column.counts))
    return beside and is_a_name and named and not draft.of("criterion")


def _names_the_system(draft: Draft, column: Column) -> bool:
    """Of a column that tells an id's responses apart: by its name or its values, or by doing so
    all alone for one and the same question."""
    if column.words & (names.SETUPS | {"model", "system"}):
        return True
    if any(map(names.names_a_model, column.counts)):
        return True
    ids, rows = draft.of("item"), len(draft.table.cells)
    is_first = len(draft.of("item", "system")) < 2
    alone = is_first and draft.count(*_keys(draft), column.title) > 0.9 * rows
    asked_anew = any(draft.varies(prompt, ids) for prompt in draft.columns_of("prompt"))
    return alone and not (asked_anew or column.words & names.ATTRIBUTES)


def _keys(draft: Draft) -> list[str]:
    return [*draft.ids, *draft.of(*CONDITION_ROLES, *SYSTEM_ROLES, "run")]


def _explaining_repeats(draft: Draft) -> Column | None:
    """A column of a few names under which items come again."""
    if not draft.ids:
        return None
    keys = _keys(draft)
    named = [c for c in draft.free if c.kind == "words" or (c.name in names.SETUPS and c.repeats)]
    named = [c for c in named if not (c.by_people or c.is_reference or c.words & names.STATUS)]
    named = [column for column in named if column.name in names.SETUPS or not column.is_measure]
    named.sort(key=lambda column: column.name not in names.SETUPS)
    for column in named[:COLUMNS_TRIED]:
        if draft.count(*keys, column.title) > 1.1 * draft.count(*keys):
            return column
    return None


def _side(draft: Draft, column: Column) -> Side:
    """Judges share a response and its gold, and each system has its own."""
    ids = draft.ids
    of_questions = bool(ids and draft.columns[ids[0]].words & names.QUESTIONS and draft.of("item"))
    if not ids or len(column.counts) == 1:
        return "system" if of_questions else None
    if not draft.varies(column, ids):
        return "system" if draft.of(*TEXT_ROLES) or of_questions else None
    if draft.of(*RESPONSE_ROLES):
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
    of_pairs = draft.of("system_a") or any(c.names_a_side for c in draft.columns_of("score"))
    unrated = not (draft.known.gold or of_pairs)
    return "system" if of_questions and unrated else None


def _unproven_side(draft: Draft, column: Column) -> Side:
    """In a bare table of scores the model is the judge, as it is beside other named systems."""
    if len(column.counts) == 1:
        return "system" if draft.of("response") else "judge"
    hinted = any(c.name.startswith("judge") for c in draft.columns.values())
    hinted |= _judges_responses(draft)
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


def _judges_responses(draft: Draft) -> bool:
    """It is more than a bare table of scores, so a setup may be that of whoever was judged."""
    explained = bool(draft.of("reasoning")) and draft.of("item") != ["item"]
    return explained or len(draft.of("criteria")) > 1 or bool(draft.of(*TEXT_ROLES, "system_a"))


def _check_variant(draft: Draft, column: Column) -> None:
    """Prompts are the judge's if their name says so, or if they share a response or its gold."""
    said = column.words & {"judge", "rubric"} or draft.known.gold or draft.of("item") == ["item"]
    if said or len(column.counts) == 1 or not draft.varies(column, draft.ids):
        return
    of_systems = draft.of("system") or any(c.name in names.MODELS for c in draft.free)
    if draft.of(*RESPONSE_ROLES, "gold") or not (of_systems or _judges_responses(draft)):
        return
    title, systems = column.title, [*draft.of("system"), column.title]
    raise UnsureError(
        f'{draft.table.name}: what does "{title}" name?',
        [
            Choice.mapping("The judge's prompt, each on the same responses", variant=[title]),
            Choice.mapping("The system that wrote the response", system=systems, variant=[]),
            Choice.mapping("The question that was answered", item=[title, *draft.ids], variant=[]),
        ],
    )


def _describes_the_response(draft: Draft, column: Column, role: str) -> bool:
    if len(column.counts) == 1:
        return False
    if _changes_response(draft, column):
        return True
    if role == "variant" and draft.of("gold") and draft.varies(column, draft.ids):
        return column.name != role and _side(draft, column) == "system"
    once_an_item = role == "variant" and not draft.varies(column, draft.ids)
    return once_an_item and bool(draft.of("response"))


def _changes_response(draft: Draft, column: Column) -> bool:
    ids, response = draft.of("item") or draft.of("prompt"), draft.of(*RESPONSE_ROLES)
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
