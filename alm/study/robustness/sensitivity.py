"""How each mix's reward and risks, and so their ranking, move with one assumption at a time.

A figure is the whole run's, plus the change measured on the scenarios that were run again. So a case that
changes nothing repeats the study's own figures.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from alm.allocation.risk_reward import beyond_noise, influences, standard_error
from alm.study.robustness.cases import BASE, SIDES, Reruns
from esg.common.arrays import Floats

if TYPE_CHECKING:
    from alm.study.results import Results

ASSUMPTIONS = ("equity_premium", "trend", "yields", "discount_rate", "discount_basis", "surplus_credit")


def with_change(whole: Floats, change: Floats) -> tuple[Floats, Floats]:
    """The sum of two means over the last axis, and its error. `change` covers the first scenarios only."""
    count, some = whole.shape[-1], change.shape[-1]
    combined = whole.copy()
    combined[..., :some] += (change - change.mean(axis=-1, keepdims=True)) * count / some
    return whole.mean(axis=-1) + change.mean(axis=-1), standard_error(combined)


@dataclass(frozen=True, eq=False)
class Sensitivity:
    results: "Results"
    reruns: Reruns

    def _influences(self, costs: Floats) -> dict[str, Floats]:
        results = self.results
        scores, tail = results.market_scores[: costs.shape[1]], results.inputs.settings.cost.tail
        return {"mean_cost": costs, **influences(costs, results.position(), scores, tail)}

    def _changes(self, whole: dict[str, Floats]) -> Iterator[tuple[str, str, dict[str, Floats]]]:
        """Each assumption and side, with the change in each measure's influence values [mix, scenario]."""
        results, base = self.results, self._influences(self.reruns.arrays[BASE, "cost"])
        yield BASE, BASE, {name: np.zeros_like(values) for name, values in base.items()}
        for assumption in ASSUMPTIONS:
            for side in SIDES:
                if assumption == "surplus_credit":  # needs no new run, so every scenario counts
                    credit = results.inputs.settings.cost.model_copy(
                        update={assumption: float(side == "high")}
                    )
                    costs, before = results.cost_parts.cost(credit), whole
                elif self.reruns.has(f"{assumption} {side}"):
                    costs, before = self.reruns.arrays[f"{assumption} {side}", "cost"], base
                else:
                    continue
                yield assumption, side, {n: after - before[n] for n, after in self._influences(costs).items()}

    def tables(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """By case and mix; and the ranking, by case."""
        results, frames, rankings = self.results, [], []
        whole = self._influences(results.costs.to_numpy().T)
        for assumption, side, changes in self._changes(whole):
            table = pd.DataFrame({"assumption": assumption, "side": side, "mix": results.names})
            for name, change in changes.items():
                table[name], table[f"{name}_se"] = with_change(whole[name], change)
            frames.append(table)
            ranking: dict[str, object] = {"assumption": assumption, "side": side}
            for title, measure in (("cheapest", "mean_cost"), ("safest", "risk")):
                best, was = self._least(table[measure]), self._least(frames[0][measure])
                lead = with_change(
                    *(values[measure][was] - values[measure][best] for values in (whole, changes))
                )
                enough = results.inputs.market.worth(changes[measure].shape[1])
                ranking[title] = results.names[best]
                ranking[f"{title}_changes"] = beyond_noise(float(lead[0]), float(lead[1]), enough)
                ranking[f"{title}_agreement"] = self._agreement(table[measure], frames[0][measure])
            rankings.append(ranking)
        return pd.concat(frames, ignore_index=True), pd.DataFrame(rankings)

    @cached_property
    def _rounding(self) -> float:
        return 1e-9 * float(np.abs(self.results.costs.to_numpy()).max())

    def _least(self, values: pd.Series) -> int:
        """Today's mix wins a tie."""
        today = self.results.position()
        return today if values[today] <= values.min() + self._rounding else int(values.argmin())

    def _agreement(self, values: pd.Series, base: pd.Series) -> float:
        """The share of pairs of mixes that keep their order. Empty with one mix."""
        first, second = np.triu_indices(len(values), 1)
        gaps = (column.to_numpy()[first] - column.to_numpy()[second] for column in (values, base))
        now, before = (np.sign(gap) * (np.abs(gap) > self._rounding) for gap in gaps)
        return float((now == before).mean()) if len(first) else np.nan
