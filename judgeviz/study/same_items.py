"""Which items of two studies are the same response."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from judgeviz.arrays import Bools, Ints
from judgeviz.study.mapping import RESPONSE_ROLES, TEXT_ROLES, Oddity, TextRole
from judgeviz.study.responses import comparable_text, is_cut_short, text_column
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


def response_columns(study: Study) -> list[str]:
    return [column for role in RESPONSE_ROLES if (column := text_column(study, role))]


def identifying_columns(study: Study) -> list[str]:
    """Those whose texts tell one item from another."""
    return [column for role in TEXT_ROLES if (column := text_column(study, role))]


def texts_as_accepted(study: Study) -> pd.DataFrame:
    """The `identifying_columns`. Where a later batch's text was said to be the first one's, only
    cut short or with the prompt written otherwise, it is that first text."""
    texts = study.items[identifying_columns(study)].copy()
    for batch in (batch for batch in study.batches if batch.suffix and batch.overlooked):
        later = texts.index[texts.index.str.endswith(batch.suffix)]
        for name, cells in texts.items():
            first = study.first_ids[later].map(cells).astype("str")
            if batch.overlooked == "cut-short":
                is_same = is_cut_short(first, cells[later])
            else:
                is_same = first.notna().to_numpy() & (name == text_column(study, "prompt"))
            texts.loc[later[is_same], name] = first[is_same]
    return texts


def is_numbered_by_row(study: Study) -> bool:
    return any(condition.provenance.items_unnamed for condition in study.conditions)


def match_items(source: Study, target: Study) -> ItemMatch:
    """Find the source's items in the target. They go by id, unless a text is another.

    Row numbers are not ids, so items that have only those go by their texts.
    """
    if source is target:
        return ItemMatch(np.arange(len(source.items)), by_text=True)
    roles = [role for role in TEXT_ROLES if _both_have(source, target, role)]
    if not (is_numbered_by_row(source) or is_numbered_by_row(target)):
        return match_by_id(_texts(source, roles), _texts(target, roles))
    if not any(role in RESPONSE_ROLES for role in roles):
        return ItemMatch(np.full(len(source.items), -1), by_text=False)
    return ItemMatch(_places_by_text(source, target, roles), by_text=True)


def match_by_id(here: pd.DataFrame, there: pd.DataFrame) -> ItemMatch:
    """Each table has a row for each id, and the same columns: one for each role of text."""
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
    counts = int(rewritten.sum()), int((cut_short & ~rewritten).sum())
    return ItemMatch(place, by_text, *counts, only_prompts)


def texts_differ(first: pd.Series, second: pd.Series) -> Bools:
    """Row by row, where both have a text and it is not the same one."""
    first, second = (comparable_text(texts.reset_index(drop=True)) for texts in (first, second))
    return (first.notna() & second.notna() & (first != second)).to_numpy()


def _both_have(source: Study, target: Study, role: TextRole) -> bool:
    return bool(text_column(source, role) and text_column(target, role))


def _texts(study: Study, roles: list[TextRole]) -> pd.DataFrame:
    columns = {role: study.items[text_column(study, role)] for role in roles}
    return pd.DataFrame(columns, study.items.index)


def _places_by_text(source: Study, target: Study, roles: list[TextRole]) -> Ints:
    """A text that a study has twice could be either item, so it has no place. An item that a
    later batch scored again is still one item, at its first place."""
    sought, known = (
        pd.util.hash_pandas_object(_texts(study, roles).apply(comparable_text), index=False)
        for study in (source, target)
    )
    first = ~pd.DataFrame({"id": target.first_ids, "text": known}).duplicated().to_numpy()
    places = pd.Series(np.arange(len(known)), known.to_numpy())[first]
    places = places[~places.index.duplicated(keep=False)]
    return sought.map(places).mask(sought.duplicated(keep=False)).fillna(-1).to_numpy(np.int64)
