"""What a rater is asked, and shown. Nothing of a judge's or of the system's is part of it."""

from dataclasses import dataclass

from judgeviz.errors import InputError
from judgeviz.ingest import names
from judgeviz.study.kinds import kind_of
from judgeviz.study.responses import column_for, response_column
from judgeviz.study.scale import Scale
from judgeviz.study.study import Criterion, ItemRole, Study

_BACKGROUND = names.PROMPT | names.words(
    "context contexts reference expected source passage document article rubric"
)
_TEXTS = names.RESPONSE | names.words("text review essay story sentence content")
_TELLING = (
    (names.JUDGE - {"ai", "machine"})
    | names.REASONING
    | names.SCORE
    | names.IDS
    | names.words("model system")
)
_HIDDEN: tuple[ItemRole, ...] = ("system", "system_a", "system_b", "split")
_PROSE = 30


@dataclass(frozen=True)
class RatingTask:
    """`key` is the name that the gold is kept under, and `context` and `responses` are columns."""

    key: str
    criterion: str | None
    scale: Scale
    rubric: str
    context: tuple[str, ...]
    responses: tuple[str, ...]

    @property
    def is_pair(self) -> bool:
        return kind_of(self.scale) == "pairwise" and len(self.responses) == 2


def rating_task(study: Study, criterion: str | None) -> RatingTask:
    """A column is shown only on evidence that it is part of the item, since one with no role may
    hold a judge's words."""
    conditions = [c for c in study.design.plain if c.criterion == criterion]
    key = study.gold_key(criterion)
    scale = study.gold_scales.get(key) or min(
        (c.scale for c in conditions), key=lambda s: s.size, default=None
    )
    if scale is None:
        raise InputError(
            "Ratings take their scale from the study's scores or gold, and it has neither."
        )
    hidden = {"group", *(column_for(study, role) for role in _HIDDEN)}
    worded = {
        str(name): set(names.words_of(str(name)))
        for name in study.items
        if name not in hidden and not set(names.words_of(str(name))) & _TELLING
    }
    sides = [column_for(study, "response_a"), column_for(study, "response_b")]
    judged = (
        sides
        if all(sides)
        else [response_column(study, c) for c in conditions] + [column_for(study, "response")]
    )
    responses = list(dict.fromkeys(filter(None, judged)))
    fields = [
        column
        for c in conditions
        for column in c.provenance.fields.values()
        if column in study.items
    ]
    context = [
        column_for(study, "prompt"),
        *fields,
        *(n for n, words in worded.items() if words & _BACKGROUND),
    ]
    if not responses:
        prose = (
            n for n in worded if worded[n] & _TEXTS or study.items[n].str.len().mean() > _PROSE
        )
        responses = [name for name in prose if name not in context]
    context = [name for name in dict.fromkeys(context) if name not in (*responses, *hidden)]
    if (shown := study.shown_to_raters) is not None:
        responses = [name for name in responses if name in shown]
        context = [name for name in shown if name in study.items and name not in responses]
    rubric = study.declared_criteria.get(key, Criterion()).rubric
    asked = next((c.provenance.task for c in conditions if c.provenance.task), {})
    if not rubric and "{" not in (instructions := asked.get("instructions", "")):
        rubric = instructions
    return RatingTask(key, criterion, scale, rubric, tuple(filter(None, context)), tuple(responses))
