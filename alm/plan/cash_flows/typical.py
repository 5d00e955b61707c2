"""A typical workforce, for what a table of payments does not say: when hires are paid, and how they earn it.

Careers last from 10 to 40 years and end from age 55 to 65, both evenly. Only the cost on Medicare, relative
to that before it, is taken from the plan. Amounts are before trend, and in no particular units.
"""

from dataclasses import dataclass

import numpy as np

from alm.plan.cash_flows.tails import force_of_mortality
from alm.plan.projection import average
from esg.common.arrays import Floats

_CAREERS = np.arange(10, 40)  # whole years: retirement is at mid-year
_MEAN_RETIREMENT_AGE, _MOST_BEFORE_MEDICARE = 60, 10
_AGING, _YEARS_OF_AGING = 0.02, 25
_MEDICARE_RANGE = 0.0, 2.0
_LATE, _FEWEST_FITTED = 20, 10  # from year 20, payments go mostly to today's actives


@dataclass(frozen=True)
class TypicalWorkforce:
    retired: Floats  # payments by year since retirement
    growth: float  # of the number hired

    @classmethod
    def like(cls, payments: Floats, growth: float, length: int) -> "TypicalWorkforce":
        """The one whose closed group's late payments have the same mean year as those given."""
        years = np.arange(length)
        force = force_of_mortality(_MEAN_RETIREMENT_AGE + years)
        costs = np.exp(force - force.cumsum()) * (1 + _AGING) ** np.minimum(years, _YEARS_OF_AGING)
        costs[0] /= 2
        young = np.maximum(1 - years / _MOST_BEFORE_MEDICARE, 0)
        before, after = cls(costs * young, growth), cls(costs * (1 - young), growth)
        late = years[: len(payments)][min(_LATE, len(payments) - _FEWEST_FITTED) :]
        distance = late - average(late @ payments[late], payments[late].sum())
        short, long = (float(part.closed_payments()[late] @ distance) for part in (before, after))
        medicare = np.clip(-short / max(long, 1e-9), *_MEDICARE_RANGE)
        return cls(before.retired + medicare * after.retired, growth)

    def one_hire(self, rate: float) -> Floats:
        """One hire's payments still to be earned [service, year since hire]. Row 0 is all of them.

        Entry age spreads each over level pay discounted at `rate`. A rate of zero is unit credit.
        """
        years = np.arange(len(self.retired))
        pay = np.clip(_CAREERS[:, None] + 0.5 - years, 0, 1) * (1.0 + rate) ** -years
        to_come = pay[:, ::-1].cumsum(axis=1)[:, ::-1]
        since = years - _CAREERS[:, None]
        return (to_come / to_come[:, :1]).T @ np.where(since >= 0, self.retired[since], 0)

    def closed_payments(self) -> Floats:
        """To everyone hired up to today, by year."""
        grown = (1.0 + self.growth) ** np.arange(len(self.retired))
        return (self.one_hire(0)[0] / grown)[::-1].cumsum()[::-1] * grown

    def closed_unearned(self, rate: float) -> Floats:
        """Their payments that are still to be earned: [year, payment year]."""
        total = self.one_hire(rate)
        for year in range(len(total) - 2, -1, -1):
            total[year, :-1] += total[year + 1, 1:] / (1 + self.growth)
        return total

    def entry_age_ratio(self, rate: float) -> Floats:
        """Those payments by entry age over the same by unit credit."""
        unit_credit = self.closed_unearned(0)
        return np.where(unit_credit > 1e-100, average(self.closed_unearned(rate), unit_credit), 1.0)

    def future_service(self, service_cost: float, rate: float, values: Floats) -> Floats:
        """Payments unearned by unit credit, where the first year's service at `rate` is worth this cost."""
        today, next_year = self.closed_unearned(rate)[:2] @ values
        return self.closed_unearned(0)[0] * service_cost / (today - next_year)


def hires_to_fill(gap: Floats, one_hire: Floats, values: Floats) -> Floats:
    """The number hired in each year, such that `values` weighs what hires earn in each year to `gap`."""
    length = len(gap)
    slices = -np.diff(one_hire, axis=0, append=0)
    hires, earned = np.zeros((2, length))
    for year in range(1, length - _CAREERS[-1]):
        by_service = slices[: length - year, : length - year] @ values[year:]
        hires[year] = max(gap[year] - earned[year], 0) / by_service[0]
        earned[year:] += hires[year] * by_service
    return hires


def of_hires(one_hire: Floats, hires: Floats) -> Floats:
    """Sum [service, year since hire] over those hired by each year: [year, payment year]."""
    total, length = np.zeros_like(one_hire), len(hires)
    for year in np.flatnonzero(hires):
        total[year:, year:] += hires[year] * one_hire[: length - year, : length - year]
    return total
