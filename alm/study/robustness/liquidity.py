"""How fast cash leaves the trust, and how long its liquid holdings could pay benefits."""

import re
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from alm.allocation.risk_reward import quantiles
from alm.allocation.weights import as_mask
from esg.common.arrays import Bools

if TYPE_CHECKING:
    from alm.study.results import Results

_USUALLY_ILLIQUID = re.compile("real_estate|private|hedge_fund|infrastructure|timber")


def is_illiquid(results: "Results") -> Bools:
    """Over the economy's classes."""
    settings, classes = results.inputs.settings, results.inputs.market.classes
    named = settings.robustness.illiquid
    if named is None:
        named = settings.allocation.limits.illiquid or tuple(filter(_USUALLY_ILLIQUID.search, classes))
    return as_mask(named, classes)


def liquidity(results: "Results") -> pd.DataFrame:
    settings, outcomes, liquid = results.inputs.settings, results.outcomes, ~is_illiquid(results)
    benefits, years = outcomes["benefits"], np.arange(1, results.years + 1)
    due = benefits + settings.fund.expenses * outcomes["prices"]
    due -= settings.contributions.member_rate * outcomes["payroll"]
    paying = np.where(benefits.min(axis=1) >= 1, 1.0, np.nan)[:, None]
    frames = {}
    for position, mix in enumerate(results.names):
        assets, runs_out = outcomes["assets"][position, :-1], outcomes["runs_out"][position]
        outflow = np.clip((due - outcomes["sponsor_pays"][position]) / np.maximum(assets, 1), -1, 1)
        outflow = np.where(assets >= 1, outflow, (runs_out > 0) & (runs_out <= years[:, None]))
        cover = results.share_held(liquid, mix).astype(np.float32) * assets / np.maximum(benefits, 1)
        frames[mix] = pd.DataFrame(
            np.hstack(
                [quantiles(outflow, np.array([0.5, 0.95])), quantiles(cover, np.array([0.5, 0.05])) * paying]
            ),
            pd.Index(years, name="year"),
            ["net_outflow_p50", "net_outflow_p95", "liquid_years_p50", "liquid_years_p5"],
        )
    return pd.concat(frames, names=["mix"]).reset_index()
