"""The columns that mark the rows on which the judge's call failed, beside a default score."""

from judgeviz.ingest import names
from judgeviz.ingest.columns import Column, failed_rows
from judgeviz.ingest.failed_calls import FAILURE_FLAG
from judgeviz.ingest.propose.draft import Draft
from judgeviz.ingest.questions import Choice, UnsureError
from judgeviz.numerals import MISSING, to_numbers
from judgeviz.study.customary import meaning
from judgeviz.study.mapping import SCORE_ROLES

_PERHAPS = names.words("error exception status timeout parsed fallback")
_HARDLY = 0.02


def find_failures(draft: Draft) -> None:
    """By a name that says so. A vaguer one is asked about, if its rows all have one score
    that is the lowest, or that chance would hardly give them all."""
    if "failed" in draft.chosen:
        return
    flags = [column for column in draft.free if column.kind != "numbers" or column.is_two_way]
    flags = [column for column in flags if not names.names_a_unit(column.title)]
    sure = [
        c
        for c in flags
        if FAILURE_FLAG.fullmatch(c.name) and (c.is_two_way or not c.words & names.SUCCESS)
    ]
    draft.give("failed", sure)
    for column in (c for c in flags if c.words & _PERHAPS and c.cells and not sure):
        if score := _default_score(draft, column):
            raise UnsureError(
                f'{draft.table.name}: every row that "{column.title}" marks has the score {score}. '
                "Did the judge's call fail there?",
                [
                    Choice.mapping("Yes, so those rows have no score", failed=[column.title]),
                    Choice.mapping("No, those are the judge's own scores", failed=[]),
                ],
            )


def _default_score(draft: Draft, flag: Column) -> str | None:
    scores, marked = draft.of(*SCORE_ROLES), failed_rows(draft.table, flag.title)
    if not scores or not 0 < marked.mean() < 1:
        return None
    cells = draft.table.cells[scores[0]]
    if len(given := cells[marked].unique()) > 1:
        return None
    end, lowest = meaning(given[0]), draft.columns[scores[0]].numbers.min(initial=float("inf"))
    is_low = end.rank < 0 if end else 0 <= to_numbers(cells[marked][:1])[0] <= lowest
    by_chance = (((cells[~marked] == given[0]).sum() + 1) / ((~marked).sum() + 2)) ** marked.sum()
    is_a_default = (is_low and marked.mean() < 0.5) or (by_chance < _HARDLY and marked.sum() > 1)
    return str(given[0]) if is_a_default and given[0].lower() not in MISSING else None
