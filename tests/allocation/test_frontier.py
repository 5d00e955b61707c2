"""Frontiers against published values, closed forms, and the problem restated in bare cvxpy."""

import cvxpy as cp
import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm, qmc

from alm import Limits, efficient_frontier

CLASSES = ["cash", "bonds", "tips", "stocks", "small", "property"]
TODAY = np.array([0.05, 0.3, 0.05, 0.4, 0.1, 0.1])


def invented(scenarios, seed):
    """Skewed, fat-tailed returns, and a liability that moves with bonds."""
    generator = np.random.default_rng(seed)
    rates, market = generator.standard_t(5, (2, scenarios, 1))
    market -= 3 * (generator.random((scenarios, 1)) < 0.05)
    returns = (
        [0.03, 0.045, 0.04, 0.1, 0.115, 0.08]
        + rates * [0.001, 0.06, 0.04, 0, 0, 0.01]
        + market * [0, 0, 0.005, 0.1, 0.12, 0.06]
        + generator.normal(size=(scenarios, 6)) * [0.005, 0.02, 0.03, 0.04, 0.1, 0.08]
    )
    liability = 0.05 + 0.08 * rates[:, 0] + 0.03 * generator.normal(size=scenarios)
    return pd.DataFrame(returns, columns=CLASSES), liability


def with_moments(means, covariance, scenarios=64):
    """Scenarios whose sample mean and covariance are exactly these."""
    draws = np.random.default_rng(0).normal(size=(scenarios, len(means)))
    unit = np.linalg.qr(draws - draws.mean(axis=0))[0] * np.sqrt(scenarios - 1)
    return means + unit @ np.linalg.cholesky(covariance).T


class Bare:
    """The full problem, with a variable for every scenario."""

    def __init__(self, returns, liability=0.0, funded_ratio=1.0, tail=0.2):
        count = len(returns)
        self.w = cp.Variable(returns.shape[1], nonneg=True)
        self.asset_mean = returns.mean().to_numpy() @ self.w
        surplus, edge = funded_ratio * returns.to_numpy() @ self.w - liability, cp.Variable()
        self.mean = funded_ratio * self.asset_mean - np.mean(liability)
        excess = cp.Variable(count, nonneg=True)
        self.cvar = edge + cp.sum(excess) / (tail * count)
        self.always = [cp.sum(self.w) == 1, excess >= -surplus - edge]
        table = np.column_stack([funded_ratio * returns, np.zeros(count) - liability])
        factor = np.linalg.qr(table - table.mean(axis=0), mode="r") / np.sqrt(count - 1)
        self.sd = cp.norm(factor[:, :-1] @ self.w + factor[:, -1])

    def least(self, objective, constraints):
        problem = cp.Problem(cp.Minimize(objective), [*self.always, *constraints])
        linear = objective.is_pwl()
        return problem.solve(cp.HIGHS) if linear else problem.solve(cp.CLARABEL, tol_gap_abs=1e-9)

    def check(self, frontier, constraints=()):
        table, risk = frontier.to_frame(), getattr(self, frontier.risk_measure)
        assert table["mean"].iloc[-1] == pytest.approx(-self.least(-self.mean, constraints), abs=1e-8)
        # One mix alone has the highest mean, which leaves an interior-point solver no room; so name it.
        top = self.least(risk, [self.w == self.w.value])
        targets = [-1, *table["mean"][1:]][:-1]
        least = [self.least(risk, [*constraints, self.mean >= mean]) for mean in targets]
        assert table["risk"].to_numpy() == pytest.approx([*least, top], abs=1e-7)
        assert np.diff(table["mean"], 2) == pytest.approx(0, abs=1e-8)


# Rockafellar and Uryasev (2000), "Optimization of conditional value-at-risk", Journal of Risk 2(3).
RU_MEANS = np.array([0.0101110, 0.0043532, 0.0137058])
RU_COVARIANCE = np.array(
    [
        [0.00324625, 0.00022983, 0.00420395],
        [0.00022983, 0.00049937, 0.00019247],
        [0.00420395, 0.00019247, 0.00764097],
    ]
)
RU_CVAR = {0.1: 0.096975, 0.05: 0.115908, 0.01: 0.152977}


def test_rockafellar_uryasev_minimum_variance_mix():
    returns = with_moments(RU_MEANS, RU_COVARIANCE)
    first = (
        efficient_frontier(returns, risk="sd", points=2, limits=Limits(min_return=0.011)).to_frame().iloc[0]
    )
    assert first.iloc[3:].to_numpy() == pytest.approx([0.452013, 0.115573, 0.432414], abs=1e-5)
    for tail, published in RU_CVAR.items():
        assert first["risk"] * norm.pdf(norm.ppf(tail)) / tail - first["mean"] == pytest.approx(
            published, abs=2e-6
        )


@pytest.mark.parametrize("tail", RU_CVAR)
def test_rockafellar_uryasev_minimum_cvar(tail):
    returns = qmc.MultivariateNormalQMC(RU_MEANS, RU_COVARIANCE, seed=0).random(2**14)
    frontier = efficient_frontier(returns, tail=tail, points=2, limits=Limits(min_return=0.011))
    # The published values are for the normal distribution itself; the allowance is for sampling.
    assert frontier.to_frame()["risk"][0] == pytest.approx(RU_CVAR[tail], rel=0.0011)


@pytest.mark.parametrize(("liability_over_assets", "stocks"), [(0, 0.4), (1, 0.24), (1.25, 0.2)])
def test_surplus_closed_form(liability_over_assets, stocks):
    """After Sharpe and Tint (1990): maximize mean - variance / 0.5, per dollar of assets."""
    covariance = [[0.04, 0, 0], [0, 0.01, 0.008], [0, 0.008, 0.01]]
    values = with_moments(np.array([0.08, 0.04, 0.05]), covariance)
    ratio = 1 / (liability_over_assets or 1)
    liability = values[:, 2] if liability_over_assets else None
    table = efficient_frontier(values[:, :2], liability, ratio, risk="sd", points=5).to_frame()
    # With two assets, utility along the frontier is a parabola in the first one's weight.
    utility = table["mean"] / ratio - (table["risk"] / ratio) ** 2 / 0.5
    square, linear, _ = np.polyfit(table["asset_1"], utility, 2)
    assert -linear / (2 * square) == pytest.approx(stocks, abs=1e-9)
    assert table["asset_1"][0] == pytest.approx((0.01 - 0.008 * liability_over_assets) / 0.05, abs=1e-9)


@pytest.mark.parametrize("risk", ["cvar", "sd"])
@pytest.mark.parametrize(("seed", "funded_ratio", "tail"), [(1, None, 0.2), (2, 0.6, 0.05), (3, 1.3, 0.5)])
def test_every_point_matches_the_full_program(risk, seed, funded_ratio, tail):
    returns, liability = invented(1_003, seed)
    surplus = (liability, funded_ratio) if funded_ratio else ()
    frontier = efficient_frontier(returns, *surplus, risk=risk, tail=tail, points=5)
    assert list(frontier.to_frame()) == ["point", "mean", "risk", *CLASSES]
    assert list(frontier.to_frame()["point"]) == [1, 2, 3, 4, 5]
    Bare(returns, *surplus, tail=tail).check(frontier)


def test_screening_is_exact_with_ties_and_a_riskless_class():
    returns = invented(25, 4)[0].assign(cash=0.03).sample(1_500, replace=True, random_state=0)
    Bare(returns).check(efficient_frontier(returns, points=5))


def test_many_classes():
    generator = np.random.default_rng(5)
    returns = pd.DataFrame(generator.normal(np.linspace(0.02, 0.1, 120), 0.1, (400, 120)))
    Bare(returns).check(efficient_frontier(returns, points=3))


LIMITS = {
    "ranges": (
        {"min": {"tips": 0.125}, "max": {"small": 0.2}},
        lambda bare: [bare.w[2] >= 0.125, bare.w[4] <= 0.2],
    ),
    "groups": (
        {"groups": {"equity": {"classes": ["stocks", "small"], "min": 0.25, "max": 0.55}}},
        lambda bare: [bare.w[3] + bare.w[4] >= 0.25, bare.w[3] + bare.w[4] <= 0.55],
    ),
    "liquidity": (
        {"illiquid": ["property", "small"], "max_illiquid": 0.155, "min_cash": 0.035},
        lambda bare: [bare.w[4] + bare.w[5] <= 0.155, bare.w[0] >= 0.035],
    ),
    "change": ({"max_change": 0.15}, lambda bare: [cp.abs(bare.w - TODAY) <= 0.15]),
    "turnover": ({"max_turnover": 0.255}, lambda bare: [cp.norm1(bare.w - TODAY) / 2 <= 0.255]),
    "return": ({"min_return": 0.062}, lambda bare: [bare.asset_mean >= 0.062]),
    "cvar": ({"max_cvar": 0.135}, lambda bare: [bare.cvar <= 0.135]),
}


@pytest.mark.parametrize("risk", ["cvar", "sd"])
@pytest.mark.parametrize("names", [*LIMITS, " ".join(LIMITS)])
def test_limits_alone_and_together(risk, names):
    returns, liability = invented(300, 6)
    settings = {key: value for name in names.split() for key, value in LIMITS[name][0].items()}
    frontier = efficient_frontier(returns, liability, 0.8, risk, points=4, limits=settings, current=TODAY)
    bare = Bare(returns, liability, 0.8)
    constraints = [constraint for name in names.split() for constraint in LIMITS[name][1](bare)]
    bare.check(frontier, constraints)
    free = efficient_frontier(returns, liability, 0.8, risk, points=2)
    assert any(frontier.breaches(mix) for _, mix in free.weights.iterrows()), "the limit should bind"
    for _, percents in frontier.whole_percents().iterrows():
        assert percents.sum() == 100
        assert bare.least(cp.Constant(0), [*constraints, bare.w == percents.to_numpy() / 100]) == 0


def test_a_cvar_cap_moves_the_least_variance_mix():
    generator = np.random.default_rng(7)
    crash = np.where(np.arange(400) < 8, -0.3, 0.06)
    returns = pd.DataFrame({"calm": crash, "noisy": generator.normal(0.05, 0.05, 400)})
    returns["wild"] = generator.normal(0.12, 0.2, 400)
    free = efficient_frontier(returns, risk="sd", tail=0.05, points=2)
    bare = Bare(returns, tail=0.05)
    cap = (bare.least(bare.cvar, []) + free.outcomes.risk(free.weights.to_numpy()[0], "cvar")) / 2
    capped = efficient_frontier(returns, risk="sd", tail=0.05, points=4, limits=Limits(max_cvar=cap))
    assert capped.to_frame()["risk"][0] > free.to_frame()["risk"][0] + 1e-4
    bare.check(capped, [bare.cvar <= cap])


@pytest.mark.parametrize("risk", ["cvar", "sd"])
def test_contributions_are_weight_times_slope_and_sum_to_the_risk(risk):
    returns, liability = invented(501, 8)
    frontier = efficient_frontier(returns, liability, 0.7, risk, points=4)
    assert frontier.contributions().sum(axis=1).to_numpy() == pytest.approx(
        frontier.to_frame()["risk"], abs=1e-9
    )

    def risk_of(sizes):
        losses = np.sort(sizes[-1] * liability - 0.7 * returns.to_numpy() @ (TODAY * sizes[:-1]))[::-1]
        return losses.std(ddof=1) if risk == "sd" else (losses[:100].sum() + 0.2 * losses[100]) / 100.2

    slopes = [(risk_of(1 + step) - risk_of(1 - step)) / 2e-7 for step in 1e-7 * np.eye(7)]
    parts = frontier.contributions({"today": TODAY}).loc["today"]
    assert list(parts.index) == [*CLASSES, "liability"]
    assert parts.to_numpy() == pytest.approx(slopes, abs=1e-8)
    mean = 0.7 * returns.mean() @ TODAY - liability.mean()
    assert list(frontier.evaluate({"today": TODAY}).loc["today"]) == pytest.approx(
        [mean, risk_of(np.ones(7))]
    )


def test_the_hedge_finds_the_mix_inside_the_liability():
    values = with_moments(np.array([0.04, 0.05, 0.08, 0]), np.diag([0.05, 0.1, 0.2, 0.03]) ** 2)
    liability = 0.8 * values[:, :2] @ [0.25, 0.75] + values[:, 3]
    hedge = efficient_frontier(values[:, :3], liability, 0.8, points=2).hedge
    assert hedge.weights.to_numpy() == pytest.approx([0.25, 0.75, 0], abs=1e-9)
    assert hedge.sd == pytest.approx(0.03)
    assert hedge.unhedged_share == pytest.approx(0.03**2 / (0.01**2 + 0.06**2 + 0.03**2))
    assert efficient_frontier(values[:, :3], points=2).hedge is None


def test_asset_only_mixes_lie_behind_the_surplus_frontier():
    returns, liability = invented(400, 9)
    frontier = efficient_frontier(returns, liability, points=4, limits=Limits(max={"small": 0.3}))
    alone = efficient_frontier(returns, points=4, limits=Limits(max={"small": 0.3}))
    pd.testing.assert_frame_equal(frontier.ignoring_liability(), alone.weights)
    assert frontier.evaluate(alone.weights)["risk"].min() > frontier.to_frame()["risk"][0]


@pytest.mark.parametrize("risk", ["cvar", "sd"])
class TestDegenerateStudies:
    def test_no_assets_keeps_the_nearest_mix_to_todays(self, risk):
        returns, liability = invented(50, 10)
        limits = Limits(max={"stocks": 0.35})
        frontier = efficient_frontier(returns, liability, 0, risk, limits=limits, current=TODAY)
        assert frontier.weights.to_numpy() == pytest.approx(np.array([[0.06, 0.31, 0.06, 0.35, 0.11, 0.11]]))
        assert frontier.to_frame()["mean"][0] == pytest.approx(-liability.mean())
        assert frontier.hedge.unhedged_share == pytest.approx(1)
        assert "no assets" in frontier.notes[0]

    def test_almost_no_assets_go_to_the_strongest_hedge(self, risk):
        returns, liability = invented(500, 10)
        frontier = efficient_frontier(returns, liability, 1e-6, risk, points=3)
        assert list(frontier.weights.idxmax(axis=1).loc[[1, 3]]) == ["bonds", returns.mean().idxmax()]

    def test_almost_no_assets_under_a_cvar_cap(self, risk):
        returns, liability = invented(40, 10)
        cap = efficient_frontier(returns, liability, 1e-7, points=3).to_frame()["risk"][1]
        frontier = efficient_frontier(returns, liability, 1e-7, risk, points=3, limits=Limits(max_cvar=cap))
        top = frontier.weights.to_numpy()[-1]
        assert frontier.outcomes.risk(top, "cvar") == pytest.approx(cap, abs=1e-12)
        assert frontier.hedge.cvar <= cap + 1e-12

    @pytest.mark.parametrize("scenarios", [1, 3, 1_000])
    def test_no_volatility_gives_the_highest_mean(self, risk, scenarios):
        returns = np.tile([0.03, 0.07, 0.05], (scenarios, 1))
        limits = Limits(max={"asset_2": 0.6})
        frontier = efficient_frontier(returns, np.full(scenarios, 0.04), risk=risk, limits=limits)
        expected = [1, 0.022, -0.022 if risk == "cvar" else 0, 0, 0.6, 0.4]
        assert frontier.to_frame().to_numpy() == pytest.approx(np.array([expected]), abs=1e-12)
        assert frontier.hedge.unhedged_share is None

    def test_one_class(self, risk):
        frontier = efficient_frontier(invented(50, 11)[0][["stocks"]], risk=risk)
        assert frontier.weights.to_numpy().tolist() == [[1]]
        assert "one point" in frontier.notes[0]

    @pytest.mark.parametrize("scenarios", [2, 4, 7])
    def test_a_handful_of_scenarios(self, risk, scenarios):
        returns, liability = invented(scenarios, 12)
        frontier = efficient_frontier(returns, liability, risk=risk, points=3)
        Bare(returns, liability).check(frontier)
        assert "too few" in frontier.notes[-1]

    def test_of_equal_risks_the_first_point_has_the_higher_mean(self, risk):
        better = [0.01, 0.02, 0.03, 0.04, 0.09] if risk == "cvar" else [0.02, 0.03, 0.04, 0.05, 0.06]
        returns = {
            "worse": [0.01, 0.02, 0.03, 0.04, 0.05],
            "better": better,
            "wild": [-0.3, 0, 0.1, 0.3, 0.5],
        }
        assert efficient_frontier(returns, risk=risk, points=3).weights.loc[1, "worse"] == 0
