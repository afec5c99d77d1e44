"""How a table is read as a study: each column's role, the scales, and which end is good."""

from collections import abc
from dataclasses import replace
from typing import Any, Final, Literal, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from judgeviz.errors import InputError
from judgeviz.study.customary import starts_with_the_second
from judgeviz.study.scale import Scale
from judgeviz.validation import explain

Roles = dict[str, list[str]]
Columns = abc.Mapping[str, str | abc.Sequence[str]]
Repeats = Literal["runs", "items", "last"]
Dates = Literal["day-first", "month-first"]
# A result that looks like a misreading, and that the user may say is right.
Oddity = Literal[
    "cut-short", "disagreement", "flag", "one-item", "other-texts", "row-ids", "same-gold"
]

EVERY_CRITERION = "all"
# In place of a column, these stand for each file's name and for each member of a row's lists.
FILE, MEMBER = "@file", "@member"
# In place of a sheet's name, this stands for all of a workbook's tables as one.
EVERY_SHEET = "@all"

ROLES = {
    "item": "What was judged. Several columns together make one id.",
    "judge": "Who gave the score.",
    "score": "The score. Several columns are repeated runs.",
    "judges": "One column for each judge, named after it.",
    "criteria": "One column for each criterion, named after it.",
    "systems": "One column for each system's response, named after the system.",
    "orders": "One column for each order that a pair was shown in, the original one first.",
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
    "failed": "Marks the rows on which the judge's call failed. Their scores do not count.",
    "other": "None of these. The column is kept, to read and to slice by.",
}
SCORE_ROLES = ("score", "judges", "criteria", "systems", "orders")
CONDITION_ROLES = ("judge", "variant", "criterion", "scale", "temperature", "settings", "order")
SYSTEM_ROLES: Final = ("system", "system_a", "system_b")
TextRole = Literal["prompt", "response", "response_a", "response_b"]
RESPONSE_ROLES: tuple[TextRole, ...] = ("response", "response_a", "response_b")
# An item is another one if any of these differs: "Yes" may answer many questions.
TEXT_ROLES: tuple[TextRole, ...] = ("prompt", *RESPONSE_ROLES)
TAKES_SEVERAL = ("item", *SCORE_ROLES, "gold", "settings", "system", "reasoning", "failed", "other")
GOLD_FILE_ROLES = (
    "item",
    "judge",
    "gold",
    "criterion",
    "scale",
    "group",
    *SYSTEM_ROLES,
    *TEXT_ROLES,
    "other",
)
# A column may be in the id and also say something of the item.
SHAREABLE = ("item", "group", *SYSTEM_ROLES, *TEXT_ROLES)

_NAME_LISTS = ("humans", "lower_is_better", "higher_is_better", "reversed_gold", "accept")


class Mapping(BaseModel):
    """What has been said of some files. Whatever it leaves out is proposed from the files.

    `columns` gives each role its columns, in every file that has them, and `gold_columns` does so
    for a file of gold alone. The lists of directions and `reversed_gold` name criteria, or "all".
    """

    model_config = ConfigDict(frozen=True, extra="forbid")

    sheet: str | None = None
    header_row: int | None = None
    encoding: str | None = None
    separator: str | None = None
    dates: Dates | None = None
    scale: str | Scale | None = None
    gold_scale: str | Scale | None = None
    nominal: bool = False
    lower_is_better: list[str] = []
    higher_is_better: list[str] = []
    reversed_gold: list[str] = []
    humans: list[str] = []
    rater: str | None = None
    gold_criterion: str | None = None
    repeats: Repeats | None = None
    answer_pattern: str | None = None
    shown_to_raters: list[str] | None = None
    accept: list[Oddity] = []
    scales: dict[str, str] = {}
    columns: Roles = {}
    gold_columns: Roles = {}

    @model_validator(mode="before")
    @classmethod
    def _as_people_write_it(cls, given: Any) -> Any:
        """One name may stand for a list of one, and an unordered `Scale` says nominal."""
        if not isinstance(given, dict):
            return given
        values = given | {key: _as_list(given[key]) for key in _NAME_LISTS if key in given}
        for key in ("columns", "gold_columns"):
            if isinstance(given.get(key), abc.Mapping):
                values[key] = {role: _as_list(titles) for role, titles in given[key].items()}
        for scale in (given.get("scale"), given.get("gold_scale")):
            if isinstance(scale, Scale) and not scale.ordered:
                values["nominal"] = True
        return values

    @classmethod
    def of(cls, **values: Any) -> Self:
        for scale in (values.get("scale"), values.get("gold_scale")):
            if not isinstance(scale, str | Scale | None):
                raise InputError(f'{scale!r} is not a scale. Give text such as "1-5", or a Scale.')
        try:
            return cls(**values)
        except ValidationError as why:
            raise InputError(f"In the mapping, {explain(why)}.") from why

    @property
    def said(self) -> dict[str, Any]:
        """The keys that are not left to be proposed."""
        fields = type(self).model_fields
        return {key: value for key, value in self if value != fields[key].default}

    @property
    def each_file(self) -> str | None:
        """The role that a file's name plays."""
        return next((role for role, titles in self.columns.items() if titles == [FILE]), None)

    @property
    def by_member(self) -> list[str] | None:
        """Where each member of a cell's list is an item, the columns that tell rows apart."""
        ids = self.columns.get("item", [])
        return [column for column in ids if column != MEMBER] if MEMBER in ids else None

    @property
    def chosen(self) -> Roles:
        """`columns`, with real columns only."""
        return {
            role: [] if role == self.each_file else titles
            for role, titles in self.columns.items()
            if MEMBER not in titles
        }

    def changed(self, **changes: Any) -> Self:
        """Tables are added to. A column that takes a role loses the one that it had."""
        given = self.of(**changes)
        for key in changes.keys() & {"columns", "gold_columns"}:
            changes[key] = _remapped(getattr(self, key), getattr(given, key))
        if "scales" in changes:
            changes["scales"] = self.scales | given.scales
        return self.of(**self.said | changes)

    def parsed(self, scale: str | Scale | None) -> Scale | None:
        if not scale:
            return None
        scale = scale if isinstance(scale, Scale) else Scale.parse(scale, self.nominal)
        scale = replace(scale, ordered=not self.nominal)
        return replace(scale, labels=scale.labels[::-1]) if starts_with_the_second(scale) else scale

    def named_scale(self, *names: str | None) -> Scale | None:
        """The scale declared for the first of these judges or criteria that has its own."""
        return self.parsed(next((self.scales[n] for n in names if n in self.scales), None))

    def check_scales_are_for(self, names: abc.Container[str | None]) -> None:
        """`names` are those of the judges and the criteria."""
        if unknown := [name for name in self.scales if name not in names]:
            raise InputError(
                f'A scale is given for "{unknown[0]}", which is no judge or criterion here.'
            )

    def is_lower_better(self, criterion: str) -> bool | None:
        """None where it does not say. A criterion's own name counts before "all"."""
        for name in (criterion, EVERY_CRITERION):
            if name in (*self.lower_is_better, *self.higher_is_better):
                return name in self.lower_is_better
        return None


def with_role(roles: Roles, title: str, role: str) -> Roles:
    """The roles that change when a column is given another.

    A table's scores are all laid out one way, so its other columns of scores change with it.
    """
    changed = {
        old: [t for t in titles if t != title] for old, titles in roles.items() if title in titles
    }
    sharing = SCORE_ROLES if role in SCORE_ROLES else (role,) if role in TAKES_SEVERAL else ()
    others = [other for each in sharing for other in roles.get(each, []) if other != title]
    if role in SCORE_ROLES:
        changed = {old: titles for old, titles in changed.items() if old not in SCORE_ROLES}
    return changed | {role: [*others, title]}


def _as_list(names: Any) -> Any:
    if isinstance(names, str):
        return [names] if names else []
    return [str(name) for name in names] if isinstance(names, abc.Iterable) else names


def _remapped(before: Roles, changed: Roles) -> Roles:
    scored = any(changed.get(role) for role in SCORE_ROLES)
    kept = {}
    for role, titles in before.items():
        taken = [c for r, new in changed.items() if not {r, role} <= {*SHAREABLE} for c in new]
        if not (scored and role in SCORE_ROLES):
            kept[role] = [title for title in titles if title not in taken]
    return kept | changed
