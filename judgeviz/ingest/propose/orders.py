"""The order that a pair was shown in, where it is spelled otherwise than ab and ba."""

from judgeviz.ingest import names
from judgeviz.ingest.columns import Column
from judgeviz.ingest.pairwise import (
    ORDERS,
    SWAPS,
    is_spelled_otherwise,
    names_the_slot,
    order_spellings,
    picks_one_of_two,
    rates_a_preference,
)
from judgeviz.ingest.propose.draft import Draft
from judgeviz.study.mapping import SCORE_ROLES

_QUALIFIERS = names.words("pair presentation presented display displayed shown response answer")
_OF_A_SIDE = names.RESPONSE | {*names.SIDE_SYSTEMS}
_SIDES = {word for pair in names.SIDES for word in pair}


def find_order(draft: Draft) -> None:
    """Each pair may come in both orders, or in one at random. Where an id's sides or gold swap
    too, each row is a pair of its own."""
    ids, free = draft.of("item"), draft.free
    if "order" in draft.chosen or draft.of("order") or not any(map(_is_of_a_pair, free)):
        return
    found = [
        c
        for c in free
        if c.words & (ORDERS | SWAPS) and c.words <= ORDERS | SWAPS | _QUALIFIERS | {"is"}
        if {*order_spellings(c).values()} == {"ab", "ba"}
    ]
    fixed = (
        c
        for c in draft.columns.values()
        if c.by_people
        or c.is_reference
        or c.name == "label"
        or c.title in draft.of("gold")
        or (c.words & _OF_A_SIDE and c.words & _SIDES)
    )
    if found and not any(draft.varies(column, ids) for column in fixed):
        draft.give("order", found[:1])


def check_order(draft: Draft) -> None:
    """Once the scores are known: only a pair's verdicts can be turned back."""
    scores = draft.columns_of(*SCORE_ROLES)
    spelled_out = any(map(is_spelled_otherwise, draft.columns_of("order")))
    if spelled_out and not (scores and all(map(_is_of_a_pair, scores))):
        draft.give("order", [])


def _is_of_a_pair(column: Column) -> bool:
    return picks_one_of_two(column) or rates_a_preference(column)


def without_restated(draft: Draft, named: list[Column]) -> list[Column]:
    """A verdict as it was shown and the same one turned back are one verdict."""
    order, verdicts = draft.of("order"), [*filter(picks_one_of_two, named)]
    if not (order and verdicts):
        return named
    kept = min(verdicts, key=lambda column: names_the_slot(column) is None)
    cases = draft.count(*order, kept.title)

    def restates(other: Column) -> bool:
        both = draft.count(*order, kept.title, other.title)
        turned = draft.count(kept.title, other.title) >= draft.count(kept.title) + 2
        return turned and both == cases == draft.count(*order, other.title)

    return [c for c in named if names.names_a_model(c.title) or not restates(c)]
