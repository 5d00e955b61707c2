"""A claim distribution from size models that are fitted to raw claims, and averaged."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from alm.claims.severity import Severity, fit_severities, model_weights
from alm.claims.stoploss.distribution import ClaimDistribution
from esg.common.arrays import Floats
from esg.common.errors import bad_input

_LARGEST_FITTED = 10  # times the largest claim seen


def averaged(fits: Sequence[Severity], share: float, threshold: float, largest: float) -> ClaimDistribution:
    """The models' mixture, for the `share` of lives with claims above `threshold`. None exceeds `largest`."""
    lowest = max(threshold, largest * 1e-9)
    edges = np.geomspace(lowest, largest, 4001)
    beyond = np.exp([fit.law.logsf(edges) - fit.law.logsf(threshold) for fit in fits]).T @ model_weights(fits)
    amounts = np.concatenate([[0.0, lowest], np.sqrt(edges[:-1] * edges[1:]), [largest]])
    chances = share * np.maximum(-np.diff(beyond, prepend=1.0, append=0.0), 0.0)
    return replace(ClaimDistribution.of(amounts, np.append(1 - share, chances)), fits=fits)


def _cut_off(sizes: Floats) -> bool:
    """Whether the claims crowd against a floor that is far from zero."""
    if len(sizes) < 200:
        return False
    return bool(np.median(sizes) / 5 < sizes.min() < np.quantile(sizes, 0.02) < 1.03 * sizes.min())


def fitted(amounts: Floats, lives: float, threshold: float, largest: float | None) -> ClaimDistribution:
    """`amounts` are years of life, of which there are `lives` with those not listed."""
    sizes = amounts[(amounts > 0) & (amounts >= threshold)]
    if not threshold and _cut_off(sizes):
        fix = f"add --threshold {sizes.min():.0f}"
        raise bad_input(
            f"the claims stop short at ${sizes.min():,.0f}, as if smaller ones were left out", fix
        )
    fits = fit_severities(sizes, threshold=threshold)
    largest = _LARGEST_FITTED * sizes.max() if largest is None else largest
    if largest <= max(threshold, np.median(sizes)):
        raise bad_input("this is below most of the claims", "raise it", where="largest")
    distribution = averaged(fits, len(sizes) / lives, threshold, float(largest))
    own = np.minimum(sizes, largest).sum() / lives
    note = (
        f"The fitted models give a mean of ${distribution.mean:,.0f} a life, against ${own:,.0f} in the "
        f"file. No life claims over ${largest:,.0f}."
    )
    return replace(distribution, notes=(note,))
