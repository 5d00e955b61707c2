"""Paths imposed on the first years, and the historical ones that can be replayed by name."""

from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from esg.common.errors import bad_input, suggest
from esg.common.settings import Settings, decimal_between

_Length = Field(max_length=30)
Rates = Annotated[tuple[Annotated[float, BeforeValidator(decimal_between(-0.15, 0.3))], ...], _Length]
Returns = Annotated[tuple[Annotated[float, BeforeValidator(decimal_between(-0.95, 2))], ...], _Length]
Multiples = Annotated[tuple[Annotated[float, Field(ge=0.1, le=10, strict=True)], ...], _Length]


class Stress(Settings):
    """Each list gives years 1, 2 and so on. Later stages respond, and all recover when their lists end."""

    name: str = "Stress path"
    inflation: Rates = ()
    health_inflation: Rates = ()
    health_inflation_change: Rates = ()
    """Health inflation less its mean path."""
    yield_1y: Rates = ()
    """The par yield at the year's end."""
    yield_10y: Rates = ()
    yield_1y_change: Rates = ()
    """The par yield at the year's end less today's."""
    yield_10y_change: Rates = ()
    real_yield_10y: Rates = ()
    real_yield_10y_change: Rates = ()
    credit_multiple: Multiples = ()
    """Credit spreads at the year's end, as a multiple of their mean path."""
    returns: dict[str, Returns] = Field(default_factory=dict)
    """Total returns of classes other than cash and bonds."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        for level in ("health_inflation", "yield_1y", "yield_10y", "real_yield_10y"):
            if getattr(self, level) and getattr(self, f"{level}_change"):
                raise ValueError(f"{level} and {level}_change both set the same rate; keep one")
        if not self.years:
            raise ValueError("the stress sets no path; add one, such as inflation = [0.08, 0.06]")
        return self

    @property
    def years(self) -> int:
        paths = [value for _, value in self if isinstance(value, tuple)]
        return max(len(path) for path in [*paths, *self.returns.values()])

    @classmethod
    def replay(cls, name: str) -> "Stress":
        if name not in REPLAYS:
            raise bad_input(f"no historical replay is named '{name}'", suggest(name, REPLAYS))
        return cls.model_validate({"name": f"Replay of {name}", **REPLAYS[name]})


# December to December. CPI and medical CPI: BLS. Yields, and Baa less the 10-year: December averages, from
# FRED-MD and, for TIPS, FRED's FII10. Stocks: the S&P 500 with dividends, from Aswath Damodaran.
# Medical CPI leaves out growth in the use of care, so its level would read as a fall in a plan's trend. What
# is replayed is its change from the year before the episode.
REPLAYS: dict[str, dict[str, object]] = {
    "1973-74": {
        "inflation": (0.087, 0.123),
        "health_inflation_change": (0.020, 0.093),
        "yield_1y_change": (0.0175, 0.0179),
        "yield_10y_change": (0.0038, 0.0107),
        "credit_multiple": (1.11, 2.04),
        "returns": {"us_large": (-0.143, -0.259)},
    },
    "2008": {
        "inflation": (0.001,),
        "health_inflation_change": (-0.025,),
        "yield_1y_change": (-0.0277,),
        "yield_10y_change": (-0.0168,),
        "real_yield_10y_change": (0.0038,),
        "credit_multiple": (2.36,),
        "returns": {"us_large": (-0.366,)},
    },
    "2021-22": {
        "inflation": (0.070, 0.065),
        "health_inflation_change": (0.004, 0.022),
        "yield_1y_change": (0.0020, 0.0458),
        "yield_10y_change": (0.0054, 0.0269),
        "real_yield_10y_change": (-0.0001, 0.0234),
        "credit_multiple": (0.82, 0.88),
        "returns": {"us_large": (0.285, -0.180)},
    },
}
