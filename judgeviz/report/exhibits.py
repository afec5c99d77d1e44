"""A chart or a table as the report's template takes it."""

import base64
from dataclasses import dataclass
from typing import Any

import pandas as pd
import plotly.graph_objects as go

from judgeviz.charts.snapshot import snapshot
from judgeviz.report.spreadsheet import spreadsheet
from judgeviz.storage.files import file_stem


@dataclass(frozen=True)
class ChartExhibit:
    title: str
    note: str
    figure: go.Figure

    @property
    def name(self) -> str:
        return file_stem(self.title)

    @property
    def stored(self) -> dict[str, Any]:
        return snapshot(self.figure)


@dataclass(frozen=True)
class TableExhibit:
    """The download holds `exact` if there is one: the same rows, with every number in full."""

    title: str
    note: str
    frame: pd.DataFrame
    exact: pd.DataFrame | None = None

    @property
    def name(self) -> str:
        return file_stem(self.title)

    @property
    def rows(self) -> list[list[str]]:
        return self.frame.astype("str").fillna("").to_numpy().tolist()

    @property
    def csv(self) -> str:
        content = spreadsheet(self.frame if self.exact is None else self.exact)
        return f"data:text/csv;base64,{base64.b64encode(content).decode()}"
