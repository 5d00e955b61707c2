"""Stop-loss deductibles against asset mixes, on common scenarios and common claims."""

from dataclasses import replace

import numpy as np
import pandas as pd

from alm.allocation.risk_reward import standard_error, tail_influence
from alm.claims.noise import ClaimNoise
from alm.study.outcomes import gather
from alm.study.results import Results
from esg.common.arrays import Floats


def deductible_by_mix(results: Results) -> pd.DataFrame:
    """A row for each `specific` deductible (empty for no cover at all) and `mix`; none without claim noise.

    `mean_cost` and `tail_cost` are economic cost. `extra_cost` and `extra_tail` are over the same mix with no
    cover. `first_year_sd` is the standard deviation of the first year's benefits.
    """
    engine, market, settings = results.engine, results.inputs.market, results.inputs.settings
    noise = engine.projection.noise
    if not isinstance(noise, ClaimNoise) or settings.claims is None:
        return pd.DataFrame()
    deductibles = sorted({*settings.claims.compare, *filter(None, [noise.specific])}, reverse=True)
    covers = [
        replace(noise, specific=None, aggregate=None),
        *(replace(noise, specific=d) for d in deductibles),
    ]

    def work(block: int, wanted: int) -> dict[str, Floats]:
        scenarios = market.block(block, wanted)
        met = [engine.conditions(scenarios, replace(engine.projection, noise=cover)) for cover in covers]
        return {
            "costs": np.array([engine.costs(conditions) for conditions in met]),
            "first": np.array([conditions.values.benefits[0] for conditions in met]),
        }

    found = gather(work, results.robustness.scenarios, results.jobs)
    costs = found["costs"]  # [cover, mix, scenario]
    tails = np.array([tail_influence(each, settings.cost.tail) for each in costs])
    columns = {
        "mean_cost": costs.mean(axis=-1),
        "tail_cost": tails.mean(axis=-1),
        "extra_cost": (costs - costs[0]).mean(axis=-1),
        "extra_cost_se": standard_error(costs - costs[0]),
        "extra_tail": (tails - tails[0]).mean(axis=-1),
        "extra_tail_se": standard_error(tails - tails[0]),
        "first_year_sd": np.broadcast_to(found["first"].std(axis=-1)[:, None], costs.shape[:2]),
    }
    index = pd.MultiIndex.from_product([[np.nan, *deductibles], results.names], names=["specific", "mix"])
    return pd.DataFrame({name: values.ravel() for name, values in columns.items()}, index).reset_index()
