"""Sequential quadratic programming on the simulated cost, with slopes by finite differences.

Every trial that meets the limits is remembered, and an answer is the best of them. So a solver that stalls
on a kink can return a mix that is not the best, but never one that is worse than its start or not allowed.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import astuple, dataclass
from functools import lru_cache
from typing import Any, Literal

import numpy as np
from scipy.optimize import minimize

from alm.study.search.spaces import MixSpace
from alm.study.search.trials import Trial, Trials
from esg.common.arrays import Floats

Goal = Literal["mean", "tail"]
_STEP = 1e-4  # in a weight or a funded ratio
_MEAN_SLACK, _LEAST_CUSHION = 1e-3, 1e-3  # shares of the scale
_FIRST_ITERATIONS, _MOST_ITERATIONS = 4, 40
_MEAN, _TAIL, _, _CUSHION = range(4)


@dataclass(frozen=True, eq=False)
class Candidate:
    x: Floats
    trial: Trial


class Descent:
    """`scale` is the size of the differences in cost between mixes, in dollars."""

    def __init__(
        self, space: MixSpace, trials: Trials, scale: float, known: Iterable[Candidate] = ()
    ) -> None:
        self.space, self.trials, self.scale, self.known = space, trials, scale, list(known)
        self._values = lru_cache(maxsize=8)(self._evaluate)
        self._slopes = lru_cache(maxsize=8)(self._differentiate)

    def _evaluate(self, x: tuple[float, ...]) -> Floats:
        tried = Candidate(np.array(x), self.trials(self.space.mix(np.array(x))))
        if self.space.allows(tried.x):
            self.known.append(tried)
        return np.array(astuple(tried.trial)) / self.scale

    def _differentiate(self, x: tuple[float, ...]) -> Floats:
        here, slopes = self._values(x), np.zeros((4, len(x)))
        for position in np.flatnonzero(self.space.moving):
            moved = self.space.mix(x + _STEP * np.eye(len(x))[position])
            slopes[:, position] = (np.array(astuple(self.trials(moved))) / self.scale - here) / _STEP
        return slopes

    def _measure(self, row: int, sign: float = 1.0, offset: float = 0.0) -> dict[str, Callable[..., Any]]:
        return {
            "fun": lambda x: sign * self._values(tuple(x))[row] + offset,
            "jac": lambda x: sign * self._slopes(tuple(x))[row],
        }

    def best(self, goal: Goal, most_mean: float = np.inf) -> Candidate | None:
        most_mean, most_odds = most_mean + _MEAN_SLACK * self.scale, self.trials.run_out_limit(2)
        allowed = [c for c in self.known if c.trial.mean <= most_mean and c.trial.runs_out <= most_odds]
        return min(allowed, key=lambda candidate: getattr(candidate.trial, goal), default=None)

    def _descend(self, goal: Goal, most_mean: float, start: Floats, iterations: int) -> Floats:
        objective = self._measure(_MEAN if goal == "mean" else _TAIL)
        return minimize(
            objective["fun"],
            start,
            method="SLSQP",
            jac=objective["jac"],
            bounds=self.space.bounds,
            constraints=self._constraints(most_mean),
            options={"ftol": self.space.accuracy, "maxiter": iterations},
        ).x

    def solve(self, goal: Goal, most_mean: float = np.inf, starts: Sequence[Floats] = ()) -> Candidate | None:
        """The least `goal` at no more than that mean cost, or None if nothing meets the limits.

        Of several starts, each takes a few steps and the most promising goes on.
        """

        def merit(x: Floats) -> float:
            values = self._values(tuple(x))
            return values[_TAIL] + max(values[_MEAN] - most_mean / self.scale, 0)

        if len(starts) > 1:
            starts = sorted((self._descend(goal, most_mean, x, _FIRST_ITERATIONS) for x in starts), key=merit)
        elif not starts:
            starts = [(self.best(goal, most_mean) or max(self.known, key=lambda c: c.trial.cushion)).x]
        self._descend(goal, most_mean, starts[0], _MOST_ITERATIONS)
        return self.best(goal, most_mean)

    def _constraints(self, most_mean: float) -> list[dict[str, Any]]:
        budgets, (matrix, bounds) = self.space.budgets, self.space.inequalities
        at_least_zero: list[dict[str, Any]] = []
        if len(bounds):
            at_least_zero.append({"fun": lambda x: bounds - matrix @ x, "jac": lambda x: -matrix})
        if self.space.frontier.limits.max_cvar is not None:
            at_least_zero.append({"fun": self.space.room_under_cap})
        if np.isfinite(most_mean):
            at_least_zero.append(self._measure(_MEAN, -1.0, most_mean / self.scale))
        # A trust that holds nothing and is asked for nothing has no cushion, and needs none.
        if any(c.trial.runs_out or c.trial.cushion for c in self.known):
            at_least_zero.append(self._measure(_CUSHION, 1.0, -_LEAST_CUSHION))
        whole = {"type": "eq", "fun": lambda x: budgets @ x - 1, "jac": lambda x: budgets}
        return [whole, *({"type": "ineq", **constraint} for constraint in at_least_zero)]

    def finished(self, found: Candidate) -> Floats:
        """In whole percents, unless that would break a limit."""
        rounded = self.space.rounded(found.x)
        safe = self.trials(self.space.mix(rounded)).runs_out <= self.trials.run_out_limit(1)
        return rounded if safe else found.x
