"""A census study's closed-group totals and reported figures, fed back as all that is known of the plan."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from alm.study.study import Study
from tests.conftest import ROOT

TREND, RATE, YEARS_GIVEN = {"initial": 0.07, "ultimate": 0.04, "years": 12}, 0.0625, 40
BASIS = {
    "valuation_date": date(2026, 6, 30),
    "valuation": {"discount_rate": RATE, "trend": TREND},
    "scenarios": {"count": 50, "years": 30},
    "contributions": {"policy": "actuarial", "amortization": "layered", "years": 20},
    "allocation": {
        "current": {"us_large": 0.6, "core_bonds": 0.4},
        "ladder": [0.3, 0.9],
        "frontier_points": 2,
    },
    **dict.fromkeys(("accounting", "search", "variants")),
}
PLANS = {
    "teachers": ("scenarios/teachers", {}),
    "teachers, to 65": ("scenarios/teachers", {"plan.coverage_ends": 65}),
    "corporate, opened": ("scenarios/corporate", {"plan.entrants": {}}),
    "corporate, closed": ("scenarios/corporate", {}),
    "Texas": ("tests/studies/texas", {}),
}


def both_routes(folder, example, changes, years_given=YEARS_GIVEN):
    study = Study.load(ROOT / example, BASIS | changes)
    study = study.changed({"fund": {"assets": 0.4 * study.value().summary["accrued_liability"]}})
    census = study.run()
    valuation, plan = census.valuation, census.inputs.settings.plan
    totals = valuation.projection.dollars(valuation.projection.benefits[0])[:years_given]
    pd.DataFrame({"year": np.arange(1, years_given + 1), "total": totals}).to_csv(
        folder / "a.csv", index=False
    )
    reported = valuation.summary[["service_cost", "payroll"]].to_dict() | {
        "liability": valuation.summary["accrued_liability"],
        "discount_rate": RATE,
        **valuation.sensitivities.accrued_liability.to_dict(),
    }
    flows = {"file": str(folder / "a.csv"), "trend": TREND, "open": bool(plan.entrants), "reported": reported}
    if plan.entrants:
        flows |= {"pay_growth": plan.pay_growth, "growth": plan.entrants.growth}
    return census, study.changed({"plan": None, "cash_flows": flows}).run()


def hires_share(results, year=30):
    valuation = results.valuation
    members = valuation.projection.dollars(valuation.projection.benefits[0])
    return 1 - members[year - 1] / valuation.expected.benefits[year - 1]


@pytest.mark.parametrize("name", PLANS)
def test_totals_give_nearly_the_censuss_payments_and_costs(tmp_path, request, name):
    if name == "Texas":
        request.getfixturevalue("public_data")
    census, totals = both_routes(tmp_path, *PLANS[name])
    assert hires_share(totals) == pytest.approx(hires_share(census), abs=0.07)
    np.testing.assert_allclose(
        totals.valuation.expected.benefits, census.valuation.expected.benefits, rtol=0.1
    )
    np.testing.assert_allclose(totals.risk_reward.mean_cost, census.risk_reward.mean_cost, rtol=0.03)
    assert totals.valuation.summary["economic_liability"] == pytest.approx(
        census.valuation.summary["economic_liability"], rel=0.08
    )
    assert totals.valuation.reconciliation.difference.abs().max() < 0.03
