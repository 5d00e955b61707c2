"""A mix's return after fees, and the tax on it. The fund is rebalanced at the start of each year."""

from dataclasses import dataclass

import numpy as np

from alm.fund.settings import ClassTax, FundSettings
from esg.common.arrays import Floats
from esg.scenarios import ScenarioSet

EXEMPT_INCOME = "municipal_bonds"


@dataclass(frozen=True)
class Investments:
    """Per dollar invested: [year, class, scenario] for the classes, or [year, scenario] for a mix."""

    returns: Floats  # after fees, before tax
    taxable: Floats | None = None  # the part of the return that bears any tax
    income_tax: Floats | None = None
    gains_tax: Floats | None = None  # negative on a loss

    def of_mix(self, weights: Floats) -> "Investments":
        return Investments(**{name: weights @ part for name, part in vars(self).items() if part is not None})

    def in_year(self, year: int) -> "Investments":
        return Investments(**{name: part[year] for name, part in vars(self).items() if part is not None})

    def after_tax(self) -> Floats:
        """Returns as if every loss were relieved at once, for frontiers and expected returns."""
        if self.income_tax is None or self.gains_tax is None:
            return self.returns
        return self.returns - self.income_tax - self.gains_tax


def class_investments(scenarios: ScenarioSet, settings: FundSettings) -> Investments:
    fees = (
        settings.fees if isinstance(settings.fees, dict) else dict.fromkeys(scenarios.classes, settings.fees)
    )
    kept = 1 - np.array([[fees.get(name, 0.0)] for name in scenarios.classes])
    returns = (1 + scenarios.returns) * kept - 1
    if settings.tax is None:
        return Investments(returns)
    tax = settings.tax
    rates = np.empty((2, len(scenarios.classes), 1))
    for position, name in enumerate(scenarios.classes):
        own = tax.classes.get(name, ClassTax())
        usual = 0.0 if name == EXEMPT_INCOME else tax.income
        rates[0, position] = usual if own.income is None else own.income
        rates[1, position] = next(rate for rate in (own.gains, tax.gains, tax.income) if rate is not None)
    income, gains = scenarios.income, returns - scenarios.income
    return Investments(
        returns, income * (rates[0] > 0) + gains * (rates[1] > 0), income * rates[0], gains * rates[1]
    )


def compound_return(returns: Floats) -> float:
    """The expected compound return of yearly returns [year, scenario]."""
    return float(np.expm1(np.log1p(returns).mean()))
