"""A glide path as a user types it: a table of funded ratios, and the mix to hold from each."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Annotated, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from alm.allocation.weights import Ladder, Weights, as_vector
from alm.fund.glide import FundedBasis, GlidePath
from esg.common.settings import Settings, Share, decimal_between

FundedRatio = Annotated[float, BeforeValidator(decimal_between(0, 5))]


class Trigger(Settings):
    """One row of a glide path."""

    funded: FundedRatio
    """The funded ratio from which this mix is held. The first row's mix is also held below its ratio."""
    risky: Share | None = None
    """The risky share, in today's proportions as on the ladder."""
    weights: Weights | None = None
    """The mix by class, in place of `risky`."""

    @model_validator(mode="after")
    def _one_mix(self) -> Self:
        if (self.risky is None) == (self.weights is None):
            raise ValueError("a trigger needs exactly one mix; give risky or weights")
        return self


class GlideRules(Settings):
    basis: FundedBasis = "funding"
    """The liability that the triggers read: the actuary's, at the opening mix's rate, or the economic one."""
    re_risk: bool = False
    """Whether the mix moves back when the funded ratio falls."""


class GlidePathSettings(GlideRules):
    triggers: tuple[Trigger, ...] = Field(min_length=2, max_length=20)
    """Rows in order of funded ratio."""
    sliding: bool = False
    """Between two triggers, blend their mixes in proportion. By default the mix moves in steps."""

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        for before, after in pairwise(self.triggers):
            if after.funded <= before.funded:
                raise ValueError(
                    f"the trigger at {after.funded:g} follows one at {before.funded:g}; "
                    "list each funded ratio once, from the lowest"
                )
        return self

    def resolved(self, ladder: Ladder, classes: Sequence[str]) -> GlidePath:
        weights = [
            as_vector(row.weights or {}, classes) if row.risky is None else ladder.at(row.risky)
            for row in self.triggers
        ]
        triggers = np.array([row.funded for row in self.triggers])
        return GlidePath(triggers, np.array(weights), self.basis, self.re_risk, self.sliding)
