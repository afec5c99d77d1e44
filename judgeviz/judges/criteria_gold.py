"""The items' gold, given to its criteria once the judge's task or its answers have named those."""

from collections.abc import Sequence
from dataclasses import replace

from judgeviz.errors import InputError
from judgeviz.ingest.entries import criteria_rated, names_a_subject
from judgeviz.judges.items import items_study, rating_columns
from judgeviz.numerals import listed
from judgeviz.study.batches import refreshed
from judgeviz.study.corrections import with_gold_scale
from judgeviz.study.mapping import EVERY_CRITERION, Mapping
from judgeviz.study.scale import Scale
from judgeviz.study.study import ANY_CRITERION, Study
from judgeviz.study.tables import GOLD_KEYS, stacked


def with_gold_by_criterion(study: Study, criteria: list[str], mapping: Mapping) -> Study:
    """As `with_named_gold`, where gold that names no criterion needs the user's word."""
    if len(criteria) < 2 or mapping.gold_criterion == EVERY_CRITERION:
        return study
    study = with_named_gold(study, criteria, mapping.gold_scale, mapping.gold_criterion)
    if not (raters := _sharing(study)):
        return study
    if mapping.gold_criterion not in criteria:
        raise InputError(
            f"The judge scores {listed(criteria)}, and the gold does not say which it is for. Name "
            f'its column as in "gold_{criteria[0]}", or give --gold-criterion with a name or all.'
        )
    return refreshed(_moved(study, raters, mapping.gold_criterion))


def with_named_gold(
    study: Study, criteria: Sequence[str], declared: str | Scale | None, stated: str | None = None
) -> Study:
    """A column such as `gold_tone` is that criterion's, on the `declared` scale if there is one.
    Any other gold stays as it is. `stated` is the criterion that the user says it is for."""
    read = {title for title, role in study.columns_read if role == "gold"}
    shared, unread = [rater for rater in _sharing(study) if rater in read], rating_columns(study)
    named, rating = study, criteria_rated([*shared, *unread], criteria, stated)
    for criterion in dict.fromkeys(rating.values()):
        if raters := [name for name in shared if rating.get(name) == criterion]:
            named = _moved(named, raters, criterion)
        rated = set(named.gold["rater"][named.gold["criterion"] == criterion])
        columns = [c for c in unread if c not in rated and rating.get(c) == criterion]
        if columns and criterion in criteria:
            named = _with_ratings(named, _read(study, columns, declared), criterion)
    return study if named is study else refreshed(named)


def with_gold_unasked(study: Study, criteria: Sequence[str], declared: str | Scale | None) -> Study:
    """As `with_named_gold`, for a run, which cannot ask. Beside `gold_tone`, a `gold_fluency` that
    is left over serves no other criterion."""
    named = with_named_gold(study, criteria, declared)
    has_named_gold = any(criterion in named.gold_scales for criterion in criteria)
    columns = {title for title, role in study.columns_read if role == "gold"}
    for title in _sharing(named) if has_named_gold else ():
        if title in columns and names_a_subject(title):
            named = refreshed(_moved(named, [title], title))
    return named


def _sharing(study: Study) -> list[str]:
    """The raters whose gold serves every criterion."""
    return study.gold["rater"][study.gold["criterion"] == ANY_CRITERION].unique().tolist()


def _moved(study: Study, raters: list[str], criterion: str) -> Study:
    is_shared = study.gold["criterion"] == ANY_CRITERION
    moves = is_shared & study.gold["rater"].isin(raters)
    emptied = set() if (is_shared & ~moves).any() else {ANY_CRITERION}
    rest = replace(
        study,
        gold=study.gold[~moves],
        gold_scales={name: s for name, s in study.gold_scales.items() if name not in emptied},
        inferred_gold=study.inferred_gold - emptied,
    )
    return _with_ratings(rest, replace(study, gold=study.gold[moves]), criterion)


def _read(study: Study, columns: list[str], declared: str | Scale | None) -> Study:
    """These item columns as gold, in the batch that brought them."""
    nominal = any(not scale.ordered for scale in study.gold_scales.values())
    roles = {"item": ["item"], "gold": columns}
    mapping = Mapping(gold_scale=declared, nominal=nominal, columns=roles)
    rated = items_study(study.items[columns].reset_index(), mapping)
    batch = next((one.id for one in study.batches if columns[0] in one.item_columns), None)
    return replace(rated, gold=rated.gold.assign(batch=batch))


def _with_ratings(study: Study, rated: Study, criterion: str) -> Study:
    """With the shared gold of `rated` as this criterion's."""
    scale, inferred = rated.gold_scales[ANY_CRITERION], ANY_CRITERION in rated.inferred_gold
    if known := study.gold_scales.get(criterion):
        inferred = inferred and criterion in study.inferred_gold
        scale = (known.joined(scale) if inferred else None) or known
        study = with_gold_scale(study, criterion, scale)
        rated = with_gold_scale(rated, ANY_CRITERION, scale)
    gold = stacked([study.gold, rated.gold.assign(criterion=criterion)])
    return replace(
        study,
        gold=gold.drop_duplicates(GOLD_KEYS),
        gold_scales={**study.gold_scales, criterion: scale},
        inferred_gold=study.inferred_gold | ({criterion} if inferred else set()),
    )
