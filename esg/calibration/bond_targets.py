"""Bond classes reach a firm's returns through the long-run curve, and then a stated spread.

Over a horizon near its duration a bond earns today's yield wherever yields go, so the curve alone cannot do
it. Aiming at the horizon alone would be perverse: low returns would call for yields that rise for good. So
the curve aims, within limits, at the firm's returns both over the horizon and in the long run.
"""

import re
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import lsq_linear

from esg.calibration.cma_file import Assumptions
from esg.calibration.pilot import SOLVING_SEED, run_pilot
from esg.cascade.economy import Economy
from esg.cascade.equities import MARKET
from esg.cascade.generator import generate_block
from esg.cascade.model import resolve
from esg.cascade.views import TENOR_YEARS, Glide, by_year
from esg.common.blocks import MOST_YEARS
from esg.common.errors import InputError

# For a parallel shift and a steepening of the long-run real curve: the most allowed, and the cost of a point
# of each beside that of a point of one class's spread.
_LIMITS, _COSTS = np.array([0.02, 0.0075]), np.array([0.3, 0.7])
_CREDITS, _BETAS = (0.0, 0.5, 1.0, 2.0, 3.0, 4.5, 6.0), (0.0, 0.1, 0.2, 0.3, 0.4, 0.5)
_LONG_RUN_BLOCKS = 8  # yields persist, so one block leaves an error of up to 0.15 points
# What a new class's name says of it.
_CURVES = {"real": r"\btips\b|inflation|\blinke[dr]|\bilbs?\b", "municipal": r"muni|tax exempt"}
_GOVERNMENT = r"treasur|\bust\b|\bgov|\bstrips?\b|\btips\b"
_WITH_CREDIT = r"credit|corp|emerging|\bem\b"
_ZERO_COUPON = r"\bstrips?\b|\bzero"


def add_bonds(economy: Economy, asked: Assumptions) -> Economy:
    """Set durations. A new class takes the credit exposure and beta that come nearest to its assumptions."""
    for name, row in asked.table[asked.table["duration"] > 0].iterrows():
        terms: dict[str, Any] = {"duration": float(row["duration"])}
        if name not in economy.bonds:
            choices = _choices(economy, f"{row['name']} {name}", terms)
            trials = {f"trial_{i}": choice for i, choice in enumerate(choices)}
            pilot = run_pilot(economy.changed({"bonds": trials, "risky": None}), asked.horizon, 10_000)
            misses = pd.DataFrame(
                {
                    "return": (pilot.mean(asked.average) - row["return"]) / 0.02,
                    "volatility": (pilot.volatility - row["volatility"]) / 0.01,
                    "link": (pilot.correlation[MARKET] - asked.correlations[name].get(MARKET, np.nan)) / 0.1,
                }
            )
            terms = trials[(misses.loc[list(trials)] ** 2).sum(axis=1).idxmin()]
        economy = economy.changed({f"bonds.{name}.{key}": value for key, value in terms.items()})
    return economy


def _choices(economy: Economy, name: str, terms: dict[str, Any]) -> list[dict[str, Any]]:
    """The terms that a class of that name could have. Only zeros reach the longest durations."""

    def says(pattern: str) -> bool:
        return bool(re.search(pattern, re.sub(r"[\W_]+", " ", name.lower())))

    def can_price(bond: dict[str, Any]) -> bool:
        try:
            resolve(economy.changed({"bonds": {"trial": bond}, "risky": None}))
        except InputError:
            return False
        return True

    terms = terms | {"curve": next((curve for curve, words in _CURVES.items() if says(words)), "treasury")}
    terms["zero_coupon"] = says(_ZERO_COUPON) or not can_price(terms)
    if (says(_GOVERNMENT) or terms["curve"] == "real") and not says(_WITH_CREDIT):
        return [terms]
    credits = [credit for credit in _CREDITS if can_price(terms | {"credit": credit})]
    return [terms | {"credit": credit, "beta": beta} for credit, beta in product(credits, _BETAS)]


def pricing(economy: Economy, name: str) -> str:
    bond = economy.bonds[name]
    curve = {"treasury": "Treasury", "real": "TIPS"}.get(bond.curve, bond.curve)
    extras = [f"{bond.credit:g} times the AA spread"] * bool(bond.credit)
    extras += [f"a beta of {bond.beta:g} on stocks"] * bool(bond.beta)
    return (
        f"{name} is priced as {'zero-coupon' if bond.zero_coupon else 'par'} bonds of duration "
        f"{bond.duration:g} on the {curve} curve{', with ' * bool(extras)}{' and '.join(extras)}."
    )


def _section(name: str) -> str:
    return name if name == "cash" else f"bonds.{name}"


def _shifted(economy: Economy, shifts: np.ndarray) -> Economy:
    view = economy.yields.long_run_real
    tilt = {tenor: min(TENOR_YEARS[tenor] / 10, 1) - 0.5 for tenor in view}
    moved = {tenor: round(float(rate + shifts @ (1, tilt[tenor])), 4) for tenor, rate in view.items()}
    return economy.changed({"yields.long_run_real": moved})


def solve_yields(economy: Economy, asked: Assumptions) -> Economy:
    """Move the long-run real curve to leave the least, in squares, for spreads to make up."""
    names = [name for name in asked.table.index if name in economy.bond_classes]
    if not names:
        return economy
    economy = economy.changed({f"{_section(name)}.spread": 0.0 for name in names})

    def means(shifts: np.ndarray) -> np.ndarray:
        trial = _shifted(economy, shifts)
        early = run_pilot(trial, asked.horizon, 30_000).mean(asked.average)
        return np.concatenate([early[names], long_run_bond_returns(trial, asked, 1)[names]])

    start, probe = means(np.zeros(2)), 0.005
    effects = np.column_stack([(means(shifts) - start) / probe for shifts in probe * np.eye(2)])
    rows = asked.table.loc[names]
    wanted = np.concatenate([rows["return"], rows["long_run_return"].fillna(rows["return"])])
    gaps = np.append(wanted - start, np.zeros(2))
    # Keep the long-run bill rate clear of the floor.
    room = (
        min(economy.yields.long_run_real.values())
        + by_year(economy.inflation.mean).min()
        - economy.yields.floor
    )
    lowest = np.array([-np.clip(room - 0.01, 1e-6, _LIMITS[0]), -_LIMITS[1]])
    return _shifted(economy, lsq_linear(np.vstack([effects, np.diag(_COSTS)]), gaps, (lowest, _LIMITS)).x)


def solve_spreads(economy: Economy, base: Economy, asked: Assumptions, grade: int) -> Economy:
    """Each class's spread over the horizon, and after it.

    Unless a long-run return is stated, an old class goes back to the base's spread. A new one with credit
    risk keeps its margin over cash, and a new one without goes back to what its curve gives.
    """
    rows = asked.table[asked.table.index.isin(economy.bond_classes)]
    if rows.empty:
        return economy
    means = run_pilot(economy, asked.horizon, 200_000).mean(asked.average)
    late, changes = long_run_bond_returns(economy, asked), {}
    for name, row in rows.iterrows():
        wanted = row["long_run_return"]
        new = name not in base.bond_classes
        if np.isnan(wanted) and new and (economy.bonds[name].credit or economy.bonds[name].beta):
            wanted = row["return"] + late["cash"] - means["cash"]
        if np.isnan(wanted):
            after = 0.0 if new else by_year(base.setting(f"{_section(name)}.spread"))[-1]
        else:
            after = (1 + wanted) / (1 + late[name]) - 1
        start = (1 + row["return"]) / (1 + means[name]) - 1
        glide = {"start": round(start, 5), "long_run": round(after, 5), "hold": asked.horizon, "grade": grade}
        changes[f"{_section(name)}.spread"] = glide
    return economy.changed(changes)


def long_run_bond_returns(economy: Economy, asked: Assumptions, blocks: int = _LONG_RUN_BLOCKS) -> pd.Series:
    """Each class's mean in the last 50 years that can be simulated."""
    made = (generate_block(economy, block, years=MOST_YEARS, seed=SOLVING_SEED) for block in range(blocks))
    late = np.concatenate([block.returns[-50:] for block in made])
    arithmetic, geometric = late.mean(axis=(0, 2)), np.expm1(np.log1p(late).mean(axis=(0, 2)))
    return pd.Series(arithmetic if asked.average == "arithmetic" else geometric, economy.classes)


def horizon_spread(economy: Economy, name: str) -> float:
    spread = economy.setting(f"{_section(name)}.spread")
    return spread.start if isinstance(spread, Glide) else float(by_year(spread)[0])
