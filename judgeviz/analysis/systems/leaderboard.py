"""A ranking of systems as users get it: its figures, its sentences, a table and JSON."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from judgeviz.analysis.systems.standings import Order, System
from judgeviz.metrics.metric import Quantity
from judgeviz.study.condition import Condition
from judgeviz.tables import as_html, as_text, tidy


@dataclass(frozen=True, repr=False)
class Leaderboard:
    """Systems best first, in the units of `measure`. `withheld` says why nothing is corrected."""

    condition: Condition
    measure: Quantity
    systems: list[System]
    orders: list[Order]
    withheld: str | None
    headline: str
    notes: tuple[str, ...]

    def __repr__(self) -> str:
        return as_text([self.message], self.table())

    def _repr_html_(self) -> str:
        return as_html([self.message], self.table())

    @property
    def message(self) -> str:
        return " ".join([self.headline, *self.notes])

    def table(self) -> pd.DataFrame:
        """As text."""
        written = self.measure.with_interval
        table = pd.DataFrame(
            {"Rank": " to ".join(map(str, dict.fromkeys(s.ranks))), "System": s.name}
            | {"Items": f"{s.items:,}", "Labelled": f"{s.labelled:,}"}
            | {"The judge": written(s.raw, ""), "Corrected": written(s.corrected, "")}
            for s in self.systems
        )
        return table.drop(columns=["Rank", "Corrected"] if self.withheld else [])

    def to_frame(self) -> pd.DataFrame:
        return tidy(
            {"system": s.name, "items": s.items, "labelled": s.labelled, "raw": s.raw}
            | {"corrected": s.corrected, "best_rank": s.ranks[0], "worst_rank": s.ranks[1]}
            for s in self.systems
        )

    def to_dict(self) -> dict[str, Any]:
        named = {"criterion": self.condition.criterion}
        said = {"judge": self.condition.id, "measure": self.measure.title, "message": self.message}
        return {
            "systems": [
                named
                | {"system": s.name, "items": s.items, "labelled": s.labelled}
                | {"raw": s.raw.to_dict(), "corrected": s.corrected.to_dict()}
                | {"rank": {"low": s.ranks[0], "high": s.ranks[1]}}
                for s in self.systems
            ],
            "pairs": [
                named
                | {"a": o.a, "b": o.b, "difference": o.difference.to_dict(), "clear": o.clear}
                | {"raw": o.raw.to_dict(), "backwards": o.backwards}
                for o in self.orders
            ],
            "verdicts": [named | said | {"withheld": self.withheld}],
        }
