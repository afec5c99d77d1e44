"""The evidence on a column: what its name says, and what its values are."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd

from judgeviz.arrays import Bools, Floats
from judgeviz.ingest import names
from judgeviz.ingest.answers.statements import EXPLICIT, Wording
from judgeviz.ingest.answers.verdicts import AnswerReader
from judgeviz.ingest.failed_calls import flags_failure
from judgeviz.ingest.formats.table import Table
from judgeviz.numerals import MISSING, to_numbers
from judgeviz.results import per_study
from judgeviz.study.customary import (
    PAIR,
    SLOT,
    customary_scale,
    gives_no_verdict,
    level_of,
    meaning,
)
from judgeviz.study.numeric_scales import ROUNDING
from judgeviz.study.scale import Scale

Kind = Literal["empty", "numbers", "labels", "words", "names", "text"]

_SAMPLE_CELLS, _SAMPLE_ROWS, _FEWEST_ROWS = 200_000, 2000, 50
_MOST_WORDS, _LONGEST_NAME, _HIGHEST_SCORE = 12, 40, 100
_FIRST_MEMBER = re.compile(r"\[\s*['\"]?([^\[\],;'\"]*?)['\"]?(?:[,;].*|(?<=\d) .*|\s*)\]", re.S)
_WHO = names.PEOPLE | names.JUDGE | names.REFERENCE | names.AVERAGE
_GENERIC = _WHO - names.AVERAGE | names.SCORE | {"is", "model", "value"} | names.EXTRACTED
_RESTATING = names.words("normalized normalised norm scaled binary bool numeric raw rounded pct")
_PREDICTED = frozenset({"prediction", "predicted"})
_SURELY_REFERENCE = names.words("true gt actual expected")
_VERDICTS = names.words("pass correct good safe relevant factual faithful grounded supported")
_ANSWERS_READ = 30


@dataclass(frozen=True, eq=False)
class Column:
    """`cells` are a sample of those that are filled. A list counts as its first member. `leaf`
    is the end of a nested name, as in `meta.run`, unless another column ends alike."""

    title: str
    cells: list[str]
    leaf: str = ""

    @cached_property
    def name(self) -> str:
        return names.plain_name(self.title)

    @cached_property
    def words(self) -> frozenset[str]:
        return frozenset(names.words_of(self.title))

    @cached_property
    def stem(self) -> tuple[str, ...]:
        """What it is about, less who gave it and that it is a score."""
        return tuple(w for w in names.words_of(self.title) if w not in _GENERIC)

    @cached_property
    def topic(self) -> frozenset[str]:
        """Alike in `clarity_score` and `clarity_normalized`."""
        return frozenset(self.stem) - _RESTATING

    @cached_property
    def subject(self) -> tuple[str, ...]:
        """Alike in `human_clarity_2` and `gpt_clarity`, or `judge_pass` and `human_pass`."""
        unsaid = _WHO | names.CONTAINERS if self.parent else _WHO
        words = [w for w in names.words_of(self.title) if not (w in unsaid or w.isdecimal())]
        words = [word for word in words if not names.names_a_model(word)]
        words = words[1:] if self.is_reference and words[:1] == ["correct"] else words
        return tuple(word for word in words if word not in names.SCORE) or tuple(words)

    @property
    def parent(self) -> str:
        return self.title.rpartition(".")[0].lower()

    @property
    def repeats(self) -> bool:
        return 2 * len(self.counts) <= len(self.cells)

    @cached_property
    def counts(self) -> Counter[str]:
        counts = Counter[str]()
        for cell, count in Counter(self.cells).items():
            member = _FIRST_MEMBER.fullmatch(cell) if cell[0] == "[" else None
            counts[member[1] if member else cell] += count
        return counts

    @cached_property
    def numbers(self) -> Floats:
        short = [
            cell.removesuffix("%") if len(cell) < _LONGEST_NAME else "" for cell in self.counts
        ]
        numbers = np.repeat(to_numbers(pd.Index(short, dtype="str")), [*self.counts.values()])
        return numbers[np.isfinite(numbers)]

    @cached_property
    def labels(self) -> Scale | None:
        return customary_scale(self.counts) if len(self.counts) <= 2 * _MOST_WORDS else None

    @cached_property
    def kind(self) -> Kind:
        if not self.cells:
            return "empty"
        short = Counter({c: n for c, n in self.counts.items() if len(c) <= _LONGEST_NAME})
        if len(self.numbers):
            failed = sum(count for cell, count in short.items() if gives_no_verdict(cell))
            if len(self.numbers) >= 0.8 * (len(self.cells) - failed):
                return "numbers"
        if self.labels:
            return "labels"
        if short.total() < 0.8 * len(self.cells):
            return "text"
        if len(short) <= _MOST_WORDS and (len(short) < 0.7 * short.total() or len(short) < 5):
            return "words"
        return "text" if sum(cell.count(" ") for cell in short) > 2 * len(short) else "names"

    @cached_property
    def counts_up(self) -> bool:
        steps = np.diff(self.numbers)
        return len(steps) > 4 and len(self.counts) == len(self.cells) and bool((steps > 0).all())

    @property
    def could_be_scores(self) -> bool:
        """By its values alone."""
        if self.kind != "numbers":
            return self.kind in ("labels", "words")
        return np.quantile(np.abs(self.numbers), 0.9, method="lower") <= _HIGHEST_SCORE

    @property
    def is_two_way(self) -> bool:
        return self.kind == "labels" or (self.kind == "numbers" and {*self.numbers} <= {0, 1})

    @cached_property
    def top(self) -> float:
        """The end of the narrowest customary range that holds nearly all of its numbers."""
        most = np.quantile(self.numbers, 0.98, method="higher") * (1 - ROUNDING)
        return next((top for top in (1, 5, 10, _HIGHEST_SCORE) if most <= top), np.inf)

    @cached_property
    def states_verdicts(self) -> float:
        """The share of its texts that a score can be read from."""
        return self._answers.likeliest_scale[1]

    @cached_property
    def words_verdicts(self) -> float:
        """The share that say that they give a score, as a bare "4" or "yes" does not."""
        read = self._answers.read(self._answers.likeliest_scale[0])
        return sum(found.wording in (*EXPLICIT, Wording.GIVEN) for found in read) / max(
            len(read), 1
        )

    @cached_property
    def by_people(self) -> bool:
        return not self.words.isdisjoint(names.PEOPLE) and self.words.isdisjoint(names.JUDGE)

    @cached_property
    def by_a_judge(self) -> bool:
        return not self.words.isdisjoint(names.JUDGE) or names.names_a_model(self.title)

    @cached_property
    def is_reference(self) -> bool:
        """As `ground_truth` and `correct_choice` are, and `reference_accuracy` is not."""
        right = self.name.startswith("correct_") and self.words & (names.SCORE | names.RESPONSE)
        about = " ".join(self.words - {"correct"})
        leaf = names.words_of(self.title.rpartition(".")[2])
        is_true = "true" in leaf[:1] or (leaf[-1:] == ("true",) and leaf[0] in names.SCORE | {"y"})
        named = right or is_true or self.words & (names.REFERENCE - {"true"})
        criterion = names.names_a_criterion(about) and not self.words & _SURELY_REFERENCE
        return bool(named) and not (self.by_a_judge or criterion)

    @cached_property
    def is_computed(self) -> bool:
        """A metric that a script works out."""
        said = self.by_people or self.by_a_judge or names.names_a_measure(self.title)
        perhaps = names.PERHAPS_COMPUTED.intersection(self.stem[-1:]) and self.is_fine
        return bool(perhaps or self.words & names.COMPUTED) and not said

    @property
    def is_fine(self) -> bool:
        """Fractions that seldom come twice, as a formula gives and a judge does not."""
        fractions = self.numbers[np.round(self.numbers * 20, 6) % 1 > 0]
        return self.kind == "numbers" and 2 * len(set(fractions)) > len(self.numbers)

    @property
    def holds_shares(self) -> bool:
        """From 0 to 1, and some of them too exact for a judge to have chosen."""
        in_range = self.kind == "numbers" and self.top == 1
        return in_range and bool((np.round(self.numbers * 100, 6) % 1).any())

    @property
    def holds_grades(self) -> bool:
        """By its values alone: a few whole or half points, and no mere 0 and 1."""
        graded = self.kind == "numbers" and 1 < self.top <= 10 and len(self.counts) > 1
        return graded and not (self.numbers * 2 % 1).any()

    @property
    def holds_logprobs(self) -> bool:
        """Fractions that are never above zero, as a model's own score for its output is."""
        return self.kind == "numbers" and self.numbers.max() <= 0 and bool((self.numbers % 1).any())

    @property
    def is_a_count(self) -> bool:
        """As `grounded_claims` is: named in the plural, with whole numbers that are no 1 to 5."""
        if self.kind != "numbers" or self.is_two_way or not names.ends_in_a_plural(self.title):
            return False
        return not (self.numbers % 1).any() and (self.numbers.min() == 0 or self.top > 10)

    @cached_property
    def is_measure(self) -> bool:
        compares = self.words & names.PEOPLE and self.words & names.JUDGE
        # `parsed` alone says whether it was, and `parsed_verdict` is the verdict.
        is_what_was_read = len(self.words) > 1 and self.words.isdisjoint(names.SUCCESS - {"parsed"})
        status = self.words & (names.STATUS - names.EXTRACTED if is_what_was_read else names.STATUS)
        named = compares or status or names.names_a_measure(self.title)
        return bool(named or self.is_computed or self.is_a_count)

    @cached_property
    def is_named_a_score(self) -> bool:
        # A `total_calls` is a count, and only a total of nothing else is a score.
        overall = names.OVERALL if set(self.stem) <= names.OVERALL else names.OVERALL - {"total"}
        rated = self.words & (names.SCORE | overall) or names.names_a_criterion(self.title)
        of_a_model = "model" in self.words and len(self.words) > 1 and not self.topic
        return bool(rated or of_a_model or self.by_a_judge)

    @property
    def may_be_a_response(self) -> bool:
        """As `prediction` and `llm_answer` may, and `answer_score` may not."""
        rated = self.words & (names.SCORE - _PREDICTED) or names.names_a_criterion(self.title)
        return bool(self.words & (names.RESPONSE | _PREDICTED)) and not rated

    @property
    def ends_on_a_verdict(self) -> bool:
        """Any few words may be a category, as in `result_type` or `topic_label`."""
        last = (names.words_of(self.title) or ("",))[-1]
        if self.parent.rpartition(".")[2] in ("verdict", "verdicts", "judgment", "judgement"):
            return True
        if last in names.LABEL:
            return self.by_a_judge or self.by_people or set(self.stem) <= names.OVERALL
        return (
            last in names.SCORE - {"note"} | {"judge"}
            or self.picks_a_side
            or names.names_a_criterion(last)
        )

    @property
    def names_a_side(self) -> bool:
        """Its values are a pair's verdicts, as a and b or first and second are."""
        end = meaning(self.labels.labels[0]) if self.kind == "labels" and self.labels else None
        return bool(end and end.family in (PAIR, SLOT))

    @property
    def holds_verdicts(self) -> bool:
        """As pass and fail are, where yes and no may answer anything."""
        end = meaning(self.labels.labels[-1]) if self.kind == "labels" and self.labels else None
        return bool(end and _VERDICTS.intersection(end.family.split()))

    @property
    def numbers_a_side(self) -> bool:
        """Its values could be a pair's verdicts, as 1 and 2 with 0 for neither."""
        return self.kind == "numbers" and 2 in self.numbers and {*self.numbers} <= {0, 1, 2}

    @property
    def picks_a_side(self) -> bool:
        worded = self.words & names.WINNER and {*self.numbers} <= {0, 1, 2}
        return bool(worded or "winner" in self.words) and not self.words & {"a", "b"}

    @property
    def is_plainly_a_score(self) -> bool:
        """`score`, `scores` and `score_2` are scores, whatever their values are."""
        return bool(re.fullmatch(r"scores?(?:_?\d+)?", self.name))

    @cached_property
    def could_be_rated(self) -> bool:
        described = self.words & (
            names.REASONING | names.words("note notes name type category kind")
        )
        if self.kind != "text" and self.is_plainly_a_score:
            return True
        if self.is_measure or (described and self.kind not in ("numbers", "labels")):
            return False
        return self.could_be_scores or (self.kind == "names" and "winner" in self.words)

    @property
    def could_be_judged(self) -> bool:
        return self.could_be_rated and not (self.by_people or self.is_reference)

    def shares_scale(self, others: Iterable["Column"]) -> bool:
        return any(self._is_on_the_scale_of(other) for other in others if other is not self)

    def is_just_like(self, other: "Column") -> bool:
        """Its values could be mistaken for the other's: the same labels, or the same numbers."""
        if self.kind != "numbers" or other.kind != "numbers":
            mine, theirs = ({cell.casefold() for cell in c.counts} for c in (self, other))
            return self.kind == other.kind and (
                bool(mine & theirs) or (self.names_a_side and other.names_a_side)
            )
        whole, whole_too = (not (c.numbers * 2 % 1).any() for c in (self, other))
        return self.top == other.top and whole == whole_too and len(self.counts) > 1

    def is_on(self, scale: Scale | None) -> bool:
        if scale is None:
            return False
        if scale.labels:
            return any(level_of(cell, scale) is not None for cell in self.counts)
        return self.kind == "numbers" and scale.contains(self.numbers).mean() > 0.9

    def _is_on_the_scale_of(self, other: "Column") -> bool:
        if self.kind == other.kind == "numbers":
            graded = (
                min(self.numbers.min(), other.numbers.min()) >= 1 or min(self.top, other.top) > 1
            )
            return self.top == other.top or (graded and max(self.top, other.top) <= 10)
        if self.is_two_way and other.is_two_way:
            return True
        mine, theirs = ({cell.casefold() for cell in c.counts} for c in (self, other))
        return self.could_be_scores and other.could_be_scores and bool(mine & theirs)

    @cached_property
    def _answers(self) -> AnswerReader:
        return AnswerReader(self.cells[:: max(len(self.cells) // _ANSWERS_READ, 1)])


@per_study
def survey(table: Table) -> dict[str, Column]:
    """Every column but those of log-probabilities."""
    rows = min(_SAMPLE_ROWS, max(_SAMPLE_CELLS // table.cells.shape[1], _FEWEST_ROWS))
    sample = table.cells
    if len(sample) > rows:
        sample = sample.iloc[np.sort(np.random.default_rng(0).choice(len(sample), rows, False))]
    leaves = Counter(title.rpartition(".")[2] for title in sample)
    return {
        title: Column(
            title,
            [
                cell
                for cell in cells.tolist()
                if len(cell) > _LONGEST_NAME or cell.lower() not in MISSING
            ],
            names.plain_name(leaf) if leaves[leaf := title.rpartition(".")[2]] == 1 else "",
        )
        for title, cells in sample.items()
        if not names.LOGPROB.fullmatch(title)
    }


def titles(columns: Iterable[Column]) -> list[str]:
    return [column.title for column in columns]


def logprob_columns(table: Table) -> dict[str, str]:
    """The level that each log-probability column is for."""
    matches = (names.LOGPROB.fullmatch(column) for column in table.cells)
    return {match[0]: match[1] for match in matches if match}


def find_column(table: Table, name: str) -> str | None:
    """By its title, however it is capitalised or spaced, or by its number."""
    columns = list(table.cells.columns)
    if name in columns:
        return name
    alike = [column for column in columns if names.plain_name(column) == names.plain_name(name)]
    if alike:
        return alike[0]
    return columns[int(name) - 1] if name.isdecimal() and 0 < int(name) <= len(columns) else None


def listed_columns(table: Table) -> str:
    columns = [column[:40] for column in table.cells.columns]
    return ", ".join(columns[:20]) + (", ..." if len(columns) > 20 else "")


def failed_rows(table: Table, title: str) -> Bools:
    """Where a column such as `judge_error` is set, or one such as `parse_ok` is not."""
    cells = table.coded(title).array
    return np.array([flags_failure(title, cell) for cell in cells.categories], bool)[cells.codes]
