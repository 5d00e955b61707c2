"""Economic cost: the present value of all that the sponsor pays, plus the final unfunded liability,
less a credit for final surplus. One discount basis serves every mix."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from alm.fund.roll_forward import FundPaths
from alm.fund.settings import CostSettings
from esg.common.arrays import Floats
from esg.scenarios import ScenarioSet

LONG_TENOR = 30.0


def long_real_yield(scenarios: ScenarioSet) -> float:
    """Today's 30-year real zero rate, annual effective."""
    return float(np.expm1(-scenarios.real.log_discount(0, np.array([LONG_TENOR]))[0, 0] / LONG_TENOR))


def price_levels(scenarios: ScenarioSet) -> Floats:
    """[year from 0, scenario]"""
    return np.vstack([np.ones(scenarios.count), np.cumprod(1 + scenarios.inflation, axis=0)])


def cost_discount(scenarios: ScenarioSet, settings: CostSettings, shift: float = 0.0) -> Floats:
    """Factors [year from 0, scenario], at a rate `shift` higher. By default, inflation is not a risk."""
    years = np.arange(scenarios.years + 1.0)[:, None]
    if settings.discount_rate is not None:
        return (1 + settings.discount_rate + shift) ** -years * np.ones(scenarios.count)
    return (1 + long_real_yield(scenarios) + shift) ** -years / price_levels(scenarios)


@dataclass(frozen=True)
class CostParts:
    """Present values [..., scenario], from which cost follows for any surplus credit."""

    paid: Floats
    final_liability: Floats
    final_assets: Floats

    @classmethod
    def stacked(cls, each: "Sequence[CostParts]") -> "CostParts":
        """With a first axis for the mixes."""
        return cls(**{name: np.array([getattr(parts, name) for parts in each]) for name in vars(each[0])})

    def cost(self, settings: CostSettings) -> Floats:
        unfunded = self.final_liability - self.final_assets
        surplus = np.clip(-unfunded, 0, settings.surplus_cap * np.maximum(self.final_liability, 0))
        return self.paid + np.maximum(unfunded, 0) - settings.surplus_credit * surplus


def cost_parts(paths: FundPaths, final_liability: Floats, discount: Floats, timing: float) -> CostParts:
    when_paid = np.sqrt(discount[:-1] * discount[1:]) if timing else discount[:-1]
    paid = np.einsum("ts,ts->s", paths.sponsor_pays, when_paid)
    return CostParts(paid, final_liability * discount[-1], paths.assets[-1] * discount[-1])
