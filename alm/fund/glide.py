"""A glide path: weights that follow the funded ratio, read at each yearly rebalancing."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from esg.common.arrays import Floats

FundedBasis = Literal["funding", "economic"]


def funded_ratio(assets: Floats | float, liability: Floats | float) -> Floats:
    """With nothing owed, a plan counts as fully funded."""
    return np.where(liability > 1, assets / np.maximum(liability, 1), 1.0)


@dataclass(frozen=True, eq=False)
class GlidePath:
    """Each step's weights hold from its trigger to the next. The first step's also hold below its trigger.

    A place on the path counts steps from 0, and is fractional between the triggers of a sliding path.
    """

    triggers: Floats  # [step], rising funded ratios
    weights: Floats  # [step, class]
    basis: FundedBasis = "funding"
    re_risk: bool = False  # move back when the ratio falls
    sliding: bool = False

    def place(self, ratios: Floats) -> Floats:
        if self.sliding:
            return np.interp(ratios, self.triggers, np.arange(len(self.triggers), dtype=float))
        return np.searchsorted(self.triggers[1:], ratios, side="right").astype(float)

    def next_place(self, place: Floats, ratios: Floats) -> Floats:
        return self.place(ratios) if self.re_risk else np.maximum(place, self.place(ratios))

    def shares(self, places: Floats) -> Floats:
        """The share of the fund [step, ...] in each step's weights."""
        return np.maximum(1 - np.abs(np.subtract.outer(np.arange(len(self.triggers)), places)), 0)

    def held(self, by_class: Floats, places: Floats) -> Floats:
        """The weights at each place times `by_class`, such as a mask of the risky classes."""
        return np.interp(places, np.arange(len(self.triggers)), self.weights @ by_class)
