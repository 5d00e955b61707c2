"""The entry age liability at a rate that differs from scenario to scenario.

The liability is smooth in the force of interest, so it is computed exactly at fixed Chebyshev nodes, with
one matrix product a year that every mix shares, and interpolated. Outside their range it is computed exactly.
"""

import numpy as np
from numpy.polynomial import chebyshev

from alm.plan.projection import Projection
from alm.valuation.scenario_costs import CostView
from alm.valuation.settings import ValuationSettings
from alm.valuation.stochastic import discounted_funding_flows
from esg.common.arrays import Floats

LOWEST, HIGHEST = -0.025, 0.20
_NODES = 28
_MIDDLE, _HALF = (np.log1p(HIGHEST) + np.log1p(LOWEST)) / 2, (np.log1p(HIGHEST) - np.log1p(LOWEST)) / 2
_ENTRY_AGE = ValuationSettings(method="entry_age")


class EntryAgeAtAnyRate:
    def __init__(self, projection: Projection) -> None:
        self.projection = projection
        nodes = chebyshev.chebpts1(_NODES)
        flows = discounted_funding_flows(projection, _ENTRY_AGE, np.expm1(_MIDDLE + _HALF * nodes).tolist())
        to_series = np.linalg.inv(chebyshev.chebvander(nodes, _NODES - 1))
        self.series = np.einsum("cn,tmniu->tmciu", to_series, flows, optimize=True)

    def liability(self, view: CostView, rates: Floats) -> Floats:
        """At rates [..., scenario]."""
        return self._measure(view, 0, rates)

    def service_cost(self, view: CostView, rates: Floats) -> Floats:
        return self._measure(view, 1, rates)

    def _measure(self, view: CostView, measure: int, rates: Floats) -> Floats:
        series = view.value(self.series[view.year, measure])
        values = chebyshev.chebval((np.log1p(rates) - _MIDDLE) / _HALF, series, tensor=False)
        for rate in np.unique(rates[(rates < LOWEST) | (rates > HIGHEST)]):
            flows = discounted_funding_flows(self.projection, _ENTRY_AGE, [rate])[view.year, measure, 0]
            np.copyto(values, view.value(flows), where=rates == rate)
        return values
