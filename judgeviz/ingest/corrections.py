"""A mapping applied to a study that was read before: its scales, and which end is good."""

from collections.abc import Sequence
from dataclasses import replace

from judgeviz.errors import InputError
from judgeviz.ingest.direction import check_kinds, was_reversed, with_directions
from judgeviz.ingest.pairwise import lettered_scale
from judgeviz.study.batches import refreshed
from judgeviz.study.condition import Condition
from judgeviz.study.corrections import is_turned_round, rescaled, turned_scale, with_gold_scale
from judgeviz.study.mapping import Mapping
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study
from judgeviz.study.tables import in_batches

_OF_SCORES = ("humans", "answer_pattern", "dates")
_SCALES = ("scale", "gold_scale", "scales")
_OF_ANY_FILE = ("columns", "repeats", "rater", "reversed_gold")


def corrected(study: Study, mapping: Mapping, criteria: Sequence[str | None] = ()) -> Study:
    """The study on the scales that the mapping declares, for some `criteria` or for all.

    The scales that were inferred follow.
    """
    mapping.check_scales_are_for({n for c in study.conditions for n in (c.judge, c.criterion)})
    if lettered := lettered_scale(mapping.parsed(mapping.scale)):
        if not any(b.mapping and b.mapping.scale == mapping.scale for b in study.batches):
            raise InputError(
                "A scale of positions, such as first and second, is given with the scores. Add "
                "their file again with it: judgeviz add STUDY FILE --replaces BATCH."
            )
        mapping = mapping.changed(scale=lettered)
    judged = {
        condition: replace(
            condition, scale=_as_judged(study, condition, scale), scale_inferred=False
        )
        for condition in study.conditions
        if not criteria or condition.criterion in criteria
        if (scale := _declared(condition, mapping))
    }
    changed = rescaled(study, judged)
    rated = {study.gold_key(criterion) for criterion in criteria} or study.gold_scales.keys()
    for criterion in sorted(rated & study.gold_scales.keys()):
        before = study.gold_scales[criterion]
        scale = mapping.parsed(mapping.gold_scale) or mapping.named_scale(criterion)
        after = next((new.scale for old, new in judged.items() if old.scale == before), None)
        if scale:
            changed = with_gold_scale(changed, criterion, _as_rated(study, criterion, scale))
        elif not after or _are_numbers(before, after):
            continue
        elif criterion in study.inferred_gold:
            changed = with_gold_scale(changed, criterion, after, inferred=True)
        elif _was_rated_here(study, criterion):
            changed = with_gold_scale(changed, criterion, after)
    changed = with_directions(_with_batches_told(changed, mapping, criteria), mapping)
    if changed is not study:
        check_kinds(changed)
    return study if changed is study else refreshed(changed)


def check_fits_a_study(mapping: Mapping, with_gold_file: bool) -> None:
    unusable = _OF_SCORES if with_gold_file else _OF_SCORES + _OF_ANY_FILE
    if said := [key for key in unusable if key in mapping.said]:
        raise InputError(
            f'The option "{said[0]}" is for a file, and this is a saved study. To read one of its '
            "files in another way, run: judgeviz add STUDY FILE --replaces BATCH, with this option."
        )


def _with_batches_told(study: Study, mapping: Mapping, criteria: Sequence[str | None]) -> Study:
    """A scale that is set on the study holds for each of its files, whichever is taken out."""
    said = {key: value for key, value in mapping.said.items() if key in _SCALES}
    if criteria and len(study.criteria) > 1:
        said = {"scales": dict.fromkeys(criteria, str(mapping.scale))} if mapping.scale else {}

    def told(before: Mapping) -> Mapping:
        by_position = lettered_scale(before.parsed(before.scale))
        is_restated = by_position and by_position == said.get("scale")
        return before.changed(**said | ({"scale": before.scale} if is_restated else {}))

    batches = (replace(b, mapping=b.mapping and told(b.mapping)) for b in study.batches)
    return study.described(batches=tuple(batches)) if said else study


def _declared(condition: Condition, mapping: Mapping) -> Scale | None:
    """A run's scale is the one that its prompt offered, so it is never corrected."""
    if condition.provenance.prompt:
        return None
    named = mapping.named_scale(condition.judge, condition.criterion or "")
    if mapping.nominal and not (named or mapping.scale):
        return mapping.parsed(condition.scale)
    return named or mapping.parsed(mapping.scale)


def _as_judged(study: Study, condition: Condition, stated: Scale) -> Scale:
    """A scale is stated as it was offered, and is then turned as the study's direction asks."""
    is_turned = stated.size == 2 and is_turned_round(study, condition.criterion, stated)
    return turned_scale(stated) if is_turned and stated != condition.scale else stated


def _as_rated(study: Study, criterion: str, stated: Scale) -> Scale:
    """As `_as_judged`, for gold, which may also have been read as reversed."""
    stored = study.gold_scales[criterion]
    is_reversed = bool(stored.labels) and was_reversed(study, criterion)
    is_turned = is_reversed != is_turned_round(study, criterion or None, stated)
    return (
        turned_scale(stated) if is_turned and stated != stored and not stated.continuous else stated
    )


def _was_rated_here(study: Study, criterion: str) -> bool:
    """On the Label page, which offers the judges' scale."""
    ratings = study.gold[study.gold["criterion"] == criterion]
    return "batch" in ratings and bool(in_batches(ratings, study.batches, "labels").all())


def _are_numbers(*scales: Scale) -> bool:
    """Gold's numbers stay as offered, or are inferred again. Labels move with the judges'."""
    return all(scale.ordered and not scale.labels for scale in scales)
