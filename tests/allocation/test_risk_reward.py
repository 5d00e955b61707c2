import numpy as np
import pytest
from scipy.stats import norm

from alm.allocation.mixes import Ladder, ladder_mixes
from alm.allocation.risk_reward import market_scores, risk_reward
from alm.allocation.turns import knee, turn

SHARES = np.arange(5, 21) / 20
QUIET = np.zeros(16)


def sample(rng, count):
    """Today's mix, and one that saves 1 on average and doubles the exposure to the market."""
    market, other = rng.standard_normal((2, count))
    return risk_reward(np.array([10 - market + other, 9 - 2 * market + other]), 0, market, 0.2).iloc[1]


def test_the_measures_and_their_errors_against_normal_closed_forms():
    rng, tail = np.random.default_rng(1), norm.pdf(norm.ppf(0.8)) / 0.2
    runs = [sample(rng, 2000) for _ in range(300)]
    for name, truth in {"reward": 1, "risk": tail * (5**0.5 - 2**0.5) - 1, "market_risk": tail - 1}.items():
        values, errors = (np.array([run[column] for run in runs]) for column in (name, f"{name}_se"))
        assert values.mean() == pytest.approx(truth, abs=4 * errors.mean() / 300**0.5)
        assert values.std() == pytest.approx(errors.mean(), rel=4 / 600**0.5)


def test_years_with_more_assets_weigh_more_in_the_market_score():
    returns = np.array([[0.5, -0.5], [-0.1, 0.1]])
    assert market_scores(returns, np.array([1.0, 99.0])).argmin() == 0
    assert market_scores(returns, np.zeros(2)).argmin() == 1


def test_the_ladder_keeps_todays_proportions_and_holds_todays_mix():
    classes, risky = ("cash", "core_bonds", "us_large", "non_us"), np.array([False, False, True, True])
    today = np.array([0.1, 0.3, 0.45, 0.15])
    mixes = ladder_mixes(Ladder.of(today, risky, classes), [0.8, 0.2], today, 0.6)
    assert [(mix.name, mix.is_current) for mix in mixes] == [
        ("20% risky", False),
        ("60% risky", True),
        ("80% risky", False),
    ]
    assert mixes[2].weights == pytest.approx([0.05, 0.15, 0.6, 0.2])
    assert Ladder.of(np.array([1.0, 0, 0, 0]), risky, classes).at(0.5).tolist() == [0.5, 0, 0.5, 0]


def test_the_knee_is_the_corner_and_there_is_none_without_one():
    cornered = np.minimum(SHARES, 0.8) + 0.1 * SHARES
    assert SHARES[knee(SHARES, SHARES, cornered, QUIET)] == 0.8
    assert knee(SHARES, SHARES, 2 * SHARES, QUIET) is None
    assert knee(SHARES, np.abs(SHARES - 0.9), cornered, QUIET) is None
    assert knee(SHARES, SHARES, cornered, QUIET + 1) is None


def test_turns_on_each_side_of_todays_mix():
    today, risk = 7, np.abs(SHARES - 0.4) + 3 * np.maximum(SHARES - 0.85, 0)
    low, high = (turn(risk, SHARES, QUIET, today, direction) for direction in (-1, 1))
    assert [(SHARES[point.position], point.kind) for point in (low, high)] == [
        (0.4, "reverses"),
        (0.85, "bends"),
    ]
    assert turn(2 * SHARES, SHARES, QUIET, today, 1) is None
    dip_within_noise = np.array([0, -0.01, 1, 2, 3])
    assert turn(dip_within_noise, np.arange(5.0), np.full(5, 0.1), 0, 1).kind == "bends"
    assert turn(risk, SHARES, QUIET + 1, today, 1) is None
