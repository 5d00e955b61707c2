"""Contribution policies. The actuarially determined contribution is

(service cost + amortization of the unfunded liability) x (1 + i)^timing + expenses - members' part,
and at least 0.
"""

from collections import deque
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

    def __init__(self, settings: ContributionSettings, rate: float | Floats, timing: float) -> None:
        """For several mixes at once, `rate` is [mix, 1] and positions are [mix, scenario]."""
        self.settings, self.rate, self.interest = settings, rate, (1 + rate) ** timing
        terms = np.power.outer((1 + settings.amortization_growth) / (1 + rate), np.arange(settings.years))
        self.annuities = np.moveaxis(terms, -1, 0).cumsum(axis=0)  # annuities due of 1, 2, ... years
        self.layers: deque[Floats] = deque()  # the first payment on each layer that is still open
        self.balance: Floats | float = 0.0  # of those layers
        self.due: Floats | float = 0.0  # on them this year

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
        growth = 1 + self.settings.amortization_growth
        self.layers.append((position.unfunded - self.balance) / self.annuities[-1])
        payment = self.due + self.layers[-1]
        self.balance, self.due = (position.unfunded - payment) * (1 + self.rate), payment * growth
        if len(self.layers) == self.settings.years:
            self.due = self.due - self.layers.popleft() * growth**self.settings.years
        return payment
