"""One chart's part of a figure. Marks go on `axes` in the data's units; text is set in points.

Text is measured from the font and placed once. matplotlib's own ticks and layout engines would draw each
figure several times over, and still let labels collide.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from matplotlib.transforms import Affine2D
from numpy.typing import ArrayLike

from alm.report import lettering
from alm.report.charts.placing import Box, Room, around
from alm.report.charts.scales import Scale
from alm.report.palette import INK, MUTED, RULE, WHITE, Palette
from esg.common.arrays import Floats

SIZE = 10.0
SMALL = 9.0
DASHES = (0, (4, 2.2))


def corners(left: float, bottom: float, right: float, top: float) -> list[tuple[float, float]]:
    return [(left, bottom), (right, bottom), (right, top), (left, top)]


class Canvas:
    axes: Axes
    x: Scale
    y: Scale
    values: Scale  # whichever of the two is the value axis

    def __init__(self, figure: Figure, box: Box, palette: Palette, shared: Scale | None = None) -> None:
        self.figure, self.box, self.palette, self.shared = figure, box, palette, shared
        self.left, self.bottom, self.right, self.top = box  # the plot: what labels have left so far
        self.room = Room(box)
        self._halos: list[Box] = []
        self._points = np.empty((0, 2))
        self.in_points = Affine2D().scale(1 / 72) + figure.dpi_scale_trans

    @property
    def wide(self) -> float:
        return self.right - self.left

    @property
    def tall(self) -> float:
        return self.top - self.bottom

    def open(self, x: Scale, y: Scale) -> None:
        """Give what is left to the plot."""
        self.x, self.y = x, y
        across, up = self.figure.get_size_inches() * 72
        place = self.left / across, self.bottom / up, self.wide / across, self.tall / up
        self.axes = self.figure.add_axes(place, xscale="log" if x.log else None)
        self.axes.set(xlim=(x.low, x.high), ylim=(y.low, y.high))
        self.axes.set_axis_off()

    def close(self) -> None:
        """Fade the lines that pass behind labels."""
        self.swatches(self._halos, [WHITE], alpha=0.88)

    def across(self, x: ArrayLike) -> Floats:
        return self.left + self.x.share(x) * self.wide

    def up(self, y: ArrayLike) -> Floats:
        return self.bottom + self.y.share(y) * self.tall

    def text(
        self,
        x: float,
        y: float,
        text: str,
        size: float = SIZE,
        color: str = INK,
        *,
        align: str = "center",
        bold: bool = False,
        halo: bool = False,
    ) -> None:
        """Text centered on the height `y`."""
        text = lettering.clean(text)
        box = text_box(x, y, text, size, align, bold)
        self.room.take(box)
        if halo:
            self._halos.append((box[0] - 3, box[1] + 1, box[2] + 3, box[3] - 1))  # or a line reads as a minus
        font: dict[str, Any] = {"size": size, "weight": 700 if bold else 400, "family": lettering.FAMILIES}
        for row, line in enumerate(text.split("\n")):
            baseline = box[3] - size * (0.94 + row * lettering.LEADING)
            label = Text(
                x, baseline, line, color=color, ha=align, parse_math=False, usetex=False, zorder=9, **font
            )
            label.set_transform(self.in_points)
            self.figure.add_artist(label)

    def rules(self, segments: Any, color: Any = RULE, weight: float = 0.6, **style: Any) -> None:
        """Lines in points, under the data unless `zorder` is positive."""
        style = {"zorder": -1, **style}
        lines = LineCollection(segments, colors=color, linewidths=weight, transform=self.in_points, **style)
        self.figure.add_artist(lines)

    def swatches(self, boxes: Sequence[Box], colors: Sequence[str], alpha: float | None = None) -> None:
        shapes = PolyCollection(
            [corners(*box) for box in boxes], facecolors=colors, linewidths=0, alpha=alpha
        )
        shapes.set(transform=self.in_points, zorder=2)
        self.figure.add_artist(shapes)

    def line(self, x: Floats, y: Floats, color: str, weight: float = 1.8, dashed: bool = False) -> None:
        """A gap in the data is a gap in the line, and a value between two gaps is a dot."""
        known = np.isfinite(x + y)
        alone = known & ~np.append(known[1:], False) & ~np.append(False, known[:-1])
        line = Line2D(
            x, y, lw=weight, ls=DASHES if dashed else "-", color=color, solid_capstyle="round", clip_on=False
        )
        self.axes.add_artist(line).set_zorder(weight)
        self.room.trace(np.column_stack([self.across(x), self.up(y)]))
        if alone.any():
            self.dots(x[alone], y[alone], color)

    def dots(
        self, x: Floats, y: Floats, color: str, marker: str = "o", size: float = 6.5, **style: Any
    ) -> None:
        style = {"mec": WHITE, "mew": 0.6, "zorder": 4, **style}
        self.axes.add_artist(Line2D(x, y, ls="", marker=marker, ms=size, color=color, clip_on=False, **style))
        at = np.column_stack([self.across(x), self.up(y)])
        self._points = np.vstack([self._points, at])
        self.room.take(np.hstack([at - size / 2, at + size / 2]))

    def boxes(self, boxes: Floats, colors: Sequence[str], edge: float = 0.0) -> None:
        """Rectangles, each (x0, y0, x1, y1) in the data's units. Those with a missing corner are left out."""
        known = np.flatnonzero(np.isfinite(boxes).all(axis=1)).tolist()
        fills = [colors[row] for row in known]
        shapes = PolyCollection([corners(*boxes[row]) for row in known], facecolors=fills, linewidths=edge)
        shapes.set(edgecolor=WHITE, clip_on=False)
        self.axes.add_collection(shapes, autolim=False)
        x, y = np.sort(self.across(boxes[known][:, ::2])), np.sort(self.up(boxes[known][:, 1::2]))
        self.room.cover(np.column_stack([x[:, 0], y[:, 0], x[:, 1], y[:, 1]]))

    def callout(
        self, x: float, y: float, text: str, color: str, *, bold: bool = False, far: bool = False
    ) -> bool:
        """Label the point (in points) wherever there is room near it. False if there is none."""
        size = SIZE if bold else SMALL
        text = lettering.wrap(text, min(150, self.wide / 2), size, bold)
        extent = lettering.width(text, size, bold), lettering.height(text, size)
        gaps = np.array([6, 9, 18, 28, 42, *((60, 85, 120, 160) if far else ())])
        boxes = around(x, y, extent, gaps.tolist())
        nearest = np.clip([x, y], boxes[:, :2], boxes[:, 2:])
        distance = np.hypot(*(nearest - (x, y)).T)
        # A label that is as near to another point as to its own needs a pointer, and room for one.
        others = self._points[np.hypot(*(self._points - (x, y)).T) > 2][:500]
        offsets = np.clip(others[:, None], boxes[:, :2], boxes[:, 2:]) - others[:, None]
        doubtful = np.hypot(offsets[..., 0], offsets[..., 1]).min(axis=0, initial=np.inf) < distance * 1.15
        costs = (
            distance.round() / 7 + 6 * self.room.crossed((x, y), nearest) + 5 * (doubtful & (distance < 12))
        )
        chosen = self.room.best(boxes, (self.left + 1, self.bottom + 1, self.box[2], self.top + 6), costs)
        if chosen is None:
            return False
        box = boxes[chosen]
        if distance[chosen] > 12 or doubtful[chosen]:
            self.rules([[(x, y), nearest[chosen]]], MUTED, 0.5)
            self.room.trace(np.array([(x, y), nearest[chosen]]))
        self.text((box[0] + box[2]) / 2, (box[1] + box[3]) / 2, text, size, color, bold=bold, halo=True)
        return True


def text_box(x: float, y: float, text: str, size: float, align: str = "center", bold: bool = False) -> Box:
    wide, tall = lettering.width(text, size, bold), lettering.height(text, size)
    left = x - wide * {"left": 0, "center": 0.5, "right": 1}[align]
    return left, y - tall / 2, left + wide, y + tall / 2
