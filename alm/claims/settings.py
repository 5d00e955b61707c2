"""The [claims] section of a study file."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from alm.claims.stoploss.coverage import USUAL_LOAD, Aggregate, Load, Specific
from esg.common.settings import Dollars, Settings, decimal_between

Method = Literal["chain-ladder", "blend", "pmpm", "loss-ratio", "bornhuetter-ferguson"]
_NEEDS = {
    "triangle": ("cumulative", "members", "method"),
    "distribution": ("lives", "specific", "aggregate", "load", "compare"),
}


def _completion(given: Any) -> Any:
    return "triangle" if str(given).lower() == "triangle" else decimal_between(0.5, 1)(given)


class ClaimsSettings(Settings):
    unpaid: Dollars | None = None
    """Claims incurred but unpaid at the valuation date. They add to the first year's payments."""
    triangle: str | None = None
    """A triangle or claim lines from which to estimate the unpaid claims."""
    cumulative: bool | None = None
    """Whether the triangle's amounts are cumulative. Claim lines need not say."""
    members: str | None = None
    """A file of members or premium by period, if the triangle has no such column."""
    method: Method | None = None
    """The reserving method. The default is the blend if there are members, and otherwise the chain ladder."""
    completion: Annotated[float | Literal["triangle"], BeforeValidator(_completion)] = 1.0
    """The share of a year's incurred claims that the plan's costs include. Costs are divided by it.
    "triangle" takes the share paid of the last 12 months' claims. Leave it at 1 if costs are complete."""
    streams: tuple[str, ...] | None = Field(None, min_length=1)
    """The streams that are self-insured claims. The default is every cost that follows health trend."""
    distribution: str | None = None
    """One life's claims in a year, which makes each year's claims random. Only its shape is used."""
    lives: int | None = Field(None, ge=1, le=10**8)
    """The lives covered in the first year, for a study with no census."""
    specific: Specific | None = None
    """The specific stop-loss deductible in the first year. It rises with health costs."""
    aggregate: Aggregate | None = None
    """The aggregate attachment, as a multiple of expected claims net of specific cover."""
    load: Load = USUAL_LOAD
    """What a stop-loss premium adds to expected recoveries."""
    compare: tuple[Specific, ...] = Field((50_000, 100_000, 250_000), max_length=6)
    """Other specific deductibles to set against each mix."""

    @model_validator(mode="after")
    def _every_setting_is_used(self) -> Self:
        given = self.model_fields_set
        if self.unpaid is not None and self.triangle:
            raise ValueError("unpaid and triangle would count the same claims twice; keep one")
        for source, names in _NEEDS.items():
            if not getattr(self, source) and (unused := [name for name in names if name in given]):
                raise ValueError(f"{unused[0]} is not used without a {source}; add {source}, or remove it")
        if self.completion == "triangle" and not self.triangle:
            raise ValueError("completion names a triangle, but there is none; add triangle, or give a share")
        if self.streams and not self.distribution and self.completion == 1:
            raise ValueError("streams is not used without a distribution or a completion; remove it")
        if self.unpaid is None and not self.triangle and not self.distribution and self.completion == 1:
            raise ValueError(
                "the section changes nothing; add unpaid, triangle or distribution, or remove it"
            )
        return self
