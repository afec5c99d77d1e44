"""What a team pinned, noted and concluded about a study.

Every change names what it changes and what its author saw, so it can be made to the review as it
is now, whatever someone else did meanwhile.
"""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, StringConstraints, model_validator

from judgeviz.errors import InputError
from judgeviz.numerals import day_name
from judgeviz.study.batch import now

MOST_PINS = 100
# The settings of a link that change what its figures are about.
_FILTERS = {
    "criterion": "Criterion: {1}",
    "value": "Only items where {0} is {1}",
    "contains": 'Only items whose {0} contains "{1}"',
    "pass_at": "A score of {1} or better counts as a pass",
}


class _Signed(BaseModel):
    model_config = ConfigDict(frozen=True)

    author: str = ""
    made: datetime = Field(default_factory=now)

    @property
    def signature(self) -> str:
        return ", ".join(filter(None, (self.author, day_name(self.made))))


@dataclass(frozen=True)
class Opinion:
    """One judge on one item. `reasons` are its distinct reasonings, each under its run's
    verdict. `swapped` has the verdicts that it gave with a pair's second response shown first."""

    label: str
    verdicts: str
    wrong: bool
    reasons: list[tuple[str, str]]
    swapped: tuple[str, ...] = ()


@dataclass(frozen=True)
class ReadItem:
    """An item as people read it, with what gold and the judges made of it."""

    id: str
    gold: str
    facts: dict[str, str]
    context: dict[str, str]
    responses: dict[str, str]
    opinions: list[Opinion]
    gold_name: str = "Gold"


@dataclass(frozen=True)
class PinnedTable:
    titles: list[str]
    rows: list[list[str]]
    quotes_items: bool = False


class Pin(_Signed):
    """A chart, a table or an item as it was drawn. `page` and `settings` are the link that draws it
    afresh, and `verdict` and `caption` are what that page said above and below it. `judge` is
    whom a table is about, where it does not say so itself."""

    id: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{1,32}$")] = Field(
        default_factory=lambda: secrets.token_hex(8)
    )
    title: str
    judge: str = ""
    note: str = ""
    verdict: str = ""
    caption: str = ""
    page: Annotated[str, StringConstraints(pattern=r"^[a-z]{1,32}$")]
    settings: dict[str, list[str]] = Field(default_factory=dict)
    figure: dict[str, Any] = Field(default_factory=dict)
    table: PinnedTable | None = None
    item: ReadItem | None = None
    shows_gold: bool = False

    @model_validator(mode="before")
    @classmethod
    def _follows_its_view(cls, stored: Any) -> Any:
        """Head to head, the only chart of the Review page, is on Compare."""
        if isinstance(stored, dict) and stored.get("page") == "review":
            settings = {k: v for k, v in dict(stored.get("settings", {})).items() if k != "tab"}
            return stored | {"page": "compare", "settings": settings}
        return stored

    @property
    def is_chart(self) -> bool:
        return self.table is None and self.item is None

    @property
    def quotes_items(self) -> bool:
        return bool(self.item or (self.table and self.table.quotes_items))

    @property
    def facts(self) -> list[str]:
        """Whom and which items it is about, and who pinned it."""
        chosen = {name: ", ".join(values) for name, values in self.settings.items()}
        column = chosen.get("slice", "")
        facts = [f"Judge: {self.judge}"] if self.judge else []
        facts += [f.format(column, chosen[name]) for name, f in _FILTERS.items() if name in chosen]
        return [*facts, self.signature]


class Conclusion(_Signed):
    """What the team decided. `chosen` names a condition or a recipe, if it chose one.

    `condition` is a chosen condition's id, since its name changes as the study grows. `recipe` is
    the text of a chosen recipe's file, and `judge_file` that of a chosen judge file. `gain` says
    what that recipe or judge gained, as the team saw it, and `metrics` are those that it names.
    """

    text: str = ""
    chosen: str = ""
    condition: str = ""
    recipe: str = ""
    judge_file: str = ""
    gain: str = ""
    metrics: list[str] = []

    @property
    def headline(self) -> str:
        """The team's own words, where it wrote any."""
        return self.text.partition("\n")[0] or f"Decided: use {self.chosen}."

    @property
    def detail(self) -> str:
        judge = f"Use {self.chosen}." if self.text and self.chosen else ""
        return "\n".join(filter(None, (self.text.partition("\n")[2].strip(), judge)))


class AcceptedChange(_Signed):
    """A change in a judge over time that the team knows of, so that it raises no more alarms."""

    judge: str
    criterion: str = ""
    since: date
    note: str = ""


class HeldOutUse(_Signed):
    """One look at a criterion's held-out items, to prove the prompt that `version` names.
    `search` is the record of the search that led to it. A version was `chosen` if that search
    picked it over the first."""

    criterion: str = ""
    version: str = ""
    chosen: bool = False
    search: dict[str, Any] = {}


class Review(BaseModel):
    """Conclusions are only ever added, and the last one stands. `title` is the report's, and
    `prices` has the cost of one call to each judge."""

    model_config = ConfigDict(frozen=True)

    pins: tuple[Pin, ...] = Field(default=(), max_length=MOST_PINS)
    conclusions: tuple[Conclusion, ...] = ()
    # Ids of pins, so that an older copy of the review does not bring them back.
    removed: tuple[str, ...] = ()
    title: str = ""
    prices: dict[str, float] = {}
    accepted_changes: tuple[AcceptedChange, ...] = ()
    held_out_uses: tuple[HeldOutUse, ...] = ()
    # Ids of the versions that a search tested on the held-out items, and did not keep.
    rejected_versions: tuple[str, ...] = ()

    @model_validator(mode="after")
    def _ids_differ(self) -> Self:
        if len({pin.id for pin in self.pins}) < len(self.pins):
            raise ValueError("two pins have the same id")
        return self

    @property
    def is_searching(self) -> bool:
        """Whether a search for a better prompt has come since the team's last decision."""
        searched, decided = (
            max((entry.made.timestamp() for entry in entries), default=0)
            for entries in (self.held_out_uses, self.conclusions)
        )
        return searched > decided

    def pinned(self, pin: Pin) -> Self:
        return self if self._find(pin) else self._with_pins([*self.pins, pin])

    def edited(self, seen: Pin, title: str, note: str) -> Self:
        """Where someone else rewrote the same text, both are kept. A pin that was removed
        meanwhile comes back."""
        now = self._find(seen) or seen
        texts = {
            "title": _merged(seen.title, now.title, title, " / "),
            "note": _merged(seen.note, now.note, note, "\n\n"),
        }
        pins = {pin.id: pin for pin in self.pins} | {seen.id: now.model_copy(update=texts)}
        return self._with_pins(list(pins.values()))

    def moved(self, seen: Pin, places: int) -> Self:
        if (now := self._find(seen)) is None:
            return self
        others = [pin for pin in self.pins if pin is not now]
        others.insert(max(0, self.pins.index(now) + places), now)
        return self._with_pins(others)

    def unpinned(self, seen: Pin) -> Self:
        now = self._find(seen)
        if now and (now.title, now.note) != (seen.title, seen.note):
            raise InputError("Someone has just edited this pin, so it was kept. Read it first.")
        kept = self._with_pins([pin for pin in self.pins if pin is not now])
        return kept.model_copy(update={"removed": tuple(dict.fromkeys([*self.removed, seen.id]))})

    def with_ids(self, ids: Mapping[str, str]) -> Self:
        """After these conditions have got other ids, as they do on another scale."""
        uses = tuple(
            use.model_copy(update={"version": ids.get(use.version, use.version)})
            for use in self.held_out_uses
        )
        conclusions = tuple(
            one.model_copy(update={"condition": ids.get(one.condition, one.condition)})
            for one in self.conclusions
        )
        rejected = tuple(ids.get(version, version) for version in self.rejected_versions)
        changed = {"held_out_uses": uses, "conclusions": conclusions, "rejected_versions": rejected}
        return self.model_copy(update=changed)

    def with_verdict_on(self, version: str, kept: bool) -> Self:
        rejected = {*self.rejected_versions} - {version} | (set() if kept else {version})
        return self.model_copy(update={"rejected_versions": tuple(sorted(rejected))})

    def concluded(self, conclusion: Conclusion) -> Self:
        return self.model_copy(update={"conclusions": (*self.conclusions, conclusion)})

    def joined(self, other: "Review") -> Self:
        """This review, and what only the other has."""
        new = [pin for pin in other.pins if not self._find(pin) and pin.id not in self.removed]
        return self._with_pins([*self.pins, *new]).model_copy(
            update={
                "title": self.title or other.title,
                "prices": other.prices | self.prices,
                "conclusions": _in_turn(self.conclusions, other.conclusions),
                "accepted_changes": _in_turn(self.accepted_changes, other.accepted_changes),
                "held_out_uses": _in_turn(self.held_out_uses, other.held_out_uses),
                "rejected_versions": tuple(
                    sorted({*self.rejected_versions, *other.rejected_versions})
                ),
            }
        )

    def _find(self, seen: Pin) -> Pin | None:
        return next((pin for pin in self.pins if pin.id == seen.id), None)

    def _with_pins(self, pins: list[Pin]) -> Self:
        if len(pins) > MOST_PINS:
            raise InputError(f"A study holds at most {MOST_PINS} pins. Remove one first.")
        return self.model_copy(update={"pins": tuple(pins)})


def _merged(seen: str, theirs: str, mine: str, between: str) -> str:
    if mine == seen:
        return theirs
    return mine if theirs in (seen, mine) else between.join(filter(None, (theirs, mine)))


def _in_turn(mine: Sequence[_Signed], theirs: Sequence[_Signed]) -> tuple[_Signed, ...]:
    both = [*mine, *(entry for entry in theirs if entry not in mine)]
    return tuple(sorted(both, key=lambda entry: entry.made.timestamp()))
