"""Each page as plain data for the template. Sizes are points, on US letter paper turned sideways."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import accumulate
from typing import Any

from alm.report import lettering
from alm.report.charts.specs import Panels
from alm.report.exhibit import Exhibit
from alm.report.pages import Page, Summary, TextPage
from alm.report.pdf.tables import Grid, PageTable, unbroken

WIDE, TALL = 704.0, 536.0  # inside the margins
GAP = 22.0
_ASIDE = 172.0
_TIGHT = 1.6  # the padding of a long table's rows
_LEAST_CHART = 215.0

Data = dict[str, Any]
DrawChart = Callable[[Exhibit, tuple[float, float]], str]  # gives SVG


def text_height(text: str, room: float, size: float, bold: bool = False, leading: float = 1.35) -> float:
    """Never too little: a line that only just fits is taken to wrap."""
    return (lettering.wrap(text, room * 0.98, size, bold).count("\n") + 1) * size * leading if text else 0.0


def largest_size(text: str, room: float, sizes: Sequence[float], lines: int) -> float:
    """The first size at which bold text takes no more than `lines`, or else the last."""
    fits = (size for size in sizes if text_height(text, room, size, True, 1) <= lines * size)
    return next(fits, sizes[-1])


def balanced_width(text: str, room: float, size: float) -> float:
    """The least width that takes bold text no more lines, so that its last line is not a lone word."""
    tall = text_height(text, room, size, True)
    trials = (room * share / 20 for share in range(12, 20) if tall > 1.5 * size)
    return next((wide for wide in trials if text_height(text, wide, size, True) <= tall), room)


def lay_out(page: Page, draw: DrawChart) -> Data:
    lead = page.headline or page.title
    size = largest_size(lead, WIDE, (20, 18, 16, 15), 2)
    rule = 20 + max(48, text_height(lead, WIDE, size, True, 1.2)) + 6
    titled = page.headline and page.title != page.section
    head = rule + 14 + (text_height(page.title, WIDE, 11.5, True) + 5 if titled else 0)
    caption = unbroken(getattr(page, "caption", ""), WIDE, 8)
    tall = TALL - head - text_height(caption, WIDE, 8) - 12
    if isinstance(page, Exhibit):
        body = _exhibit(page, tall, draw)
    else:
        body = _summary(page, tall) if isinstance(page, Summary) else _text(page, tall)
    return {
        "section": page.section,
        "title": page.title,
        "headline": unbroken(page.headline, WIDE, size, True),
        "size": size,
        "lead_width": balanced_width(lead, WIDE, size),
        "rule": rule,
        "head": head,
        "caption": caption,
        **body,
    }


def _sentences(texts: Sequence[str], room: float, size: float = 10.5) -> tuple[list[str], float]:
    fitted = [unbroken(text, room, size) for text in texts]
    return fitted, sum(text_height(text, room, size) + 16 for text in fitted)


def _flow(table: PageTable, tall: float) -> list[list[Grid]]:
    """Rows of tables. One page if it can be; else a narrow table runs in columns, and a wide one in parts."""
    most = min(4, int((WIDE + GAP) // (table.natural_width(9) + GAP + 10)))
    if (grid := table.within(WIDE, tall)) and (grid.size > 8 or most < 2):
        return [[grid]]
    if most < 2 or not table.columns[0].cells:
        return [[part.squeezed(tall) or part] for part in table.flowing(WIDE)]
    room = max(8, int((tall - 36) / (9 * lettering.LEADING + 2 * _TIGHT)))
    count = max(1, math.ceil(len(table.columns[0].cells) / room))
    across = min(most, count)
    grid = replace(table.flowing((WIDE + GAP) / across - GAP)[0], padding=_TIGHT)
    pieces = grid.split(room) if count > most else grid.split(math.ceil(len(grid.rows) / across))
    pieces = [replace(piece, padding=(pieces[0].squeezed(tall) or grid).padding) for piece in pieces]
    return [pieces[start : start + across] for start in range(0, len(pieces), across)]


def _exhibit(exhibit: Exhibit, tall: float, draw: DrawChart) -> Data:
    if exhibit.layout == "table":
        takeaways, used = _sentences(exhibit.takeaways, WIDE)
        return {
            "kind": "table",
            "takeaways": takeaways,
            "tables": _flow(PageTable(exhibit), tall - used - 10),
        }
    if exhibit.layout == "chart" and isinstance(exhibit.chart, Panels) and 0 < len(exhibit.takeaways) <= 4:
        return _panels(exhibit, tall, draw)
    table = None if exhibit.layout == "chart" else PageTable(exhibit)
    beside: Grid | None = None
    below: Grid | None = None
    if table and exhibit.layout == "beside":
        used = _sentences(exhibit.takeaways, max(_ASIDE, min(table.natural_width(8), 310)))[1]
        beside = table.within(250, tall - used - 10, stretch=False)
        if beside is None or beside.size < 9:
            beside = table.within(310, tall - used - 10, stretch=False)
    aside = max(beside.wide if beside else 0, _ASIDE if exhibit.takeaways else 0)
    if not beside and _sentences(exhibit.takeaways, aside)[1] > tall * (0.6 if table else 0.9):
        aside *= 1.7
    takeaways, used = _sentences(exhibit.takeaways, aside)
    if table and not beside:
        most = tall - max(_LEAST_CHART, used) - 12
        below = table.within(WIDE, min(most, tall * 0.36))
        below = below if below and below.size > 8 else table.within(WIDE, most)
    size = WIDE - (aside + GAP if aside else 0), max(_LEAST_CHART, tall - (below.tall + 12 if below else 0))
    return {
        "kind": "chart",
        "svg": draw(exhibit, size),
        "alt": exhibit.description,
        "chart": size,
        "aside": aside,
        "takeaways": takeaways,
        "beside": beside,
        "below": below,
        "after": _flow(table, TALL - 30) if table and not (beside or below) else None,
    }


def _panels(exhibit: Exhibit, tall: float, draw: DrawChart) -> Data:
    """Two charts need the page's whole width, so their takeaways stand in a row beneath."""
    room = (WIDE + GAP) / len(exhibit.takeaways) - GAP
    takeaways = _sentences(exhibit.takeaways, room)[0]
    size = WIDE, max(_LEAST_CHART, tall - max(text_height(text, room, 10.5) for text in takeaways) - 24)
    drawn = {"svg": draw(exhibit, size), "alt": exhibit.description, "chart": size}
    return {"kind": "panels", "takeaways": takeaways, **drawn}


def _summary(page: Summary, tall: float) -> Data:
    across = len(page.figures) if len(page.figures) <= 6 else 4
    room = (WIDE + 10) / max(across, 1) - 10 - 22
    sizes = (26, 23, 20, 17, 14, 12)
    size = min((largest_size(figure.value, room, sizes, 1) for figure in page.figures), default=0)
    cards = [
        text_height(f.value, room, size, True, 1.2)
        + text_height(f.label, room, 9.5, True)
        + text_height(f.note, room, 8.5)
        for f in page.figures
    ]
    tall -= (max(cards) + 44) * -(-len(cards) // across) if cards else 0
    table = PageTable(page.exhibit) if page.exhibit else None
    beside = None
    if table and page.sentences:
        beside = table.within(420, tall - 24, stretch=False)
        beside = table.within(330, tall - 24) if beside and beside.wide < 330 else beside
    spare = tall - (min(tall / 2, table.flowing(WIDE)[0].tall + 40) if table else 0)
    # A wide table would leave the sentences a narrow column, so it goes beneath them if there is room.
    stacked = _sentences(page.sentences, WIDE - 22, 10)[1]
    if table and beside and beside.wide > 360 and table.within(WIDE, tall - stacked - 30):
        beside, spare = None, max(spare, stacked)
    wide, spare = (WIDE - beside.wide - GAP - 28, tall) if beside else (WIDE - 22, spare)
    text_size = next((s for s in (13, 12, 11, 10) if _sentences(page.sentences, wide, s)[1] <= spare), 9.5)
    sentences, used = _sentences(page.sentences, wide, text_size)
    return {
        "kind": "summary",
        "figures": page.figures,
        "across": across,
        "figure_size": size,
        "sentences": sentences,
        "text_size": text_size,
        "table_title": page.exhibit.title if page.exhibit else "",
        "beside": beside,
        "after": _flow(table, tall - used - 30) if table and not beside else None,
    }


def _text(page: TextPage, tall: float) -> Data:
    room = (WIDE - GAP - 6) / 2
    for size in (11.5, 11, 10.5, 10, 9.5):
        heights = [text_height(f"{p.heading}\n{p.text}", room, size) + 15 for p in page.passages]
        if (split := halfway(heights, tall)) is not None:
            break
    passages = [
        {"heading": passage.heading, "text": unbroken(passage.text, room, size).split("\n\n")}
        for passage in page.passages
    ]
    return {"kind": "text", "passages": passages, "split": split, "text_size": size}


def halfway(heights: Sequence[float], tall: float) -> int | None:
    """The item that starts the second of two even columns; None if they would overflow the page."""
    ends = list(accumulate(heights))
    splits = [(round(max(end, ends[-1] - end)), index + 1) for index, end in enumerate(ends)]
    longer, index = min(reversed(splits), key=lambda split: split[0], default=(0, 0))
    return index if longer <= tall else None
