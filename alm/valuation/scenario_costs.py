"""Each scenario's cost indexes as they look from each valuation year: realized so far, then expected.

A scenario moves costs by its own index over the economy's mean index, a ratio whose mean is 1. From year t
on, the ratio is the generator's expectation given the scenario's state. So the actuary's trend stays the
mean path, and a scenario that is running hot is valued as staying somewhat hot.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import reduce

import numpy as np

from alm.plan.projection import Projection
from alm.valuation import variations
from esg.common.arrays import Floats
from esg.scenarios import Outlook, ScenarioSet


class _Surprise:
    """The log of one price index over its mean."""

    def __init__(self, rates: Floats, outlook: Outlook) -> None:
        self.outlook, self.mean = outlook, outlook.log_mean_index()
        self.index = np.vstack([np.zeros_like(rates[:1]), np.log1p(rates).cumsum(axis=0)])
        self.realized = self.index - self.mean[: len(self.index), None]

    def seen_from(self, year: int, past: int, end: int) -> Floats:
        """[payment year from -past to end - 1, scenario]"""
        logs = np.zeros((past + end, self.index.shape[1]))
        logs[past : past + year] = self.realized[:year]
        logs[past + year :] = self.outlook.log_growth(year, end - year) + self.index[year]
        logs[past + year :] -= self.mean[year:end, None]
        return logs


@dataclass(frozen=True)
class Channel:
    """Cost indexes that a scenario moves by the same factor."""

    weights: Floats  # [cost index, payment year]: the actuary's index for its members, else 0
    factors: Floats  # [payment year, scenario]


@dataclass(frozen=True)
class CostView:
    """The costs that a valuation in `year` sees."""

    year: int
    now: int  # that year's position among payment years
    channels: list[Channel]

    def value(self, flows: Floats) -> Floats:
        """Flows [..., cost index, payment year], already discounted, to totals [..., scenario]."""
        parts = ((flows * c.weights).sum(axis=-2)[..., : len(c.factors)] @ c.factors for c in self.channels)
        return reduce(np.add, parts)

    def payments(self, flows: Floats) -> Floats:
        """Flows [cost index, payment year] to dollars [years ahead, scenario]."""
        parts = (
            (flows * c.weights).sum(axis=0)[self.now : len(c.factors), None] * c.factors[self.now :]
            for c in self.channels
        )
        return reduce(np.add, parts)


def cost_views(projection: Projection, scenarios: ScenarioSet, shift: float = 0.0) -> Iterator[CostView]:
    """A view for each year to the horizon. Each assumes health trend `shift` higher from its year on."""
    past, trend = projection.past, projection.trend()
    surprises = {
        "health": _Surprise(scenarios.health_inflation, scenarios.health_outlook),
        "inflation": _Surprise(scenarios.inflation, scenarios.inflation_outlook),
    }
    groups: dict[object, list[int]] = {}
    for position, index in enumerate(projection.indexes):
        groups.setdefault(index if index.capped else index.follows, []).append(position)
    for year in range(scenarios.years + 1):
        paying = np.flatnonzero(projection.benefits[year].any(axis=0))
        end = max(year + 2, paying[-1] + 1 - past if len(paying) else 0)
        trend = projection.trend(shift, year) if shift else trend
        channels = []
        for members in groups.values():
            index = projection.indexes[members[0]]
            if index.follows in surprises:
                logs = surprises[index.follows].seen_from(year, past, end)
            else:
                logs = np.zeros((past + end, scenarios.count))
            if index.capped:
                capped = index.with_caps(logs + index.log_trend(past, end, shift, year)[:, None], past)
                logs = capped - np.log(trend[members[0], : past + end, None])
            chosen = np.isin(np.arange(len(trend)), members)[:, None]
            channels.append(Channel(trend * chosen, np.exp(logs, out=logs)))
        if projection.variations:
            health, plain = surprises["health"].seen_from(year, past, end), list(channels)
            for copy, variation in enumerate(projection.variations, 1):
                weights, rows = (
                    variations.weights(variation, scenarios, year, past, health),
                    len(projection.indexes),
                )
                channels += [
                    Channel(np.roll(c.weights, copy * rows, axis=0), c.factors * weights) for c in plain
                ]
        yield CostView(year, past + year, channels)


def pay_levels(scenarios: ScenarioSet) -> Floats:
    """Pay over the actuary's projection [year, scenario]. It moves with prices."""
    return np.exp(_Surprise(scenarios.inflation, scenarios.inflation_outlook).realized)
