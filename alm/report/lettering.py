"""The report's typeface, and text measured in points, so that layouts need no trial drawing.

Liberation Sans has Arial's widths: an SVG chart keeps its layout on a machine that has only Arial.
"""

import re
from functools import cache, lru_cache
from pathlib import Path

import matplotlib
from matplotlib.ft2font import FT2Font, LoadFlags

FAMILIES = ("Liberation Sans", "DejaVu Sans")
FONT_FILES = {
    bold: (
        Path(__file__).parent / "fonts" / f"LiberationSans-{'Bold' if bold else 'Regular'}.ttf",
        Path(matplotlib.get_data_path(), "fonts", "ttf", f"DejaVuSans{'-Bold' if bold else ''}.ttf"),
    )
    for bold in (False, True)
}
LEADING = 1.2  # a line's height over its type size
_CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def clean(text: str) -> str:
    """Control characters, which neither XML nor a font can hold, become spaces."""
    return _CONTROL.sub(" ", text.replace("\r\n", "\n"))


@cache
def _fonts(bold: bool) -> list[FT2Font]:
    fonts = [FT2Font(str(path)) for path in FONT_FILES[bold]]
    for font in fonts:
        font.set_size(100, 72)
    return fonts


@cache
def _advance(character: str, bold: bool) -> float | None:
    for font in _fonts(bold):
        if font.get_char_index(ord(character)):
            return font.load_char(ord(character), LoadFlags.NO_HINTING).linearHoriAdvance / 65536 / 100
    return None


def is_covered(text: str) -> bool:
    """Whether the fonts that ship with the product hold every character."""
    return all(character.isspace() or _advance(character, False) is not None for character in set(text))


@lru_cache(maxsize=20_000)
def _ems(line: str, bold: bool) -> float:
    return sum(1.15 if (advance := _advance(character, bold)) is None else advance for character in line)


def width(text: str, size: float, bold: bool = False) -> float:
    return size * max(_ems(line, bold) for line in text.split("\n"))


def height(text: str, size: float) -> float:
    return size * LEADING * (text.count("\n") + 1)


def longest_word(text: str, size: float, bold: bool = False) -> float:
    return width("\n".join(text.split()), size, bold)


def wrap(text: str, room: float, size: float, bold: bool = False) -> str:
    """Broken at spaces into lines no wider than `room`. Only a word too wide for a line is split."""
    lines: list[str] = []
    for paragraph in clean(text).split("\n"):
        line = ""
        for word in filter(None, paragraph.split(" ")):
            if line and width(f"{line} {word}", size, bold) > room:
                lines.append(line)
                line = ""
            line = f"{line} {word}" if line else word
            while len(line) > 1 and width(line, size, bold) > room:
                cut = next((n for n in range(1, len(line)) if width(line[: n + 1], size, bold) > room), 1)
                lines.append(line[:cut])
                line = line[cut:]
        lines.append(line)
    return "\n".join(lines)


def shorten(text: str, room: float, size: float, bold: bool = False) -> str:
    """One line, the last resort. The middle goes, since similar names tend to differ at their ends."""
    text = short = " ".join(clean(text).split())
    keep = len(text) // 2
    while keep > 1 and width(short, size, bold) > room:
        keep -= 1
        short = f"{text[:keep]}\u2026{text[-keep:]}"
    return short
