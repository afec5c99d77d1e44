"""The column names that say what a column is. Earlier names win over later ones."""

import re
from functools import lru_cache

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
