"""Choose a learner by its deviance on rows that it did not see, and fit it again on them all."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from alm.claims.learning.learners import LEARNERS, Kind, Predict, deviances, fit_learner
from esg.common.arrays import Floats, Ints

FOLDS = 3
MOST_TRAINED = 30_000  # rows; a larger sample is thinned at random


@dataclass(frozen=True, eq=False)
class Chosen:
    name: str
    predict: Predict
    held_out: Floats  # [row], each predicted by a fit that left out its fold
    scores: pd.DataFrame  # learner, deviance, explained (the share of a constant's deviance), chosen


def choose_learner(kind: Kind, x: Floats, y: Floats, weights: Floats, groups: Ints, seed: int) -> Chosen:
    """Rows of one group, such as a claim or a member, stay in one fold."""
    generator = np.random.default_rng(seed)
    codes = np.unique(groups, return_inverse=True)[1]
    folds = generator.permutation(codes.max() + 1)[codes] % FOLDS
    trained = generator.permutation(len(y)) < MOST_TRAINED

    def fit(name: str, rows: np.ndarray) -> Predict:
        return fit_learner(name, kind, x[rows], y[rows], weights[rows], seed)

    held_out = {name: np.empty(len(y)) for name in LEARNERS}
    for name, predicted in held_out.items():
        for fold in range(FOLDS):
            predicted[folds == fold] = fit(name, trained & (folds != fold))(x[folds == fold])
    scores = pd.Series({n: np.average(deviances(kind, y, p), weights=weights) for n, p in held_out.items()})
    best = str(scores.idxmin())
    table = scores.rename_axis("learner").reset_index(name="deviance")
    table["explained"] = 1 - table["deviance"] / scores["constant"] if scores["constant"] > 1e-9 else 0.0
    return Chosen(best, fit(best, trained), held_out[best], table.assign(chosen=table["learner"] == best))
