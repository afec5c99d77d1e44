"""How files were read: in one sentence, and answer by answer."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import pandas as pd

from judgeviz.ingest.answers.statements import Wording
from judgeviz.ingest.answers.verdicts import Parsed
from judgeviz.ingest.mapped_table import MappedTable
from judgeviz.ingest.questions import quoted
from judgeviz.ingest.scores import RawScores
from judgeviz.numerals import counted, listed
from judgeviz.study import customary
from judgeviz.study.experiments import PAIR_ORDER
from judgeviz.study.mapping import SCORE_ROLES
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study

_AROUND = 70
_DOUBTS = {wording: -place for place, wording in enumerate(Wording)}


@dataclass(frozen=True, eq=False)
class Reading:
    """A study, and how its files were read.

    `scores_from` and `gold_from` say where those were found, and `copies` counts the repeated rows
    that were left out. `problems` has a row for each score or rating that is unscored or left out.
    `answered` are the conditions whose scores were read from the judge's text.
    """

    study: Study
    scores_from: str = ""
    gold_from: tuple[str, ...] = ()
    copies: int = 0
    problems: pd.DataFrame = field(default_factory=pd.DataFrame)
    answered: Mapping[RawScores, Scale] = field(default_factory=dict)
    as_graded: Study | None = None

    @cached_property
    def sentence(self) -> str:
        """Empty where no table was read. `as_graded` is the study before a pass mark cut it."""
        study, said = self.as_graded or self.study, []
        if self.scores_from or self.gold_from:
            said += [", ".join(self._counts(study)) + ".", *_inferred(study)]
        if self.as_graded:
            said.append(self.study.notices[-1].message)
        return " ".join(said)

    def followed_by(self, later: "Reading", study: Study) -> "Reading":
        """Both readings, which together made `study`."""
        problems = [rows for rows in (self.problems, later.problems) if len(rows)]
        return Reading(
            study,
            self.scores_from or later.scores_from,
            tuple(dict.fromkeys((*self.gold_from, *later.gold_from))),
            self.copies + later.copies,
            pd.concat(problems, ignore_index=True) if problems else self.problems,
            {**self.answered, **later.answered},
        )

    def _counts(self, study: Study) -> Iterator[str]:
        items, column = counted(len(study.items), "item"), study.item_roles.get("system")
        systems = study.items[column].nunique() if column else 0
        yield f"{items} from {systems:,} systems" if systems > 1 else items
        if self.scores_from:
            yield from _judged(study)
            scales = list(dict.fromkeys(condition.scale for condition in study.conditions))
            yield f"{_kinds(scales)} {self.scores_from}"
        if study.gold.empty:
            yield "no gold"
        elif self.gold_from:
            yield f"gold from {' and '.join(self.gold_from)}"
        if unscored := int(study.decisions["score"].isna().sum()):
            yield f"{unscored:,} unscored"
        if self.copies:
            yield f"{counted(self.copies, 'repeated row')} left out"

    def answers(self) -> pd.DataFrame:
        """How each answer was read: the unscored first, then the contested and the least plain."""
        pieces = []
        for series, scale in self.answered.items():
            assert series.answers is not None
            codes, texts = series.distinct
            rows = [
                _how(text, found, scale)
                for text, found in zip(texts, series.answers.read(scale), strict=True)
            ]
            placed = series.entries[["file", "row", "item", "judge"]].reset_index(drop=True)
            pieces.append(placed.join(pd.DataFrame(rows).iloc[codes].reset_index(drop=True)))
        if not pieces:
            return pd.DataFrame()
        return pd.concat(pieces).sort_values("sureness", kind="stable").drop(columns="sureness")


def where_scores_are(source: MappedTable) -> str:
    if source.table.export:
        return f"from {source.table.export.tool}"
    if any(source.as_written[role] for role in SCORE_ROLES):
        return f"from {quoted(source.scored, 3)}"
    answer = source.roles["answer"]
    return f"read from {quoted(answer) if answer else 'log-probabilities'}"


def where_gold_is(sources: Sequence[MappedTable], humans: Sequence[str]) -> tuple[str, ...]:
    titles = quoted([*dict.fromkeys(title for s in sources for title in s.roles["gold"])], 3)
    if sources[0].has_scores:
        return tuple(filter(None, (titles, quoted(humans, 3))))
    table = sources[0].table
    return (table.name if table.export else f"{titles} in {table.name}",)


def _inferred(study: Study) -> Iterator[str]:
    """Labels say what they are, and numbers do not say how far their scale went."""
    judged = {c.scale for c in study.conditions if c.scale_inferred and not c.scale.labels}
    rated = {study.gold_scales[criterion] for criterion in study.inferred_gold} - judged
    if judged:
        yield "The scale was inferred." if len(judged) == 1 else "The scales were inferred."
    if others := sorted(str(scale) for scale in rated if not scale.labels):
        yield f"Gold was inferred to be on {listed(others)}."


def _judged(study: Study) -> Iterator[str]:
    conditions = study.conditions
    counts = {
        ("variant", ""): len({c.variant for c in conditions}),
        ("temperature", ""): len({c.temperature for c in conditions}),
        ("order" if any(PAIR_ORDER in c.settings for c in conditions) else "setting", ""): len(
            {str(c.settings) for c in conditions}
        ),
        ("criterion", "criteria"): len(study.criteria),
        ("run", ""): int(_most_runs(study)),
    }
    yield counted(len({c.judge for c in conditions}), "judge")
    yield from (counted(count, *noun) for noun, count in counts.items() if count > 1)


def _most_runs(study: Study) -> int:
    decisions = study.decisions
    if len(decisions["run"].cat.categories) < 2:
        return 1
    return max(map(study.most_runs, study.conditions))


def _kinds(scales: list[Scale]) -> str:
    if len(scales) > 3:
        return f"scores on {len(scales)} scales"
    numeric = " and ".join(str(scale) for scale in scales if not scale.labels)
    worded = (_labels(scale) for scale in scales if scale.labels)
    return " and ".join(dict.fromkeys([f"scores on {numeric}", *worded] if numeric else worded))


def _labels(scale: Scale) -> str:
    if customary.is_pairwise(scale):
        return "pairwise verdicts"
    return "/".join(scale.labels[::-1]).lower() if scale.size <= 5 else f"{scale.size} labels"


def _how(answer: str, found: Parsed, scale: Scale) -> dict[str, object]:
    if found.score is None or found.span is None or found.wording is None:
        how, sureness = f"unscored: {found.reason}", -2 * len(Wording)
        start, end = len(answer) - _AROUND, len(answer)
    else:
        how, sureness, (start, end) = found.wording.value, _DOUBTS[found.wording], found.span
        if found.contested:
            how, sureness = f"{how}, though it states another too", sureness - len(Wording)
    start, end = max(start - _AROUND, 0), end + _AROUND
    before, after = "\u2026" if start else "", "\u2026" if end < len(answer) else ""
    excerpt = before + " ".join(answer[start:end].split()) + after
    score = "" if found.score is None else scale.name_of(found.score)
    return {"score": score, "read from": how, "answer": excerpt, "sureness": sureness}
