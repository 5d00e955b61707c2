"""An exhibit's table fitted to a space: type size, column widths, and where a wide one is split."""

from dataclasses import dataclass, replace

import numpy as np

from alm.report import lettering
from alm.report.exhibit import Exhibit

PAD = 6.0  # at each side of a cell
_WRAP_AT = 150.0  # text may wrap to save room, but not narrower than this
_SIZES = (10.0, 9.0, 8.0)


@dataclass(frozen=True)
class _Column:
    heading: str
    cells: list[str]
    numeric: bool


@dataclass(frozen=True)
class Grid:
    """A table as the template takes it."""

    header: list[str]
    rows: list[list[str]]
    numeric: list[bool]
    widths: list[float]
    highlight: list[int]
    size: float
    padding: float  # above and below a cell's text
    lines: int

    @property
    def wide(self) -> float:
        return sum(self.widths)

    @property
    def tall(self) -> float:
        return self.lines * self.size * lettering.LEADING + (len(self.rows) + 1) * 2 * self.padding + 4

    def squeezed(self, tall: float) -> "Grid | None":
        """With rows as airy as this height allows; None if they would be cramped."""
        spare = (tall - replace(self, padding=0).tall) / (2 * (len(self.rows) + 1))
        return (
            replace(self, padding=min(spare, 6.0))
            if spare >= (0.9 if self.size == _SIZES[-1] else 1.6)
            else None
        )

    def split(self, run: int) -> list["Grid"]:
        """Into runs of this many rows, each under the header."""
        return [
            replace(
                self, rows=self.rows[start : start + run], highlight=[row - start for row in self.highlight]
            )
            for start in range(0, len(self.rows), run)
        ]


def unbroken(text: str, room: float, size: float, bold: bool = False) -> str:
    """Typst lets a word wider than its space, such as a hash or a path, run over what is next to it."""
    text = lettering.clean(text)
    too_long = lettering.longest_word(text, size, bold) > room
    return lettering.wrap(text, room, size, bold) if too_long else text


class PageTable:
    def __init__(self, exhibit: Exhibit) -> None:
        rows = exhibit.rows(exhibit.page_rows)
        self.highlight = [index for index, row in enumerate(rows) if row in exhibit.rows(exhibit.highlight)]
        self.columns = [
            _Column(
                exhibit.column(name).label, exhibit.texts(name, rows), _right_aligned(exhibit, name, index)
            )
            for index, name in enumerate(exhibit.shown_columns())
        ]

    def within(self, wide: float, tall: float, stretch: bool = True) -> Grid | None:
        """The whole table in this space, as large and airy as it allows; None if it cannot fit."""
        for size in _SIZES:
            narrow_enough = self._widths(self.columns, size)[0].sum() <= wide
            if narrow_enough and (grid := self._grid(self.columns, size, wide, stretch).squeezed(tall)):
                return grid
        return None

    def flowing(self, wide: float) -> list[Grid]:
        """For any height. Columns that do not fit go in further tables, each led by the first column."""
        for size in _SIZES[1:]:
            if self._widths(self.columns, size)[0].sum() <= wide:
                return [self._grid(self.columns, size, wide, True)]
        least = self._widths(self.columns, _SIZES[-1])[0]
        room = wide - least[0]
        even = least[1:].sum() / np.ceil(least[1:].sum() / room)
        parts: list[list[int]] = [[]]
        for index in range(1, len(least)):
            used = least[parts[-1]].sum()
            if parts[-1] and (used + least[index] > room or used >= even):
                parts.append([])
            parts[-1].append(index)
        return [self._grid([self.columns[i] for i in (0, *part)], _SIZES[-1], wide, True) for part in parts]

    def natural_width(self, size: float) -> float:
        return float(self._widths(self.columns, size)[1].sum())

    def _widths(self, columns: list[_Column], size: float) -> np.ndarray:
        """[3, column]: the least width, that at which no cell wraps, and that at which nothing does."""
        widths = []
        for column in columns:
            cells = [(cell, row in self.highlight) for row, cell in enumerate(column.cells)]
            whole = max((lettering.width(cell, size, bold) for cell, bold in cells), default=0.0)
            word = max((lettering.longest_word(cell, size, bold) for cell, bold in cells), default=0.0)
            heading = lettering.width(column.heading, size - 0.5, True)
            floor = max(
                min(lettering.longest_word(column.heading, size - 0.5, True), _WRAP_AT), heading / 3.2
            )
            least = max(floor, min(whole, _WRAP_AT), min(word, 320))
            widths.append((least, max(least, whole), max(least, whole, heading)))
        return np.reshape(widths, (-1, 3)).T + 2 * PAD + 1

    def _grid(self, columns: list[_Column], size: float, wide: float, stretch: bool) -> Grid:
        widths, cells_whole, headings_whole = self._widths(columns, size)
        targets = [cells_whole, np.maximum(cells_whole, headings_whole * 0.62)]
        targets += [headings_whole, headings_whole + 130] if stretch else [targets[-1] + 8]
        for target in targets:
            wanted = np.maximum(target - widths, 0)
            widths = widths + wanted * min(1.0, max(wide - widths.sum(), 0) / (wanted.sum() or 1))
        rooms = widths - 2 * PAD
        header = [unbroken(c.heading, room, size - 0.5, True) for c, room in zip(columns, rooms, strict=True)]
        rows, lines = [], _lines(header, rooms, size - 0.5, True)
        for row, cells in enumerate(zip(*(column.cells for column in columns), strict=True)):
            bold = row in self.highlight
            rows.append([unbroken(cell, room, size, bold) for cell, room in zip(cells, rooms, strict=True)])
            lines += _lines(rows[-1], rooms, size, bold)
        numeric = [column.numeric for column in columns]
        return Grid(header, rows, numeric, widths.tolist(), self.highlight, size, 2.6, lines)


def _right_aligned(exhibit: Exhibit, name: str, index: int) -> bool:
    column = exhibit.column(name)
    if index == 0 and column.unit not in ("money", "dollars"):
        return False  # a year or a share that names its row
    return column.unit not in (None, "text") or exhibit.is_numeric(name)


def _lines(cells: list[str], rooms: np.ndarray, size: float, bold: bool) -> int:
    wrapped = (lettering.wrap(cell, room - 0.5, size, bold) for cell, room in zip(cells, rooms, strict=True))
    return 1 + max((text.count("\n") for text in wrapped), default=0)
