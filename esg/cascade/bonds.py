"""Stage 4: cash and bonds, whose returns come from the curves and are never drawn.

A bond class buys par bonds with yearly coupons at each year's start, and sells them at its end:

    1 + return = (coupon + the price of what is left on the new curve) x price index growth, for TIPS
                 x (1 + spread) x exp(-credit losses) x a factor with mean 1, for a class with a beta

Arrays of value are [year, step in the year, scenario], for $1 invested at the year's start.
"""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from esg.cascade.views import TENORS, MeanPath, by_year
from esg.common.arrays import Floats
from esg.common.errors import bad_input
from esg.common.settings import Settings
from esg.scenarios import discount_weights

LONGEST_MATURITY = 50


class Cash(Settings):
    spread: MeanPath = 0.0
    """Return over three-month bills."""


class Bond(Settings):
    duration: Annotated[float, Field(ge=1, le=LONGEST_MATURITY, strict=True)]
    """Macaulay, in years, on today's curve."""
    curve: Literal["treasury", "real", "municipal"] = "treasury"
    credit: Annotated[float, Field(ge=0, le=10, strict=True)] = 0.0
    """The multiple of the AA corporate spread that is added to the curve."""
    beta: Annotated[float, Field(ge=0, le=1, strict=True)] = 0.0
    """On the stock market's surprise: for high-yield bonds, whose defaults come when stocks fall."""
    zero_coupon: bool = False
    spread: MeanPath = 0.0
    """Return over and above the repricing, net of losses."""

    def holdings(self, zeros: Floats) -> dict[int, float]:
        """Weights on the one or two whole maturities that give the duration, on the zero curve [tenor]."""
        maturities = np.arange(1.0, LONGEST_MATURITY + 1)
        prices = np.exp(discount_weights(TENORS, maturities) @ zeros)
        coupons = (1 - prices) / np.cumsum(prices)
        par = coupons * np.cumsum(maturities * prices) + maturities * prices
        durations = maturities if self.zero_coupon else np.maximum.accumulate(par)
        if self.duration > durations[-1]:
            message = f"no par bond on today's curve has a duration over {durations[-1]:.1f}"
            raise bad_input(message, "shorten the duration, or set zero_coupon = true")
        shorter, share = divmod(round(float(np.interp(self.duration, durations, maturities)), 9), 1)
        return {int(shorter) + i: weight for i, weight in enumerate((1 - share, share)) if weight}


def cash_values(cash: Cash, bill_rates: Floats, steps: int) -> Floats:
    """A year earns the mean of its opening and closing bill rates [date, scenario].

    Shorter steps earn their own rates, and share evenly the small difference from that total.
    """
    years = (len(bill_rates) - 1) // steps
    earned = ((bill_rates[1:] + bill_rates[:-1]) / (2 * steps)).reshape(years, steps, -1).cumsum(axis=1)
    yearly = (bill_rates[steps::steps] + bill_rates[:-1:steps])[:, None] / 2
    elapsed = np.arange(1, steps + 1)[:, None] / steps
    spread = np.log1p(by_year(cash.spread, years))[:, None, None]
    return np.exp(earned + elapsed * (yearly - earned[:, -1:] + spread))


def bond_values(
    holdings: dict[int, float], zero_coupon: bool, zeros: Floats, steps: int
) -> tuple[Floats, Floats]:
    """Values, and the year's interest [year, scenario], on zero curves [date, tenor, scenario]."""
    years, longest = (len(zeros) - 1) // steps, max(holdings)
    due = np.arange(1.0, longest + 1)
    paid = np.array([due <= maturity for maturity in holdings], dtype=float)
    repaid = np.array([due == maturity for maturity in holdings], dtype=float)
    flows, weights = np.concatenate([paid, repaid]), np.array(list(holdings.values()))
    discounts = [discount_weights(TENORS, due - step / steps) for step in range(1, steps)]
    year_end = discount_weights(TENORS, np.arange(longest + 1.0))
    values, interest = np.empty((years, steps, zeros.shape[2])), np.empty((years, zeros.shape[2]))
    count = len(holdings)
    prices = np.exp(year_end @ zeros[0])
    for year in range(years):
        legs = flows @ prices[1:]
        if zero_coupon:
            bought = np.concatenate([np.zeros_like(legs[count:]), 1 / legs[count:]])
            interest[year] = weights @ (legs[count:] ** (-1 / repaid.dot(due)[:, None]) - 1)
        else:
            bought = np.concatenate([(1 - legs[count:]) / legs[:count], np.ones_like(legs[count:])])
            interest[year] = weights @ bought[:count]
        bought *= np.tile(weights, 2)[:, None]
        for step, discount in enumerate(discounts):
            values[year, step] = (bought * (flows @ np.exp(discount @ zeros[year * steps + step + 1]))).sum(
                axis=0
            )
        prices = np.exp(year_end @ zeros[(year + 1) * steps])
        values[year, -1] = (bought * (flows @ prices[:-1])).sum(axis=0)
    return values, interest
