"""Each plan term on one life, against a closed form. Lives are paid through age 69."""

from datetime import date

import pytest

from tests.plans import HEADER, paid, small_study

RETIREE, ACTIVE = "retired,M,60,,,1", "active,M,50,20,60000,1"


@pytest.fixture
def value(tmp_path):
    def summary(member, changes=None, measure="pv_benefits", **options):
        changes = {key if "." in key else f"plan.{key}": given for key, given in (changes or {}).items()}
        return small_study(tmp_path, member, changes, **options).value().summary[measure]

    return summary


def exactly(expected):
    return pytest.approx(expected, rel=1e-11)


def stream(**settings):
    return {"costs": None, "streams": [{"name": "Benefit", "amount": 1000, **settings}]}


def test_a_retiree_is_paid_from_today_with_no_trend_in_the_first_year(value):
    assert value(RETIREE) == exactly(paid(range(10)))
    assert value(RETIREE, measure="first_year_benefits") == 1000
    assert value(RETIREE, measure="service_cost") == 0


def test_mid_year_payments_count_half_of_the_year_of_death_and_of_retirement(value):
    middle = {"valuation.timing": "middle"}
    assert value(RETIREE, middle) == exactly((paid(range(9)) + paid([9]) / 2) / 1.05**0.5)
    assert value(ACTIVE, middle) == exactly((paid(range(11, 19)) + paid([10, 19]) / 2) / 1.05**0.5)


def test_unit_credit_spreads_the_benefit_to_exit_or_to_full_eligibility(value):
    benefits, method = paid(range(10, 20)), {"valuation.method": "unit_credit"}
    assert value(ACTIVE, method, "accrued_liability") == exactly(benefits * 20 / 30)
    assert value(ACTIVE, method, "service_cost") == exactly(benefits / 30)
    method["valuation.attribution"] = "full_eligibility"
    assert value(ACTIVE, method, "accrued_liability") == exactly(benefits * 20 / 25)
    assert value("active,M,57,27,60000,1", method, "service_cost") == 0


def test_entry_age_is_a_level_share_of_pay(value):
    pay = [paid([year], 1, trend=0.03) for year in range(-20, 10)]
    share = paid(range(10, 20)) / sum(pay)
    assert value(ACTIVE, measure="service_cost") == exactly(share)
    assert value(ACTIVE, measure="accrued_liability") == exactly(share * sum(pay[:20]))


def test_a_select_salary_scale_moves_the_entry_age_cost(value):
    scale = {"salary_scale": [{"by": "service", "values": {"0-4": 0.08}}, 0.03]}
    pay = [1.08 ** min(s, 5) * 1.03 ** max(s - 5, 0) / 1.05**s for s in range(30)]
    assert value(ACTIVE, scale, "accrued_liability") == exactly(
        paid(range(10, 20)) * sum(pay[:20]) / sum(pay)
    )


def test_turnover_stops_at_eligibility_and_retirement_waits_for_it(value):
    assert value(ACTIVE, {"turnover": 0.1}) == exactly(0.9**5 * paid(range(10, 20)))
    assert value("active,M,58,5,60000,1") == exactly(paid(range(5, 12)))


def test_select_turnover_gives_way_to_ultimate(value):
    turnover = [{"by": "service", "values": {"0-2": 0.2}}, {"0-52": 0.05, "53+": 0.01}]
    survival = 0.8**2 * 0.95 * 0.99**6
    assert value("active,F,50,1,60000,1", {"turnover": turnover}) == exactly(survival * paid(range(10, 20)))


def test_turnover_by_years_to_retirement(value):
    turnover = {"by": "years_to_retirement", "values": {"0-2": 0.1, "3+": 0.2}}
    assert value(ACTIVE, {"turnover": turnover}) == exactly(0.8**3 * 0.9**2 * paid(range(10, 20)))


def test_reduced_retirement_has_its_own_rates_until_unreduced(value):
    early = {"early_eligibility": [{"age": 53, "service": 10}], "early_retirement": 0.5}
    assert value(ACTIVE, early) == exactly(
        paid(range(3, 20)) / 2 + (paid(range(4, 20)) + paid(range(10, 20))) / 4
    )


def test_eligibility_by_points(value):
    assert value(ACTIVE, {"eligibility": [{"points": 80}], "retirement": 1.0}) == exactly(paid(range(5, 20)))


def test_deferred_members_and_vested_leavers_start_when_first_eligible(value):
    assert value("deferred,F,50,12,,1") == exactly(paid(range(5, 20)))
    leaves = {"turnover": 1.0, "vesting_service": 15}
    assert value(ACTIVE, leaves) == exactly(paid(range(5, 20)))
    assert value("active,M,50,14,60000,1", leaves) == 0


def test_disability_pays_at_once_on_disabled_mortality(value):
    terms = {"disability": {"0-50": 0.1, "51+": 0.0}, "disabled_mortality": "disabled.csv"}
    files = {"disabled.csv": "age,rate\n0-53,0\n54,1\n"}
    assert value(ACTIVE, terms, files=files) == exactly(0.1 * paid(range(5)) + 0.9 * paid(range(10, 20)))
    assert value(ACTIVE, terms | {"disability_service": 21}, files=files) == exactly(
        0.9 * paid(range(10, 20))
    )
    assert value("disabled,M,52,,,1", terms, files=files) == exactly(paid(range(3)))


def test_participation_applies_to_future_retirees_only(value):
    assert value(ACTIVE, {"participation": 0.6}) == exactly(0.6 * paid(range(10, 20)))
    assert value(RETIREE, {"participation": 0.6}) == exactly(paid(range(10)))


def test_a_spouse_has_her_own_medicare_date_and_survives_the_retiree(value):
    terms = {"costs": {"0-64": 1000, "65+": 400}, "spouse_coverage": 0.5, "husband_older_by": 3}
    own, wife = paid(range(5)) + paid(range(5, 10), 400), paid(range(8)) + paid(range(8, 10), 400)
    widow = paid(range(10, 13), 400)
    assert value(RETIREE, terms) == exactly(own + 0.5 * (wife + widow))
    assert value(RETIREE, terms | {"survivor_coverage": 0.25}) == exactly(own + 0.5 * (wife + widow / 4))


def test_a_census_gives_each_spouse_and_child(value):
    header = f"{HEADER},tier,spouse_age"
    assert value(f"{RETIREE},ES,66", header=header) == exactly(paid(range(10)) + paid(range(4)))
    assert value(f"{RETIREE},EE,", {"spouse_coverage": 1}, header=header) == exactly(paid(range(10)))
    assert value([RETIREE, "spouse,F,66,,,1"], {"spouse_coverage": 1}) == exactly(
        paid(range(10)) + paid(range(4))
    )
    assert value("survivor,F,66,,,1") == exactly(paid(range(4)))
    assert value("child,F,20,,,1", {"child_age_limit": 23}) == exactly(paid(range(3)))


def test_cover_that_ends_at_65(value):
    terms = {"coverage_ends": 65, "spouse_coverage": 1, "husband_older_by": 2, "costs": {"55-64": 1000}}
    assert value(RETIREE, terms) == exactly(paid(range(5)) + paid(range(7)))
    assert value(RETIREE, terms | {"spouse_ends_with_retiree": True}) == exactly(2 * paid(range(5)))


def test_premiums_have_their_own_trend_and_medicare_its_own(value):
    terms = {"retiree_premium": 300, "valuation.premium_trend": 0.02, "valuation.medicare_trend": 0.03}
    claims = paid(range(5)) + paid(range(5, 10), trend=0.03)
    assert value(RETIREE, terms) == exactly(claims - paid(range(10), 300, trend=0.02))


def test_those_who_decline_paid_cover_join_when_it_is_free(value):
    terms = {"retiree_premium": 300, "participation": 0.2, "participation_when_free": 1.0}
    terms["premium_waiver"] = [{"age": 63}, {"service": 31}]
    assert value(ACTIVE, terms) == exactly(0.2 * paid(range(10, 13), 700) + paid(range(13, 20)))
    assert value("active,M,50,21,60000,1", terms) == exactly(paid(range(10, 20)))
    assert value("disabled,M,60,5,,1", terms | {"waive_premium_if_disabled": True}) == exactly(
        paid(range(10))
    )


def test_streams_each_age_and_trend_on_their_own(value):
    streams = [
        {"name": "Medical", "amount": 800, "aging": 0.03, "at_age": 65},
        {"name": "Drugs", "amount": 200, "aging": 0.01, "at_age": 60, "trend": [0.1, 0.06]},
        {"name": "Fee", "amount": 40, "trend": 0.02, "follows": "inflation"},
        {"name": "Subsidy", "kind": "offset", "amount": 50, "medicare": "after"},
    ]
    medical = paid(range(10), 800 / 1.03**5, trend=1.04 * 1.03 - 1)
    drugs = 200 + paid(range(1, 10), 200 * 1.1 / 1.06, trend=1.06 * 1.01 - 1)
    expected = medical + drugs + paid(range(10), 40, trend=0.02) - paid(range(5, 10), 50)
    assert value(RETIREE, {"costs": None, "streams": streams}) == exactly(expected)


def test_members_without_part_a(value):
    streams = [
        {"name": "Usual", "amount": {"0-64": 1000, "65+": 300}, "part_a": True},
        {"name": "Part B only", "amount": 900, "medicare": "after", "part_a": False},
    ]
    expected = paid(range(5)) + paid(range(5, 10), 0.9 * 300 + 0.1 * 900)
    assert value(RETIREE, {"costs": None, "streams": streams, "without_part_a": 0.1}) == exactly(expected)


def test_a_flat_dollar_subsidy_by_service(value):
    terms = stream(trend=0, by_service={"15-24": 0.5, "25-34": 0.8, "35+": 1.0})
    assert value(ACTIVE, terms) == exactly(paid(range(10, 20), 800, trend=0))
    assert value("retired,M,60,20,,1", terms) == exactly(paid(range(10), 500, trend=0))
    assert value("retired,M,60,14,,1", terms) == 0
    # The last step that this member will reach comes at 25 years, after first eligibility at 20.
    terms |= {"valuation.method": "unit_credit", "valuation.attribution": "full_eligibility"}
    assert value("active,M,50,15,1,1", terms, "accrued_liability") == exactly(
        paid(range(10, 20), 800, 0) * 15 / 25
    )


@pytest.mark.parametrize(
    ("cap", "limit"),
    [
        ({"amount": 1100}, lambda year: 1100),
        ({"amount": 900}, lambda year: 900),
        ({"amount": 1050, "growth": 0.02}, lambda year: 1050 * 1.02**year),
        ({"yearly_increase": 0.025}, lambda year: 1000 * 1.025**year),
    ],
)
def test_employer_caps(value, cap, limit):
    expected = sum(min(1000 * 1.04**year, limit(year)) / 1.05**year for year in range(10))
    assert value(RETIREE, stream(cap=cap)) == exactly(expected)


def test_a_cap_on_yearly_growth_does_not_catch_up(value):
    terms = stream(cap={"yearly_increase": 0.05}, trend=[0.1, 0.0])
    assert value(RETIREE, terms) == exactly(1000 + paid(range(1, 10), 1050, trend=0))


def test_the_implicit_subsidy_is_age_graded_claims_less_the_blended_premium(value):
    factors = {"0-59": 1.0, "60+": 2.0}
    terms = stream(age_factors=factors, blended=True, medicare="before", enrollment={"40": 3, "60": 1})
    terms["streams"][0]["enrollment"]["41-59"] = 0
    terms |= {"retiree_premium": 1000, "coverage_ends": 65}
    assert value(RETIREE, terms) == exactly(paid(range(5), 1000 * 2 / 1.25 - 1000))
    # By default the blend is over the plan's lives: three actives, who never retire, and the retiree.
    del terms["streams"][0]["enrollment"]
    terms["retirement"] = 0.0
    assert value([RETIREE, "active,F,40,1,1,3"], terms) == exactly(paid(range(5), 600))


def test_groups_have_their_own_terms(value):
    groups = {
        "tier1": {"costs": 2000, "hired_before": date(2010, 1, 1)},
        "tier2": {"retirement": {"65+": 1.0}},
    }
    header = f"{HEADER},tier"
    assert value(f"{ACTIVE},2", {"groups": groups}, header=header) == exactly(paid(range(15, 20)))
    assert value(f"{ACTIVE},", {"groups": groups}, header=header) == exactly(paid(range(10, 20), 2000))
    assert value("active,M,50,15,1,1", {"groups": groups}) == exactly(paid(range(10, 20)))


def test_scaled_mortality_with_the_users_improvement(value):
    files = {"q.csv": "age,male,female\n0-68,0.1,0.5\n69,1,1\n", "mp.csv": "age,rate\n0+,0.02\n"}
    terms = {"mortality": {"table": "q.csv", "scale": {"male": 0.9, "female": 1}, "base_year": 2020}}
    first = 0.09 * 0.98**6  # 2026 is six years on from the base year
    expected = paid([0]) + (1 - first) * (paid([1]) + (1 - first * 0.98) * paid([2]))
    assert value("retired,M,67,,,1", terms | {"improvement": "mp.csv"}, files=files) == exactly(expected)


@pytest.mark.parametrize("growth", [0.02, 0.0, -0.03])
def test_hires_keep_the_workforce_on_its_path(tmp_path, growth):
    changes = {"plan.turnover": 0.1, "plan.entrants": {"members": "hires.csv", "growth": growth}}
    files = {"hires.csv": "sex,age,pay\nF,30,40000\n"}
    projection = small_study(tmp_path, "active,M,40,5,60000,100", changes, files=files).inputs.project(3)
    assert projection.workforce.actives == exactly([100 * (1 + growth) ** year for year in range(4)])
    hired = 100 * (1 + growth) - 90
    assert projection.payroll[1, 1] == exactly(1.03 * (90 * 60000 + hired * 40000))
    added = projection.dollars(projection.benefits[1] - projection.benefits[0])
    assert added[31] == exactly(hired * 0.9**25 * 1000 * 1.04**31)
