"""What the user says of the files that are read, wherever they say it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, get_args

from judgeviz.errors import InputError
from judgeviz.ingest.lists import MEMBER
from judgeviz.ingest.names import FILE
from judgeviz.ingest.roles.catalogue import SCORE_ROLES, SHAREABLE, Chosen
from judgeviz.study.scale import Scale

Columns = Mapping[str, str | Sequence[str]]
Repeats = Literal["runs", "items", "last"]
EVERY_CRITERION = "all"


@dataclass(frozen=True)
class ReadOptions:
    """The keywords of `read_study`, and what only the Data page can say.

    `columns` holds for each file that has those columns, and `gold_columns` for the gold file
    alone. `rater` names who gave a gold file's ratings, and `corrects` says that they replace any
    from that rater.
    """

    scale: str | Scale | None = None
    gold_scale: str | Scale | None = None
    nominal: bool = False
    humans: Sequence[str] = ()
    columns: Chosen = field(default_factory=dict)
    sheet: str | None = None
    header_row: int | None = None
    scales: Mapping[str, str] = field(default_factory=dict)
    gold_criterion: str | None = None
    repeats: Repeats | None = None
    answer_pattern: str | None = None
    salvage: bool = False
    pass_at: str | float | None = None
    gold_columns: Chosen = field(default_factory=dict)
    rater: str | None = None
    corrects: bool = False

    def __post_init__(self) -> None:
        for scale in (self.scale, self.gold_scale):
            if not isinstance(scale, str | Scale | None):
                raise InputError(f'{scale!r} is not a scale. Give text such as "1-5", or a Scale.')
            if isinstance(scale, Scale) and not scale.ordered:
                object.__setattr__(self, "nominal", True)
        if self.repeats not in (None, *get_args(Repeats)):
            raise InputError(
                f'Repeats can be {", ".join(get_args(Repeats))}, not "{self.repeats}".'
            )

    @property
    def each_file(self) -> str | None:
        """The role that a file's name plays."""
        return next((role for role, names in self.columns.items() if [*names] == [FILE]), None)

    @property
    def by_member(self) -> list[str] | None:
        """Where each member of a cell's list is an item, the columns that tell rows apart."""
        ids = self.columns.get("item", [])
        return [column for column in ids if column != MEMBER] if MEMBER in ids else None

    @property
    def chosen(self) -> Chosen:
        """`columns`, with real columns only."""
        return {
            role: [] if role == self.each_file else names
            for role, names in self.columns.items()
            if MEMBER not in names
        }

    def changed(self, **changes: Any) -> "ReadOptions":
        """Mappings are added to. A column that takes a role loses the one that it had."""
        for name in changes.keys() & {"columns", "gold_columns"}:
            changes[name] = _remapped(getattr(self, name), changes[name] or {})
        if "scales" in changes:
            changes["scales"] = {**self.scales, **changes["scales"]}
        return replace(self, **changes)

    def parsed(self, scale: str | Scale | None) -> Scale | None:
        if isinstance(scale, Scale):
            return replace(scale, ordered=not self.nominal)
        return Scale.parse(scale, self.nominal) if scale else None


def _remapped(before: Chosen, changes: Columns) -> Chosen:
    changed = {
        r: [names] if isinstance(names, str) else list(names) for r, names in changes.items()
    }
    scored = any(changed.get(role) for role in SCORE_ROLES)
    kept = {}
    for role, names in before.items():
        taken = [c for r, new in changed.items() if not {r, role} <= {*SHAREABLE} for c in new]
        if not (scored and role in SCORE_ROLES):
            kept[role] = [name for name in names if name not in taken]
    return kept | changed
