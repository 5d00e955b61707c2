"""Rates and behavior that differ by scenario, as a few more projections and a weight for each scenario.

For each cause the plan is projected at x = -1 and x = 1. A scenario at x takes the parabola through them:

    flows(x) = flows(0) + x (high - low) / 2 + x^2 ((high + low) / 2 - flows(0))

Causes add. The two differences are appended along the cost index axis, where the actuary's trend is zero, so
that every valuation on the actuary's assumptions passes over them.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields, replace

import numpy as np

from alm.plan.projection import Attribution, Projection, Variation
from esg.cascade.drivers import stream
from esg.common.arrays import Floats
from esg.common.blocks import BLOCK_SIZE
from esg.scenarios import ScenarioSet

LEVELS = ("mortality", "retirement", "turnover", "participation")
PREMIUMS = "premiums"
LEVEL_STEP = np.sqrt(3)  # standard deviations at x = 1: Gauss and Hermite's, so that means come out right
PREMIUM_STEP = 0.04  # more yearly growth in premiums at x = 1


@dataclass(frozen=True, kw_only=True)
class DrawnScenarios(ScenarioSet):
    levels: Floats  # [each of LEVELS, scenario], standard normal
    key: tuple[int, int]  # the seed and the block, for draws that depend on the plan

    def select(self, scenarios: slice) -> ScenarioSet:
        return replace(super().select(scenarios), levels=self.levels[:, scenarios])  # type: ignore[call-arg]


def with_levels(scenarios: ScenarioSet, seed: int, block: int) -> DrawnScenarios:
    draws = np.array([stream(seed, block, f"level_{name}").standard_normal(BLOCK_SIZE) for name in LEVELS])
    parts = {field.name: getattr(scenarios, field.name) for field in fields(ScenarioSet)}
    return DrawnScenarios(**parts, levels=draws[:, : scenarios.count], key=(seed, block))


def _terms(parts: Sequence[Floats]) -> list[Floats]:
    """From the base and each cause's low and high, the base and each cause's slope and curvature."""
    terms = [parts[0]]
    for low, high in zip(parts[1::2], parts[2::2], strict=True):
        terms += [(high - low) / 2, (high + low) / 2 - parts[0]]
    return terms


def _joined(parts: Sequence[Attribution]) -> Attribution:
    return Attribution(*(np.hstack(_terms([getattr(p, f.name) for p in parts])) for f in fields(Attribution)))


@dataclass(frozen=True)
class _EntryAge:
    parts: tuple[Callable[[float], Attribution], ...]

    def __call__(self, rate: float) -> Attribution:
        return _joined([part(rate) for part in self.parts])


def varied(
    base: Projection, ends: Mapping[str, tuple[Projection, Projection]], learned_over: int
) -> Projection:
    """`ends` are each cause's low and high projections."""
    every = [base, *(projection for pair in ends.values() for projection in pair)]
    causes = [(cause, power) for cause in ends for power in (1, 2)]
    payrolls = _terms([np.diagonal(projection.payroll) for projection in every])[1:]
    unused = ((0, len(causes) * len(base.indexes)), (0, 0))
    return replace(
        base,
        benefits=np.hstack(_terms([projection.benefits for projection in every])),
        unit_credit={kind: _joined([p.unit_credit[kind] for p in every]) for kind in base.unit_credit},
        entry_age=_EntryAge(tuple(projection.entry_age for projection in every)),
        by_status={name: np.pad(flows, unused) for name, flows in base.by_status.items()},
        by_stream={name: np.pad(flows, unused) for name, flows in base.by_stream.items()},
        variations=tuple(
            Variation(*c, min(learned_over, base.horizon), p) for c, p in zip(causes, payrolls, strict=True)
        ),
    )


def _drawn(variation: Variation, scenarios: ScenarioSet) -> Floats:
    if variation.cause == PREMIUMS or not isinstance(scenarios, DrawnScenarios):
        return np.zeros(scenarios.count)
    return (scenarios.levels[LEVELS.index(variation.cause)] / LEVEL_STEP) ** variation.power


def weights(variation: Variation, scenarios: ScenarioSet, year: int, past: int, health: Floats) -> Floats:
    """[payment year, scenario], as seen from `year`. `health` is the log of its index over its mean.

    A year's payments follow the drawn level in full, while the valuation learns it over several years.
    Behavior in each year answers to the mean surprise in premium growth up to then.
    """
    if variation.cause == PREMIUMS:
        surprise = health / np.maximum(np.arange(len(health)) - past, 1)[:, None]
        return np.clip(surprise / PREMIUM_STEP, -1, 1) ** variation.power
    known = np.full(len(health), min(year / variation.learned_over, 1))
    known[past + year] = year > 0
    return known[:, None] * _drawn(variation, scenarios)


def payroll(projection: Projection, scenarios: ScenarioSet) -> Floats:
    """Before the scenario's own inflation: [year, scenario or 1]."""
    dates = scenarios.years + 1
    total = np.diagonal(projection.payroll)[:dates, None]
    for variation in projection.variations:
        total = total + (variation.payroll[:dates] * (np.arange(dates) > 0))[:, None] * _drawn(
            variation, scenarios
        )
    return total
