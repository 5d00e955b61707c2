"""The trade-off between adjacent mixes, and where it turns."""

import numpy as np
import pandas as pd

from alm.allocation.risk_reward import standard_error
from alm.allocation.turns import turn
from alm.plan.projection import average
from esg.common.arrays import Bools

RISKS = ("risk", "market_risk")


def steps_between(row: pd.DataFrame) -> pd.DataFrame:
    """What each step up adds, from the risk/reward rows of mixes in order of risk.

    A ratio is left empty where the step adds no risk.
    """
    change = row.select_dtypes("float").diff().iloc[1:].reset_index(drop=True)
    steps = pd.DataFrame({"from": row["mix"].to_numpy()[:-1], "to": row["mix"].to_numpy()[1:]})
    steps["extra_reward"] = change["reward"]
    for risk in RISKS:
        steps[f"extra_{risk}"] = change[risk]
        ratios = average(change["reward"].to_numpy(), change[risk].to_numpy())
        steps[f"reward_per_{risk}"] = np.where(change[risk] > 0, ratios, np.nan)
    for odds in ("runs_out_by_midpoint", "runs_out"):
        steps[f"extra_{odds}"] = change[odds]
    return steps


def turning_points(row: pd.DataFrame, ran_out: dict[str, Bools]) -> pd.DataFrame:
    """Columns `measure`, `end` (low or high), `mix` and `kind`, looking each way from today's mix.

    `ran_out` holds each odds column's events [mix, scenario]. If today's mix is not in the row, the mix
    nearest to it in risky share stands in.
    """
    start = int(row["distance"].to_numpy().argmin())
    curves = {
        risk: (row["reward"], np.abs(row[f"{risk}_se"] - row[f"{risk}_se"].iloc[start])) for risk in RISKS
    }
    for odds, events in ran_out.items():
        curves[odds] = row["risky_share"], standard_error(1.0 * events - events[start])
    found = [
        (measure, end, row["mix"].iloc[point.position], point.kind)
        for measure, (against, noise) in curves.items()
        for end, direction in (("low", -1), ("high", 1))
        if (point := turn(row[measure].to_numpy(), np.asarray(against), np.asarray(noise), start, direction))
    ]
    return pd.DataFrame(found, columns=["measure", "end", "mix", "kind"])
