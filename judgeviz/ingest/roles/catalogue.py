"""The roles that a column can play."""

from collections.abc import Mapping, Sequence

Roles = dict[str, list[str]]
Chosen = Mapping[str, Sequence[str]]

ROLES = {
    "item": "What was judged. Several columns together make one id.",
    "judge": "Who gave the score.",
    "score": "The score. Several columns are repeated runs.",
    "judges": "One column for each judge, named after it.",
    "criteria": "One column for each criterion, named after it.",
    "systems": "One column for each system's response, named after the system.",
    "answer": "The judge's raw text. Without a score column, the score is read from it.",
    "gold": "Reference ratings. Several columns are several raters, or one for each criterion.",
    "run": "Which repetition this is.",
    "system": "What produced the judged response. Each system's response is an item of its own.",
    "prompt": "What the judged system was asked.",
    "response": "The judged text. Another response is another item.",
    "reasoning": "Why the judge gave the score.",
    "variant": "The judge's prompt or rubric.",
    "criterion": "The quality that was rated.",
    "scale": "The range on offer, such as 1-5.",
    "temperature": "The judge's sampling temperature.",
    "settings": "Anything else that sets conditions apart, such as top-p.",
    "shown": "What an experiment showed: the changed text, or the levels in the order offered.",
    "group": "What items share, such as their article. Intervals resample whole groups.",
    "time": "When the judge answered, or how many seconds it took.",
    "cost": "What the judge's answer cost.",
    "order": "Of a pair: ab or ba, as its responses were shown.",
    "response_a": "A pair's first response.",
    "response_b": "A pair's second response.",
    "system_a": "What produced a pair's first response.",
    "system_b": "What produced a pair's second response.",
}
SCORE_ROLES = ("score", "judges", "criteria", "systems")
CONDITION_ROLES = ("judge", "variant", "criterion", "scale", "temperature", "settings", "order")
SYSTEM_ROLES = ("system", "system_a", "system_b")
TEXT_ROLES = ("prompt", "response", "response_a", "response_b")
TAKES_SEVERAL = ("item", *SCORE_ROLES, "gold", "settings", "system", "reasoning")
GOLD_FILE_ROLES = (
    "item",
    "judge",
    "gold",
    "criterion",
    "scale",
    "group",
    *SYSTEM_ROLES,
    *TEXT_ROLES,
)
# A column may be in the id and also say something of the item.
SHAREABLE = ("item", "group", *SYSTEM_ROLES, *TEXT_ROLES)
