"""Stage 2: health inflation, which follows price inflation with a lag and has shocks of its own.

    gap'   = persistence x gap + pass_through x p' + lagged_pass_through x p + shock
    drift' = drift_persistence x drift + drift shock
    log(1 + health inflation) = constant + gap' + drift'

p is price inflation's deviation. The slow drift is doubt about the ultimate trend.
"""

from typing import Annotated, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from esg.cascade.drivers import last, shock
from esg.cascade.inflation import Inflation
from esg.cascade.views import MeanPath, Persistence, RateVolatility, Years, by_year
from esg.common.arrays import Floats
from esg.common.settings import Rate, Settings, Share, decimal_between

PassThrough = Annotated[float, BeforeValidator(decimal_between(-2, 2))]
MEAN_PATHS = ("spread", "trend", "getzen")


class Getzen(Settings):
    """A trend built as the Getzen model builds it: known years, then income growth plus a fading excess.

    After the transition, trend = (1 + inflation) (1 + real_growth) (1 + excess) - 1. The excess is cut in
    proportion as health's share of GDP passes `resistance_share`, and falls evenly to zero by `limit_year`.
    """

    short_term: Annotated[tuple[Rate, ...], Field(min_length=1, max_length=20)]
    real_growth: Rate
    excess_growth: Rate
    share_of_gdp: Annotated[Share, Field(gt=0)]
    """Health's share when the transition ends."""
    resistance_share: Annotated[Share, Field(gt=0)]
    transition_years: Years = 6
    limit_year: Years = 50
    """Counted from the start."""

    @model_validator(mode="after")
    def _limit_follows_transition(self) -> Self:
        if self.limit_year <= len(self.short_term) + self.transition_years:
            raise ValueError("limit_year falls before the transition ends; raise it")
        return self

    def trend(self, inflation: Floats) -> Floats:
        known = len(self.short_term)
        settled = known + max(self.transition_years, 1)  # the first year at the long-run formula
        rates = (1 + inflation) * (1 + self.real_growth) - 1
        share = self.share_of_gdp
        for year in range(settled, self.limit_year):
            fading = (self.limit_year - year) / (self.limit_year - settled)
            excess = self.excess_growth * fading * min(1, self.resistance_share / share)
            rates[year - 1] = (1 + rates[year - 1]) * (1 + excess) - 1
            share *= 1 + excess
        rates[known - 1 : settled] = np.linspace(self.short_term[-1], rates[settled - 1], settled - known + 1)
        rates[:known] = self.short_term
        return rates


class Health(Settings):
    spread: MeanPath | None = None
    """The mean path, as a spread over price inflation."""
    trend: MeanPath | None = None
    """The mean path itself."""
    getzen: Getzen | None = None
    volatility: RateVolatility
    persistence: Persistence
    pass_through: PassThrough
    lagged_pass_through: PassThrough = 0.0
    drift_volatility: Annotated[float, BeforeValidator(decimal_between(0, 0.01))] = 0.0
    drift_persistence: Persistence = 0.95

    @model_validator(mode="after")
    def _one_mean_path(self) -> Self:
        if sum(getattr(self, name) is not None for name in MEAN_PATHS) != 1:
            raise ValueError("health needs exactly one mean path; give spread, trend or getzen")
        return self

    def mean(self, inflation: Floats) -> Floats:
        if self.getzen is not None:
            return self.getzen.trend(inflation)
        return by_year(self.trend) if self.trend is not None else inflation + by_year(self.spread or 0.0)

    def states(self, inflation: Inflation) -> dict[str, Floats]:
        passed = self.pass_through * inflation.deviation()
        passed = passed + self.lagged_pass_through * (last("inflation_trend") + last("inflation_gap"))
        return {
            "health_gap": self.persistence * last("health_gap") + passed + shock("health"),
            "health_drift": self.drift_persistence * last("health_drift") + shock("health_drift"),
        }

    def deviation(self, inflation: Inflation) -> Floats:
        gap, drift = self.states(inflation).values()
        return gap + drift
