"""Each kind of headline, read back as a reader would, against figures recomputed from the run."""

import re

import numpy as np
import pytest

from alm.report import Exhibit, Summary, TextPage
from alm.report.study import summary, words
from tests.report.study.plans import CASES, run_case, write_study

_FIGURE = re.compile(r"([-\u2212]?)(\$?)(\d[\d,]*)(?:\.(\d+))?([KMB%]?)")
_UNITS = {"": 1, "K": 1e3, "M": 1e6, "B": 1e9, "%": 0.01}


@pytest.fixture(scope="module")
def case(tmp_path_factory):
    folder = write_study(tmp_path_factory.mktemp("plan"))
    return lambda name: run_case(folder, name)


def says(text, pattern, *expected):
    """`text` follows `pattern`, and each # in it is the next of `expected`, to the digits shown."""
    match = re.fullmatch(re.escape(pattern).replace(r"\#", r"(\S+?)"), text)
    assert match, text
    for shown, value in zip(match.groups(), expected, strict=True):
        sign, _, whole, decimals, unit = _FIGURE.fullmatch(shown).groups("")
        number = float(f"{whole.replace(',', '')}.{decimals}") * _UNITS[unit] * (-1 if sign else 1)
        assert number == pytest.approx(value, abs=0.5001 * _UNITS[unit] / 10 ** len(decimals)), text


def headline(results, name):
    return results.exhibits[name].headline


def first_page(results):
    return results.report.pages[0]


def page_text(results):
    for page in results.report.pages:
        yield from (page.title, page.headline, getattr(page, "caption", ""))
        if isinstance(page, Summary):
            yield from page.sentences
            yield from (f"{figure.value} {figure.note}" for figure in page.figures)
        elif isinstance(page, TextPage):
            yield from (passage.text for passage in page.passages)
        exhibit = getattr(page, "exhibit", page)
        if isinstance(exhibit, Exhibit):
            yield from exhibit.takeaways
            yield from (cell for row in exhibit.formatted()[1] for cell in row)


@pytest.mark.parametrize("name", CASES)
def test_no_page_shows_a_number_that_is_not_one(case, name):
    results = case(name)
    assert not re.findall(r"(?i)\b(?:nan|inf|n/a)\b|\u221e", "\n".join(page_text(results)))
    for exhibit in results.exhibits.values():
        assert not np.isinf(exhibit.table.select_dtypes("number").to_numpy(float)).any(), exhibit.name
    for table in ("risk_reward", "frontiers", "mixes"):
        assert results.exhibits[table].table.notna().all(axis=None)


def test_position(case):
    results = case("usual")
    owed, cost, economic, benefits, payroll = results.valuation.summary.iloc[1:6]
    odds = (results.outcomes["runs_out"][results.position()] > 0).mean()
    pattern = "The trust covers # of the funding liability; under today's mix the chance that it runs out by"
    says(first_page(results).headline, f"{pattern} 2042 is #", 4e6 / owed, odds)
    pattern = "The trust's # covers # of the funding liability and # of the economic liability"
    says(headline(results, "liabilities"), pattern, 4e6, 4e6 / owed, 4e6 / economic)
    overview = next(page for page in results.report.pages if page.title == "Members and valuation")
    pattern = "The funding liability is #, and a year's service adds #, or # of pay"
    says(overview.headline, pattern, owed, cost, cost / payroll)
    paid = results.valuation.expected.benefits[:16]
    pattern = "Benefits are expected to be # in the first year, and to peak at # in #, looking as far as 2042"
    says(headline(results, "benefit_payments"), pattern, benefits, paid.max(), 2027 + paid.argmax())


def test_assumptions(case):
    results = case("usual")
    pilot = results.inputs.market.pilot
    compound = dict(zip(pilot.classes, np.expm1(np.log1p(pilot.returns).mean(axis=(0, 2))), strict=True))
    low, high = (pick(results.mixes, key=compound.get) for pick in (min, max))
    pattern = (
        f"Expected compound returns run from # a year for {words.class_in_text(low)} to # for US large cap"
    )
    says(headline(results, "classes"), pattern, compound[low], compound[high])
    pattern = "Health costs are assumed to rise # a year; by 2056, prices rise # a year"
    says(headline(results, "economy"), pattern, 0.045, pilot.inflation[-1].mean())
    series = [pilot.returns[:, pilot.classes.index(name)].ravel() for name in results.mixes]
    says(headline(results, "correlations").split()[-1], "#", np.corrcoef(series).min())


def test_mixes(case):
    results = case("usual")
    assert headline(results, "mixes") == "The study compares 6 mixes, from 0% to 100% risky; today's is 60%"
    low, high = results.outcomes["compound_returns"][[0, -1]]
    pattern = (
        "From 5% to 100% risky, the mean return goes from # to # a year, and a poor one (5th percentile)"
    )
    figures = low.mean(), high.mean(), np.percentile(low, 5), np.percentile(high, 5)
    says(headline(results, "compound_returns"), f"{pattern} from # to #", *figures)
    owed, paid = results.day_one["funding_liability"], 0.05 * results.valuation.summary["payroll"]
    pattern = "Across the mixes, the funding liability runs from # to # and the first contribution stays at #"
    says(headline(results, "day_one"), pattern, owed.min(), owed.max(), paid)


def test_frontiers(case):
    results = case("usual")
    found = results.frontiers
    today = results.mixes.loc["60% risky"]
    safest = {kind: found.solved[kind, "sd"].weights.iloc[0] for kind in ("asset", "surplus")}

    def risk(weights):
        return (found.funded_ratio * (found.returns @ weights) - found.liability_returns).std()

    pattern = (
        "On assets alone, today's mix has a mean return of # in the first year, with a standard "
        "deviation of #"
    )
    says(headline(results, "asset_frontier"), pattern, *(found.returns @ today).agg(["mean", "std"]))
    pattern = "The safest mix for assets leaves a surplus risk of #; the safest for the plan, #"
    says(headline(results, "surplus_frontier"), pattern, risk(safest["asset"]), risk(safest["surplus"]))
    blind, aware = (words.class_in_text(weights.idxmax()) for weights in safest.values())
    pattern = f"The safest mix for assets holds most in {blind} (#); the safest for the plan, in {aware} (#)"
    says(headline(results, "frontier_weights"), pattern, *(weights.max() for weights in safest.values()))
    pattern = (
        "The best hedge takes surplus risk from # to #, and leaves # of the liability's variance unhedged"
    )
    left = risk(safest["surplus"]) ** 2 / found.liability_returns.var(ddof=1)
    says(headline(results, "surplus_risk"), pattern, risk(today), risk(safest["surplus"]), left)


@pytest.mark.parametrize("name", ["usual", "overfunded", "no actives", "noise"])
def test_tips_headline_follows_the_weights(case, name):
    results = case(name)
    aware, blind = (
        (weights := results.frontiers.solved[kind, "sd"].weights["tips"])[: -(-len(weights) // 3)].mean()
        for kind in ("surplus", "asset")
    )
    exhibit = results.exhibits["liability_correlations"]
    if max(aware, blind) < 0.02:
        assert "little or no TIPS" in exhibit.headline
    else:
        how = "more" if aware > blind else "less"
        how = "about as much in TIPS as" if abs(aware - blind) < 0.02 else f"{how} in TIPS than"
        says(
            exhibit.headline, f"Low-risk surplus mixes hold {how} asset-only ones: # against #", aware, blind
        )
    correlation = np.corrcoef(results.frontiers.returns["tips"], results.frontiers.liability_returns)[0, 1]
    assert exhibit.table.set_index("class")["correlation"]["tips"] == pytest.approx(correlation)


def test_projections(case):
    results = case("usual")
    for name, subject in (("funded_ratio", "the funded ratio is"), ("sponsor_pays", "the sponsor pays")):
        final = np.percentile(results.outcomes[name][results.position(), -1], [50, 5, 95])
        says(
            headline(results, name),
            f"In 2042, {subject} # at the median; nine scenarios in ten lie from # to #",
            *final,
        )
    years = results.outcomes["runs_out"]
    early, late = (((years > 0) & (years <= end)).mean(axis=1) for end in (8, 16))
    assert not early.any()
    pattern = "The chance of running out is 0% by 2034 and # to # by 2042, depending on the mix"
    says(headline(results, "depletion"), pattern, late.min(), late.max())
    paths = results.fixed_returns.query("group == 'open' and short")
    assert set(paths["return"]) == {0.0}
    pattern = "With new hires, the trust runs out in # at 0%, and lasts through 2042 at 7% and 9%"
    says(headline(results, "fixed_returns"), pattern, 2026 + paths["year"].min())


def test_risk_and_reward_name_both_risks(case):
    results = case("one year")
    costs, today = results.costs, results.costs["60% risky"]
    pattern = (
        "Under today's mix the plan costs the sponsor # on average, and from # to # in nine "
        "scenarios out of ten"
    )
    says(headline(results, "economic_cost"), pattern, today.mean(), *today.quantile([0.05, 0.95]))
    best = costs.mean().idxmin()
    tail = costs[best].nlargest(80).mean() - today.nlargest(80).mean()
    market = (costs[best] - today).to_numpy()[np.argsort(results.market_scores)[:80]].mean()
    pattern = (
        f"The lowest mean cost is at {best}, which saves # on average, with # more tail risk and # "
        "more market risk"
    )
    says(headline(results, "risk_reward_chart"), pattern, (today - costs[best]).mean(), tail, market)
    assert headline(results, "risk_reward").startswith("Both risks are lowest at 0% risky, which costs")
    assert list(results.risk_reward[["risk", "market_risk"]].idxmin()) == [0, 0]
    shown = results.exhibits["risk_reward"].shown_columns()
    assert {"risk", "risk_se", "market_risk", "market_risk_se", "runs_out"} <= set(shown)


@pytest.mark.parametrize("name", ["usual", "one year", "no actives"])
def test_a_risk_within_two_standard_errors_is_called_about_the_same(case, name):
    results = case(name)
    for _, row in results.risk_reward.iterrows():
        for risk, label in (("risk", "tail risk"), ("market_risk", "market risk")):
            change = "more" if row[risk] > 0 else "less"
            expected = change if abs(row[risk]) > 2 * row[f"{risk}_se"] else "about the same"
            assert f"{expected} {label}" in words.trade_off(results, row)


def test_every_turn_is_marked_on_the_step_beyond_it(case):
    results = case("usual")
    steps = results.exhibits["steps"]
    marked = steps.table.loc[list(steps.highlight)]
    assert set(results.turns["end"]) == {"low", "high"}
    for turn in results.turns.itertuples():
        assert turn.mix in set(marked["from" if turn.end == "high" else "to"])
    assert len(marked) == len(results.turns[["end", "mix"]].drop_duplicates())
    assert all(mix in steps.headline for mix in results.turns["mix"])


def test_accounting(case):
    results = case("usual")
    net, rate = (results.accounting(line)["p50"][0] for line in ("net_liability", "discount_rate"))
    says(
        headline(results, "accounting"),
        "The net OPEB liability is #, at a single discount rate of #",
        net,
        rate,
    )
    table = results.exhibits["accounting"].table.set_index("line")["mix_2"]
    assert table["trend_up"] == pytest.approx(results.accounting("trend_up")["p50"][0] - 4e6, rel=1e-6)
    results = case("overfunded")
    owed, rate = (results.accounting(line)["p50"][0] for line in ("liability", "discount_rate"))
    pattern = "The APBO is # at #, which is # less than the trust holds"
    says(headline(results, "accounting"), pattern, owed, rate, 2e8 - owed)
    final = results.accounting("expense").iloc[-1][["p50", "p5", "p95"]]
    pattern = "In 2042, booked expense is # at the median; nine scenarios in ten lie from # to #"
    says(headline(results, "expense"), pattern, *final)


def test_a_mix_is_called_better_only_if_it_is_on_every_measure(case):
    assert summary.better_on_every_measure(case("usual")) == []
    results = case("no actives")
    better = summary.better_on_every_measure(results)
    rows = results.risk_reward.set_index("mix").loc[better]
    assert better and any("less of both risks" in text for text in first_page(results).sentences)
    assert (rows["reward"] > 2 * rows["reward_se"]).all()
    assert (rows[["risk", "market_risk"]] < 0).all(axis=None)


def test_an_overfunded_plan_is_told_why_the_mix_makes_no_difference(case):
    results = case("overfunded")
    assert np.ptp(results.costs.mean()) < 1 and not results.outcomes["runs_out"].any()
    assert first_page(results).headline.endswith("it lasts through 2042 in every scenario")
    pattern = "The mix makes no difference to economic cost, which averages #"
    says(headline(results, "risk_reward"), pattern, results.costs.mean().iloc[0])
    assert any("more surplus than earns any credit" in text for text in first_page(results).sentences)


def test_a_plan_with_no_trust_is_not_said_to_last(case):
    results = case("unfunded")
    figures = results.valuation.summary["accrued_liability"], results.costs.mean().iloc[0]
    pattern = "The plan has no assets against a funding liability of #; its mean economic cost is #"
    says(first_page(results).headline, pattern, *figures)
    assert not any("lasts" in text for text in first_page(results).sentences)
    assert "runs_out" not in results.exhibits["risk_reward"].shown_columns()


def test_a_trust_that_is_sure_to_run_out(case):
    results = case("doomed")
    assert (results.outcomes["runs_out"] == 1).all()
    assert first_page(results).headline.endswith("it has run out by 2027 in every scenario")
    assert headline(results, "fixed_returns") == "The trust runs out in 2027 at 5%, 7% and 9%"
    assert headline(results, "assets") == "Median assets fall from $200K, and are gone by 2027"


@pytest.mark.parametrize("name", ["noise", "one scenario"])
def test_a_saving_within_noise_is_not_claimed(case, name):
    results = case(name)
    assert results.risk_reward["reward"].max() > 100
    assert (
        "No mix costs less on average than today's by more than sampling noise."
        in first_page(results).sentences
    )
    assert "Least mean cost" not in set(results.exhibits["summary"].table["why"])


@pytest.mark.parametrize("name", ["usual", "doomed", "no actives"])
def test_savings_are_called_noise_only_if_every_one_is(case, name):
    results = case(name)
    savings = results.costs.rsub(results.costs[results.current.name], axis=0)
    said = any(text.startswith("No mix costs less") for text in first_page(results).sentences)
    assert said == (savings.mean() <= 2 * savings.sem()).all()


def test_no_knee_is_said_and_none_is_marked(case):
    results = case("noise")
    exhibit = results.exhibits["risk_reward_chart"]
    assert any(text.startswith("Neither risk shows a clear knee") for text in exhibit.takeaways)
    assert [mark.label for mark in exhibit.chart.left.marks] == ["Today"]


def test_with_no_volatility_no_risk_is_shown(case):
    results = case("no volatility")
    means = results.costs.mean()
    pattern = "The lowest mean cost is at 100% risky, which saves #"
    says(headline(results, "risk_reward"), pattern, means["60% risky"] - means.min())
    assert not {"risk", "market_risk"} & set(results.exhibits["summary"].table)
    assert any("none of their risk" in text for text in first_page(results).sentences)


def test_one_mix_one_year_and_no_actives(case):
    results = case("one mix")
    pattern = "Today's mix, the only one run, has a mean cost of #"
    says(headline(results, "risk_reward"), pattern, results.costs.mean().iloc[0])
    assert first_page(case("one year")).headline.endswith("lasts through 2027 in every scenario")
    assert any(
        page.headline.endswith("no more benefits are being earned")
        for page in case("no actives").report.pages
    )
