"""What sets several columns of scores apart: judges, criteria, systems, orders or runs."""

import re
from collections.abc import Sequence
from itertools import combinations, permutations

import numpy as np

from judgeviz.ingest import names, wide
from judgeviz.ingest.columns import Column, titles
from judgeviz.ingest.lists import longest_list
from judgeviz.ingest.propose.draft import Draft
from judgeviz.ingest.propose.texts import is_a_prompt
from judgeviz.ingest.questions import Choice, UnsureError, quoted
from judgeviz.study.mapping import MEMBER

_USUAL_RUNS, _MOST_RUNS = 5, 30
_ROWS_TO_BE_SURE, _JUDGES_COMPARED = 20, 40
_VERSION_OF_A_JUDGE = re.compile(
    r"(?:judge|grader|evaluator)_(?:[a-e]|v\d+|old|new)(?:_|$)|(?:v\d+|old|new)_judge$"
)
_LAYOUTS = {
    "criteria": "Each is a criterion",
    "judges": "Each is a judge",
    "systems": "Each is the score of another system's response",
    "score": "They are repeated runs of one judge",
    "orders": "They are one judge's verdicts on a pair as it was shown, and swapped",
}


def lay_out(draft: Draft, scores: list[Column]) -> None:
    """An average of judges or runs is not one more of them. Beside criteria it is the overall."""
    parts = [column for column in scores if not draft.sums_up(column, scores)] or scores
    longest = longest_list(draft.table, titles(parts))
    if longest > _MOST_RUNS or longest > max(len(draft.table.cells), _USUAL_RUNS):
        raise _ask_of_lists(draft, parts, longest)
    if len(parts) == 1:
        sides = [(str(side),) for side in range(1, longest + 1)]
        layout: str | None = "systems" if longest > 1 and _have_responses(draft, sides) else "score"
    else:
        layout = _layout(draft, parts)
    if layout is None:
        of_pairs = all(column.names_a_side for column in parts)
        layouts = [role for role in _LAYOUTS if role != ("systems" if of_pairs else "orders")]
        alone = [Choice.mapping(f'Only "{c.title}"', score=[c.title]) for c in scores[:3]]
        if len(parts) == 2 and not draft.possible_gold:
            alone += [against_gold(*pair) for pair in permutations(parts) if not pair[1].by_a_judge]
        raise UnsureError(
            f"{draft.table.name} has scores in {quoted(titles(parts))}. What sets them apart?",
            layout_choices(parts, layouts) + alone,
        )
    if layout == "judges":
        _check_for_twins(draft, parts)
    _check_for_summary(draft, parts, layout)
    draft.give(layout, scores if layout == "criteria" else parts)


def layout_choices(columns: list[Column], roles: Sequence[str]) -> list[Choice]:
    named = titles(columns)
    return [Choice.mapping(f"{_LAYOUTS[role]}: {quoted(named)}", **{role: named}) for role in roles]


def against_gold(score: Column, gold: Column) -> Choice:
    words = f'"{score.title}" is the judge\'s, and "{gold.title}" is gold'
    return Choice.mapping(words, score=[score.title], gold=[gold.title])


def _layout(draft: Draft, chosen: list[Column]) -> str | None:
    if all(column.names_a_side for column in chosen) and wide.orders_in(titles(chosen)):
        return "orders" if wide.name_orders(titles(chosen)) else None
    if all(column.numbers_a_side for column in chosen) and wide.name_orders(titles(chosen)):
        return "orders"
    owners, crossed = wide.owners_of(titles(chosen)), wide.grid(titles(chosen))
    spelled, gold = ["_".join(owner) for owner in owners], draft.possible_gold
    if _have_responses(draft, owners):
        return "systems"
    if all(_VERSION_OF_A_JUDGE.search(column.name) for column in chosen):
        return "judges"
    # `base_scores` and `tuned_eval` are the base system's and the tuned one's.
    systems = [(set(owner) - names.SCORE or set(owner)) <= names.SYSTEMS for owner in owners]
    if all(systems) or (crossed and any(systems)):
        # Each system's response would have a rating of its own.
        shared_gold = [c for c in gold if c.shares_scale(chosen) and not c.words & names.SYSTEMS]
        return "judges" if shared_gold else "systems"
    # A question has no score of its own, so with no response in sight each owner may have one.
    answered = any(c.words & names.RESPONSE and c.kind == "text" for c in draft.free)
    unanswered = any(map(is_a_prompt, draft.free)) and not (answered or gold)
    if all(name.isdecimal() for name in spelled):
        shared = frozenset.intersection(*(column.words for column in chosen))
        if shared & {"judge", "grader", "evaluator"} and not shared & {"run", "trial"}:
            return "judges"
        if unanswered and len(chosen) == 2 and shared <= names.SCORE:
            return None
        return "score" if shared <= names.RUNS | names.SCORE | names.JUDGE and not crossed else None
    rated_apart = {column.subject for column in gold} & {column.subject for column in chosen}
    alike = all(column.shares_scale(chosen[:1]) for column in chosen[1:])
    if draft.of("judge") and all(map(names.names_a_model, spelled)):
        return "systems"
    if not crossed and ((draft.of("judge") and alike) or len(rated_apart) > 1):
        return "criteria"
    if any(map(names.names_a_model, spelled)) or all("judge" in owner for owner in owners):
        may_be_gold = not gold and any(column.is_plainly_a_score for column in chosen)
        return None if unanswered or may_be_gold else "judges"
    if crossed and unanswered:
        return "systems"
    nested = all(names.CONTAINERS.intersection(c.parent.split(".")) for c in chosen)
    nested = nested and not any(systems)
    if not crossed and (
        nested or any(map(names.names_a_criterion, spelled)) or not (alike or gold)
    ):
        return "criteria"
    # Columns that are found by their reasons alone may each answer another question.
    explained = any(column.words & names.REASONING for column in draft.free)
    bare = not (explained or any(column.is_named_a_score for column in chosen))
    return "judges" if gold or bare else None


def _have_responses(draft: Draft, owners: Sequence[wide.Words]) -> bool:
    """Whether each has a response of its own, or a model that wrote one."""
    for shared, family in wide.counterparts(draft.table, owners).items():
        words, column = set(shared.split("_")), draft.columns.get(family[0])
        if not column or not words & (names.RESPONSE | {"model", "system"}):
            continue
        judged = words & (names.REASONING | {"judge", "raw"}) or column.words_verdicts > 0.8
        if words & names.IDS or not (judged or column.kind in ("numbers", "labels")):
            return True
    return False


def _check_for_twins(draft: Draft, judges: list[Column]) -> None:
    cells = draft.table.cells[titles(judges[:_JUDGES_COMPARED])]
    if len(cells) < _ROWS_TO_BE_SURE:
        return
    start = {title: column.to_numpy() for title, column in cells[:_ROWS_TO_BE_SURE].items()}
    for first, second in combinations(cells, 2):
        alike = np.array_equal(start[first], start[second]) and cells[first].equals(cells[second])
        if alike and len(draft.columns[first].counts) > 1:
            rest = [title for title in titles(judges) if title != second]
            raise UnsureError(
                f'{draft.table.name}: "{first}" and "{second}" are the same on every row. Are they '
                "two judges?",
                [
                    Choice.mapping(f'No, "{second}" is a copy', judges=rest),
                    Choice.mapping("Yes, they happen to agree", judges=titles(judges)),
                ],
            )


def _check_for_summary(draft: Draft, scores: list[Column], layout: str) -> None:
    """Means beside the count of what they stand on are a report's, and no judge's scores."""
    counts = [c for c in draft.free if c.kind == "numbers" and c.words & {"n", "count", "total"}]
    few = len(draft.table.cells) < _ROWS_TO_BE_SURE
    means = (names.names_an_average(c.title) or (few and (c.numbers * 2 % 1).any()) for c in scores)
    if all(means) and any(
        column.numbers.min() > _USUAL_RUNS * 2 and "tokens" not in column.words for column in counts
    ):
        raise UnsureError(
            f"{draft.table.name} has only averages, in {quoted(titles(scores))}. If each sums up "
            "many items, give the file that has a score for each item. Is each row one item?",
            [Choice.mapping("Yes, each row is one judged item", **{layout: titles(scores)})],
        )


def _ask_of_lists(draft: Draft, columns: list[Column], longest: int) -> UnsureError:
    role = "score" if len(columns) == 1 else "criteria"
    return UnsureError(
        f'{draft.table.name}: a cell of "{columns[0].title}" lists {longest:,} scores. Of what?',
        [
            Choice.mapping("Each is of another item", item=[MEMBER]),
            Choice.mapping("They are runs on one item", **{role: titles(columns)}),
        ],
    )
