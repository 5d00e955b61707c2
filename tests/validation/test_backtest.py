from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy.stats import norm

import esg
from esg.calibration.history import History
from esg.validation.backtest import backtest, crps

# No episodes and no slow trend, like the invented history.
US = esg.Economy.load("us-2026").changed(
    {f"inflation.{key}": 0.0 for key in ("surge_jump", "crash_jump", "trend_share")}
)


@pytest.fixture(scope="module")
def history():
    """Invented: inflation that is AR(1) with coefficient 0.7 and shocks of one point."""
    shocks, rates = np.random.default_rng(5).normal(0, 0.01, 150), [0.0]
    for shock in shocks:
        rates.append(0.7 * rates[-1] + shock)
    table = pd.DataFrame({"inflation": np.expm1(0.03 + np.array(rates))}, range(1870, 2021))
    return History(table, {}, pd.DataFrame(), ())


def test_crps_matches_the_normal_closed_form():
    draws, z = 3 + 2 * norm.ppf((np.arange(20_000) + 0.5) / 20_000), 0.8
    exact = 2 * (z * (2 * norm.cdf(z) - 1) + 2 * norm.pdf(z) - 1 / np.sqrt(np.pi))
    assert crps(draws, 3 + 2 * z) == pytest.approx(exact, rel=1e-4)


def test_forecasts_follow_a_known_process_and_never_see_the_future(history):
    forecasts = backtest(history, US, since=1870, first=2008).forecasts
    cascade = forecasts.query("model == 'cascade' and horizon == 1")
    last = np.log1p(history.table["inflation"].loc[cascade["origin"]].to_numpy())
    error = np.sqrt((1 - 0.7**2) / 140)  # of an AR(1) coefficient
    assert np.polyfit(last, cascade["p50"], 1)[0] == pytest.approx(0.7, abs=3 * error)
    assert (cascade["p95"] - cascade["p5"]).mean() == pytest.approx(2 * 1.645 * 0.01, rel=0.2)
    assert forecasts.groupby("horizon")["origin"].max().to_dict() == {1: 2019, 5: 2015, 10: 2010}

    altered = history.table.loc[:2010].copy()
    altered.loc[2009:] = 0.2
    again = backtest(replace(history, table=altered), US, since=1870, first=2008).forecasts
    first = [
        table.query("origin == 2008 and horizon == 1")[["p5", "p50", "p95"]] for table in (forecasts, again)
    ]
    np.testing.assert_array_equal(*first)


def test_too_little_history(history):
    with pytest.raises(esg.InputError, match="12 years"):
        backtest(history, US, since=1985, first=1990)
