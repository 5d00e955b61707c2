"""Expected cash flows before trend: all that a valuation needs to know of a plan.

Flows are arrays [valuation year t, cost index, payment year]. Payment years start `past` years before the
valuation date, because entry age looks back to each member's hire. Row t covers everyone hired by year t.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from alm.plan.trend import CostIndex
from esg.common.arrays import Floats
from esg.scenarios import ScenarioSet

Attribute = Literal["exit", "full_eligibility"]


@dataclass(frozen=True)
class Attribution:
    """Flows whose value at t is the accrued liability, and flows whose value at t is the service cost."""

    accrued: Floats
    accruing: Floats


@dataclass(frozen=True)
class Workforce:
    """Headcounts and the periods over which accounting spreads gains and losses, by valuation year."""

    actives: Floats
    inactives: Floats  # retirees, survivors and deferred members
    remaining_service: Floats  # averaged over actives and inactives together
    service_to_retirement: Floats  # averaged over actives who will receive benefits
    service_to_full_eligibility: Floats  # averaged over those of them who have yet to reach it
    inactive_life_expectancy: Floats


@dataclass(frozen=True)
class Variation:
    """One more copy of the cost indexes, whose flows only scenarios see. See `alm.valuation.variations`."""

    cause: str
    power: int
    learned_over: int  # years
    payroll: Floats  # [year]


@dataclass(frozen=True)
class Projection:
    timing: float  # when in the year flows fall: 0 or 0.5
    past: int
    indexes: tuple[CostIndex, ...]
    benefits: Floats  # zero before year t
    unit_credit: dict[Attribute, Attribution]
    entry_age: Callable[[float], Attribution]  # the attribution moves with the discount rate
    payroll: Floats  # [t, year from 0], with the actuary's raises
    workforce: Workforce | None  # unknown without a census
    by_status: dict[str, Floats]  # today's members: [cost index, payment year]
    by_stream: dict[str, Floats]
    variations: tuple[Variation, ...] = ()
    noise: Callable[["Projection", ScenarioSet], Floats] | None = None  # added to benefits [year, scenario]

    @property
    def horizon(self) -> int:
        return len(self.benefits) - 1

    @property
    def future(self) -> int:
        return self.benefits.shape[2] - self.past

    def trend(self, shift: float = 0.0, since: int = 0) -> Floats:
        """Cost indexes [cost index, payment year] on the actuary's assumptions."""
        paths = np.array([index.path(self.past, self.future, shift, since) for index in self.indexes])
        return np.pad(paths, ((0, len(paths) * len(self.variations)), (0, 0)))

    def dollars(self, flows: Floats) -> Floats:
        """Flows [..., cost index, payment year] with trend, by year from 0."""
        return (flows * self.trend()).sum(axis=-2)[..., self.past :]

    def discount(self, rate: float) -> Floats:
        """Factors [t, payment year] from each payment to each valuation year."""
        years = np.arange(-self.past, self.future) + self.timing - np.arange(self.horizon + 1)[:, None]
        return (1 + rate) ** -years


def average(total: Floats, weight: Floats) -> Floats:
    """total / weight, and zero where there is no one to average over."""
    return np.divide(total, weight, out=np.zeros(np.broadcast(total, weight).shape), where=weight > 1e-300)


def products_before(factors: Floats) -> Floats:
    """Along the last axis, the product of all earlier factors."""
    products = np.ones_like(factors)
    np.cumprod(factors[..., :-1], axis=-1, out=products[..., 1:])
    return products
