"""Pages that single out a mix: they heed every limit, and the largest figure's noise hides no other."""

from copy import copy

import pytest

import alm
import esg
from alm.report.study import liquidity, odds, risk_reward, savings, search, stress, summary, variants
from alm.report.workbook.book import _headings
from tests.report.study.plans import write_study


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_study(tmp_path_factory.mktemp("plan"))


def run(folder, changes):
    return alm.Study.load(folder, changes, to_run=True).run()


@pytest.fixture(scope="module")
def results(folder):
    changes = {"Small": {"fund": {"fees": 0.001}}, "Large": {"fund": {"fees": 0.01}}}
    return run(folder, {"fund.assets": 5_000_000, "variants": changes})


def first_page(results):
    return next(summary.pages(results))


def test_the_limit_on_running_out_holds_for_every_mix_on_the_summary(folder, results):
    most = round(float(results.depletion.loc[16, ["80% risky", "100% risky"]].mean()), 4)
    assert "100% risky" in set(first_page(results).exhibit.table["mix"])
    limited = run(folder, {"fund.assets": 5_000_000, "search": {"points": 2, "max_run_out": most}})
    table = limited.risk_reward.set_index("mix")
    assert (table["within_limits"] == (table["runs_out"] <= most)).all()
    assert limited.breaches("100% risky") == [f"a chance of running out of at most {100 * most:.6g}%"]
    assert "100% risky" not in set(first_page(limited).exhibit.table["mix"])
    assert savings.savings(limited).headline.startswith("100% risky (outside the limits) saves")
    assert "within_limits" in risk_reward.brief(limited).shown_columns()
    assert any("A simpler mix nearer the limit" in note for note in limited.search.notes)


def test_the_report_says_when_todays_mix_and_the_whole_ladder_break_a_limit(folder):
    limited = run(folder, {"allocation.limits.min.tips": 0.1, "search": {"points": 2}})
    assert "Today's mix breaks one of the limits (tips at least 10%)." in first_page(limited).sentences
    assert search.finding(limited.search, "optimized", "ladder").startswith("No mix from the ladder meets")
    assert "(outside the limits)" in risk_reward.table(limited).headline
    assert "no rival" in repr(limited.search) and "stress_tests" in repr(limited.robustness)


def test_a_ladder_that_needs_a_class_outside_the_study_is_no_rival(folder):
    allocation = {"current": {"core_bonds": 1}, "classes": ["non_us"], "ladder": [], "frontier_points": 3}
    points = run(folder, {"allocation": allocation, "search": {"points": 2}}).search.points
    assert list(points.query("family == 'ladder' and within_limits")["mix"]) == ["0% risky"]


def test_a_clear_small_gain_is_told_when_the_largest_is_noise(results):
    table = results.risk_reward.copy()
    table[["reward", "risk", "market_risk"]] = 0.0
    table.loc[[4, 5], ["reward", "reward_se"]] = [[30e3, 10e3], [50e3, 40e3]]
    table.loc[[2, 1], ["risk", "risk_se"]] = [[-30e3, 10e3], [-50e3, 40e3]]
    altered = copy(results)
    vars(altered)["risk_reward"] = table
    said = "The largest clear fall in mean cost is at 80% risky, which saves $30.0K on average"
    assert risk_reward.reward_headline(altered).startswith(said)
    assert any(sentence.startswith(said) for sentence in first_page(altered).sentences)
    assert risk_reward.table(altered).headline.startswith("Tail risk is clearly lower at 40% risky")
    assert savings.savings(altered).headline.startswith("80% risky saves")


def test_a_clear_variant_or_stress_is_told_when_the_largest_is_noise(results):
    altered = copy(results)
    analyses = vars(altered)["robustness"] = copy(results.robustness)
    for name in ("variants", "stress_tests"):
        table = vars(analyses)[name] = getattr(analyses, name).copy()
        today = table[table["mix"] == results.current.name]
        table.loc[today["extra_cost"].idxmax(), "extra_cost_se"] = 1e12
    assert variants.side_by_side(altered).headline.startswith('Under today\'s mix, "Small" raises')
    assert "the most of any" not in variants.side_by_side(altered).headline
    assert "the costliest stress beyond noise is" in stress.stress_tests(altered).headline


def test_a_short_horizon_and_an_empty_trust_are_told(folder, results):
    assert "after 15 years of low returns" in stress.hawaii(results).caption
    assert "net outflow in 2036" in liquidity.by_mix(results).headline
    doomed = run(folder, {"fund.assets": 200_000, "contributions.rate": 0.0, "scenarios.count": 20})
    assert liquidity.by_mix(doomed).headline.endswith("the trust has run out by 2036 under every mix")


def test_a_vendors_bonds_earn_no_equity_premium(folder):
    frame = esg.generate(esg.Economy.load("us-2026"), scenarios=30, years=5, seed=3).to_frame()
    frame.rename(columns={"return_core_bonds": "return_lehman"}).to_parquet(folder / "vendor.parquet")
    allocation = {"current": {"us_large": 0.6, "lehman": 0.4}, "risky": ["us_large"], "ladder": [0]}
    found = run(folder, {"scenarios": {"file": "vendor.parquet"}, "allocation": allocation})
    cases = found.robustness.sensitivities.query("assumption in ('base', 'equity_premium')")
    assert cases.groupby("mix")["mean_cost"].nunique().to_dict() == {"0% risky": 1, "60% risky": 3}


def test_no_two_columns_of_a_sheet_share_a_heading(results):
    for exhibit in results.exhibits.values():
        assert len(set(_headings(exhibit).values())) == exhibit.table.shape[1], exhibit.name


def test_a_trust_that_never_reaches_its_target_is_not_said_to_last(folder):
    small = {"fund.assets": 1_000_000, "contributions.rate": 0.0, "scenarios.count": 20}
    never, soon = (run(folder, small | {"contributions.pay_outside_until_funded": at}) for at in (3, 0.12))
    assert summary.headline(never).endswith("the sponsor pays benefits itself through 2042")
    assert "run" in summary.headline(soon)


def test_where_no_contribution_is_enough_the_page_says_so(results):
    found = copy(results)
    analyses = vars(found)["robustness"] = copy(results.robustness)
    vars(analyses)["solvency"] = analyses.solvency.assign(dollars=float("nan"))
    assert "no level amount is enough" in odds.solvency(found).headline
