"""The cells that Excel's charts read, and the look that the charts share.

Bands and floating bars need differences that no exhibit's table holds, so every chart reads from one sheet
of its own. Titles are cells too: xlsxwriter takes a title such as "Plan!A1" for a formula.
"""

import math
from collections.abc import Iterable
from typing import Any

from xlsxwriter import Workbook
from xlsxwriter.utility import xl_rowcol_to_cell

from alm.report.charts.scales import Scale
from alm.report.columns import Column, is_missing
from alm.report.lettering import clean
from alm.report.palette import GRID, INK, MUTED, RULE, Palette
from alm.report.workbook.cells import FONT, Cells

DATA_SHEET = "Chart data"
Options = dict[str, Any]


def font(size: float = 9, color: str = INK, bold: bool = False) -> Options:
    return {"name": FONT, "size": size, "color": color, "bold": bold}


class ChartData:
    def __init__(self, book: Workbook, sheet: Any, cells: Cells, palette: Palette, first_row: int) -> None:
        self.book, self.sheet, self.cells, self.palette = book, sheet, cells, palette
        self._top = self._bottom = first_row
        self._column = 0
        sheet.set_column(0, 200, 18)

    def start(self, title: str) -> Options:
        """Begin a chart's block, below the last. Returns its title."""
        self._top, self._column = self._bottom + 2, 0
        self._bottom = self._top
        self.cells.text(self.sheet, self._top - 1, 0, title, bold=True, font_color=self.palette.main)
        return {"name": [DATA_SHEET, self._top - 1, 0], "name_font": font(11, self.palette.main, True)}

    def add(self, label: str, values: Iterable[Any], style: Column | None = None) -> Options:
        """Write a column. Returns the `name` and `values` of a series that plots it."""
        top, column, row = self._top, self._column, self._top
        self.cells.text(self.sheet, top, column, label or " ", bold=True, bottom=1)
        for row, value in enumerate(values, top + 1):
            if not is_missing(value):
                self.cells.value(self.sheet, row, column, value, style or Column(unit="text"))
        self._column, self._bottom = column + 1, max(self._bottom, row + 1)
        cells = [DATA_SHEET, top + 1, column, max(row, top + 1), column]
        return {"name": [DATA_SHEET, top, column], "values": cells}

    def point_labels(self, texts: list[str], position: str) -> Options:
        """As plain text, which every spreadsheet shows, unless it could be taken for a formula."""
        _, top, column, _, _ = self.add("Label", texts)["values"]
        custom: list[Options] = []
        for row, text in enumerate(texts, top):
            cell = f"='{DATA_SHEET}'!{xl_rowcol_to_cell(row, column, True, True)}"
            custom.append({"value": cell if "!" in text else clean(text)} if text else {"delete": True})
        return {"value": True, "custom": custom, "position": position, "font": font(8)}

    def axis(self, title: str, scale: Scale | None = None, grid: bool = False) -> Options:
        options: Options = {
            "num_font": font(9, MUTED),
            "label_position": "low",
            "line": {"color": RULE},
            "major_gridlines": {"visible": grid, "line": {"color": GRID}},
        }
        if title:
            options |= {"name": self.add(title, [])["name"], "name_font": font(9, MUTED)}
        if scale and scale.log:
            low, high = 10.0 ** math.floor(math.log10(scale.low)), 10.0 ** math.ceil(math.log10(scale.high))
            options |= {"min": low, "max": high, "log_base": 10, "num_format": "General"}
        elif scale and len(scale.ticks) > 1:
            # Left to choose its own steps, Excel would round their labels, and might cut bars short of zero.
            step = float(f"{scale.ticks[1] - scale.ticks[0]:.6g}")
            low, high = math.floor(scale.low / step + 1e-6) * step, math.ceil(scale.high / step - 1e-6) * step
            options |= {
                "min": low,
                "max": high,
                "major_unit": step,
                "num_format": scale.style.excel_format(True),
            }
        return options
