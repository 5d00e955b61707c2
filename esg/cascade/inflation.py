"""Stage 1: price inflation, which reverts to its mean path.

    surprise = shock + surge_jump x surge + crash_jump x crash
    trend'   = trend_persistence x trend + trend_share x surprise
    gap'     = persistence x gap + (1 - trend_share) x surprise
    log(1 + inflation) = drift + trend' + gap'

The drift makes each year's arithmetic mean equal the mean path.
"""

from esg.cascade.drivers import jumps, last, shock
from esg.cascade.views import MeanPath, Persistence, RateJump, RateVolatility
from esg.common.arrays import Floats
from esg.common.settings import Settings, Share


class Inflation(Settings):
    mean: MeanPath
    volatility: RateVolatility
    persistence: Persistence
    trend_share: Share
    trend_persistence: Persistence
    surge_jump: RateJump = 0.0
    crash_jump: RateJump = 0.0

    def states(self) -> dict[str, Floats]:
        surprise = shock("inflation") + jumps(self.surge_jump, self.crash_jump)
        return {
            "inflation_trend": self.trend_persistence * last("inflation_trend") + self.trend_share * surprise,
            "inflation_gap": self.persistence * last("inflation_gap") + (1 - self.trend_share) * surprise,
        }

    def deviation(self) -> Floats:
        trend, gap = self.states().values()
        return trend + gap

    def expected_deviation(self) -> Floats:
        """The part of the year's deviation that is known at its start."""
        return self.trend_persistence * last("inflation_trend") + self.persistence * last("inflation_gap")
