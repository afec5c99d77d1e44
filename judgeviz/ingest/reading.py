"""How files were read: in one sentence, and answer by answer."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import pandas as pd

from judgeviz.ingest.answers.statements import Wording
from judgeviz.ingest.answers.verdicts import Parsed
from judgeviz.ingest.mapped_table import MappedTable
from judgeviz.ingest.questions import quoted
from judgeviz.ingest.scores import RawScores
from judgeviz.numerals import counted
from judgeviz.study import customary
from judgeviz.study.scale import Scale
from judgeviz.study.study import Study

_AROUND = 70
_DOUBTS = {wording: -place for place, wording in enumerate(Wording)}


@dataclass(frozen=True, eq=False)
class Reading:
    """`problems` has a row for each score or rating that is unscored or left out. `answered` are
    the conditions whose scores were read from the judge's text."""

    study: Study
    sentence: str = ""
    problems: pd.DataFrame = field(default_factory=pd.DataFrame)
    answered: Mapping[RawScores, Scale] = field(default_factory=dict)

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


def sentence(
    study: Study,
    scores: Sequence[MappedTable],
    gold: MappedTable | None,
    humans: Sequence[str],
    copies: int,
) -> str:
    said = [counted(len(study.items), "item")]
    if (systems := study.item_roles.get("system")) and (
        count := study.items[systems].nunique()
    ) > 1:
        said[0] += f" from {count:,} systems"
    if scores:
        said += _judged(study, scores)
    beside = [title for source in scores for title in source.roles["gold"]]
    rated = [quoted(list(dict.fromkeys(beside)), 3), quoted(list(humans), 3)]
    if gold:
        titles = "" if gold.table.export else f"{quoted(gold.roles['gold'], 3)} in "
        rated.append(titles + gold.table.name)
    said.append(f"gold from {' and '.join(filter(None, rated))}" if len(study.gold) else "no gold")
    unscored = int(study.decisions["score"].isna().sum())
    said += [f"{unscored:,} unscored"] * bool(unscored)
    said += [f"{counted(copies, 'repeated row')} left out"] * bool(copies)
    return ", ".join(said) + "."


def _judged(study: Study, scores: Sequence[MappedTable]) -> list[str]:
    conditions, source = study.conditions, scores[0]
    counts = {
        ("variant", ""): len({c.variant for c in conditions}),
        ("temperature", ""): len({c.temperature for c in conditions}),
        ("order" if source.roles["order"] else "setting", ""): len(
            {str(c.settings) for c in conditions}
        ),
        ("criterion", "criteria"): len(study.criteria),
        ("run", ""): int(_most_runs(study)),
    }
    said = [counted(len({c.judge for c in conditions}), "judge")]
    said += [counted(count, *noun) for noun, count in counts.items() if count > 1]
    kind = _kinds(list(dict.fromkeys(condition.scale for condition in conditions)))
    if source.table.export:
        return [*said, f"{kind} from {source.table.export.tool}"]
    if source.scored:
        return [*said, f"{kind} from {quoted(source.scored, 3)}"]
    read = quoted(source.roles["answer"]) if source.roles["answer"] else "log-probabilities"
    return [*said, f"{kind} read from {read}"]


def _most_runs(study: Study) -> int:
    decisions = study.decisions
    if len(decisions["run"].cat.categories) < 2:
        return 1
    return max(study.decided(c).max(initial=0) for c in study.conditions)


def _kinds(scales: list[Scale]) -> str:
    if len(scales) > 3:
        return f"scores on {len(scales)} scales"
    numeric = " and ".join(str(scale) for scale in scales if not scale.labels)
    worded = (_labels(scale) for scale in scales if scale.labels)
    return " and ".join(dict.fromkeys([f"scores on {numeric}"] * bool(numeric) + [*worded]))


def _labels(scale: Scale) -> str:
    if customary.is_pairwise(scale):
        return "pairwise verdicts"
    return "/".join(scale.labels[::-1]).lower() if scale.size <= 5 else f"{scale.size} labels"


def _how(answer: str, found: Parsed, scale: Scale) -> dict[str, object]:
    if found.score is None or found.span is None or found.wording is None:
        how, sureness = f"unscored: {found.reason}", -2 * len(Wording)
        start, end = len(answer) - _AROUND, len(answer)
    else:
        how = found.wording.value + ", though it states another too" * found.contested
        sureness, (start, end) = _DOUBTS[found.wording] - len(Wording) * found.contested, found.span
    start, end = max(start - _AROUND, 0), end + _AROUND
    excerpt = (
        "\u2026" * (start > 0)
        + " ".join(answer[start:end].split())
        + "\u2026" * (end < len(answer))
    )
    score = "" if found.score is None else scale.name_of(found.score)
    return {"score": score, "read from": how, "answer": excerpt, "sureness": sureness}
