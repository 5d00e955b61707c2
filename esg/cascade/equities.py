"""Stage 5: US stocks from building blocks, and the other risky classes by CAPM.

    market surprise = shock + jumps in episodes + betas x the ordinary inflation, level and credit shocks
    log(1 + US stock return) = drift + expected inflation's deviation + market surprise
    log(1 + other return)    = drift + expected inflation's deviation + beta x market surprise
                               + its own betas + a correlated residual

Drifts are solved exactly, so that each year's mean is the view.
"""

from collections.abc import Mapping
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from esg.cascade.drivers import jumps, shock
from esg.cascade.views import Beta, LogJump, MeanPath, ReturnVolatility
from esg.common.arrays import Floats
from esg.common.settings import Settings, decimal_between

MARKET = "us_large"
LINKS = {"inflation_beta": "inflation", "rate_beta": "level", "credit_beta": "credit"}
Average = Literal["arithmetic", "geometric"]


class Equity(Settings):
    expected_return: MeanPath | None = None
    """A stated mean, in place of the building blocks or of CAPM."""
    average: Average | None = None
    """What kind of mean that is; geometric unless stated."""
    dividend_yield: Annotated[float, BeforeValidator(decimal_between(0, 0.15))] = 0.0
    volatility: ReturnVolatility
    """Of the class's own normal shock, in logs. Episodes and betas add to it."""
    inflation_beta: Beta = 0.0
    rate_beta: Beta = 0.0
    credit_beta: Beta = 0.0

    def links(self) -> Floats:
        inflation, rate, credit = (getattr(self, beta) * shock(name) for beta, name in LINKS.items())
        return inflation + rate + credit


class Stocks(Equity):
    real_growth: MeanPath | None = None
    """Mean inflation + dividend_yield + real_growth is the mean return."""
    surge_jump: LogJump = 0.0
    crash_jump: LogJump = 0.0

    @model_validator(mode="after")
    def _one_mean(self) -> Self:
        if (self.real_growth is None) == (self.expected_return is None):
            raise ValueError("stocks need exactly one mean; give real_growth or expected_return")
        return self

    def surprise(self) -> Floats:
        episodes = jumps(self.surge_jump, self.crash_jump)
        return shock("stocks") + self.links() + episodes


class RiskyClass(Equity):
    beta: Annotated[float, Field(ge=-3, le=5, strict=True)]
    alpha: MeanPath | None = None
    """The arithmetic mean over CAPM's: cash + beta x (US stocks - cash)."""
    correlations: dict[str, Annotated[float, Field(ge=-1, le=1, strict=True)]] = Field(default_factory=dict)
    """Of its residual with those of the classes listed before it."""

    @model_validator(mode="after")
    def _one_mean(self) -> Self:
        if self.expected_return is not None and self.alpha is not None:
            raise ValueError("alpha has no effect beside expected_return; keep one")
        if self.expected_return is None and self.average is not None:
            raise ValueError("average describes expected_return, which is not given; remove average")
        return self


def residual_mixing(classes: Mapping[str, RiskyClass]) -> Floats:
    """The Cholesky factor of the residual correlations. A row depends only on the classes before it."""
    names = list(classes)
    factor = np.zeros((len(names), len(names)))
    for i, (name, risky) in enumerate(classes.items()):
        for other in risky.correlations.keys() - names[:i]:
            raise ValueError(
                f"risky.{name}.correlations names '{other}', which is not a risky class listed before it; "
                "state each correlation under the later class of the two"
            )
        possible = True
        for j in range(i):
            left = risky.correlations.get(names[j], 0.0) - factor[i, :j] @ factor[j, :j]
            if factor[j, j] > 1e-6:
                factor[i, j] = left / factor[j, j]
            elif abs(left) > 1e-6:
                possible = False
        own = 1 - factor[i, :i] @ factor[i, :i]
        if own < -1e-9 or not possible:
            raise ValueError(
                f"the correlations of {name} with {', '.join(names[:i])} cannot all hold; weaken them"
            )
        factor[i, i] = np.sqrt(np.maximum(own, 0))
    return factor
