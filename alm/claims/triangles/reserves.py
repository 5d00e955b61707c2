"""Unpaid claims by each method. Every one is a weighted mean, with its own weights Z:

ultimate = Z x chain ladder + (1 - Z) x expected cost, and the two errors are taken as independent.
"""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import BeforeValidator, Field

from alm.claims.settings import Method
from alm.claims.triangles.bootstrap import expected_errors, ladder_errors
from alm.claims.triangles.chain_ladder import ChainLadder, SigmaRule, fit_chain_ladder
from alm.claims.triangles.expected import Expected, fit_expected
from alm.claims.triangles.triangle import Triangle
from esg.common.arrays import Floats
from esg.common.errors import InputError, bad_input
from esg.common.settings import Dollars, Rate, Settings, Share, decimal_between, parse_settings

MOST_DRAWS = 100_000


class ReserveSettings(Settings):
    method: Method | None = None
    """By default, "blend" if the triangle has members and "chain-ladder" if not."""
    sigma: SigmaRule = "log-linear"
    """How to extend Mack's sigma to the steps with one link ratio."""
    average: int | None = Field(None, ge=2)
    """Use only this many of the latest link ratios at each step."""
    tail: float = Field(1.0, ge=1, le=10)
    """The factor from the last lag to ultimate."""
    mature: Share = 0.8
    """The completion from which "blend", "pmpm" and "loss-ratio" leave a period to the chain ladder."""
    pmpm: Dollars | None = None
    """The newest period's expected cost per member per month, in place of the fitted one."""
    loss_ratio: Annotated[float, BeforeValidator(decimal_between(0.01, 3))] | None = None
    """The expected claims over premium, in place of the fitted ratio."""
    trend: Rate | None = None
    """The yearly growth of cost per member, in place of the fitted one."""


@dataclass(frozen=True, eq=False)
class Reserves:
    """Undiscounted dollars at the triangle's last date, with no margin and no expenses."""

    triangle: Triangle
    settings: ReserveSettings
    method: Method
    ladder: ChainLadder
    expected: Expected | None
    weights: Floats  # [origin], Z
    basis: Floats  # [origin], the paid amount at which the chain ladder's error is measured
    ultimate: Floats  # [origin]
    notes: tuple[str, ...] = ()

    @property
    def completion(self) -> Floats:
        return self.ladder.completion[self.triangle.ages]

    @property
    def reserve(self) -> Floats:
        return self.ultimate - self.triangle.latest

    @property
    def total(self) -> float:
        return float(self.reserve.sum())

    @property
    def covariance(self) -> Floats:
        own = self.ladder.covariance(self.basis, self.triangle.ages) * np.outer(self.weights, self.weights)
        if self.expected is None:
            return own
        return own + self.expected.covariance * np.outer(1 - self.weights, 1 - self.weights)

    @property
    def se(self) -> float:
        """Of the total. NaN if the triangle is too small to show any variation."""
        return float(np.sqrt(self.covariance.sum()))

    def to_frame(self) -> pd.DataFrame:
        amounts = {"latest": self.triangle.latest, "ultimate": self.ultimate, "reserve": self.reserve}
        columns = {name: [*values, values.sum()] for name, values in amounts.items()}
        errors = [*np.sqrt(np.diag(self.covariance)), self.se]
        return pd.DataFrame({"origin": [*self.triangle.origins, "total"], **columns, "se": errors})

    def bootstrap(self, draws: int = 10_000, seed: int = 1) -> Floats:
        """[draw], the total reserve with parameter and process error."""
        if not 100 <= draws <= MOST_DRAWS:
            raise bad_input(f"{draws:,} is outside 100 to {MOST_DRAWS:,}", "correct it", where="draws")
        if seed < 0:
            raise bad_input(f"{seed} is negative", "use 0 or more", where="seed")
        if np.isnan(self.se):
            raise bad_input("the triangle is too small for a bootstrap", "add incurred periods")
        generator = np.random.default_rng(seed)
        errors = ladder_errors(self.ladder, self.basis, self.triangle.ages, draws, generator) @ self.weights
        if self.expected is not None:
            errors += expected_errors(self.expected, draws, generator) @ (1 - self.weights)
        return self.total + errors

    def by(self, method: Method) -> "Reserves":
        """The same triangle and settings under another method."""
        return _estimate(self.triangle, self.settings, method)

    def alternatives(self) -> list["Reserves"]:
        """Every method that the data allow."""
        found = []
        for method in ("chain-ladder", "blend", "bornhuetter-ferguson", "pmpm", "loss-ratio"):
            try:
                found.append(self.by(method))
            except InputError:
                continue
        return found


def reserve_triangle(triangle: Triangle, **choices: object) -> Reserves:
    """Estimate unpaid claims. `choices` are the fields of `ReserveSettings`."""
    settings = parse_settings(ReserveSettings, choices)
    for name, exposure in (("pmpm", "members"), ("trend", "members"), ("loss_ratio", "premium")):
        if getattr(settings, name) is not None and getattr(triangle, exposure) is None:
            raise bad_input(f"this needs {exposure}", f"add a column of {exposure}, or --members", where=name)
    if "mature" in settings.model_fields_set and triangle.members is None and triangle.premium is None:
        raise bad_input("this needs members or premium", "add them, or leave it out", where="mature")
    method = settings.method or ("chain-ladder" if triangle.members is None else "blend")
    reserves = _estimate(triangle, settings, method)
    return replace(reserves, notes=(*triangle.notes, *_cautions(reserves)))


def _estimate(triangle: Triangle, settings: ReserveSettings, method: Method) -> Reserves:
    ladder = fit_chain_ladder(triangle, settings.sigma, settings.average, settings.tail)
    paid, ages = triangle.latest, triangle.ages
    completion, developed = ladder.completion[ages], paid * ladder.to_ultimate[ages]
    if method == "chain-ladder":
        return Reserves(triangle, settings, method, ladder, None, np.ones(len(paid)), paid, developed)
    expected = _expected(triangle, settings, method, developed, completion)
    # Mack's variance grows with what is paid, so a month that has paid little by chance would look certain.
    usual = expected.ultimate * completion
    immature = completion < settings.mature
    if method == "bornhuetter-ferguson":
        weights, ultimate = completion, paid + (1 - completion) * expected.ultimate
    else:
        weights = np.where(immature, 0.0, 1.0)
        if method == "blend":
            own, other = np.diag(ladder.covariance(usual, ages)), np.diag(expected.covariance)
            by_precision = np.divide(other, own + other, out=completion.copy(), where=own > 0)
            weights = np.where(immature, by_precision, 1.0)
        ultimate = weights * developed + (1 - weights) * expected.ultimate
        ultimate = np.where(immature, np.maximum(ultimate, paid), ultimate)
    basis = np.where(immature, usual, paid)
    return Reserves(triangle, settings, method, ladder, expected, weights, basis, ultimate)


def _expected(
    triangle: Triangle, settings: ReserveSettings, method: Method, developed: Floats, completion: Floats
) -> Expected:
    years = (triangle.positions - triangle.positions[-1]) * (triangle.months or 12) / 12
    by_premium = method == "loss-ratio" or (
        method != "pmpm" and (triangle.members is None or settings.loss_ratio is not None)
    )
    exposure = triangle.premium if by_premium else triangle.member_months
    if exposure is None:
        needed = {"loss-ratio": "premium", "pmpm": "members"}.get(method, "members or premium")
        raise bad_input(f"the {method} method needs {needed}", "add that column, or a --members file")
    rate, trend = (settings.loss_ratio, 0.0) if by_premium else (settings.pmpm, settings.trend)
    return fit_expected(developed, completion, exposure, years, rate, trend)


def _cautions(reserves: Reserves) -> list[str]:
    triangle, ladder, notes = reserves.triangle, reserves.ladder, []
    leaning = (reserves.weights == 1) & (reserves.completion < 0.3)
    if leaning.any():
        names = ", ".join(np.array(triangle.origins)[leaning][-4:])
        nothing = " A period with nothing paid gets no reserve." * bool(np.any(triangle.latest[leaning] == 0))
        notes.append(
            f"The chain ladder is unreliable under 30% complete ({names}).{nothing} "
            "With members or premium, the blend is steadier."
        )
    if ladder.tail == 1 and ladder.factors[-1] > 1.005:
        notes.append(
            f"Payments still grew {ladder.factors[-1] - 1:.1%} at the last lag, and nothing is reserved "
            "beyond it. Set a tail factor if they go on."
        )
    if np.isnan(reserves.se):
        notes.append("No step has two link ratios to compare, so there is no standard error.")
    return notes
