"""Excel's lines, fans and scatter charts."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from alm.report.charts.scales import Scale, linear_scale, log_scale
from alm.report.charts.series import (
    Series,
    band_colors,
    fan_series,
    line_series,
    point_names,
    point_series,
    value_style,
    x_title,
)
from alm.report.charts.specs import AxisChart, Fan, Lines, Scatter
from alm.report.columns import Column
from alm.report.exhibit import Exhibit
from alm.report.palette import INK, RULE
from alm.report.workbook.source import ChartData, Options

Built = tuple[Any, list[int]]  # the chart, and the series that its legend leaves out
_MARKERS = {"o": "circle", "s": "square", "^": "triangle", "D": "diamond", "v": "x"}
REFERENCE_LINE = {"color": INK, "width": 0.75, "dash_type": "square_dot"}


def marker(kind: str, color: str, size: int = 6) -> Options:
    return {"type": kind, "size": size, "fill": {"color": color}, "border": {"color": color}}


def value_axis(exhibit: Exhibit, chart: AxisChart, *reached: ArrayLike) -> Scale:
    """The scale for the values `reached`, which by default are the chart's columns."""
    columns = reached or [exhibit.numbers(name, chart.rows) for name in chart.value_columns()]
    lines = [line.value for line in chart.references if line.axis == "y"]
    return linear_scale(value_style(exhibit, chart), [*columns, lines, chart.include], ticks=7)


def _stroke(one: Series) -> Options:
    dashes = "dash" if one.dashed else "solid"
    look = {"color": one.color, "width": 2.75 if one.strong else 1.75, "dash_type": dashes}
    return {
        "line": look if one.joined else {"none": True},
        "marker": marker(_MARKERS[one.marker], one.color) if one.marker else {"type": "none"},
    }


def _xy(data: ChartData, one: Series, across: Column, up: Column) -> Options:
    x = data.add(across.label, one.x, across.fitted(one.x))["values"]
    return {"categories": x, **data.add(one.label, one.y, up), **_stroke(one)}


def _numeric_axes(data: ChartData, native: Any, exhibit: Exhibit, chart: Lines | Scatter) -> None:
    """Both axes, and the reference lines across them."""
    x, column = exhibit.numbers(chart.x, chart.rows), exhibit.column(chart.x)
    style, lines = value_style(exhibit, chart), chart.references
    x = np.append(x, [line.value for line in lines if line.axis == "x"])
    up = value_axis(exhibit, chart)
    if isinstance(chart, Lines):
        across = log_scale(column, x) if chart.log_x else linear_scale(column, [x], tight=True)
    else:
        across = linear_scale(column, [x], pad=0.04)
    for line in lines:
        ends = ([across.low, across.high], [line.value] * 2)
        ends = ends if line.axis == "y" else ([line.value] * 2, [up.low, up.high])
        one = Series(line.label or "Reference", np.array(ends[0]), np.array(ends[1]), INK)
        native.add_series({**_xy(data, one, column, style), "line": REFERENCE_LINE})
    native.set_x_axis(data.axis(x_title(exhibit, chart, chart.x), across))
    native.set_y_axis(data.axis(style.label, up, grid=True))


def lines(data: ChartData, exhibit: Exhibit, chart: Lines) -> Built:
    native, style = (
        data.book.add_chart({"type": "scatter", "subtype": "straight"}),
        value_style(exhibit, chart),
    )
    for one in line_series(exhibit, chart, data.palette):
        native.add_series(_xy(data, one, exhibit.column(chart.x), style))
    _numeric_axes(data, native, exhibit, chart)
    return native, []


def scatter(data: ChartData, exhibit: Exhibit, chart: Scatter) -> Built:
    native = data.book.add_chart({"type": "scatter", "subtype": "straight_with_markers"})
    style, names = value_style(exhibit, chart), point_names(exhibit, chart)
    marks = exhibit.rows([mark.row for mark in chart.marks])
    series = point_series(exhibit, chart, data.palette)
    for one in series:
        options = _xy(data, one, exhibit.column(chart.x), style)
        texts = [names[row] for row in one.rows]
        if any(texts):
            options["data_labels"] = data.point_labels(texts, "above")
        for key, name in (("x_error_bars", chart.x_error), ("y_error_bars", chart.y_error)):
            if name:
                reach = data.add("Error bar", exhibit.numbers(name, one.rows) * chart.error_scale)["values"]
                options[key] = {
                    "type": "custom",
                    "plus_values": reach,
                    "minus_values": reach,
                    "line": {"color": RULE},
                }
        accent = {"fill": {"color": data.palette.accent}, "border": {"color": data.palette.accent}}
        native.add_series({**options, "points": [accent if row in marks[:1] else None for row in one.rows]})
    _numeric_axes(data, native, exhibit, chart)
    return native, [] if chart.by else [0]


def fan(data: ChartData, exhibit: Exhibit, chart: Fan) -> Built:
    """Stacked areas on a clear base, with lines over them."""
    series, style = fan_series(exhibit, chart, data.palette), value_style(exhibit, chart)
    count, colors, column = len(chart.percentiles), band_colors(data.palette), exhibit.column(chart.x)
    across = column.fitted(series[0].x)
    x = {"categories": data.add(column.label, series[0].x, across)["values"]}
    native, over = (
        data.book.add_chart({"type": "area", "subtype": "stacked"}),
        data.book.add_chart({"type": "line"}),
    )
    native.add_series({**x, **data.add(series[0].label, series[0].y, style), "fill": {"none": True}})
    for index in range(1, count):
        low, high = series[index - 1], series[index]
        band = data.add(f"{low.label} to {high.label}", high.y - low.y, style)
        native.add_series({**x, **band, "fill": {"color": colors[min(index - 1, count - 1 - index)]}})
    for one in series:
        if one.strong or one.dashed:
            over.add_series({**x, **data.add(one.label, one.y, style), **_stroke(one)})
    for line in chart.references:
        if line.axis == "y":
            level = data.add(line.label or "Reference", [line.value] * len(series[0].x), style)
            over.add_series({**x, **level, "line": REFERENCE_LINE})
    native.combine(over)
    native.set_x_axis({**data.axis(x_title(exhibit, chart, chart.x)), "position_axis": "on_tick"})
    native.set_y_axis(data.axis(style.label, value_axis(exhibit, chart), grid=True))
    return native, [0]
