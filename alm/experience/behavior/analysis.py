"""A history of decisions, fitted, tested, grouped and rolled forward."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from alm.experience.behavior.fitting import Fitted, Fitter
from alm.experience.behavior.members import Behavior, describe_members, roll_forward
from alm.experience.behavior.model import ENROLLED, FELT, NONE, Decision
from alm.experience.behavior.panel import Panel
from alm.experience.behavior.reading import BehaviorOptions
from alm.experience.behavior.validation import Validation, validate
from esg.common.arrays import Floats, Ints

PERCENTILES = (5, 25, 50, 75, 95)
_PATHS = 100_000
_SEQUENCE_ROWS, _MOST_SEQUENCES = 300_000, 5


@dataclass(frozen=True, eq=False, repr=False)
class BehaviorFit:
    panel: Panel
    options: BehaviorOptions
    fitted: Fitted
    validation: Validation

    @cached_property
    def behavior(self) -> Behavior:
        return describe_members(self.fitted, self.panel)

    @cached_property
    def _chances(self) -> Floats:
        return self.fitted.type_chances(self.panel)[self.panel.last_rows]

    @property
    def members(self) -> pd.DataFrame:
        """Each member's last input row, likeliest type, and chance of each type."""
        table = pd.DataFrame(self._chances).rename(columns=lambda k: f"chance_{k + 1}")
        table.insert(0, "group", self._chances.argmax(axis=1) + 1)
        table.insert(0, "row", self.panel.row_numbers[self.panel.last_rows])
        return table.sort_values("row", ignore_index=True)

    @property
    def groups(self) -> pd.DataFrame:
        """What the members of each group did."""
        panel, group, rows = self.panel, self._chances.argmax(axis=1), []
        for own in np.unique(group):
            theirs = group[panel.member] == own
            row = {
                "group": own + 1,
                "members": (group == own).sum(),
                "certainty": self._chances[group == own, own].mean(),
            }
            for position, decision in enumerate(panel.structure.decisions):
                row |= {
                    name: value.item()
                    for name, value in _measures(decision, panel.codes[theirs, position]).items()
                }
            rows.append(row)
        return pd.DataFrame(rows)

    @property
    def coefficients(self) -> pd.DataFrame:
        """Log odds. Only differences among one decision's choices matter."""
        model, names = self.fitted.model, self.panel.trait_names
        inputs = [*model.structure.input_names(), *names, *(f"first year: {name}" for name in names)]
        inputs += [
            f"type {k + 1}: {felt}" for felt in ("constant", *FELT[1:]) for k in range(len(model.shares))
        ]
        values = np.vstack([model.weights, self.fitted.traits, *model.by_type])
        choices = [f"{d.name} = {label}" for d in model.structure.decisions for label in d.labels]
        return pd.DataFrame(values, pd.Index(inputs, name="input"), choices)[values.any(axis=1)].reset_index()

    def followed(self, scenarios: int) -> int:
        """How many members each scenario follows."""
        return min(len(self.behavior.current), _PATHS // scenarios)

    def projection(self, increases: Floats) -> pd.DataFrame:
        """By year, percentiles across scenarios of each measure, for premium increases [year, scenario].

        Where members are too many to follow in every scenario, each follows a random sample of them.
        """
        behavior, scenarios, rng = (
            self.behavior,
            increases.shape[1],
            np.random.default_rng([self.options.seed, 1]),
        )
        each = self.followed(scenarios)
        picked = np.concatenate([rng.permutation(len(behavior.current))[:each] for _ in range(scenarios)])
        years = roll_forward(
            behavior.model, behavior.current.take(picked), np.repeat(increases, each, axis=1), rng
        )
        rows = []
        for year, codes in enumerate(years, behavior.year + 1):
            for position, decision in enumerate(behavior.model.structure.decisions):
                for name, values in _measures(decision, codes[:, position].reshape(scenarios, each)).items():
                    if len(known := values[~np.isnan(values)]):
                        rows.append((name, year, known.mean(), *np.percentile(known, PERCENTILES)))
        return pd.DataFrame(rows, columns=["measure", "year", "mean", *(f"p{p}" for p in PERCENTILES)])

    def sequences(self, increases: Floats) -> pd.DataFrame:
        """Every current member's decisions in the first few scenarios, with that year's premium increase."""
        behavior, parts = self.behavior, []
        wanted = np.clip(_SEQUENCE_ROWS // (len(behavior.current) * len(increases)), 1, _MOST_SEQUENCES)
        for scenario, path in enumerate(increases.T[:wanted], 1):
            rng = np.random.default_rng([self.options.seed, 2, scenario])
            for ahead, codes in enumerate(roll_forward(behavior.model, behavior.current, path[:, None], rng)):
                part = {"row": behavior.current.row, "scenario": scenario, "year": behavior.year + 1 + ahead}
                part |= {"premium_increase": path[ahead]} if behavior.model.structure.increase.varies else {}
                for position, decision in enumerate(behavior.model.structure.decisions):
                    choices = [*decision.values, np.nan] if decision.values else [*decision.labels, ""]
                    part[decision.name] = np.array(choices)[codes[:, position]]
                parts.append(pd.DataFrame(part))
        return pd.concat(parts).sort_values(["row", "scenario", "year"], ignore_index=True)


def _measures(decision: Decision, codes: Ints) -> dict[str, Floats]:
    """Over the last axis, among those who made the decision: the mean amount, or each choice's share."""
    made = (codes != NONE).sum(axis=-1)
    among = np.where(made > 0, made, np.nan)
    if decision.values:
        name = (
            decision.name
            if decision.name == ENROLLED or len(decision.labels) == 2
            else f"mean {decision.name}"
        )
        return {name: np.array([*decision.values, 0.0])[codes].sum(axis=-1) / among}
    return {
        f"{decision.name} = {label}": (codes == c).sum(axis=-1) / among
        for c, label in enumerate(decision.labels)
    }


def fit_behavior(panel: Panel, options: BehaviorOptions) -> BehaviorFit:
    with threadpool_limits(1):  # sums come out in another order on more threads
        fitter = Fitter(panel, options.seed)
        fitted = fitter.fit(options.types, start=fitter.fit(1)) if options.types else fitter.best()
        return BehaviorFit(
            panel, options, fitted, validate(panel, len(fitted.model.shares), options.folds, options.seed)
        )
