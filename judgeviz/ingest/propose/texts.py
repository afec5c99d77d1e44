"""The columns of text: what was asked, what was answered, and why the judge scored it so."""

from judgeviz.ingest import names, wide
from judgeviz.ingest.columns import Column
from judgeviz.ingest.propose.draft import Draft
from judgeviz.study.mapping import CONDITION_ROLES

_SIDE_SYSTEMS = (*names.SIDE_SYSTEMS, "model_name", "")
_QUALIFIERS = names.words("model user text full system actual llm ai student assistant final")
_NOT_REASONS = names.words("finish stop done exit termination effort skip")


def find_texts(draft: Draft) -> None:
    if not draft.of("systems"):
        _find_sides(draft)
    texts = [c for c in draft.free if c.cells and not (c.by_people or c.is_reference)]
    texts = [column for column in texts if not names.names_a_measure(column.title)]
    reasons = [c for c in texts if c.words & names.REASONING and not c.words & _NOT_REASONS]
    reasons = [column for column in reasons if column.kind not in ("numbers", "labels")]
    reasons.sort(key=lambda column: not column.by_a_judge)
    several = len(draft.of("judges", "criteria", "score")) > 1
    draft.give("reasoning", reasons if several else reasons[:1])
    for role, words in (("response", names.RESPONSE), ("prompt", names.PROMPT)):
        found = [c for c in texts if c.words & words and c.words <= words | _QUALIFIERS]
        found = [c for c in found if role == "response" or is_a_prompt(c)]
        # Beside a response, `answer` is the right one.
        found.sort(key=lambda column: (column.name == "answer", column.kind != "text"))
        draft.give(role, found[:1])
    if not draft.of("response") and draft.of("reasoning"):
        draft.give("response", _unnamed_response(draft))


def _unnamed_response(draft: Draft) -> list[Column]:
    """Where a few ids come again, each time with another text that is not the judge's."""
    keys, rows = draft.of("item", *CONDITION_ROLES, "run"), len(draft.table.cells)
    if not draft.of("item") or not rows / 2 < draft.count(*keys) < rows:
        return []
    return [c for c in draft.free if c.kind == "text" and draft.count(*keys, c.title) == rows][:1]


def is_a_prompt(column: Column) -> bool:
    """And not the name of one, such as "strict"."""
    worded = column.kind == "text" or any(
        " " in cell or not cell.isascii() for cell in column.counts
    )
    return bool(column.words & names.PROMPT) and column.name != "system_prompt" and worded


def sides_named_in(draft: Draft, winner: Column) -> list[Column]:
    """The two columns whose values, a pair's systems, the winner is one of."""
    for sides in names.SIDES:
        for family in wide.counterparts(draft.table, [(side,) for side in sides]).values():
            pair = [draft.columns[title] for title in family if title in draft.columns]
            named = len(pair) == 2 and all(column.kind in ("words", "names") for column in pair)
            if named and winner.counts.keys() & {*pair[0].counts, *pair[1].counts}:
                return pair
    return []


def _is_by_slot(draft: Draft, sides: tuple[str, str]) -> bool:
    """Beside `model_a`, the `first_answer` is whichever was shown first."""
    named = any(column.words & {"a", "1"} for column in draft.columns_of("system_a"))
    return named and sides in names.SIDES[2:]


def _find_sides(draft: Draft) -> None:
    for winner in (column for column in draft.columns_of("score") if column.picks_a_side):
        for role, column in zip(
            ("system_a", "system_b"), sides_named_in(draft, winner), strict=False
        ):
            draft.give(role, [column])
    for sides in names.SIDES:
        families = wide.counterparts(draft.table, [(side,) for side in sides])
        for role, titles in (("system", _SIDE_SYSTEMS), ("response", sorted(names.RESPONSE))):
            free = {column.title: column for column in draft.free}
            family = next((families[title] for title in titles if title in families), [])
            if role == "response" and _is_by_slot(draft, sides):
                continue
            if family and set(family) <= set(free) and not draft.of(f"{role}_a"):
                draft.give(f"{role}_a", [free[family[0]]])
                draft.give(f"{role}_b", [free[family[1]]])
