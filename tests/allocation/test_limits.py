import itertools
import subprocess
import sys
import tomllib

import numpy as np
import pytest

from alm import InputError, Limits, cvar, efficient_frontier
from esg.common.settings import parse_settings

CLASSES = ["Cash", "Core Bonds", "Stocks", "Real Estate"]
TODAY = np.array([0.05, 0.35, 0.5, 0.1])
TABLE = """
min = { core_bonds = "20%" }
max = { stocks = 0.6 }
groups.growth = { classes = ["stocks", "real_estate"], max = 0.65 }
illiquid = ["real_estate"]
max_illiquid = 0.12
min_cash = 0.02
max_change = 0.2
max_turnover = 0.22
"""


@pytest.mark.parametrize(
    ("mix", "broken"),
    [
        (TODAY, []),
        ([0.02, 0.33, 0.6, 0.05], []),
        (
            [0.01, 0.33, 0.61, 0.05],
            ["Stocks at most 60%", "growth (Stocks + Real Estate) at most 65%", "Cash at least 2%"],
        ),
        ([0.18, 0.19, 0.5, 0.13], ["Core Bonds at least 20%", "illiquid (Real Estate) at most 12%"]),
        ([0.05, 0.56, 0.34, 0.05], ["no class over 20 points from today's weight"]),
        ([0.17, 0.47, 0.34, 0.02], ["turnover from today's mix at most 22%"]),
    ],
)
def test_a_toml_table_says_which_limits_a_mix_breaks(mix, broken):
    limits = parse_settings(Limits, tomllib.loads(TABLE))
    limits.check(CLASSES, TODAY)
    assert limits.breaches(np.array(mix), CLASSES, TODAY) == broken


def test_a_check_reports_every_problem_at_once():
    limits = Limits(max={"stock": 0.5}, illiquid=["timber"], max_illiquid=0.1, max_turnover=0.1, min_return=7)
    with pytest.raises(InputError) as error:
        limits.check(CLASSES)
    places = {problem.where for problem in error.value.problems}
    assert places == {"limits.max", "limits.illiquid", "limits", "limits.min_return"}
    assert "did you mean 'Stocks'" in str(error.value)


def test_a_conflict_names_only_the_limits_that_cause_it():
    limits = Limits(min={"stocks": 0.7}, max={"core_bonds": 0.5}, min_cash=0.01, max_turnover=0.15)
    with pytest.raises(
        InputError, match="together: Stocks at least 70%; turnover from today's mix at most 15%\n"
    ):
        limits.check(CLASSES, TODAY)


@pytest.mark.parametrize(
    ("table", "says"),
    [
        ({"max_illiquid": 0.1}, "list them in illiquid"),
        ({"illiquid": ["stocks"]}, "add max_illiquid"),
        ({"cash": ["stocks"]}, "add min_cash"),
        ({"groups": {"all": {"classes": ["stocks"]}}}, "a min, a max or both"),
        ({"min": {"stocks": -0.2}}, "outside 0 to 1"),
        ({"max_cvar": "low"}, "not a number"),
    ],
)
def test_a_limit_that_could_not_be_used_is_refused(table, says):
    with pytest.raises(InputError, match=says):
        parse_settings(Limits, table)


def test_reading_limits_does_not_load_cvxpy():
    script = "import sys, alm; alm.Limits(min_cash=0.1); sys.exit('cvxpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.parametrize("seed", range(4))
def test_whole_percents_are_the_nearest_of_all_that_meet_the_limits(seed):
    generator = np.random.default_rng(seed)
    returns = generator.normal([0.02, 0.05, 0.1], [0.01, 0.06, 0.17], (200, 3))
    inside = generator.dirichlet([8, 8, 8])  # a mix that meets the limits with a little to spare
    most, floor = inside[1] + 0.03, (returns @ inside).mean() - 0.005
    cap = cvar(-returns @ inside) + 0.01
    limits = Limits(max={"asset_2": most}, min_return=floor, max_cvar=cap)
    frontier = efficient_frontier(returns, points=5, limits=limits)
    every = np.array(
        [(a, b, 100 - a - b) for a, b in itertools.product(range(101), repeat=2) if a + b <= 100]
    )
    earned = np.sort(returns @ every.T / 100, axis=0)
    allowed = every[(every[:, 1] <= 100 * most) & (earned.mean(0) >= floor) & (-earned[:40].mean(0) <= cap)]
    for weights, percents in zip(
        frontier.weights.to_numpy(), frontier.whole_percents().to_numpy(), strict=True
    ):
        assert percents.tolist() in allowed.tolist()
        nearest = np.abs(allowed - 100 * weights).sum(axis=1).min()
        assert np.abs(percents - 100 * weights).sum() == pytest.approx(nearest)


def test_there_may_be_no_mix_in_whole_percents():
    returns = np.random.default_rng(0).normal([0.03, 0.08], [0.05, 0.17], (200, 2))
    limits = Limits(min={"asset_1": 0.332}, max={"asset_1": 0.338})
    assert efficient_frontier(returns, points=2, limits=limits).whole_percents() is None
