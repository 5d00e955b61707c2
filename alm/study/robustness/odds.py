"""The spread of outcomes under each mix, beyond its mean and tail cost. These use every scenario."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from alm.allocation.risk_reward import quantile_and_error, standard_error, tail_influence
from esg.common.arrays import Bools, Floats

if TYPE_CHECKING:
    from alm.study.results import Results


@dataclass(frozen=True)
class Thresholds:
    """What the odds are measured against. Ceilings are in today's dollars."""

    funded_floor: float
    payment_ceiling: float
    expense_ceiling: float | None  # None without accounts


def thresholds(results: "Results") -> Thresholds:
    settings, outcomes, today = results.inputs.settings.robustness, results.outcomes, results.position()

    def ceiling(given: float | None, first_year: Floats) -> float:
        # Twice nothing is no test, so a sponsor that pays nothing now is measured by the benefits.
        usual = float(first_year.mean(dtype=float))
        usual = usual if usual > 0 else float(outcomes["benefits"][0].mean(dtype=float))
        return 2 * usual if given is None else given

    floor, expense = settings.funded_floor, None
    if results.reported_mixes:
        books = outcomes["books.expense"][results.reported_mixes.index(results.current.name)]
        expense = ceiling(settings.expense_ceiling, books[0])
    return Thresholds(
        min(results.valuation.funded_ratios["funding"], 1) / 2 if floor is None else floor,
        ceiling(settings.payment_ceiling, outcomes["sponsor_pays"][today, 0]),
        expense,
    )


def fans(results: "Results") -> pd.DataFrame:
    frames = {
        (series, mix): results.fan(series, mix)
        for series in ("funded_ratio", "sponsor_pays")
        for mix in results.names
    }
    frames |= {("expense", mix): results.accounting("expense", mix) for mix in results.reported_mixes}
    return pd.concat(frames, names=["series", "mix"]).reset_index()


def odds(results: "Results", limits: Thresholds) -> pd.DataFrame:
    def by_then(events: Bools) -> Floats:
        return np.logical_or.accumulate(events, axis=0).mean(axis=1)

    outcomes, frames = results.outcomes, {}
    for position, mix in enumerate(results.names):
        ratios = outcomes["funded_ratio"][position, 1:]
        columns = {
            "fully_funded": (ratios >= 1 - 1e-6).mean(axis=1),
            "under_floor": by_then(ratios < limits.funded_floor),
            "payment_over": by_then(
                outcomes["sponsor_pays"][position] > limits.payment_ceiling * outcomes["prices"]
            ),
            "expense_over": np.nan,
        }
        if limits.expense_ceiling is not None and mix in results.reported_mixes:
            expense = outcomes["books.expense"][results.reported_mixes.index(mix)]
            columns["expense_over"] = by_then(expense > limits.expense_ceiling * outcomes["prices"])
        frames[mix] = pd.DataFrame(columns, pd.RangeIndex(1, results.years + 1, name="year"))
    return pd.concat(frames, names=["mix"]).reset_index()


def savings(results: "Results") -> pd.DataFrame:
    settings, today = results.inputs.settings.cost, results.position()
    costs = results.costs.to_numpy().T
    uncredited = results.cost_parts.cost(settings.model_copy(update={"surplus_credit": 0.0}))
    saving, tails = costs[today] - costs, tail_influence(uncredited, settings.tail)
    table = pd.DataFrame({"mix": results.names})
    table["median_saving"], table["median_saving_se"] = quantile_and_error(saving, 0.5)
    for name, values in (
        ("mean_saving", saving),
        ("chance_of_saving", (saving > 1e-9 * np.abs(costs).max()).astype(float)),
        ("no_credit_cost", uncredited),
        ("no_credit_saving", uncredited[today] - uncredited),
        ("no_credit_risk", tails - tails[today]),
    ):
        table[name], table[f"{name}_se"] = values.mean(axis=1), standard_error(values)
    return table
