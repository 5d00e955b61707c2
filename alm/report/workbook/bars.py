"""Excel's bar charts: plain, stacked, floating, tornado and waterfall."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from alm.report.charts.categories import CategoryChart
from alm.report.charts.scales import Scale
from alm.report.charts.series import (
    band_colors,
    bar_series,
    stack_starts,
    tornado_rows,
    value_style,
    waterfall_steps,
)
from alm.report.charts.specs import Bars, FloatingBars, Tornado, Waterfall, Weights
from alm.report.exhibit import Exhibit
from alm.report.workbook.curves import REFERENCE_LINE, Built, marker, value_axis
from alm.report.workbook.source import ChartData, Options
from esg.common.arrays import Floats


class _Native:
    def __init__(
        self,
        data: ChartData,
        exhibit: Exhibit,
        chart: CategoryChart,
        rows: list[int],
        lying: bool,
        stacked: bool,
    ) -> None:
        self.data, self.spec, self.lying = data, chart, lying
        self.style, self.count = value_style(exhibit, chart), len(rows)
        kind = {"type": "bar" if lying else "column", **({"subtype": "stacked"} if stacked else {})}
        self.chart, self.over = data.book.add_chart(kind), list[Options]()
        names = dict(zip(rows, exhibit.texts(chart.category, rows), strict=True))
        for mark in getattr(chart, "marks", ()):
            if (row := exhibit.rows([mark.row])[0]) in names and names[row] != mark.label:
                names[row] += f" ({mark.label})"
        self.categories = data.add(exhibit.column(chart.category).label, names.values())["values"]
        self.hidden: list[int] = []

    def series(self, label: str, values: Floats) -> Options:
        return {"categories": self.categories, **self.data.add(label, values, self.style)}

    def add(self, label: str, values: Floats, color: str | None, listed: bool = True, **options: Any) -> None:
        if not listed:
            self.hidden.append(len(self.chart.series))
        fill = {"color": color} if color else {"none": True}
        self.chart.add_series({**self.series(label, values), "fill": fill, "gap": 45, **options})

    def float_bands(self, edges: Sequence[Floats], bands: Sequence[tuple[str, str]], **options: Any) -> None:
        """Excel stacks gains and losses apart, so each side of zero gets a clear base and its own bands."""
        gains, losses = np.clip(edges, 0, None), np.clip(edges, None, 0)[::-1]
        for side, order in ((gains, bands), (losses, bands[::-1])):
            if side is losses and not np.any(losses < 0):
                break
            self.add("Clear base", side[0], None, listed=False)
            for index, ((label, color), step) in enumerate(zip(order, np.diff(side, axis=0), strict=True)):
                self.add(
                    label, step, color, side is gains and order.index((label, color)) == index, **options
                )

    def finish(self, scale: Scale, crossing: float | None = None) -> Built:
        for line in () if self.lying else self.spec.references:  # Excel draws no line across lying bars
            level = self.series(line.label or "Reference", np.full(self.count, line.value))
            self.over.append({**level, "line": REFERENCE_LINE})
        if self.over:
            lines = self.data.book.add_chart({"type": "line"})
            for series in self.over:
                lines.add_series(series)
            self.chart.combine(lines)
        names = {**self.data.axis(self.spec.x_label or ""), "reverse": self.lying}
        amounts = {**self.data.axis(self.style.label, scale, grid=True), "crossing": crossing}
        if self.lying:
            amounts["label_position"] = "high"
        self.chart.set_x_axis(amounts if self.lying else names)
        self.chart.set_y_axis(names if self.lying else amounts)
        return self.chart, self.hidden


def bars(data: ChartData, exhibit: Exhibit, chart: Bars | Weights) -> Built:
    lying, stacked = (chart.horizontal, chart.stacked) if isinstance(chart, Bars) else (False, True)
    native = _Native(data, exhibit, chart, exhibit.rows(chart.rows), lying, stacked)
    series = bar_series(exhibit, chart, data.palette)
    for one in series:
        native.add(one.label, one.y, one.color, listed=len(series) > 1)
    values = np.array([one.y for one in series])
    tips = values + stack_starts(series) if stacked else values
    return native.finish(
        value_axis(exhibit, chart, [0], tips.round(4) if isinstance(chart, Weights) else tips)
    )


def floating(data: ChartData, exhibit: Exhibit, chart: FloatingBars) -> Built:
    rows = exhibit.rows(chart.rows)
    native = _Native(data, exhibit, chart, rows, lying=False, stacked=True)
    outer, inner = (
        (" to ".join(exhibit.column(name).label for name in ends), color)
        for ends, color in zip(
            ((chart.low, chart.high), chart.inner or ()), band_colors(data.palette), strict=True
        )
    )
    edges = [exhibit.numbers(name, rows) for name in (chart.low, *(chart.inner or ()), chart.high)]
    native.float_bands(edges, [outer, inner, outer] if chart.inner else [outer])
    mean = native.series(exhibit.column(chart.marker).label, exhibit.numbers(chart.marker, rows))
    native.over.append({**mean, "line": {"none": True}, "marker": marker("diamond", data.palette.main, 7)})
    return native.finish(value_axis(exhibit, chart))


def tornado(data: ChartData, exhibit: Exhibit, chart: Tornado) -> Built:
    rows = tornado_rows(exhibit, chart)
    native = _Native(data, exhibit, chart, rows, lying=True, stacked=False)
    ends = np.array([exhibit.numbers(name, rows) for name in (chart.low, chart.high)])
    overlap = 0 if np.any((ends - chart.base).prod(axis=0) > 0) else 100
    for name, end, color in zip((chart.low, chart.high), ends, data.palette.fills(2)[::-1], strict=True):
        native.add(exhibit.column(name).label, end, color, overlap=overlap)
    return native.finish(value_axis(exhibit, chart, ends, [chart.base]), chart.base)


def waterfall(data: ChartData, exhibit: Exhibit, chart: Waterfall) -> Built:
    native = _Native(data, exhibit, chart, exhibit.rows(chart.rows), lying=False, stacked=True)
    starts, ends, colors = waterfall_steps(exhibit, chart, data.palette)
    edges, band = (
        [np.minimum(starts, ends), np.maximum(starts, ends)],
        (native.style.label, data.palette.main),
    )
    native.float_bands(edges, [band], points=[{"fill": {"color": color}} for color in colors])
    native.hidden = list(range(len(native.chart.series)))
    return native.finish(value_axis(exhibit, chart, [0], starts, ends))
