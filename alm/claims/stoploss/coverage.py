"""Who pays a life's claims for a year: the member, the plan, or the stop-loss insurer."""

from typing import Annotated

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from esg.common.arrays import Floats
from esg.common.settings import Dollars, Settings, decimal_between

Load = Annotated[float, BeforeValidator(decimal_between(0, 3))]
Aggregate = Annotated[float, BeforeValidator(decimal_between(1, 5))]
Specific = Annotated[Dollars, Field(ge=1)]
USUAL_LOAD = 0.4


class CostSharing(Settings):
    deductible: Dollars = 0.0
    """What the member pays first, each year."""
    coinsurance: Annotated[float, BeforeValidator(decimal_between(0, 0.99))] = 0.0
    """The member's share of the rest."""
    out_of_pocket: Dollars | None = None
    """The most that the member pays in a year, with the deductible."""

    @model_validator(mode="after")
    def _limit_covers_deductible(self) -> "CostSharing":
        if self.out_of_pocket is not None and self.out_of_pocket < self.deductible:
            raise ValueError("the out-of-pocket limit is under the deductible; the limit includes it")
        return self

    def plan_pays(self, claims: Floats) -> Floats:
        member = np.minimum(claims, self.deductible) + self.coinsurance * np.maximum(
            claims - self.deductible, 0
        )
        return claims - (member if self.out_of_pocket is None else np.minimum(member, self.out_of_pocket))


def retained(paid: Floats, specific: float | None) -> Floats:
    """What the plan keeps of its payments for one life, under a specific deductible."""
    return paid if specific is None else np.minimum(paid, specific)
