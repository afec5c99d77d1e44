"""Which items of two studies are the same response."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from judgeviz.arrays import Ints
from judgeviz.stats.enough import count_once
from judgeviz.study.mapping import RESPONSE_ROLES, Oddity
from judgeviz.study.same_text import comparable_text, is_cut_short, texts_differ
from judgeviz.study.study import Study


@dataclass(frozen=True, eq=False)
class ItemMatch:
    """`place` has the index of each of one study's items in another study, or -1.

    `by_text` says that the responses' texts were compared. Of the ids that both studies have,
    `rewritten` counts those with another prompt or response, and `cut_short` those where one text
    is only the beginning of the other. Neither sort has a place. `only_prompts_differ` says that
    the responses were compared, and are all the same.
    """

    place: Ints
    by_text: bool
    rewritten: int = 0
    cut_short: int = 0
    only_prompts_differ: bool = False

    @property
    def doubt(self) -> Oddity | None:
        """Why the user has to say whether the ids without a place are the same items after all."""
        if self.only_prompts_differ:
            return "other-texts"
        # Where other responses were rewritten too, these are no more than short ones.
        return "cut-short" if self.cut_short and not self.rewritten else None


def match_items(source: Study, target: Study) -> ItemMatch:
    """Find the source's items in the target. They go by id, unless a text is another.

    Row numbers are not ids, so items that have only those go by their texts.
    """
    if source is target:
        return ItemMatch(np.arange(len(source.items)), by_text=True)
    here, there = _texts_in_common(source, target)
    if not (source.numbered_by_row or target.numbered_by_row):
        return match_by_id(here, there, source.responses.repeats)
    if not any(role in RESPONSE_ROLES for role in here):
        return ItemMatch(np.full(len(source.items), -1), by_text=False)
    return ItemMatch(_places_by_text(source, target), by_text=True)


def match_responses(source: Study, target: Study) -> ItemMatch:
    """As `match_items`, but each response has one place, whichever batch brought it."""
    match = match_items(source, target)
    if source is target or not match.by_text or source.numbered_by_row or target.numbered_by_row:
        return match
    found = target.responses.find(source.responses.first_ids, _texts_in_common(source, target)[0])
    placed = source.responses.with_repeats(match.place >= 0)
    later = source.responses.once(~placed & (found >= 0) & ~np.isin(found, match.place))
    return replace(match, place=np.where(later, found, match.place))


def match_by_id(
    here: pd.DataFrame, there: pd.DataFrame, responses: Ints | None = None
) -> ItemMatch:
    """Each table has a row for each id, and the same columns: one for each role of text. Rows
    `here` with one number in `responses` count once."""
    roles = list(here.columns)
    by_text = any(role in RESPONSE_ROLES for role in roles)
    place = there.index.get_indexer(here.index).astype(np.int64)
    there = there.reindex(here.index)
    rewritten, cut_short = np.zeros((2, len(place)), dtype=bool)
    differing = {role: texts_differ(here[role], there[role]) for role in roles}
    for role, differs in differing.items():
        beginning = np.zeros(len(place), dtype=bool)
        beginning[differs] = is_cut_short(here[role][differs], there[role][differs])
        rewritten |= differs & ~beginning
        cut_short |= beginning
    place[rewritten | cut_short] = -1
    only_prompts = by_text and [role for role in roles if differing[role].any()] == ["prompt"]
    counts = count_once(responses, rewritten), count_once(responses, cut_short & ~rewritten)
    return ItemMatch(place, by_text, *counts, only_prompts)


def _texts_in_common(source: Study, target: Study) -> tuple[pd.DataFrame, pd.DataFrame]:
    roles = [role for role in source.text_columns if role in target.text_columns]
    return source.responses.texts[roles], target.responses.texts[roles]


def _places_by_text(source: Study, target: Study) -> Ints:
    """A text that a study has twice could be either item, so it has no place. An item that a
    later batch scored again is still one item, at its first place."""
    sought, known = (
        pd.util.hash_pandas_object(texts.apply(comparable_text), index=False)
        for texts in _texts_in_common(source, target)
    )
    mine, theirs = (s.responses.once(np.ones(len(s.items), bool)) for s in (source, target))
    places = pd.Series(np.arange(len(known)), known.to_numpy())[theirs]
    places = places[~places.index.duplicated(keep=False)]
    alone = sought[mine].drop_duplicates(keep=False)
    return alone.map(places).reindex(sought.index).fillna(-1).to_numpy(np.int64)
