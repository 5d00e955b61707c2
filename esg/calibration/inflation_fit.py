"""Maximum likelihood for inflation's trend and gap, which share one surprise and are not seen apart.

A few decades of yearly data cannot measure a slow trend: its share of the surprise comes out anywhere from
zero to a half. So the trend stays the base economy's judgment, and the gap's persistence is fitted.
"""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from statsmodels.tsa.statespace.mlemodel import MLEModel

from esg.cascade.inflation import Inflation
from esg.common.arrays import Floats

_MOST_PERSISTENCE = 0.9
_PERCENT = 100  # the optimizer's steps suit numbers near 1


class _TrendAndGap(MLEModel):
    param_names = ("persistence", "volatility")

    def __init__(self, deviations: Floats, base: Inflation) -> None:
        super().__init__(deviations, k_states=2, k_posdef=1, initialization="stationary")
        self["design"] = np.ones((1, 2))
        self["selection"] = np.array([[base.trend_share], [1 - base.trend_share]])
        self["transition", 0, 0] = base.trend_persistence

    @property
    def start_params(self) -> Floats:
        return np.array([0.3, np.nanstd(self.endog)])

    def transform_params(self, free: Floats) -> Floats:
        return np.array([_MOST_PERSISTENCE * np.tanh(free[0]), np.exp(free[1])])

    def untransform_params(self, params: Floats) -> Floats:
        return np.array([np.arctanh(params[0] / _MOST_PERSISTENCE), np.log(params[1])])

    def update(self, params: Floats, **options: Any) -> None:
        self["transition", 1, 1], volatility = super().update(params, **options)
        self["state_cov", 0, 0] = volatility**2


@dataclass(frozen=True)
class InflationFit:
    persistence: float
    standard_error: float
    states: pd.DataFrame  # the trend and the gap, as known at each year's end
    surprises: pd.Series


def fit_inflation(deviations: pd.Series, base: Inflation) -> InflationFit:
    """The Kalman filter passes over missing years."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a short window can put the estimate on its bound
        result = _TrendAndGap(_PERCENT * deviations.to_numpy(), base).fit(disp=False, cov_type="oim")
    known = deviations.notna()
    states = pd.DataFrame(result.filtered_state.T, deviations.index, ["inflation_trend", "inflation_gap"])
    surprises = pd.Series(result.forecasts_error[0], deviations.index).where(
        known & known.shift(fill_value=False)
    )
    error = np.fmin(result.bse[0], 0.5)  # no wider than knowing nothing
    return InflationFit(float(result.params[0]), float(error), states / _PERCENT, surprises / _PERCENT)
