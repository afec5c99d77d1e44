"""Which judged items and criteria have gold."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from judgeviz.errors import InputError
from judgeviz.numerals import counted
from judgeviz.study.notice import Notice
from judgeviz.study.study import ANY_CRITERION, Study
from judgeviz.study.tables import categories_in_use, is_in

_EXAMPLES = 3
_AVERAGED = Notice(
    "gold",
    "Gold looks like an average of raters. Averaging narrows gold, so a judge's utilization is at "
    "most what is shown. Give each rater a column if you have them.",
)


def with_gold_matched(study: Study) -> tuple[Notice, ...]:
    """The study's notices, with those on missing and averaged gold made for the gold it has now."""
    others = [n for n in study.notices if n.code != "unmatched_gold" and n != _AVERAGED]
    if any(gold and gold.averaged for gold in map(study.every_rating, study.gold_scales)):
        others.append(_AVERAGED)
    if study.decisions.empty or study.gold.empty:
        return tuple(others)
    notices = [*(Notice("unmatched_gold", message) for message in _unmatched(study)), *others]
    return tuple(sorted(notices, key=lambda notice: notice.code != "damaged"))


def check_gold_matches(judged: Study, rated: Study) -> None:
    """Refuse gold that is of no use to any score."""
    if judged.decisions.empty or rated.gold.empty:
        return
    scored, labelled = _items_in(judged.decisions), _items_in(rated.gold)
    if not is_in(labelled, scored).any():
        raise InputError(
            f"No item of the scores has gold. The scores have ids such as {_some(scored)}, and "
            f"gold has {_some(labelled)}. Map the same id as item on both sides."
        )
    if len(without := _without_gold(judged, rated)) == len(judged.criteria):
        raise InputError(
            f"Gold is for {', '.join(rated.gold_scales)}, and the scores for {', '.join(without)}. "
            "Name the criteria alike on both sides."
        )


def _unmatched(study: Study) -> Iterator[str]:
    ids = study.items.index
    judged, rated = (
        np.bincount(table["item"].cat.codes, minlength=len(ids)) > 0
        for table in (study.decisions, study.gold_in_force.dropna(subset="score"))
    )
    once = study.responses.once
    judged, rated = study.responses.with_repeats(judged), study.responses.with_repeats(rated)
    both = ids[once(judged & rated)]
    sides = {
        "judged items have no gold": ids[once(judged & ~rated)],
        "items with gold were not judged": ids[once(rated & ~judged)],
    }
    rest = [
        f"{len(left):,} {what}, such as {_some(left)}" for what, left in sides.items() if len(left)
    ]
    if rest:
        yield f"{counted(len(both), 'item')} matched gold; {'; '.join(rest)}."
    if without := _without_gold(study, study):
        yield f"There is no gold for {', '.join(without)}."
    elif ANY_CRITERION in study.gold_scales and len(study.criteria) > 1:
        yield "Gold names no criterion, so every criterion is compared with the same ratings."


def _without_gold(judged: Study, rated: Study) -> list[str]:
    if ANY_CRITERION in rated.gold_scales:
        return []
    return [name or "no criterion" for name in judged.criteria if name not in rated.gold_scales]


def _items_in(table: pd.DataFrame) -> pd.Index:
    return categories_in_use(table["item"].array)


def _some(ids: pd.Index) -> str:
    return ", ".join(f'"{item[:40]}"' for item in ids[:_EXAMPLES])
