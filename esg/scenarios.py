"""The scenario set: all that the economy hands to a study.

Arrays are time-major with scenarios last. Stocks (curves, state) have a row for each date from 0 to the
horizon; flows have a row for each step, and row t covers the step from date t to date t + 1.
"""

from dataclasses import dataclass

import numpy as np

from esg.common.arrays import Floats


@dataclass(frozen=True)
class Curve:
    """Zero curves: forward rates are flat between tenors, and zero rates are flat outside them."""

    tenors: Floats  # years, increasing
    zeros: Floats  # [date, tenor, scenario], continuously compounded

    def log_discount(self, date: int, maturities: Floats) -> Floats:
        """Log prices [maturity, scenario] at `date` of $1 due `maturities` years later."""
        inside = np.clip(maturities, self.tenors[0], self.tenors[-1])
        weights = np.stack([np.interp(inside, self.tenors, row) for row in np.diag(self.tenors)], axis=1)
        return -(weights * (maturities / inside)[:, None]) @ self.zeros[date]

    def par_yield(self, date: int, tenor: float) -> Floats:
        """Bond-equivalent par yields [scenario], for a tenor in whole half-years."""
        prices = np.exp(self.log_discount(date, np.arange(1, round(2 * tenor) + 1) / 2))
        return 2 * (1 - prices[-1]) / prices.sum(axis=0)


@dataclass(frozen=True)
class Outlook:
    """What the generator expects of a price index I, given each scenario's state. Time is in years.

    log E_t[I(t + k) / I(t)] = path[t + k] - path[t] + convexity[k] + loadings[k] @ state[t]

    These are true conditional means, so E[I(t) E_t(growth)] is the mean index: a liability valued on them
    has no gain or loss on average. `path`, `convexity` and `loadings` start at zero and cover 260 years.
    """

    path: Floats  # [year]
    convexity: Floats  # [years ahead]
    loadings: Floats  # [years ahead, factor]
    state: Floats  # [date, factor, scenario]; zero at date 0

    def log_mean_index(self) -> Floats:
        """log E[I(year)], with I(0) = 1."""
        return self.path + self.convexity

    def log_growth(self, year: int, ahead: int) -> Floats:
        """log E_year[I(year + k) / I(year)] for k below `ahead`: [k, scenario]."""
        common = self.path[year : year + ahead] - self.path[year] + self.convexity[:ahead]
        return common[:, None] + self.loadings[:ahead] @ self.state[year]


@dataclass(frozen=True)
class ScenarioSet:
    inflation: Floats  # [step, scenario], simple rates
    health_inflation: Floats  # [step, scenario]
    classes: tuple[str, ...]
    bond_classes: frozenset[str]  # cash and bonds: the classes that are not "risky"
    returns: Floats  # [step, class, scenario], simple total returns
    income: Floats  # [step, class, scenario], the interest or dividends in each return
    nominal: Curve  # Treasury
    real: Curve
    corporate: Curve  # high quality (AA)
    municipal: Curve
    inflation_outlook: Outlook
    health_outlook: Outlook

    @property
    def years(self) -> int:
        return len(self.inflation)

    @property
    def count(self) -> int:
        return self.inflation.shape[1]
