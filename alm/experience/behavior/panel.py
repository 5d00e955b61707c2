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
    years: tuple[int, int]  # the first and last of the whole history
    path: Path | None = None
    notes: tuple[str, ...] = ()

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

    def take(self, rows: np.ndarray) -> "Panel":
        names = "year", "codes", "age", "sex", "increase", "balance", "row_numbers"
        member = pd.factorize(self.member[rows])[0]
        return replace(
            self, member=member, traits=self.traits[:, rows], **{n: getattr(self, n)[rows] for n in names}
        )
