"""Cumulative payments by incurred period and lag."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from esg.common.arrays import Floats, Ints

MOST_PERIODS = 600


@dataclass(frozen=True, eq=False)
class Triangle:
    origins: tuple[str, ...]  # incurred periods, oldest first
    cumulative: Floats  # [origin, lag], dollars; NaN where unknown. Lag 0 is the incurred period itself.
    positions: Ints  # each origin's count of periods from the first, since one may be missing
    months: int | None = None  # in a period; None if the periods are only numbered
    members: Floats | None = None  # [origin], the mean number covered
    premium: Floats | None = None  # [origin], dollars earned
    last_month: int | None = None  # of payments, counted from January 1970
    notes: tuple[str, ...] = ()

    @property
    def ages(self) -> Ints:
        """Each origin's last known lag."""
        known = ~np.isnan(self.cumulative)
        return known.shape[1] - 1 - known[:, ::-1].argmax(axis=1)

    @property
    def latest(self) -> Floats:
        return self.cumulative[np.arange(len(self.origins)), self.ages]

    @property
    def increments(self) -> Floats:
        """Unknown where either cumulative amount is."""
        return np.diff(self.cumulative, axis=1, prepend=0.0)

    @property
    def member_months(self) -> Floats | None:
        return None if self.members is None or self.months is None else self.members * self.months

    def to_frame(self) -> pd.DataFrame:
        lags = [f"lag_{lag}" for lag in range(self.cumulative.shape[1])]
        return pd.DataFrame(self.cumulative, pd.Index(self.origins, name="origin"), lags).reset_index()
