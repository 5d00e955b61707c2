"""Stage 3: the real and nominal Treasury curves, as continuous zero rates at TENORS.

    level' = persistence x level + shock + responses to inflation and episodes; slope and premium likewise
    nominal(n) = mean nominal(n) + level x a(0.97, n) + slope x a(0.6, n) + expected(n)
    real(n)    = nominal(n) - mean breakeven(n) - expected(n) - premium x a(0.9, n)

expected(n) is inflation's deviation as expected over n years, and a(p, n) = (1 - p^n) / (n (1 - p)). The
premium is what breakeven inflation does besides, as when TIPS sold off in 2008.

Mean curves start at today's and reach the long-run view in equal steps. The floor bends the nominal rate
that is reported, never the state, and lifts the real rate with it.
"""

import datetime
from typing import Annotated, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from esg.cascade.bootstrap import bootstrap
from esg.cascade.drivers import STATES, jumps, last, shock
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

_DECAYS = {"level": 0.97, "slope": 0.6, "premium": 0.9}
FLOOR_REACH = 0.015  # the floor bends only rates that are within this of it


class YieldFactor(Settings):
    persistence: Persistence
    volatility: RateVolatility
    inflation_beta: Beta = 0.0
    surge_jump: RateJump = 0.0
    crash_jump: RateJump = 0.0

    def state(self, name: str) -> Floats:
        episodes = jumps(self.surge_jump, self.crash_jump)
        return (
            self.persistence * last(name) + shock(name) + self.inflation_beta * shock("inflation") + episodes
        )


class LaterFactor(YieldFactor):
    level_beta: Beta = 0.0

    def state(self, name: str) -> Floats:
        return super().state(name) + self.level_beta * shock("level")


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
    slope: LaterFactor
    premium: LaterFactor

    @model_validator(mode="after")
    def _above_floor(self) -> Self:
        if min(self.treasury.values()) <= self.floor + 0.0005:
            raise ValueError("a Treasury yield is at or under the floor; lower the floor")
        return self

    def states(self) -> dict[str, Floats]:
        return {name: getattr(self, name).state(name) for name in _DECAYS}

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


def _average(name: str, decay: float, tenors: Floats) -> Floats:
    """[tenor, state]: a(decay, tenor) on one state."""
    return np.outer((1 - decay**tenors) / (tenors * (1 - decay)), last(name)[: len(STATES)])


def _expected_loadings(inflation: Inflation) -> Floats:
    decays = {"inflation_trend": inflation.trend_persistence, "inflation_gap": inflation.persistence}
    trend, gap = (decay * _average(name, decay, np.ceil(TENORS)) for name, decay in decays.items())
    return trend + gap


def nominal_loadings(inflation: Inflation) -> Floats:
    """[tenor, state]: how the state moves nominal rates."""
    level, slope = (_average(name, _DECAYS[name], TENORS) for name in ("level", "slope"))
    return level + slope + _expected_loadings(inflation)


def breakeven_loadings(inflation: Inflation) -> Floats:
    """[tenor, state]: how the state moves nominal less real rates."""
    return _expected_loadings(inflation) + _average("premium", _DECAYS["premium"], TENORS)
