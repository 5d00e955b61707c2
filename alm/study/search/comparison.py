"""The search's mixes on scenarios that played no part in choosing them, beside simpler ways to choose.

A gain is the fall in tail cost at the same mean cost. Mean costs are estimates too, so its standard error
is that of the paired influence values of  tail + price x mean,  where the price is the rival's own
trade-off between the two.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from scipy.interpolate import make_interp_spline

from alm.allocation.mixes import Mix
from alm.allocation.risk_reward import beyond_noise, standard_error, tail_influence
from alm.study.engine import Engine
from alm.study.outcomes import gather
from alm.study.search.choosing import Chosen
from esg.common.arrays import Floats

if TYPE_CHECKING:
    from alm.study.results import Results

RUNGS = np.linspace(0, 1, 21)
SEARCHED = ("optimized", "glide")
_FINE = 4001  # places along a row of mixes


def gain_at_same_mean(costs: Floats, row: Floats, tail: float) -> Floats | None:
    """Influence values [scenario] of the gain of `costs` [scenario] over a `row` of mixes [mix, scenario].

    The rival has the least tail cost among those, along a spline through the row, whose mean is no higher.
    If every mean is higher, the cheapest stands in. None if that has the lower tail and a mean that is higher
    by more than noise, as neither then leads.
    """
    places = np.arange(len(row))
    spline = make_interp_spline(places, np.eye(len(row)), k=min(3, len(row) - 1))
    blends = spline(np.union1d(np.linspace(0, places[-1], _FINE), places))
    influence = tail_influence(row, tail)
    means, tails = blends @ row.mean(axis=1), blends @ influence.mean(axis=1)
    reached = means <= costs.mean() + 1e-12 * np.abs(means).max()
    own = tail_influence(costs[None], tail)[0]
    if not reached.any():
        cheapest = blends[means.argmin()]
        gain, saving = cheapest @ influence - own, cheapest @ row - costs
        is_cheaper = beyond_noise(float(saving.mean()), float(standard_error(saving)), np.inf)
        return None if gain.mean() < 0 and is_cheaper else gain
    rival = int(np.where(reached, tails, np.inf).argmin())
    price = 0.0
    for other in (rival - 1, rival + 1):
        if 0 <= other < len(means) and not reached[other] and tails[other] < tails[rival]:
            price = (tails[rival] - tails[other]) / (means[other] - means[rival])
    return blends[rival] @ influence - own + price * (blends[rival] @ row - costs)


@dataclass(frozen=True, eq=False)
class Search:
    """Families are `optimized`, `glide`, `ladder` (0% to 100% risky), `frontier` (surplus) and `current`."""

    results: "Results"
    chosen: Chosen

    def __repr__(self) -> str:
        gains = [self.gains.to_string(index=False)] if self.chosen.mixes else []
        return "\n".join([*gains, *self.notes])

    @property
    def fresh_scenarios(self) -> int:
        """How many of the study's, from the first, played no part in the choice."""
        market = self.results.inputs.market
        held = np.inf if market.stored is None else market.stored.count - self.chosen.scenarios
        return int(min(market.count, held))

    @property
    def notes(self) -> list[str]:
        shared = self.results.inputs.market.count - self.fresh_scenarios
        note = (
            f"The file's last {shared:,} scenarios chose the mixes and are left out of this comparison. "
            "The study's other tables include them, and so flatter these mixes a little."
        )
        return [*self.chosen.notes, *[note] * bool(shared and self.chosen.mixes)]

    def _rivals(self) -> Iterator[Mix]:
        results = self.results
        holdings, measure = results.holdings, results.inputs.settings.allocation.frontier_risk
        for share in RUNGS:
            yield Mix(f"{100 * share:.0f}% risky", holdings.ladder.at(share), "ladder")
        points = results.frontiers.solved["surplus", measure].weights.to_numpy()
        # A frontier of few points is filled in, since the spline needs close ones.
        parts = -(-(len(RUNGS) - 2) // max(len(points) - 1, 1))
        for place in np.arange((len(points) - 1) * parts + 1) / parts:
            weights = np.zeros(len(holdings.available))
            weights[holdings.available] = [
                np.interp(place, np.arange(len(points)), held) for held in points.T
            ]
            yield Mix(f"Frontier point {place + 1:.3g}", weights, "frontier")

    @cached_property
    def _runs(self) -> tuple[list[Mix], Floats, Floats]:
        """The mixes, with their costs and the years in which they run out [mix, scenario]."""
        results, count = self.results, self.fresh_scenarios
        engine = Engine(results.inputs, results.holdings, results.engine.projection, list(self._rivals()))
        runs = gather(engine.costs_of_block, count, results.jobs)
        own = [results.position(), *(results.position(mix.name) for mix in self.chosen.mixes)]
        today = Mix(results.current.name, results.current.weights, "current")
        return (
            [today, *self.chosen.mixes, *engine.mixes],
            np.vstack([results.costs.to_numpy().T[own, :count], runs["cost"]]),
            np.vstack([results.outcomes["runs_out"][own, :count], runs["runs_out"]]),
        )

    @cached_property
    def points(self) -> pd.DataFrame:
        """A row for each mix of each family. `runs_out` is by `search.run_out_years`, or the horizon."""
        results, (mixes, costs, years) = self.results, self._runs
        settings, holdings = results.inputs.settings, results.holdings
        most, last = results.run_out_limit
        table = pd.DataFrame(
            {
                "family": [mix.family for mix in mixes],
                "mix": [mix.name for mix in mixes],
                "risky_share": [round(float(mix.weights @ holdings.is_risky), 12) for mix in mixes],
            }
        )
        for name, values in (
            ("mean_cost", costs),
            ("tail_cost", tail_influence(costs, settings.cost.tail)),
            ("runs_out", ((years > 0) & (years <= last)).astype(float)),
        ):
            table[name], table[f"{name}_se"] = values.mean(axis=1), standard_error(values)
        within = np.array([not results.frontiers.breaches(mix, holdings) for mix in mixes])
        return table.assign(within_limits=within & (table["runs_out"] <= most))

    @cached_property
    def gains(self) -> pd.DataFrame:
        """A row for each of the search's mixes `against` each simpler family's mixes within the limits.

        `verdict` is better, worse, within noise, or no rival (each has a higher mean cost, and the cheapest a
        lower tail).
        """
        points, costs, rows = self.points, self._runs[1], []
        for position, mix in points[points["family"].isin(SEARCHED)].iterrows():
            for against in ("ladder", "frontier", "optimized")[: 2 + (mix["family"] == "glide")]:
                rivals = (points["family"] == against) & (points["within_limits"] | (against == "optimized"))
                gain = self._best_rival(costs[position], costs, np.flatnonzero(rivals))
                rows.append((mix["mix"], mix["family"], against, *self._judged(gain, mix["tail_cost"])))
        columns = ["mix", "family", "against", "gain", "gain_se", "share", "share_se", "verdict"]
        return pd.DataFrame(rows, columns=columns)

    def _best_rival(self, own: Floats, costs: Floats, rivals: np.ndarray) -> Floats | None:
        """No spline crosses mixes that the limits rule out."""
        rows = np.split(rivals, np.flatnonzero(np.diff(rivals) > 1) + 1) if len(rivals) else []
        gains = [gain_at_same_mean(own, costs[row], self.results.inputs.settings.cost.tail) for row in rows]
        return min((gain for gain in gains if gain is not None), key=np.mean, default=None)

    def _judged(self, influence: Floats | None, tail_cost: float) -> tuple[float, float, float, float, str]:
        if influence is None:
            return np.nan, np.nan, np.nan, np.nan, "no rival"
        gain, error = float(influence.mean()), float(standard_error(influence))
        rival = tail_cost + gain if tail_cost + gain > 0 else np.nan
        enough = self.results.inputs.market.worth(len(influence))
        clear = beyond_noise(gain, error, enough) and abs(gain) > 1e-9 * abs(tail_cost)
        verdict = "within noise" if not clear else "better" if gain > 0 else "worse"
        return gain, error, gain / rival, error / rival, verdict
