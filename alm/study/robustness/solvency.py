"""The level contribution that keeps the trust solvent for some years with some probability.

Each scenario's least sufficient contribution is found exactly or, with tax or a glide path, by bisection
through the fund's own rules. The contribution for a probability is that quantile of them.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from alm.allocation.risk_reward import quantile_and_error
from alm.fund.settings import ContributionSettings
from alm.study.conditions import Conditions
from alm.study.engine import Engine
from alm.study.outcomes import gather
from alm.study.robustness.settings import SolvencyBasis
from esg.common.arrays import Bools, Floats

if TYPE_CHECKING:
    from alm.study.results import Results

_HALVINGS = 12
_NEVER = 2.0**_HALVINGS  # times the pay-as-you-go level
# The trust receives all of what it is told is payroll, which lets each scenario have its own contribution.
_ALL_OF_PAY = ContributionSettings(policy="share_of_pay", rate=1.0)


def solvency_basis(results: "Results") -> SolvencyBasis:
    on_pay = results.inputs.is_open and results.valuation.summary["payroll"] > 0
    return results.inputs.settings.robustness.solvency_basis or ("pay" if on_pay else "dollars")


def least_contribution(engine: Engine, met: Conditions, mix: int, base: Floats) -> Floats:
    """[scenario]: the least multiple of `base` [year, scenario] with which the trust is never short."""
    owed, rules = engine.owed(met, mix), engine.inputs.rules
    from_members = rules.contributions.member_rate * owed.payroll
    if met.classes.taxable is None and engine.mixes[mix].glide is None:
        growth = 1 + met.classes.of_mix(engine.mixes[mix].weights).returns
        to_today = growth ** (1 - rules.timing) / growth.cumprod(axis=0)
        due = (owed.benefits + owed.expenses - from_members)[:-1]
        lacking, paid = (due * to_today).cumsum(axis=0) - rules.assets, (base[:-1] * to_today).cumsum(axis=0)
        return np.clip(lacking / np.maximum(paid, 1e-100), 0, _NEVER).max(axis=0)
    rules = replace(rules, contributions=_ALL_OF_PAY, outside_years=0)

    def lasts(multiple: Floats) -> Bools:
        paid_in = replace(owed, payroll=multiple * base + from_members)
        return met.roll(rules, paid_in, engine.mixes[mix]).runs_out == 0

    # Halving p, where the multiple is p / (1 - p), needs no upper bound.
    low, high = np.zeros(base.shape[1]), np.where(lasts(np.zeros(1)), 0.0, 1.0)
    for _ in range(_HALVINGS if high.any() else 0):
        middle = (low + high) / 2
        enough = lasts(middle / (1 - middle))
        low, high = np.where(enough, low, middle), np.where(enough, middle, high)
    return high / np.maximum(1 - high, 1 / _NEVER)


def solvency(results: "Results", years: int, probabilities: Sequence[float]) -> pd.DataFrame:
    engine, expected, basis = results.engine, results.valuation.expected, solvency_basis(results)
    pay = float(expected.payroll[0])
    # The level that would match benefits if nothing were earned, so that the multiples sought are near 1.
    unit = np.abs(expected.benefits[:years]).sum() / (
        expected.payroll[:years].sum() if basis == "pay" else years
    )

    def work(block: int, wanted: int) -> dict[str, Floats]:
        met = engine.conditions(engine.inputs.market.block(block, wanted, years))
        base = unit * (met.values.payroll if basis == "pay" else np.ones_like(met.values.payroll))
        return {
            "least": np.array([least_contribution(engine, met, m, base) for m in range(len(engine.mixes))])
        }

    least, frames = gather(work, engine.inputs.market.count, results.jobs)["least"], []
    for probability in probabilities:
        multiple, error = quantile_and_error(least, probability)
        level = np.where(multiple + 4 * error < _NEVER / 2, unit, np.nan)
        rate, dollars = (level, level * pay) if basis == "pay" else (level * np.nan, level)
        columns = {
            "rate": rate * multiple,
            "rate_se": rate * error,
            "dollars": dollars * multiple,
            "dollars_se": dollars * error,
            "solvent_now": 1 - results.ran_out(years).mean(axis=1),
        }
        frames.append(
            pd.DataFrame({"mix": results.names, "years": years, "probability": probability, **columns})
        )
    return pd.concat(frames, ignore_index=True)
