"""The pages on the search and on how far to trust a study: headlines against their numbers, on any plan."""

import re
from importlib import import_module

import pandas as pd
import pytest

from alm.report import Exhibit, Report, write_report
from alm.report.formats import chance, percent
from alm.report.study import odds, search, stress, words
from tests.plans import SMALL_CENSUS, runnable_study

SECTIONS = "odds", "savings", "search", "glide_paths", "stress", "liquidity", "sensitivities", "variants"
EVERYTHING = {
    "scenarios": {"count": 120, "years": 6},
    "search": {"points": 2, "glide": {}, "max_run_out": 0.5},
    "allocation.classes": ["tips"],
    "allocation.glide_paths.$Mine$.triggers": [{"funded": 0, "risky": 0.7}, {"funded": 0.8, "risky": 0.2}],
    "variants.Higher fees.fund.fees": 0.01,
}


def pages_of(results):
    return [page for name in SECTIONS for page in import_module(f"alm.report.study.{name}").pages(results)]


def shown(results):
    """The headline of each page, by its name; a page of text gives its title."""
    return {
        getattr(page, "name", page.title): page.headline or page.passages[0].text
        for page in pages_of(results)
        if not isinstance(page, Exhibit) or page.layout != "data"
    }


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    return runnable_study(tmp_path_factory.mktemp("plan"), EVERYTHING | {"fund.assets": 60_000}).run()


def test_headlines_quote_their_tables(results):
    said, analyses = shown(results), results.robustness

    def today(table):
        return table[table.mix == "60% risky"]

    best = analyses.savings.loc[analyses.savings.mean_saving.idxmax()]
    worst = today(analyses.stress_tests).sort_values("extra_cost").iloc[-1]
    source = today(analyses.variance).sort_values("share").iloc[-1]
    hawaii = today(analyses.hawaii).query("year == 6").set_index("case").funded_ratio
    adjusting, frozen = percent(hawaii.adjusting), percent(hawaii.frozen)
    dearer = words.amount(today(analyses.variants).extra_cost.iloc[1])
    ratios = analyses.fans.query("series == 'funded_ratio' and year == 3").p50
    changes = analyses.rankings[["cheapest_changes", "safest_changes"]].sum()
    quoted = {
        "ranges_by_mix": f"in 2028 is {percent(ratios.min())} to {percent(ratios.max())}",
        "odds": f"full funding in 2031 is {chance(today(analyses.odds).fully_funded.iloc[-1])}",
        "solvency": f"{words.amount(today(analyses.solvency).dollars.iloc[-1])} a year to give a 90% chance",
        "savings": f"{best.mix} saves {words.amount(best.mean_saving)} on average",
        "stress_tests": f"{worst.stress[1:]}, which adds {words.amount(worst.extra_cost)}",
        "hawaii": f"{adjusting} funded in 2031 if contributions adjust, and {frozen} if they are frozen",
        "liquidity": f"pay {60_000 / results.valuation.summary['first_year_benefits']:.1f} years",
        "variance": f"about {percent(source.share)} comes from",
        "tornado": best.mix,
        "rankings": f" {changes.cheapest_changes or changes.safest_changes or 'none'} of 12 cases",
        "variants": f'"Higher fees" raises mean cost by {dearer}',
        "glide_paths": '"$Mine$" goes from 70% risky to 20% by the time the plan is 80% funded',
        "search_gains": f"Of {len(results.search.gains)} comparisons",
    }
    for name, text in quoted.items():
        assert text in said[name]


@pytest.mark.parametrize(
    ("verdicts", "claim"),
    [
        (["within noise", "no rival"], "Any gain from the optimized mixes over the ladder is within noise"),
        (
            ["within noise", "better"],
            "tail cost is up to 2.0% lower with the optimized mixes than with the ladder",
        ),
        (["worse", "better"], "up to 2.0% lower or up to 5.0% higher"),
        (["no rival", "no rival"], "than with the ladder, but tail cost is higher"),
    ],
)
def test_only_gains_beyond_noise_are_claimed(results, verdicts, claim):
    found = type(results.search)(results, results.chosen)
    rows = {
        "family": "optimized",
        "against": "ladder",
        "gain": [5, 2],
        "share": [0.05, 0.02],
        "verdict": verdicts,
    }
    vars(found)["gains"] = pd.DataFrame(rows)
    assert claim in search.finding(found, "optimized", "ladder")


def test_the_pages_render(results, tmp_path):
    write_report(Report(title="Invented plan", pages=pages_of(results)), tmp_path)
    written = pd.read_csv(tmp_path / "tables" / "sensitivities.csv")
    pd.testing.assert_frame_equal(written, results.robustness.sensitivities, check_dtype=False)


@pytest.mark.parametrize(
    ("changes", "members", "page", "text", "absent"),
    [
        (
            {"fund.assets": 0, "contributions": {"policy": "pay_as_you_go"}},
            SMALL_CENSUS,
            "The search gave no mix",
            "nothing to optimize",
            {"hawaii", "liquidity", "savings", "rankings"},
        ),
        ({"fund.assets": 5_000_000}, SMALL_CENSUS, "solvency", "need contribute nothing more", {"search"}),
        ({"fund.assets": 10_000}, SMALL_CENSUS[-2:], "solvency", "a year to give", set()),
        (
            {"scenarios.volatility": False},
            SMALL_CENSUS,
            "solvency",
            "keep the trust solvent",
            {"variance", "odds"},
        ),
        (
            {"scenarios": {"count": 3, "years": 1}},
            SMALL_CENSUS,
            "Where the variance of cost comes from",
            "at least 100 scenarios",
            {"variance"},
        ),
        (
            {"allocation": {"current": {"cash": 1}, "ladder": [], "frontier_points": 2}, "search": None},
            SMALL_CENSUS,
            "tornado",
            "the mean cost of today's mix is",
            {"savings", "rankings", "hawaii_by_mix"},
        ),
    ],
    ids=["no assets", "overfunded", "no actives", "no volatility", "three scenarios", "one mix"],
)
def test_awkward_plans_get_true_pages(tmp_path, changes, members, page, text, absent):
    study = runnable_study(tmp_path, EVERYTHING | {"search.glide": None}, members).changed(changes)
    said = shown(study.run())
    assert text in said[page] and not absent & set(said)
    assert not re.search(r"\b(nan|inf|n/a|None)\b", " ".join(said.values()))


def test_an_overfunded_plan_is_told_why_a_higher_trend_lowers_its_cost(tmp_path, results):
    rich = runnable_study(tmp_path, {"fund.assets": 5_000_000, "scenarios.years": 6}).run()
    today = rich.robustness.stress_tests.query("mix == '60% risky'").set_index("stress")
    assert today.extra_cost["Health trend a point higher"] < 0
    assert "a larger liability can lower cost" in stress.stress_tests(rich).caption
    assert "a larger liability can lower cost" not in stress.stress_tests(results).caption
    assert "not full funding" not in odds.solvency(rich).headline
    assert "not full funding" in odds.solvency(results).headline
