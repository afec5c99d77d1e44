"""The signs that a script gave its default score, because its call to the judge had failed."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from judgeviz.arrays import Bools, Floats, Ints
from judgeviz.ingest import names
from judgeviz.ingest.answers.words import REASONS
from judgeviz.ingest.formats.records import cell_text
from judgeviz.numerals import BLANK
from judgeviz.study.customary import meaning, truth_of

_MARK = -1
# A column or a key of such a name surely says whether the call failed.
FAILURE_FLAG = re.compile(
    r"(?:judge|parse|parsing|eval)_(?:error|failure|failed)|parse_ok|parsed|parse_success|judge_ok"
)
_NO_FAILURE = BLANK | names.SUCCESS | {"none"}
_LONGEST_FLAG = 40
# How scripts record a call that failed, beside a score that is only their default.
_CALL_FAILED = (
    r"(?:judge|api|llm)[ _]?(?:call )?(?:error|fail\w*)(?: ?[:(]|\.?(?![^\"]))|error code: ?\d"
    r"|all (?:\w+ )?(?:models|judges|providers|attempts|retries) failed(?! to)"
)
# A judge of code or of JSON may say these of the response, so they can be turned off.
_FAILURE = (
    rf"(?i)^\W*(?:{_CALL_FAILED}"
    r"|(?:judge|api|parse|parsing|json|llm|eval(?:uation)?)[ _]?(?:call )?(?:error|fail)"
    r"|(?:failed|unable) to (?:parse|score|extract score|get (?:a )?response)|could not parse"
    r"|(?:error|exception) (?:\w+ ){0,2}(?:judg|eval|pars|scor|grad|llm|api)\w*"
    r"(?: response)?(?::|\.?$)"
    r"|(?:default|fallback) (?:score|rating|verdict|evaluation)\b"
    r"|(?:error|exception)\b.{0,40}"
    r"(?:rate.?limit|timed? ?out|connection|\b[45]\d\d\b|json|\w+error))"
)
_SURELY_A_CALLS = re.compile(rf"(?i){_CALL_FAILED}|rate.?limit|\bapi ?time|\bhttp ?429")
_REASON_KEYS = "|".join(sorted(REASONS))
_IN_JSON = re.compile(
    rf'(?i)"(?:{_REASON_KEYS})": ?"(?P<error>[^\w"]*+(?:{_CALL_FAILED})(?:[^"\\]|\\.)*+)'
)
# A sentence that no other row has, and that says nothing of a call, is the judge's own remark.
_SENTENCE = r"(?:[^\s:\d]+ ){5}[^:\d]*"
_OF_A_CALL = (
    r"(?i)\b(?:judg|grad|eval|api\b|llm|model|server|respon|output|scor|rating|default|fallback"
    r"|attempt|retr[iy]|timed out)"
)


def without_failure_marks(numbers: Floats) -> Floats:
    """With NaN for -1, where no step of the scale lies beside it."""
    others = numbers[np.isfinite(numbers) & (numbers != _MARK)]
    if not len(others) or others.min() < 0 or (others == 1).all():
        return numbers
    is_apart = others.min() > 0 or (others % 1).any()
    return np.where(numbers == _MARK, np.nan, numbers) if is_apart else numbers


def report_a_failure(reasons: pd.Index, times_given: Ints) -> Bools:
    """Which of these distinct texts are an error, in the place of the judge's reasoning."""
    failed = np.array(reasons.str.slice(0, 80).str.contains(_FAILURE))
    suspects = reasons[failed]
    is_a_remark = suspects.str.fullmatch(_SENTENCE) & ~suspects.str.contains(_OF_A_CALL)
    failed[failed] = ~(is_a_remark & (times_given[failed] == 1))
    return failed


def failure_in(answer: str) -> str:
    """The error that a JSON answer gives as its reasoning, if any. A function's answer comes with
    no way to overrule this, so only the surest forms count."""
    match = _IN_JSON.search(answer) if answer[:20].lstrip().startswith(("{", "`")) else None
    return match["error"] if match else ""


def flags_failure(title: str, cell: str) -> bool:
    """Whether a flag such as `judge_error` is set, or one such as `parse_ok` is not."""
    cell = cell[:_LONGEST_FLAG].lower()
    if names.SUCCESS.intersection(names.words_of(title)):
        return truth_of(cell) is False or meaning(cell) == meaning("fail")
    return truth_of(cell) is not False and cell not in _NO_FAILURE


def failure_among(record: Mapping[str, object]) -> str:
    """The key and value by which a function's result says that its call failed, if one does.

    Nobody can be asked, so only the surest forms count: `parsed` may hold the verdict, and a plain
    `error` may be the judged code's.
    """
    for key, value in record.items():
        name, cell = names.plain_name(key), "" if value in ([], {}) else cell_text(value)
        is_a_flag = FAILURE_FLAG.fullmatch(name) and name != "parsed"
        is_a_calls = name in ("error", "exception") and _SURELY_A_CALLS.search(cell[:200])
        if (is_a_flag or is_a_calls) and flags_failure(key, cell):
            return f"{key}: {cell}"
    return ""
