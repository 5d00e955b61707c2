from math import exp, prod

import numpy as np
import pytest

from alm.valuation.any_rate import EntryAgeAtAnyRate
from alm.valuation.scenario_costs import cost_views
from tests.plans import RUNNABLE, small_study
from tests.valuation import slow

SPREAD = 0.008
SAMPLES = [(0, 0), (1, 3), (6, 11), (17, 5), (30, 19)]  # year, scenario


@pytest.fixture(
    scope="module",
    params=[
        ("start", "unit_credit"),
        ("middle", "entry_age"),
        ("start", "entry_age"),
        ("middle", "unit_credit"),
    ],
)
def results(request, tmp_path_factory):
    timing, method = request.param
    plan = {
        "members": "members.csv",
        "costs": {str(age): slow.claims(age) for age in range(18, 121)},
        "retiree_premium": {"0-64": slow.premium(60), "65+": slow.premium(65)},
        "mortality": "PubG.H-2010",
        "improvement": "MP-2020",
        "eligibility": [{"age": 55, "service": 10}],
        "retirement": {str(age): slow.retirement(age) for age in range(55, 70)},
        "turnover": {"by": "service", "values": {str(s): slow.turnover(s) for s in range(7)}},
        "salary_scale": {"by": "service", "values": {str(s): slow.pay_rise(s) for s in range(12)}},
        "vesting_service": slow.VESTING,
        "participation": slow.PARTICIPATION,
        "spouse_coverage": {"male": slow.MARRIED["M"], "female": slow.MARRIED["F"]},
        "husband_older_by": slow.HUSBAND_OLDER,
        "survivor_coverage": slow.SURVIVORS,
        "pay_growth": slow.PAY_GROWTH,
        "entrants": {"members": "hires.csv", "growth": slow.WORKFORCE_GROWTH},
    }
    valuation = {"method": method, "timing": timing, "discount_rate": 0.06, "economic_spread": SPREAD}
    valuation |= {"trend": slow.TREND, "premium_trend": slow.PREMIUM_TREND}
    study = small_study(
        tmp_path_factory.mktemp("slow"),
        [",".join(map(str, member)) for member in slow.MEMBERS],
        RUNNABLE | {"plan": plan, "valuation": valuation, "scenarios": {"count": 20, "years": 31}},
        files={"hires.csv": "sex,age,pay\n" + ",".join(map(str, slow.HIRE))},
    )
    return study.run(paths=True)


def surprise(rates, outlook, year, scenario):
    """The scenario's index over the mean index: realized up to `year`, and expected after it."""
    mean, growth = outlook.log_mean_index(), outlook.log_growth(year, 130)[:, scenario]

    def ratio(u):
        realized = prod(1 + rate for rate in rates[: min(u, year), scenario])
        return 1.0 if u < 0 else realized * exp(growth[max(u - year, 0)] - mean[u])

    return ratio


def test_the_valuation_agrees(results):
    settings = results.inputs.settings.valuation
    expected = slow.value(0, settings.delay, lambda n: 1.06**-n)
    names = ("entry_age", "entry_cost") if settings.method == "entry_age" else ("unit_credit", "unit_cost")
    ours = results.valuation.summary[["pv_benefits", "accrued_liability", "service_cost", "payroll"]]
    assert ours.tolist() == pytest.approx([expected[name] for name in ("pv", *names, "payroll")], rel=1e-9)


@pytest.mark.parametrize(("year", "scenario"), SAMPLES)
def test_future_scenario_years_agree(results, year, scenario):
    settings, scenarios = results.inputs.settings.valuation, results.inputs.market.block(0, 20)
    costs = surprise(scenarios.health_inflation, scenarios.health_outlook, year, scenario)
    prices = surprise(scenarios.inflation, scenarios.inflation_outlook, year, scenario)
    path = results.paths("90% risky").query("scenario == @scenario + 1").set_index("year")
    rate = results.day_one.funding_rate["90% risky"]

    def on_curve(n):
        if n <= 0:
            return 1.0
        zero = exp(-scenarios.nominal.log_discount(year, np.array([float(n)]))[0, scenario] / n) - 1
        return (1 + zero + SPREAD) ** -n

    funding = slow.value(year, settings.delay, lambda n: (1 + rate) ** -n, costs)
    assert rate != 0.06
    assert path.funding_liability[year] == pytest.approx(funding[settings.method], rel=1e-9)
    assert path.benefits[year + 1] == pytest.approx(funding["benefits"], rel=1e-9)
    assert path.liability[year] == pytest.approx(
        slow.value(year, settings.delay, on_curve, costs)["unit_credit"], rel=1e-9
    )
    assert results.outcomes["payroll"][year, scenario] == pytest.approx(
        funding["payroll"] * prices(year), rel=1e-6
    )


@pytest.mark.parametrize("rate", [-0.04, -0.01, 0.013, 0.07, 0.15, 0.199, 0.26])
def test_entry_age_at_any_rate_agrees_inside_and_outside_the_fitted_range(results, rate):
    projection, scenarios = results.engine.projection, results.inputs.market.block(0, 20)
    view = list(cost_views(projection, scenarios))[6]
    costs = surprise(scenarios.health_inflation, scenarios.health_outlook, 6, 11)
    expected = slow.value(6, projection.timing, lambda n: (1 + rate) ** -n, costs)
    any_rate, rates = EntryAgeAtAnyRate(projection), np.full(20, rate)
    assert any_rate.liability(view, rates)[11] == pytest.approx(expected["entry_age"], rel=1e-7)
    assert any_rate.service_cost(view, rates)[11] == pytest.approx(expected["entry_cost"], rel=1e-6)
