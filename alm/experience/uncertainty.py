"""The [experience] section of a study file: how uncertain the level of each set of rates is."""

from dataclasses import replace
from typing import Annotated, Any, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from alm.plan.plan import Plan
from alm.plan.terms import Terms
from esg.common.settings import Settings, decimal_between

Spread = Annotated[float, BeforeValidator(decimal_between(0, 0.5))]


class UncertaintySettings(Settings):
    """Each scenario draws one factor on the force of each decrement: lognormal, with median 1."""

    mortality_sd: Spread = 0.0
    """The standard deviation of the log of the factor on retirees' and spouses' mortality."""
    retirement_sd: Spread = 0.0
    """The same for retirement."""
    turnover_sd: Spread = 0.0
    """The same for turnover."""
    participation_sd: Spread = 0.0
    """The same for participation."""
    learned_over: int = Field(5, ge=1, le=30)
    """The years over which valuations come to recognize the drawn level."""

    @property
    def sds(self) -> dict[str, float]:
        return {name.removesuffix("_sd"): sd for name, sd in self if name.endswith("_sd") and sd}

    @model_validator(mode="after")
    def _varies_something(self) -> Self:
        if not self.sds:
            raise ValueError(
                "no level is uncertain; set one such as mortality_sd = 0.05, or remove the section"
            )
        return self


def at_level(plan: Plan, decrement: str, sd: float, z: float) -> Plan:
    """rate' = 1 - (1 - rate)^factor, with factor = exp(sd z)"""
    factor = float(np.exp(sd * z))

    def moved(rates: Any) -> Any:
        return 1 - (1 - rates) ** factor

    def changed(terms: Terms) -> Terms:
        if decrement == "mortality":
            return replace(terms, mortality=replace(terms.mortality, base=moved(terms.mortality.base)))
        if decrement == "participation":
            names = [
                n for n in (decrement, "participation_when_free") if getattr(terms.settings, n) is not None
            ]
            update = {name: moved(getattr(terms.settings, name)) for name in names}
            return replace(terms, settings=terms.settings.model_copy(update=update))
        return replace(terms, **{decrement: moved(getattr(terms, decrement))})

    return replace(plan, terms={group: changed(terms) for group, terms in plan.terms.items()})
