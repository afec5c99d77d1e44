"""What the names of columns and files say of their roles."""

import re
from collections.abc import Sequence
from functools import lru_cache

from judgeviz.errors import InputError

SYNONYMS = {
    "item": "item item_id id uid example_id sample_id response_id case_id key",
    "judge": "judge judge_name judge_model judge_id model model_name rater raters rater_id "
    "annotator annotator_id evaluator grader llm",
    "variant": "variant rubric rubric_type prompt_name prompt_id prompt_version template prompt",
    "criterion": "criterion criteria aspect dimension metric",
    "scale": "scale range",
    "temperature": "temperature temp",
    "run": "run run_id repeat repetition trial epoch attempt iteration seed",
    "score": "score scores judge_score llm_score model_score judge_rating llm_rating rating "
    "ratings grade verdict prediction predicted",
    "answer": "answer answers raw_answer judge_answer judge_output raw_output raw",
    "gold": "gold gold_score gold_label gold_rating human human_score human_rating human_label "
    "human_scores human_ratings "
    "human_avg human_mean ground_truth truth true_score reference_score expert label",
    "group": "group group_id cluster article",
    "settings": "top_p order noise noise_level snr options",
    "shown": "shown shown_text",
}
# These name an experiment only where they differ between the rows of an item.
EXPERIMENTAL = ("noise", "noise_level", "snr", "options", "shown", "shown_text")
NUMBERED = {
    "score": re.compile(r"(?:score|run|rating|llm|trial)_?\d+"),
    "gold": re.compile(r"(?:gold|human|expert|rater|annotator)_?\d+"),
}
LOGPROB = re.compile(r"(?:logprob[_ ]|logprobs?\.(?=\s*-?\d+$))\s*(.+)", re.IGNORECASE)

_KNOWN = frozenset(name for names in SYNONYMS.values() for name in names.split())
_SCORES = frozenset(f"{SYNONYMS['score']} {SYNONYMS['answer']}".split())

# In a mapping, this stands for the file's name: `--map run=@file`.
FILE = "@file"
FILE_ROLES = ("judge", "run", "variant", "criterion")

_RUN = re.compile(r"(?i)(.*?)[-_. ]*(?<![a-z])((?:run|trial|seed|repeat|rep|epoch)[-_ ]?\d+)")
_UNNAMED = "judge"


@lru_cache(maxsize=2**14)
def plain_name(title: str) -> str:
    """`Human Score` and `humanScore` as `human_score`."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", "_", title.strip())
    return re.sub(r"[\s_.-]+", "_", spaced).strip("_").lower()


def names_a_score(title: str) -> bool:
    return plain_name(title) in _SCORES


def is_known_name(title: str) -> bool:
    name = plain_name(title)
    numbered = any(pattern.fullmatch(name) for pattern in NUMBERED.values())
    return name in _KNOWN or numbered or name.endswith("_id") or bool(LOGPROB.fullmatch(title))


def named_by_files(stems: Sequence[str], role: str | None) -> list[dict[str, str]]:
    """Each file's roles. Unless told, names such as `gpt-4o_run2` give a judge and its run, and
    any others a judge."""
    if role not in (None, *FILE_ROLES):
        raise InputError(f"A file's name can be a {', '.join(FILE_ROLES)}, and not the {role}.")
    runs = [match for stem in stems if (match := _RUN.fullmatch(stem))]
    if role in (None, "run") and len(runs) == len(set(stems)) == len(stems) > 1:
        return [{"judge": match[1] or _UNNAMED, "run": match[2]} for match in runs]
    return [{"judge": _UNNAMED, role or "judge": stem} for stem in stems]
