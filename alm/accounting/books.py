"""What both standards share: the funded plan that they report on, interest, and straight-line layers."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from alm.accounting.settings import Layer
from alm.fund.roll_forward import FundPaths, Obligations
from esg.common.arrays import Floats


@dataclass(frozen=True)
class Funded:
    """One mix's trust."""

    owed: Obligations
    paths: FundPaths
    expected_return: float

    @property
    def net_flows(self) -> Floats:
        paths, owed = self.paths, self.owed
        return paths.contributions + paths.paid_outside - owed.benefits[:-1] - owed.expenses[:-1]

    @property
    def earnings(self) -> Floats:
        """Actual investment income, after fees and tax."""
        return np.diff(self.paths.assets, axis=0) - self.net_flows


@dataclass(frozen=True)
class Statements:
    """Named lines [year, scenario]. Balances run from year 0; flows are for the year that follows."""

    balances: dict[str, Floats]
    flows: dict[str, Floats]


def interest(rate: Floats | float, balance: Floats, flows: Floats, timing: float) -> Floats:
    """Simple interest on a balance and on flows during the year, as published statements compute it."""
    return rate * (balance + flows * (1 - timing))


def recognized(amounts: Floats, periods: Floats | float) -> Floats:
    """What each year recognizes of layers [year, scenario], each in equal parts from its own year on."""
    years = np.arange(len(amounts))
    elapsed = years[:, None] - years  # [year, layer]
    return (np.clip((elapsed + 1) / periods, 0, 1) - np.clip(elapsed / periods, 0, 1)) @ amounts


def opening_layers(layers: Iterable[Layer], default_period: float, years: int) -> tuple[float, Floats]:
    """Their balance, and what each year recognizes of them [year, 1]."""
    first = np.eye(years, 1)
    parts = [recognized(layer.amount * first, layer.years or max(default_period, 1)) for layer in layers]
    return sum(layer.amount for layer in layers), sum(parts, start=0 * first)


def running_balance(opening: float, changes: Floats) -> Floats:
    return opening + np.vstack([np.zeros_like(changes[:1]), changes.cumsum(axis=0)])


def equivalent_rate(payments: Floats, value: Floats, timing: float, guess: Floats) -> Floats:
    """The one rate at which payments [years ahead, scenario] are worth `value`; `guess` if any would do.

    Newton's method on the log of the value, which is convex in the force of interest.
    """
    times = np.arange(len(payments)) + timing
    force = np.log1p(guess)
    for _ in range(50):
        discounted = payments * np.exp(-np.outer(times, force))
        total, moment = discounted.sum(axis=0), times @ discounted
        solvable = (moment > 0) & (value > 0) & (total > 0)
        step = np.zeros_like(force)
        step[solvable] = np.log(total[solvable] / value[solvable]) * total[solvable] / moment[solvable]
        force += step
        if np.abs(step).max() < 1e-7:  # the error is of the order of the last step squared
            break
    return np.expm1(force)
