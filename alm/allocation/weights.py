"""Weights by class: as a user types them, as vectors, and along the ladder of risky shares."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import AfterValidator

from alm.allocation.limits import find_class
from esg.common.arrays import Bools, Floats
from esg.common.errors import bad_input
from esg.common.settings import Share

DEFAULT_RISKY, DEFAULT_SAFE = "us_large", "core_bonds"


def _whole(weights: dict[str, float]) -> dict[str, float]:
    total = sum(weights.values())
    if abs(total - 1) > 0.0011:  # thirds typed as 0.333
        raise ValueError(f"the weights add up to {100 * total:g}%; make them add up to 100%")
    return {name: weight / total for name, weight in weights.items()}


Weights = Annotated[dict[str, Share], AfterValidator(_whole)]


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
