"""What a period should cost before its own payments are known: exposure times a rate from mature periods."""

from dataclasses import dataclass

import numpy as np

from esg.common.arrays import Floats
from esg.common.errors import bad_input

COMPLETE_ENOUGH = 0.7  # to take part in the fit
_FEWEST, _FEWEST_FOR_TREND, _MOST = 3, 8, 24


@dataclass(frozen=True, eq=False)
class Expected:
    exposure: Floats  # [origin], member months or premium
    rates: Floats  # [origin]
    spread: float  # standard deviation of one period's rate about the line
    loadings: Floats  # [origin, parameter]: the line's own error is loadings @ standard normals
    residuals: Floats  # standardized

    @property
    def ultimate(self) -> Floats:
        return self.exposure * self.rates

    @property
    def covariance(self) -> Floats:
        """[origin, origin], of the errors in `ultimate`."""
        of_rates = self.spread**2 * np.eye(len(self.rates)) + self.loadings @ self.loadings.T
        return of_rates * np.outer(self.exposure, self.exposure)


def fit_expected(
    ultimate: Floats,
    completion: Floats,
    exposure: Floats,
    years: Floats,
    rate: float | None = None,
    trend: float | None = None,
) -> Expected:
    """Fit ultimate / exposure on the last 24 mature periods. `years` is time, 0 at the newest period.

    With no `trend`, the rate is a straight line in time, or level if there are under 8 periods. With one, it
    is a level times (1 + trend)^years. `rate` sets the newest period's rate in place of the fit.
    """
    mature = np.flatnonzero(completion >= COMPLETE_ENOUGH)[-_MOST:]
    if len(mature) < _FEWEST and rate is not None:  # they only measure the given rate's error
        mature = np.flatnonzero(completion > 0)[:_FEWEST]
    elif len(mature) < _FEWEST:
        message = f"under {_FEWEST} periods are {COMPLETE_ENOUGH:.0%} complete, too few to show a usual cost"
        raise bad_input(
            message, "add older periods, give --pmpm or --loss-ratio, or use --method chain-ladder"
        )
    observed = (ultimate / exposure)[mature]
    design = ((1 + (trend or 0.0)) ** years)[:, None]
    inverse: np.ndarray
    if rate is not None:
        rates, inverse, fitted = rate * design[:, 0], np.zeros((1, 1)), 0
    else:
        if trend is None and len(mature) >= _FEWEST_FOR_TREND:
            design = np.column_stack([design, years])
        inverse, fitted = np.linalg.inv(design[mature].T @ design[mature]), design.shape[1]
        rates = design @ inverse @ design[mature].T @ observed
    misses = observed - rates[mature]
    spread = float(np.sqrt(misses @ misses / (len(mature) - fitted)))
    root = np.linalg.cholesky(inverse) if fitted else inverse
    return Expected(exposure, rates, spread, spread * design @ root, misses / (spread or 1.0))
