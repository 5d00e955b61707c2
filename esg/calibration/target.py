"""An economy that gives a firm's capital market assumptions, and what was asked beside what results."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from esg.calibration import bond_targets
from esg.calibration.class_names import INFLATION, Naming, by_class
from esg.calibration.cma_file import Assumptions
from esg.calibration.pilot import CHECKING_SEED, Pilot, run_pilot
from esg.calibration.risky_targets import solve_risk
from esg.cascade.dynamics import Dynamics
from esg.cascade.economy import STOCK_MEAN, Economy
from esg.cascade.equities import MARKET, Average
from esg.cascade.model import convexities, resolve
from esg.cascade.views import by_year
from esg.common.blocks import MOST_YEARS
from esg.common.errors import bad_input

MEAN_TOLERANCE, VOLATILITY_TOLERANCE, CORRELATION_TOLERANCE = 0.0015, 0.005, 0.05
MOST_HORIZON = 50
_LARGE_SPREAD = 0.01
_SWITCHES = {"stress": None, "deterministic": False, "parameter_uncertainty": False}


@dataclass(frozen=True)
class Targeting:
    economy: Economy
    asked: Assumptions  # by class
    classes: pd.DataFrame  # asked beside simulated
    correlations: pd.DataFrame  # a row for each pair
    scenarios: int  # in the checking run, whose seed the solving never saw
    notes: tuple[str, ...]


def target(
    base: Economy,
    assumptions: Assumptions,
    naming: Naming | None = None,
    *,
    grade: int = 10,
    name: str = "targeted",
    checked_on: int = 1_000_000,
) -> Targeting:
    """Returns hold for the horizon, then grade over `grade` years to their long-run values.

    The result is checked on a fresh run of `checked_on` scenario-years.
    """
    for option, years, low in (("--horizon", assumptions.horizon, 1), ("--grade", grade, 0)):
        if not low <= years <= MOST_HORIZON:
            raise bad_input(f"{years} is not allowed", f"use {low} to {MOST_HORIZON} years", where=option)
    asked = by_class(assumptions, base, naming or Naming())
    table, horizon = asked.table, asked.horizon
    plain = base.changed(_SWITCHES | {"targets": None, "standard_errors": None})
    economy = _set_inflation(plain, asked, grade) if INFLATION in table.index else plain
    economy = bond_targets.solve_yields(bond_targets.add_bonds(economy, asked), asked)
    risky = [n for n in table.index if n != INFLATION and n not in economy.bond_classes]
    before = run_pilot(economy, horizon)
    added = {f"risky.{n}": {"beta": 0.0, "volatility": 0.1} for n in risky if n not in base.classes}
    economy = _set_returns(economy.changed(added), plain, asked, risky, grade)
    if risky:
        economy = solve_risk(
            economy, table.loc[risky, "volatility"], _all_correlations(asked, before), horizon
        )
        economy = _set_returns(economy, plain, asked, risky, grade)  # a new class's long run needs its beta
    economy = bond_targets.solve_spreads(economy, base, asked, grade)

    check = run_pilot(economy, horizon, checked_on, CHECKING_SEED)
    classes, correlations = _compare_classes(economy, asked, check), _compare_pairs(economy, asked, check)
    targets = {
        n: {"mean": row["return"], "average": asked.average, "years": horizon}
        | ({"volatility": row["volatility"]} if n in risky else {})
        for n, row in table.iterrows()
    }
    moved = tuple(
        f"{'stocks' if n == MARKET else n if n == INFLATION else f'risky.{n}'}." for n in table.index
    )
    errors = {k: v for k, v in base.standard_errors.items() if k == STOCK_MEAN or not k.startswith(moved)}
    description = (
        f"{base.name}, set to give stated {horizon}-year {asked.average} returns for "
        f"{', '.join(table.index)}. "
        f"They then grade over {grade} years to long-run values. Treasury curves of {base.date}."
    )
    finish = {"name": name, "description": description, "targets": targets, "standard_errors": errors}
    economy = economy.changed({key: getattr(base, key) for key in _SWITCHES} | finish)
    new_bonds = [bond_targets.pricing(economy, n) for n in economy.bonds if n not in base.bonds]
    notes = (*asked.notes, *new_bonds, *_unasked(base, asked, check), *_warnings(classes, correlations))
    return Targeting(economy, asked, classes, correlations, check.scenarios, notes)


def _glide(asked: Assumptions, name: str, otherwise: float, grade: int, shift: float = 0.0) -> dict[str, Any]:
    row = asked.table.loc[name]
    after = otherwise if np.isnan(row["long_run_return"]) else row["long_run_return"] + shift
    return {
        "start": round(row["return"] + shift, 6),
        "long_run": round(after, 6),
        "hold": asked.horizon,
        "grade": grade,
    }


def _set_inflation(economy: Economy, asked: Assumptions, grade: int) -> Economy:
    """Every source of inflation's risk scales alike. Later stages respond to it as before."""
    pilot = run_pilot(economy, asked.horizon)
    volatility = asked.table.loc[INFLATION, "volatility"]
    scale = (
        1.0
        if np.isnan(volatility) or pilot.volatility[INFLATION] < 1e-4
        else volatility / pilot.volatility[INFLATION]
    )
    keys = [f"inflation.{key}" for key in ("volatility", "surge_jump", "crash_jump")]
    changes: dict[str, Any] = {key: round(scale * economy.setting(key), 5) for key in keys}
    drag = scale**2 * (pilot.arithmetic - pilot.geometric)[INFLATION] if asked.average == "geometric" else 0.0
    long_run = by_year(economy.inflation.mean)[-1]
    return economy.changed(changes | {"inflation.mean": _glide(asked, INFLATION, long_run, grade, drag)})


def long_run_returns(economy: Economy, average: Average) -> dict[str, float]:
    """Of inflation and the risky classes, in the last year that can be simulated."""
    means, convexity = resolve(economy).means, convexities(economy, Dynamics.of(economy), MOST_YEARS)
    geometric = average == "geometric"
    return {
        n: float((1 + means[n][MOST_YEARS - 1]) * np.exp(-c[-1, 0] * geometric) - 1)
        for n, c in convexity.items()
    }


def _set_returns(
    economy: Economy, base: Economy, asked: Assumptions, risky: list[str], grade: int
) -> Economy:
    """Unless stated, a class returns to the base's view, and a new one moves by beta x the market's move."""
    views, changes = long_run_returns(base, asked.average), dict[str, Any]()
    market_move = 0.0
    if MARKET in risky:
        glide = _glide(asked, MARKET, views[MARKET], grade)
        market_move = glide["long_run"] - glide["start"]
    for name in risky:
        section, unused = ("stocks", "real_growth") if name == MARKET else (f"risky.{name}", "alpha")
        if name not in views:
            moved = asked.table.loc[name, "return"] + economy.risky[name].beta * market_move
            views[name] = float(np.clip(moved, -0.1, 0.24))
        changes[f"{section}.expected_return"] = _glide(asked, name, round(views[name], 4), grade)
        changes |= {f"{section}.average": asked.average, f"{section}.{unused}": None}
    return economy.changed(changes)


def _all_correlations(asked: Assumptions, before: Pilot) -> pd.DataFrame:
    """The asked correlations, or the base's. If US stocks are not among them, their links are inferred."""
    names = list(dict.fromkeys([*asked.table.index, MARKET]))
    if asked.correlations.isna().any(axis=None):
        return before.correlation.loc[names, names]
    matrix = asked.correlations.reindex(index=names, columns=names)
    if MARKET not in asked.table.index:
        known = [name for name in asked.table.index if name in before.correlation]
        seen = before.correlation.loc[known, MARKET].to_numpy()
        weights = np.linalg.pinv(matrix.loc[known, known].to_numpy()) @ seen if known else seen
        links = matrix[known].to_numpy()[:-1] @ weights / np.sqrt(max(1.0, weights @ seen / 0.95))
        matrix[MARKET] = matrix.loc[MARKET] = np.append(links, 1.0)
    return matrix


def _compare_classes(economy: Economy, asked: Assumptions, check: Pilot) -> pd.DataFrame:
    means, rows = check.arithmetic, []
    long_run = long_run_returns(economy, asked.average)
    if economy.bond_classes & set(asked.table.index):
        long_run = bond_targets.long_run_bond_returns(economy, asked).to_dict() | long_run
    for name, row in asked.table.iterrows():
        bond, capm = name in economy.bond_classes, economy.risky.get(name)
        beta = check.covariance.loc[name, MARKET] / check.covariance.loc[MARKET, MARKET] if capm else np.nan
        rows.append(
            {
                "class": name,
                "name": row["name"],
                "kind": "bond" if bond else INFLATION if name == INFLATION else "risky",
                "asked_return": row["return"],
                "simulated_return": check.mean(asked.average)[name],
                "asked_volatility": row["volatility"],
                "simulated_volatility": check.volatility[name],
                "long_run_return": long_run[name],
                "spread": bond_targets.horizon_spread(economy, name) if bond else np.nan,
                "beta": beta,
                "alpha": means[name] - means["cash"] - beta * (means[MARKET] - means["cash"]),
            }
        )
    return pd.DataFrame(rows)


def _compare_pairs(economy: Economy, asked: Assumptions, check: Pilot) -> pd.DataFrame:
    names, simulated, free = list(asked.table.index), check.correlation, {MARKET, *economy.risky}
    rows = [
        (
            first,
            second,
            asked.correlations.loc[first, second],
            simulated.loc[first, second],
            {first, second} <= free,
        )
        for i, first in enumerate(names)
        for second in names[i + 1 :]
    ]
    return pd.DataFrame(rows, columns=["first", "second", "asked", "simulated", "both_risky"])


def _unasked(base: Economy, asked: Assumptions, check: Pilot) -> list[str]:
    means = check.mean(asked.average)
    kept = [f"{name} {means[name]:.1%}" for name in base.classes if name not in asked.table.index]
    note = (
        f"Classes that are not in the assumptions keep the settings of {base.name}, and move with inflation, "
        f"the curves and US stocks. Over the horizon they return: {', '.join(kept)}."
    )
    return [note] * bool(kept)


def _warnings(classes: pd.DataFrame, correlations: pd.DataFrame) -> list[str]:
    notes = []
    for row in classes.to_dict("records"):
        if abs(row["simulated_return"] - row["asked_return"]) > MEAN_TOLERANCE:
            notes.append(
                f"Missed: {row['class']} returns {row['simulated_return']:.2%}, not "
                f"{row['asked_return']:.2%}."
            )
        if (
            row["kind"] == "risky"
            and abs(row["simulated_volatility"] - row["asked_volatility"]) > VOLATILITY_TOLERANCE
        ):
            notes.append(f"Missed: the volatility of {row['class']} is {row['simulated_volatility']:.1%}.")
    for row in correlations.to_dict("records"):
        if row["both_risky"] and abs(row["simulated"] - row["asked"]) > CORRELATION_TOLERANCE:
            notes.append(
                f"Missed: {row['first']} with {row['second']} is {row['simulated']:.2f}, "
                f"not {row['asked']:.2f}."
            )
    bonds = classes[(classes["kind"] == "bond") & (classes["class"] != "cash")]
    if far := bonds["class"][
        (bonds["simulated_volatility"] / bonds["asked_volatility"] - 1).abs() > 0.25
    ].tolist():
        notes.append(
            f"Repricing gives volatilities more than a quarter from those asked for {', '.join(far)}. "
            "To close the gap, give the class a duration of its own."
        )
    if large := [
        f"{r['class']} {r['spread']:+.1%}"
        for r in classes.to_dict("records")
        if abs(r["spread"]) > _LARGE_SPREAD
    ]:
        notes.append(
            "Today's curves do not support these bond returns without a large yearly "
            f"spread: {', '.join(large)}. "
            "Check that the assumptions and the curves are of the same date."
        )
    return notes
