"""One life's claims in a year, as amounts with their probabilities."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np

from esg.common.arrays import Floats

if TYPE_CHECKING:
    from alm.claims.severity import Severity


@dataclass(frozen=True, eq=False)
class ClaimDistribution:
    amounts: Floats  # dollars, rising
    probabilities: Floats
    edges: Floats | None = None  # the upper limits of a continuance table's ranges
    fits: Sequence["Severity"] = ()  # the models that were averaged, best first
    threshold: float = 0.0  # smaller claims were not in the file, and count as zero
    notes: tuple[str, ...] = ()

    @classmethod
    def of(cls, amounts: Floats, weights: Floats) -> "ClaimDistribution":
        """Equal amounts merge, and the weights are scaled to sum to 1."""
        distinct, position = np.unique(amounts[weights > 0], return_inverse=True)
        return cls(distinct, np.bincount(position, weights[weights > 0]) / weights.sum())

    @property
    def mean(self) -> float:
        return self.expect(self.amounts)

    def expect(self, values: Floats) -> float:
        """The mean of something that is worth `values` at each of the amounts."""
        return float(self.probabilities @ values)

    def sd(self, values: Floats) -> float:
        return float(np.sqrt(self.expect((values - self.expect(values)) ** 2)))

    def skewness(self, values: Floats) -> float:
        spread = self.sd(values)
        return self.expect(((values - self.expect(values)) / spread) ** 3) if np.ptp(values) else 0.0

    def scaled(self, factor: float) -> "ClaimDistribution":
        edges = None if self.edges is None else self.edges * factor
        return replace(self, amounts=self.amounts * factor, edges=edges, threshold=self.threshold * factor)

    def bucketed(
        self, kinks: Sequence[float] = (), width: float = 0.04, most: int = 400
    ) -> "ClaimDistribution":
        """If there are over `most` amounts, merge those within `width` of each other at their mean.

        That loses about width^2 / 12 of the variance. No bucket spans a kink, so the mean of anything that
        is straight between the kinks stays exact.
        """
        if len(self.amounts) <= most:
            return self
        ranks = np.floor(np.log1p(self.amounts * 20 / self.mean) / width)
        sides = np.searchsorted(np.sort([0.0, *kinks]), self.amounts)
        bucket = np.unique(ranks + sides, return_inverse=True)[1]
        weights = np.bincount(bucket, self.probabilities).astype(float)
        return ClaimDistribution(np.bincount(bucket, self.probabilities * self.amounts) / weights, weights)
