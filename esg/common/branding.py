"""The firm's name, logo and colors, as they appear on reports."""

import io
import re
from pathlib import Path
from typing import Annotated, Any, Self
from xml.etree import ElementTree

from pydantic import BeforeValidator, Field

from esg.common.errors import bad_input
from esg.common.settings import Settings
from esg.common.text import read_bytes

_LOGO_PIXELS = 1200  # over 500 to the inch at the largest size printed


def _hex_color(value: Any) -> str:
    if not isinstance(value, str) or not re.fullmatch(r"#?[0-9a-fA-F]{6}", value.strip()):
        raise ValueError(f'{value!r} is not a color; write six hex digits in quotes, such as "#14375A"')
    return "#" + value.strip().lstrip("#").upper()


Color = Annotated[str, BeforeValidator(_hex_color)]


class Branding(Settings):
    firm: str = Field("", max_length=120)
    """The name on the cover and at the foot of each page."""
    logo: Path | None = None
    """A PNG, JPEG or SVG file, shown on white on the cover and at the head of each page."""
    color: Color = "#14375A"
    """The cover, headlines and each chart's main series. A pale color is darkened until it can be read."""
    accent: Color = "#C8551B"
    """Whatever is singled out, such as today's mix. A pale color is darkened until it can be read."""

    def located(self, folder: Path) -> Self:
        """With the logo's path taken from `folder`, and the logo checked, so that a long run fails early."""
        found = self.model_copy(update={"logo": folder / self.logo}) if self.logo else self
        found.read_logo()
        return found

    def read_logo(self) -> tuple[bytes, str] | None:
        """The logo and its format, "svg" or "png"."""
        if self.logo is None:
            return None
        from PIL import Image, ImageOps

        data = read_bytes(self.logo)
        try:
            if self.logo.suffix.lower() == ".svg":
                if ElementTree.fromstring(data).tag.rpartition("}")[2] != "svg":
                    raise ValueError("not SVG")
                return data, "svg"
            picture = ImageOps.exif_transpose(Image.open(io.BytesIO(data), formats=("PNG", "JPEG", "GIF")))
            picture.thumbnail((_LOGO_PIXELS, _LOGO_PIXELS))
            picture.convert("RGBA").save(png := io.BytesIO(), "PNG")
        except (OSError, ValueError, SyntaxError, Image.DecompressionBombError):
            fix = "save it again as PNG, JPEG or SVG"
            raise bad_input("the logo cannot be read as a picture", fix, file=self.logo) from None
        return png.getvalue(), "png"
