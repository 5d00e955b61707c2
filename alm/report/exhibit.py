"""An exhibit: one table, computed once, and how to present it. PDF, workbook and CSV all render this."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from html import escape
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
import pandas as pd

from alm.report.charts.specs import Chart, Lines, Panels, Scatter, panels_of
from alm.report.columns import Column, Unit, is_number
from esg.common.arrays import Floats
from esg.common.branding import Branding

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Layout = Literal["chart", "table", "beside", "below", "data"]


@dataclass(frozen=True, eq=False, kw_only=True, repr=False)
class Exhibit:
    """Rows are positions in `table`, from 0; its index is ignored.

    `layout` is "chart" (the default with a chart), "table" (the default without), the chart with the table
    "beside" or "below" it, or "data" (CSV and workbook, no page). A table that does not fit where it was
    asked for moves below the chart or to the next page, and a long one flows on under repeated headers.
    """

    name: str  # tables/<name>.csv, the sheet, and charts/<name>.svg and .png
    title: str  # a few words, for the contents
    table: pd.DataFrame
    section: str = ""
    headline: str = ""  # the page's one message; the title stands in for it
    columns: Mapping[str, Column] = field(default_factory=dict)  # others are headed by their own names
    row_units: Sequence[Unit | Column] | None = None  # one a row, for the columns that have no unit
    chart: Chart | Panels | None = None
    layout: Layout | None = None
    page_rows: Sequence[int] | None = None  # what the page's table shows; CSV, workbook and chart get all
    page_columns: Sequence[str] | None = None
    highlight: Sequence[int] = ()  # rows in bold on a tint: today's mix, a total
    takeaways: Sequence[str] = ()  # a few short sentences, beside the chart or under the table
    caption: str = ""  # small print: basis and source
    alt: str = ""  # the chart in words, for screen readers; by default its title and headline

    def __post_init__(self) -> None:
        object.__setattr__(self, "table", self.table.reset_index(drop=True))
        object.__setattr__(self, "layout", self.layout or ("chart" if self.chart else "table"))
        if fault := self._fault():
            raise ValueError(f"exhibit {self.name!r}: {fault}")

    def _fault(self) -> str | None:
        charts = panels_of(self.chart) if self.chart else ()
        named = [*self.columns, *self.shown_columns()]
        rows = [*(() if self.page_rows is None else self.page_rows), *self.highlight]
        for chart in charts:
            named += [name for name in (*chart.value_columns(), *chart.other_columns()) if name is not None]
            rows += [*(() if chart.rows is None else chart.rows), *getattr(chart, "totals", ())]
            rows += [mark.row for mark in getattr(chart, "marks", ())]
        if not re.fullmatch(r"[a-z0-9][a-z0-9_-]*", self.name):
            return "a name takes lower-case letters, digits, _ and - only"
        if not self.title.strip():
            return "it needs a title"
        if not self.table.columns.is_unique:
            return "two columns have one name"
        if unknown := [name for name in named if name not in self.table]:
            return f"the table has no column {unknown[0]!r}"
        if any(isinstance(r, bool | np.bool_) or not -len(self.table) <= r < len(self.table) for r in rows):
            return f"rows must be positions among the table's {len(self.table)}"
        if self.row_units is not None and len(self.row_units) != len(self.table):
            return "row_units needs one unit for each row"
        if self.chart is None and self.layout not in ("table", "data"):
            return f"the layout {self.layout!r} needs a chart"
        for chart in charts:
            units = {self.column(name).unit for name in chart.value_columns()}
            if len(units & {"money", "dollars"}) and len(units & {"percent", "chance", "points"}):
                return "one axis cannot hold both dollars and percentages"
            if isinstance(chart, Lines | Scatter):
                series = set(self.table[chart.by] if chart.by else chart.value_columns())
                if strays := [key for key in chart.named_series() if key not in series]:
                    return f"the chart has no series {strays[0]!r}"
        return None

    @property
    def description(self) -> str:
        return self.alt or f"Chart: {self.title}. {self.headline}".strip()

    def column(self, name: str) -> Column:
        column = self.columns.get(name, Column())
        return column if column.label else replace(column, label=str(name))

    def rows(self, chosen: Sequence[int] | None = None) -> list[int]:
        """Positions counted from the top; all of them for None."""
        every = range(len(self.table))
        return list(every) if chosen is None else [every[row] for row in chosen]

    def numbers(self, name: str, rows: Sequence[int] | None = None) -> Floats:
        """A column for plotting: NaN where there is no finite number."""
        values = self.table[name].to_numpy(dtype=float, na_value=np.nan)[self.rows(rows)]
        return np.where(np.isfinite(values), values, np.nan)

    def cells(self, name: str, rows: Sequence[int] | None = None) -> list[tuple[Any, Column]]:
        """A column's values, each with the format that applies to it."""
        column, every, rows = self.column(name), self.table[name].tolist(), self.rows(rows)
        if self.row_units is None or column.unit is not None:
            fitted = column.fitted(
                self._compared(name, rows).tolist()
                if column.unit == "money"
                else (every[row] for row in rows)
            )
            return [(every[row], fitted) for row in rows]
        free = [other for other in self.table if self.column(other).unit is None]
        across = self.table[free].to_numpy(dtype=object)
        cells = []
        for row in rows:
            unit = self.row_units[row]
            style = unit if isinstance(unit, Column) else replace(column, unit=unit)
            cells.append((every[row], style.fitted(across[row]) if is_number(every[row]) else column))
        return cells

    def _compared(self, name: str, rows: list[int]) -> Floats:
        """Amounts that share a format: all on the page if they are of like size, else this column's."""
        peers = [other for other in self.shown_columns() if self.column(other).unit == "money"]
        amounts = {n: self._sizes[n][rows] for n in {name, *peers}}
        typical = [np.median(column[column > 0]) for column in amounts.values() if (column > 0).any()]
        alike = typical and max(typical) < 10 * min(typical)
        return np.concatenate(list(amounts.values())) if alike else amounts[name]

    @cached_property
    def _sizes(self) -> dict[str, Floats]:
        """Each money column's absolute values: NaN where there is no number."""
        return {
            name: np.abs(pd.to_numeric(self.table[name], errors="coerce").to_numpy(float, na_value=np.nan))
            for name in self.table
            if self.column(name).unit == "money"
        }

    def texts(self, name: str, rows: Sequence[int] | None = None) -> list[str]:
        return [style.show(value) for value, style in self.cells(name, rows)]

    def is_numeric(self, name: str) -> bool:
        return self.column(name).unit != "text" and any(map(is_number, self.table[name].tolist()))

    def shown_columns(self) -> list[str]:
        return list(self.table.columns if self.page_columns is None else self.page_columns)

    def formatted(self) -> tuple[list[str], list[list[str]]]:
        """The page's table as a header and rows of text, with ASCII signs for the terminal."""
        names = self.shown_columns()
        columns = []
        for name in names:
            texts = self.texts(name, self.page_rows)
            plain = str.maketrans("\u2212\u2013", "--") if self.is_numeric(name) else {}
            columns.append([text.translate(plain) for text in texts])
        return [self.column(name).label for name in names], [list(row) for row in zip(*columns, strict=True)]

    def figure(self, branding: Branding | None = None) -> "Figure":
        """The chart as a new matplotlib figure, which pyplot knows nothing of."""
        from alm.report.charts.render import draw

        return draw(self, branding or Branding())

    def __repr__(self) -> str:
        header, rows = self.formatted()
        table = pd.DataFrame(rows, columns=header).to_string(index=False, max_rows=40)
        return "\n".join(filter(None, (self.title, self.headline, table)))

    def _repr_html_(self) -> str:
        from alm.report.charts.render import as_html

        header, rows = self.formatted()
        parts = [
            f"<h3>{escape(self.headline)}</h3>" * bool(self.headline),
            f"<p><b>{escape(self.title)}</b></p>",
        ]
        if self.chart:
            parts.append(as_html(self))
        if self.layout != "chart":
            parts.append(pd.DataFrame(rows, columns=header).to_html(index=False, border=0, max_rows=60))
        parts += [f"<p>{escape(text)}</p>" for text in self.takeaways]
        parts.append(f"<p><small>{escape(self.caption)}</small></p>")
        # Both classes stop Jupyter from reading "$5 to $6" as mathematics.
        return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(parts)}</div>'
