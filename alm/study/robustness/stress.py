"""Every mix under each historical replay, and with health trend a point higher."""

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from alm.allocation.risk_reward import standard_error
from alm.plan.projection import average
from alm.study.robustness.cases import BASE, Reruns
from esg.cascade.stress import REPLAYS
from esg.common.arrays import Bools, Floats

if TYPE_CHECKING:
    from alm.study.results import Results

STRESSES = {
    BASE: "As studied",
    **{name: f"Replay of {name}" for name in REPLAYS},
    "trend high": "Health trend a point higher",
}


def _reweighted(stressed: Floats, unstressed: Bools, overall: Floats) -> Floats:
    """The chance of running out [mix], from reruns [mix, scenario] that may be luckier than the whole study.

    Those that ran out unstressed are given the `overall` share, so the unstressed case matches other pages.
    """
    stays_out = 1 - average(((1 - stressed) * unstressed).sum(axis=1), unstressed.sum(axis=1, dtype=float))
    newly_out = average((stressed * ~unstressed).sum(axis=1), (~unstressed).sum(axis=1, dtype=float))
    return overall * stays_out + (1 - overall) * newly_out


def stress_tests(results: "Results", reruns: Reruns) -> pd.DataFrame:
    arrays, frames, overall = reruns.arrays, [], results.ran_out(results.years).mean(axis=1)
    for case in filter(reruns.has, STRESSES):
        extra = arrays[case, "cost"] - arrays[BASE, "cost"]
        runs_out = (arrays[case, "runs_out"] > 0).astype(float)
        columns = {
            "early_return": np.median(arrays[case, "early_return"], axis=1),
            "funded_ratio": np.median(arrays[case, "funded_ratio"], axis=1),
            "early_payments": arrays[case, "early_payments"].mean(axis=1),
            "extra_cost": extra.mean(axis=1),
            "extra_cost_se": standard_error(extra),
            "runs_out": _reweighted(runs_out, arrays[BASE, "runs_out"] > 0, overall),
            "runs_out_se": standard_error(runs_out),
        }
        frames.append(pd.DataFrame({"stress": STRESSES[case], "mix": results.names, **columns}))
    return pd.concat(frames, ignore_index=True)
