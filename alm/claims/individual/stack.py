"""De Virgilis's stack for open claims: is any more paid, then how much, then when.

An open claim has already lasted a while, and so is not a typical claim. Each closed claim is therefore looked
at on a random day of its life, with a weight in proportion to that life, and the claim's age is a predictor.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from alm.claims.features import as_matrix
from alm.claims.individual.claims import Claims
from alm.claims.learning.selection import choose_learner
from esg.common.arrays import Floats, Ints
from esg.common.errors import bad_input

FEWEST_CLOSED = 100
_WANTED_ROWS, _MOST_LOOKS = 6000, 4  # a small file's claims are each looked at several times


@dataclass(frozen=True, eq=False)
class Stack:
    open: Ints  # positions among the claims
    chance: Floats  # [open claim], of any further payment
    amount: Floats  # [open claim], if there is one
    wait: Floats  # [open claim], the mean ticks until those dollars are paid
    wait_ratios: Floats  # held-out waits over their predictions, sorted
    wait_shares: Floats  # the share of dollars with a ratio up to each, from 0
    scores: pd.DataFrame  # stage, learner, deviance, explained, chosen

    @property
    def unpaid(self) -> Floats:
        return self.chance * self.amount

    def paid_within(self, ticks: int) -> float:
        shares = self.wait_shares[np.searchsorted(self.wait_ratios, ticks / self.wait, side="right")]
        return float(self.unpaid @ shares)


def _sum_by(claims: Claims, values: Floats, positions: Ints, ticks: Ints) -> Floats:
    """For each of these claims, the sum of `values` [payment] over its payments up to its tick."""
    span = claims.now - int(claims.incurred.min()) + 1
    keys = claims.payee * span + claims.now - claims.paid_on  # within a claim, the latest first
    order = np.argsort(keys, kind="stable")
    running = np.append(0.0, values[order].cumsum())
    ends = np.searchsorted(keys[order], [positions * span + claims.now - ticks, (positions + 1) * span])
    return np.round(running[ends[1]] - running[ends[0]], 2)


def _waits(claims: Claims, positions: Ints, ticks: Ints) -> Floats:
    """The mean ticks from each of these until the claim's later payments, weighted by their dollars."""
    dollars, age = np.maximum(claims.amounts, 0), claims.paid_on - claims.reported[claims.payee]
    later, moment = (
        np.bincount(claims.payee, values, len(claims))[positions] - _sum_by(claims, values, positions, ticks)
        for values in (dollars, dollars * age)
    )
    return np.maximum(moment / later - (ticks - claims.reported[positions]), 1.0)


def fit_stack(claims: Claims, seed: int) -> Stack:
    generator = np.random.default_rng(seed)
    waiting = np.flatnonzero(claims.is_open)
    if not len(waiting):
        nothing = np.zeros(0)
        return Stack(waiting, nothing, nothing, nothing, nothing, np.zeros(1), pd.DataFrame())
    lives = claims.closed - claims.reported
    closed = np.flatnonzero(~claims.is_open & (lives > 0))
    if np.count_nonzero(claims.paid[closed] > 0) < FEWEST_CLOSED:
        raise bad_input(f"it needs {FEWEST_CLOSED} paid claims that were open for a time and have closed")
    closed = np.tile(closed, int(np.clip(_WANTED_ROWS // len(closed), 1, _MOST_LOOKS)))
    known = as_matrix(pd.concat([claims.segments, claims.features], axis=1))

    def predictors(positions: Ints, ticks: Ints) -> tuple[Floats, Floats]:
        reported, paid = claims.reported[positions], _sum_by(claims, claims.amounts, positions, ticks)
        history = [reported - claims.incurred[positions], ticks - reported, np.maximum(paid, 0)]
        return np.column_stack([*np.log1p(history), known[positions]]), paid

    looked = claims.reported[closed] + generator.integers(lives[closed])
    x, paid = predictors(closed, looked)
    further, weights = np.round(claims.paid[closed] - paid, 2), claims.closed_weights[closed] * lives[closed]
    pays = further > 0.01
    if len(np.unique(closed[pays])) < FEWEST_CLOSED // 2:
        raise bad_input(f"it needs {FEWEST_CLOSED // 2} closed claims that were paid after their report")
    waits = _waits(claims, closed[pays], looked[pays])
    rest = weights[pays], closed[pays], seed
    stages = {
        "payment": choose_learner("chance", x, pays.astype(float), weights, closed, seed),
        "amount": choose_learner("amount", x[pays], further[pays], *rest),
        "lag": choose_learner("amount", x[pays], waits, *rest),
    }
    now, _ = predictors(waiting, np.full(len(waiting), claims.now))
    chance, amount, wait = (stage.predict(now) for stage in stages.values())
    dollars = (weights * further)[pays]
    net_of_recoveries = weights @ further / dollars.sum()
    ratios = waits / stages["lag"].held_out
    order = np.argsort(ratios)
    shares = np.append(0.0, dollars[order].cumsum() / dollars.sum())
    scores = pd.concat({name: stage.scores for name, stage in stages.items()}, names=["stage"])
    scores = scores.reset_index("stage").reset_index(drop=True)
    return Stack(waiting, chance, amount * net_of_recoveries, wait, ratios[order], shares, scores)
