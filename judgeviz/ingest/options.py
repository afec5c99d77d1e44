"""What the user says of the files that are read, wherever they say it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from judgeviz.errors import InputError
from judgeviz.ingest.lists import MEMBER
from judgeviz.ingest.names import FILE
from judgeviz.ingest.roles import Chosen
from judgeviz.study.scale import Scale

Columns = Mapping[str, str | Sequence[str]]


@dataclass(frozen=True)
class ReadOptions:
    """`columns` holds for each file that has those columns, unless `gold_columns` is given.

    `each_file` is the role that a file's name plays. With `by_member`, each member of a cell's
    list is an item, told apart by those columns. `rater` names who gave a gold file's ratings, and
    `corrects` says that they replace any from that rater. `salvage` opens a damaged study.
    """

    scale: str | Scale | None = None
    gold_scale: str | Scale | None = None
    nominal: bool = False
    humans: Sequence[str] = ()
    columns: Chosen = field(default_factory=dict)
    gold_columns: Chosen | None = None
    sheet: str | None = None
    each_file: str | None = None
    by_member: Sequence[str] | None = None
    rater: str | None = None
    corrects: bool = False
    salvage: bool = False

    def __post_init__(self) -> None:
        for scale in (self.scale, self.gold_scale):
            if not isinstance(scale, str | Scale | None):
                raise InputError(f'{scale!r} is not a scale. Give text such as "1-5", or a Scale.')
            if isinstance(scale, Scale) and not scale.ordered:
                object.__setattr__(self, "nominal", True)

    def with_columns(self, columns: Columns | None) -> "ReadOptions":
        """As people write them: one name or several, "@file" and "@member"."""
        chosen = {
            role: [names] if isinstance(names, str) else list(names)
            for role, names in (columns or {}).items()
        }
        each_file = next((role for role, names in chosen.items() if names == [FILE]), None)
        chosen |= {each_file: []} if each_file else {}
        by_member = None
        if MEMBER in chosen.get("item", []):
            by_member = [column for column in chosen.pop("item") if column != MEMBER]
        return replace(self, columns=chosen, each_file=each_file, by_member=by_member)

    def parsed(self, scale: str | Scale | None) -> Scale | None:
        if isinstance(scale, Scale):
            return replace(scale, ordered=not self.nominal)
        return Scale.parse(scale, self.nominal) if scale else None
