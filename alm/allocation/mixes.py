"""The mixes that a study compares: today's, a ladder of risky shares, the user's own, and frontier mixes."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import AfterValidator, Field

from alm.allocation.limits import Limits, find_class
from alm.allocation.measures import RiskMeasure
from esg.common.arrays import Bools, Floats
from esg.common.errors import bad_input
from esg.common.settings import Settings, Share

MOST_MIXES = 100
DEFAULT_RISKY, DEFAULT_SAFE = "us_large", "core_bonds"
Family = Literal["current", "ladder", "frontier", "own"]


def _whole(weights: dict[str, float]) -> dict[str, float]:
    total = sum(weights.values())
    if abs(total - 1) > 0.0011:  # thirds typed as 0.333
        raise ValueError(f"the weights add up to {100 * total:g}%; make them add up to 100%")
    return {name: weight / total for name, weight in weights.items()}


Weights = Annotated[dict[str, Share], AfterValidator(_whole)]


class AllocationSettings(Settings):
    current: Weights | None = None
    """Today's mix, by class."""
    classes: tuple[str, ...] | None = Field(None, min_length=1)
    """The classes that frontiers may hold, besides those in the mixes. The default is all of the economy's."""
    risky: tuple[str, ...] | None = Field(None, min_length=1)
    """The risky classes. The default is all but cash and bonds."""
    ladder: tuple[Share, ...] = Field(
        tuple(share / 100 for share in range(25, 101, 5)), max_length=MOST_MIXES
    )
    """Risky shares to compare. Each keeps today's proportions inside the risky group and inside the rest."""
    mixes: dict[str, Weights] = Field(default_factory=dict, max_length=MOST_MIXES)
    """Other mixes to compare, by name."""
    frontier_mixes: int = Field(0, ge=0, le=30)
    """How many mixes to take, evenly spaced, from the surplus frontier."""
    frontier_risk: RiskMeasure = "sd"
    """The risk measure of the frontier that they come from."""
    frontier_points: int = Field(20, ge=2, le=100)
    """Points on each reported frontier."""
    limits: Limits = Limits()
    """Limits on frontier mixes. Other mixes that break them are marked."""


@dataclass(frozen=True, eq=False)
class Mix:
    name: str
    weights: Floats  # over the economy's classes
    family: Family
    is_current: bool = False


def as_vector(weights: Mapping[str, float], classes: Sequence[str]) -> Floats:
    vector = np.zeros(len(classes))
    for name, weight in weights.items():
        vector[find_class(name, classes)] += weight
    return vector


def as_mask(names: Collection[str], classes: Sequence[str]) -> Bools:
    return as_vector(dict.fromkeys(names, 1.0), classes) > 0


@dataclass(frozen=True, eq=False)
class Ladder:
    """Today's proportions inside the risky group and inside the rest; each sums to 1."""

    risky: Floats
    rest: Floats

    @classmethod
    def of(cls, current: Floats, is_risky: Bools, classes: Sequence[str]) -> "Ladder":
        def inside(group: Bools, default: str) -> Floats:
            if not group.any():
                raise bad_input("every class is risky, or none is", "list the risky classes in `risky`")
            weights = current * group
            if not weights.any():
                usual = np.array(classes) == default
                weights = 1.0 * (usual if (usual & group).any() else np.arange(len(group)) == group.argmax())
            return weights / weights.sum()

        return cls(inside(is_risky, DEFAULT_RISKY), inside(~is_risky, DEFAULT_SAFE))

    def at(self, share: float) -> Floats:
        return share * self.risky + (1 - share) * self.rest


def ladder_mixes(ladder: Ladder, shares: Sequence[float], current: Floats, current_share: float) -> list[Mix]:
    """The rungs in order, with today's mix among them. With no rungs, today's mix stands alone."""
    if not shares:
        return [Mix("Today's mix", current, "current", is_current=True)]
    rungs = {f"{100 * share:.3g}% risky": (share, ladder.at(share), False) for share in shares}
    rungs[f"{100 * current_share:.3g}% risky"] = current_share, current, True
    ordered = sorted(rungs.items(), key=lambda rung: rung[1][0])
    return [Mix(name, weights, "ladder", is_current) for name, (_, weights, is_current) in ordered]
