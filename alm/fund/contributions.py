"""Contribution policies. The actuarially determined contribution is

(service cost + amortization of the unfunded liability) x (1 + i)^timing + expenses - members' part,
and at least 0.
"""

from dataclasses import dataclass

import numpy as np

from alm.fund.settings import ContributionSettings
from esg.common.arrays import Floats, Ints


@dataclass(frozen=True)
class Position:
    """What a policy sees at the start of a year: dollars [scenario]."""

    year: int
    unfunded: Floats
    service_cost: Floats
    payroll: Floats
    expenses: Floats
    paid_outside: Floats  # benefits that the sponsor will pay itself


class Contributions:
    """One policy through one run of years, in order. A layered policy remembers its bases."""

    def __init__(self, settings: ContributionSettings, rate: float, timing: float) -> None:
        self.settings, self.interest = settings, (1 + rate) ** timing
        self.growth = (1 + settings.amortization_growth) ** np.arange(settings.years)
        self.discount = (1 + rate) ** -np.arange(settings.years, dtype=float)
        self.annuities = np.cumsum(self.growth * self.discount)  # annuities due of 1, 2, ... years
        self.scheduled: Floats | None = None  # payments on earlier layers: [years ahead, scenario]

    def __call__(self, position: Position) -> Floats:
        """The sponsor's contribution to the trust."""
        settings = self.settings
        if settings.policy != "actuarial":
            return self.fixed(position.year, position.payroll)
        total = settings.share * self.determined(position)
        total = np.maximum(total, (settings.floor or 0.0) * position.payroll)
        if settings.cap is not None:
            total = np.minimum(total, settings.cap * position.payroll)
        # Benefits that the sponsor pays itself count toward it.
        return np.maximum(total - position.paid_outside, 0)

    def fixed(self, year: int | Ints, payroll: Floats) -> Floats:
        """The contribution under a policy that ignores the trust's position."""
        if self.settings.rate is not None:
            return self.settings.rate * payroll
        return np.zeros_like(payroll) + np.take(self.settings.dollars or (0.0,), year, mode="clip")

    def determined(self, position: Position) -> Floats:
        due = (position.service_cost + self._amortization(position)) * self.interest + position.expenses
        return np.maximum(due - self.settings.member_rate * position.payroll, 0)

    def _amortization(self, position: Position) -> Floats:
        if self.settings.amortization == "open":
            return position.unfunded / self.annuities[-1]
        if self.settings.amortization == "closed":
            return position.unfunded / self.annuities[max(self.settings.years - position.year, 1) - 1]
        scheduled = np.zeros((self.settings.years, len(position.unfunded)))
        if self.scheduled is not None:
            scheduled[:-1] = self.scheduled[1:]
        new_base = position.unfunded - self.discount @ scheduled
        self.scheduled = scheduled + np.outer(self.growth / self.annuities[-1], new_base)
        return self.scheduled[0]
