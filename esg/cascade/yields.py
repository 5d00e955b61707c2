"""Stage 3: the real and nominal Treasury curves, as continuous zero rates at TENORS.

    level' = level.persistence x level + level shock + responses to inflation and episodes; slope' likewise
    real(n)    = mean real(n) + level x a(0.97, n) + slope x a(0.6, n),   a(p, n) = (1 - p^n) / (n (1 - p))
    nominal(n) = mean nominal(n) + the same + the inflation deviation expected over n years

Mean curves start at today's and reach the long-run view in equal steps. The floor bends the nominal rate
that is reported, never the state, and lifts the real rate with it.
"""

import datetime
from typing import Annotated, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from esg.cascade.bootstrap import bootstrap
from esg.cascade.drivers import STATES, last, shock
from esg.cascade.inflation import Inflation
from esg.cascade.views import (
    TENOR_YEARS,
    TENORS,
    Beta,
    ByTenor,
    Persistence,
    RateJump,
    RateVolatility,
    by_tenor,
)
from esg.common.arrays import Floats
from esg.common.blocks import MOST_YEARS
from esg.common.settings import Settings, decimal_between

LEVEL_DECAY, SLOPE_DECAY = 0.97, 0.6
FLOOR_REACH = 0.015  # the floor bends only rates that are within this of it


class YieldFactor(Settings):
    persistence: Persistence
    volatility: RateVolatility
    inflation_beta: Beta = 0.0
    surge_jump: RateJump = 0.0
    crash_jump: RateJump = 0.0

    def state(self, name: str) -> Floats:
        episodes = self.surge_jump * shock("surge") + self.crash_jump * shock("crash")
        return (
            self.persistence * last(name) + shock(name) + self.inflation_beta * shock("inflation") + episodes
        )


class SlopeFactor(YieldFactor):
    level_beta: Beta = 0.0


class Yields(Settings):
    date: datetime.date
    treasury: ByTenor
    """Today's par yields."""
    real: ByTenor
    """Today's TIPS par yields. At other tenors, breakeven inflation is interpolated, or held flat."""
    long_run_real: ByTenor
    inflation_premium: Annotated[float, BeforeValidator(decimal_between(-0.02, 0.02))] = 0.0
    """In the long run, the nominal rate less the real rate and mean inflation."""
    grading_years: Annotated[int, Field(ge=1, le=50, strict=True)]
    floor: Annotated[float, BeforeValidator(decimal_between(-0.1, 0.0))] = -0.005
    level: YieldFactor
    slope: SlopeFactor

    @model_validator(mode="after")
    def _above_floor(self) -> Self:
        if min(self.treasury.values()) <= self.floor + 0.0005:
            raise ValueError("a Treasury yield is at or under the floor; lower the floor")
        return self

    def states(self) -> dict[str, Floats]:
        slope = self.slope.state("slope") + self.slope.level_beta * shock("level")
        return {"level": self.level.state("level"), "slope": slope}

    def remaining(self) -> Floats:
        """[date, 1]: the share of today's gap from the long-run view that is left."""
        return np.clip(1 - np.arange(MOST_YEARS + 1) / self.grading_years, 0, 1)[:, None]

    def mean_curves(self, inflation: Floats) -> tuple[Floats, Floats]:
        """The nominal and real zero curves [date, tenor] when every deviation is zero."""
        pars = by_tenor(self.treasury)
        breakevens = {t: float(np.interp(TENOR_YEARS[t], TENORS, pars)) - r for t, r in self.real.items()}
        long_run = bootstrap(TENORS, by_tenor(self.long_run_real))
        real = long_run + self.remaining() * (bootstrap(TENORS, pars - by_tenor(breakevens)) - long_run)
        log_index = np.concatenate([[0], np.cumsum(np.log1p(inflation))])
        dates, spans = np.arange(MOST_YEARS + 1)[:, None], np.ceil(TENORS).astype(int)
        view = real + (log_index[dates + spans] - log_index[dates]) / spans + self.inflation_premium
        return view + self.remaining() * (bootstrap(TENORS, pars) - view[0]), real

    def floored(self, shadow: Floats) -> Floats:
        """Rates that approach the floor smoothly as `shadow` falls."""
        knee = self.floor + FLOOR_REACH
        rates = shadow.copy()
        low = shadow < knee
        rates[low] = self.floor + FLOOR_REACH * np.exp((shadow[low] - knee) / FLOOR_REACH)
        return rates

    def unfloored(self, rates: Floats) -> Floats:
        """The inverse of `floored`."""
        knee = self.floor + FLOOR_REACH
        room = np.maximum(rates - self.floor, 1e-12) / FLOOR_REACH
        return np.where(rates < knee, knee + FLOOR_REACH * np.log(room), rates)


def _average(decay: float, tenors: Floats) -> Floats:
    """The mean over each tenor of a deviation that starts at 1 and decays once a year."""
    spans = np.ceil(tenors)
    return (1 - decay**spans) / (spans * (1 - decay))


def real_loadings(tenors: Floats = TENORS) -> Floats:
    """[tenor, state]: how the state moves real rates."""
    level, slope = ((1 - decay**tenors) / (tenors * (1 - decay)) for decay in (LEVEL_DECAY, SLOPE_DECAY))
    return (np.outer(level, last("level")) + np.outer(slope, last("slope")))[:, : len(STATES)]


def breakeven_loadings(inflation: Inflation, tenors: Floats = TENORS) -> Floats:
    """[tenor, state]: how the state moves the inflation expected over each tenor."""
    decays = {"inflation_trend": inflation.trend_persistence, "inflation_gap": inflation.persistence}
    trend, gap = (np.outer(p * _average(p, tenors), last(name)) for name, p in decays.items())
    return (trend + gap)[:, : len(STATES)]
