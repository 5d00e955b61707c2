"""The plan revalued in every year of every scenario, from its cash flows. No duration is used."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from alm.plan.projection import Projection
from alm.valuation import variations
from alm.valuation.scenario_costs import cost_views, pay_levels
from alm.valuation.settings import ValuationSettings
from esg.common.arrays import Floats
from esg.scenarios import Curve, ScenarioSet


@dataclass(frozen=True)
class Liabilities:
    """Dollars [year, scenario]. Values are at each year's start, and flows are for the year that follows."""

    economic: Floats
    funding: Floats  # [rate, year, scenario]
    service_cost: Floats  # [rate, year, scenario], on the funding basis
    benefits: Floats
    payroll: Floats


def discounted_funding_flows(
    projection: Projection, settings: ValuationSettings, rates: Sequence[float]
) -> Floats:
    """[t, liability or service cost, rate, cost index, payment year]: computed once, used by every block."""
    flows = np.empty((projection.horizon + 1, 2, len(rates), *projection.benefits.shape[1:]))
    for position, rate in enumerate(rates):
        attribution, discount = settings.funding_flows(projection, rate), projection.discount(rate)[:, None]
        flows[:, 0, position], flows[:, 1, position] = (
            attribution.accrued * discount,
            attribution.accruing * discount,
        )
    return flows


def curve_discount(curve: Curve, year: int, ahead: int, timing: float, spread: float = 0.0) -> Floats:
    """Factors [years ahead, scenario], with `spread` added to annual-effective zero rates."""
    maturities = np.arange(ahead, dtype=np.float64) + timing
    logs = curve.log_discount(year, maturities)
    if spread:
        years = np.maximum(maturities, 1e-9)[:, None]
        logs = -years * np.log(np.exp(-logs / years) + spread) * (maturities > 0)[:, None]
    return np.exp(logs, out=logs)


def revalue(
    projection: Projection,
    settings: ValuationSettings,
    funding_flows: Floats,
    scenarios: ScenarioSet,
) -> Liabilities:
    """`funding_flows` come from `discounted_funding_flows`."""
    dates = scenarios.years + 1
    economic, benefits = np.empty((2, dates, scenarios.count))
    funding = np.empty((2, funding_flows.shape[2], dates, scenarios.count))
    accrued = projection.unit_credit[settings.attribution].accrued
    for view in cost_views(projection, scenarios):
        year = view.year
        payments = view.payments(accrued[year])
        discount = curve_discount(
            scenarios.nominal, year, len(payments), projection.timing, settings.economic_spread
        )
        economic[year] = np.einsum("us,us->s", payments, discount)
        this_year = np.arange(accrued.shape[2]) == view.now
        benefits[year] = view.value(projection.benefits[year] * this_year)
        funding[:, :, year] = view.value(funding_flows[year])
    if projection.noise:
        benefits += projection.noise(projection, scenarios)
    payroll = variations.payroll(projection, scenarios) * pay_levels(scenarios)
    return Liabilities(economic, funding[0], funding[1], benefits, payroll)


def liability_return(
    projection: Projection, settings: ValuationSettings, scenarios: ScenarioSet
) -> tuple[float, Floats]:
    """Today's economic liability, and its return over the first year [scenario].

    The return follows the benefits accrued today, so service cost is left out, and those paid during the
    year are added back with a year's (or half a year's) riskless interest.
    """
    accrued, timing = projection.unit_credit[settings.attribution].accrued[0], projection.timing
    views = cost_views(projection, scenarios)
    before, after = next(views).payments(accrued), next(views).payments(accrued)
    today, next_year = (
        curve_discount(scenarios.nominal, year, len(payments), timing, settings.economic_spread)
        for year, payments in enumerate((before, after))
    )
    one_year = curve_discount(scenarios.nominal, 0, 2, 0.0, settings.economic_spread)[1]
    opening = (before * today).sum(axis=0)
    closing = (after * next_year).sum(axis=0) + before[0] * today[0] / one_year
    return float(opening.mean()), closing / opening - 1 if opening.all() else np.zeros_like(opening)
