"""Gradient boosting: layers of actual-to-expected adjustments, each a small tree.

A Poisson fit to events / expected, weighted by expected, is the same as a fit with the table as an offset.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor

from alm.experience.likelihood import Sample
from esg.common.arrays import Bools, Floats

_LEAF_CREDIBILITY = 20  # expected events at which a leaf gets half of its own adjustment
_MANY_ROWS = 100_000


@dataclass(frozen=True)
class Schedule:
    """The settings that cross-validation chooses among."""

    sizes: tuple[int, ...]  # leaves in a tree
    trees: tuple[int, ...]
    rate: float

    @classmethod
    def for_rows(cls, rows: int) -> "Schedule":
        if rows > _MANY_ROWS:  # plenty of data bears longer steps
            return cls((6,), (1, 2, 4, 8, 12, 18, 25, 35, 50), 0.3)
        return cls((4, 8), (1, 2, 4, 8, 12, 18, 25, 35, 50, 70), 0.15)


@dataclass(frozen=True, eq=False)
class Boosted:
    model: Any
    flipped: bool  # the trees model those who did not have the event, because they are the fewer

    def _shift(self, sample: Sample, ratio: Floats) -> Floats:
        if not sample.likelihood.binomial:
            return np.log(ratio)
        mean = 1 - (1 - sample.mean()) * ratio if self.flipped else sample.mean() * ratio
        return sample.likelihood.link(np.clip(mean, 1e-4, 1 - 1e-4)) - sample.offset

    def shifts(self, bins: Floats, sample: Sample, trees: tuple[int, ...]) -> Floats:
        """[row, each number of trees]"""
        found = []
        for grown, ratio in enumerate(self.model.staged_predict(bins), 1):
            if grown in trees:
                found.append(self._shift(sample, ratio))
            if grown == trees[-1]:
                break
        return np.column_stack(found)


def boost(
    bins: Floats, is_category: Bools, sample: Sample, leaves: int, schedule: Schedule, dispersion: float
) -> Boosted:
    rows = np.flatnonzero(sample.exposure > 0)
    sample = sample.take(rows)
    flipped = sample.likelihood.binomial and sample.events.sum() > sample.exposure.sum() / 2
    actual, expected = sample.events, sample.expected()
    if flipped:
        actual, expected = sample.exposure - actual, sample.exposure - expected
    model = HistGradientBoostingRegressor(
        loss="poisson",
        learning_rate=schedule.rate,
        max_iter=schedule.trees[-1],
        max_leaf_nodes=leaves,
        min_samples_leaf=1,
        l2_regularization=_LEAF_CREDIBILITY * dispersion,
        categorical_features=is_category if is_category.any() else None,
        early_stopping=False,
        random_state=0,
    )
    # The loss is undefined if there is no event at all.
    model.fit(bins[rows], actual / expected + 1e-6 * (not actual.any()), sample_weight=expected)
    return Boosted(model, bool(flipped))
