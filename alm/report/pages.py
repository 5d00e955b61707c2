"""A report: a cover and its pages in order. A page is an exhibit, a summary or running text."""

import datetime
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from alm.report.exhibit import Exhibit
from alm.report.formats import long_date
from esg.common.branding import Branding


@dataclass(frozen=True)
class KeyFigure:
    value: str  # formatted: "$1.2B"
    label: str
    note: str = ""


@dataclass(frozen=True, kw_only=True)
class Summary:
    """Up to six headline figures, a few sentences, and a small exhibit's table, which also gets its CSV."""

    title: str
    section: str = ""
    headline: str = ""
    figures: Sequence[KeyFigure] = ()
    sentences: Sequence[str] = ()
    exhibit: Exhibit | None = None
    caption: str = ""


@dataclass(frozen=True)
class Passage:
    """A heading, or a glossary's term, and its text. A blank line starts a new paragraph."""

    heading: str
    text: str


@dataclass(frozen=True, kw_only=True)
class TextPage:
    """Methods, limits or a glossary, in two columns that flow on over pages."""

    title: str
    passages: Sequence[Passage]
    section: str = ""
    headline: str = ""


Page = Exhibit | Summary | TextPage


@dataclass(frozen=True, kw_only=True)
class Report:
    title: str
    pages: Sequence[Page]
    subtitle: str = ""
    date: datetime.date | str | None = None  # on the cover; text such as "As of June 30, 2026" is kept
    description: str = ""  # a few sentences on the cover
    notice: str = ""  # on the cover and at the foot of each page: "Invented plan, for illustration"
    branding: Branding = field(default_factory=Branding)

    def __post_init__(self) -> None:
        for name, uses in Counter(exhibit.name for exhibit in self.exhibits).items():
            if uses > 1:
                raise ValueError(f"{uses} exhibits are named {name!r}")

    @property
    def date_text(self) -> str:
        return long_date(self.date) if isinstance(self.date, datetime.date) else self.date or ""

    @property
    def exhibits(self) -> list[Exhibit]:
        """Every exhibit once, in order, with those on summary pages and those that have no page."""
        found = (page.exhibit if isinstance(page, Summary) else page for page in self.pages)
        return list(dict.fromkeys(page for page in found if isinstance(page, Exhibit)))

    def __getitem__(self, name: str) -> Exhibit:
        return {exhibit.name: exhibit for exhibit in self.exhibits}[name]
