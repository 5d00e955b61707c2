"""Correlation matrices as people publish them: rounded, and so not always quite possible."""

import numpy as np
import pandas as pd

from esg.common.arrays import Floats
from esg.common.errors import bad_input

ROUNDING = 0.005  # half of the second decimal


def nearest_correlation(matrix: Floats) -> Floats:
    """Higham's (2002) alternating projections: the nearest correlation matrix in the Frobenius norm."""
    nearest, correction = matrix.copy(), np.zeros_like(matrix)
    for _ in range(1000):
        values, vectors = np.linalg.eigh(start := nearest - correction)
        possible = (vectors * np.maximum(values, 0)) @ vectors.T
        correction, nearest = possible - start, possible.copy()
        np.fill_diagonal(nearest, 1)
        if np.abs(np.diag(possible) - 1).max() < 1e-10:
            break
    scale = np.sqrt(np.diag(possible))
    return possible / np.outer(scale, scale)


def _beyond_rounding(matrix: Floats) -> bool:
    return bool(np.abs(nearest_correlation(matrix) - matrix).max() > ROUNDING)


def repaired(correlations: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """The matrix made possible, and a sentence on what moved. More than rounding is refused."""
    matrix, names = correlations.to_numpy(), list(correlations.index)
    if np.linalg.eigvalsh(matrix)[0] > -1e-10:
        return correlations, ""
    if _beyond_rounding(matrix):
        culprits = ", ".join(f"'{names[i]}'" for i in _culprits(matrix))
        message = f"the correlations among {culprits} cannot all hold, and rounding does not explain it"
        raise bad_input(message, "check their signs and their order")
    nearest = nearest_correlation(matrix)
    moves = np.triu(np.abs(nearest - matrix), 1)
    largest = zip(*np.unravel_index(np.argsort(-moves, axis=None)[:3], moves.shape), strict=True)
    listed = [f"{names[i]} with {names[j]}, {matrix[i, j]:.2f} to {nearest[i, j]:.4f}" for i, j in largest]
    note = (
        f"The correlations were not quite possible as rounded, and were repaired: none moved by more than "
        f"{moves.max():.4f}. The largest moves: {'; '.join(listed)}."
    )
    return pd.DataFrame(nearest, names, names), note


def _culprits(matrix: Floats) -> list[int]:
    """A few classes that are impossible on their own: drop the least involved while the fault remains."""
    kept = list(range(len(matrix)))
    for i in np.argsort(np.abs(np.linalg.eigh(matrix)[1][:, 0])):
        rest = [k for k in kept if k != i]
        if _beyond_rounding(matrix[np.ix_(rest, rest)]):
            kept = rest
    return kept
