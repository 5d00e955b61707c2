"""A history of decisions: a row for each member and year."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from alm.experience.behavior.model import NONE, Context, Structure
from esg.common.arrays import Bools, Floats, Ints


@dataclass(frozen=True, eq=False, kw_only=True)
class Panel:
    """Rows are in order of member, then year. Unknown numbers are NaN."""

    structure: Structure
    member: Ints  # from 0, with none skipped
    year: Ints
    codes: Ints  # [row, decision]
    age: Floats
    sex: Floats
    increase: Floats
    balance: Floats  # of the account, at the year's end
    traits: Floats  # [trait, row], standardized
    trait_names: tuple[str, ...]
    row_numbers: Ints
    calendar: Ints  # the years of the whole history
    path: Path | None = None
    notes: tuple[str, ...] = ()

    @property
    def years(self) -> tuple[int, int]:
        return int(self.calendar[0]), int(self.calendar[-1])

    @cached_property
    def is_first(self) -> Bools:
        return np.diff(self.member, prepend=-1) != 0

    @cached_property
    def last_rows(self) -> Ints:
        """By member."""
        return np.flatnonzero(np.diff(self.member, append=-1))

    @cached_property
    def context(self) -> Context:
        first = self.is_first
        gap = np.diff(self.year, prepend=0) * ~first
        last = np.where(first[:, None], NONE, np.roll(self.codes, 1, axis=0))
        before = np.where(first[:, None], NONE, np.roll(last, 1, axis=0))
        return Context(self.age, self.increase, gap, first & (self.year > self.years[0]), last, before)

    @cached_property
    def made(self) -> Bools:
        """[decision, row]: the decision arose, and what the member wanted is known."""
        positions = range(len(self.structure.decisions))
        arises = np.array([self.structure.arises(d, self.context, self.codes) for d in positions])
        return arises & (self.codes.T != NONE)

    @cached_property
    def unlisted_years_out(self) -> Ints:
        """For each row out of the plan, how many of the history's years pass before the member's next row."""
        place = np.searchsorted(self.calendar, self.year)
        following = np.where(np.roll(self.is_first, -1), len(self.calendar), np.roll(place, -1))
        return (following - place - 1) * (self.codes[:, 0] == 0)

    def with_years_out(self) -> "Panel":
        """With a row for each of those years, in which the member stayed out."""
        times = self.unlisted_years_out + 1
        later = np.arange(times.sum()) - np.repeat(times.cumsum() - times, times)
        longer = self.take(np.repeat(np.arange(len(times)), times))
        year = self.calendar[np.searchsorted(self.calendar, longer.year) + later]
        usual = pd.Series(self.increase).groupby(self.year).median().reindex(year)
        increase = np.where(later > 0, usual, longer.increase)
        return replace(longer, year=year, age=longer.age + year - longer.year, increase=increase)

    def take(self, rows: np.ndarray) -> "Panel":
        names = "year", "codes", "age", "sex", "increase", "balance", "row_numbers"
        member = pd.factorize(self.member[rows])[0]
        return replace(
            self, member=member, traits=self.traits[:, rows], **{n: getattr(self, n)[rows] for n in names}
        )
