"""McEllin's simulation of unreported claims: independent counts, sizes and report lags.

With K unreported claims of size X, E[S] = E[K] E[X] and Var[S] = E[K] Var[X] + Var[K] E[X]^2. The fitted
parameters are taken as known, so the distribution shows chance alone.
"""

from dataclasses import dataclass, replace

import numpy as np

from alm.claims.individual.claims import Claims
from alm.claims.individual.counts import COUNT_FAMILIES, Counts, fit_counts
from alm.claims.individual.lags import LAG_FAMILIES, ReportLag, fit_lags
from alm.claims.severity import FEWEST_CLAIMS, Severity, fit_severities
from esg.common.arrays import Bools, Floats, Ints
from esg.common.errors import bad_input

SIZE_FAMILIES = ("gamma", "lognormal", "pareto")
_MOST_DRAWN = 500  # claims a trial; see `_sum_of_sizes`
_LEAST_REPORTED = 0.5  # of the oldest claims, by the fitted lag
_EVIDENT = 3.0  # standard errors


@dataclass(frozen=True, eq=False)
class Unreported:
    """One segment's model. The lists of fits are best first, and the first of each is used."""

    name: str
    counts: list[Counts]
    sizes: list[Severity]
    lags: list[ReportLag]
    paid_share: float  # of claims; the rest close without payment
    means: Floats  # [incurred month], unreported claims expected, given those reported
    shapes: Floats  # [incurred month], their negative binomial size; infinite for the Poisson
    waiting: Floats  # [ticks since occurrence], claims expected to have occurred then
    by_lag: bool = False  # sizes are weighted by their report lags
    rescaled: bool = False  # sizes are scaled to the claims' own mean

    @property
    def count(self) -> float:
        return float(self.means.sum())

    @property
    def mean(self) -> float:
        return self.count * self.paid_share * float(self.sizes[0].law.mean())

    @property
    def variance(self) -> float:
        paid, law = self.means * self.paid_share, self.sizes[0].law
        return float(paid.sum() * law.var() + (paid + paid**2 / self.shapes).sum() * law.mean() ** 2)

    def simulate(self, draws: int, generator: np.random.Generator) -> Floats:
        """[draw], dollars."""
        rates = np.full(draws, self.count)
        if np.isfinite(self.shapes).all():
            months = zip(self.shapes, self.means, strict=True)
            rates = sum((generator.gamma(shape, mean / shape, draws) for shape, mean in months), 0 * rates)
        return _sum_of_sizes(generator.poisson(rates * self.paid_share), self.sizes[0], generator)

    def reports_ahead(self, ticks: int) -> Floats:
        """[tick from 1], the share of unreported claims that is reported in it."""
        beyond = self.lags[0].unreported(np.arange(len(self.waiting) + ticks))
        left = np.correlate(beyond, self.waiting, "valid")
        return -np.diff(left) / (left[0] or 1.0)


def _sum_of_sizes(counts: Ints, size: Severity, generator: np.random.Generator) -> Floats:
    """Gamma sizes add exactly. For others the largest 500 or so of a trial are drawn one by one, and the sum
    of the many bounded ones below them is gamma with their exact mean and variance."""
    if size.family == "gamma":
        return generator.gamma(counts * size.shapes[0], size.scale)
    law, top = size.law, min(1.0, _MOST_DRAWN / max(counts.mean(), 1.0))
    large = generator.binomial(counts, top)
    parts = []
    for part in np.array_split(large, -(-len(large) // 2000)):
        sizes = law.isf(top * (1 - generator.random(part.sum())))
        parts.append(np.bincount(np.repeat(np.arange(len(part)), part), sizes, len(part)))
    totals = np.concatenate(parts).astype(float)
    if top < 1:
        first, second = (law.expect(lambda x, k=k: x**k, ub=law.isf(top)) / (1 - top) for k in (1, 2))
        scale = (second - first**2) / first
        totals += generator.gamma((counts - large) * first / scale, scale)
    return totals


def fit_unreported(
    claims: Claims, counts: str | None = None, sizes: str | None = None, lags: str | None = None
) -> list[Unreported]:
    """A model for each segment, or one for all if a segment is too small. Name a family to impose it."""
    whole = claims.months(claims.incurred) >= claims.whole_from
    usable = whole & ~claims.is_open & (claims.paid > 0)
    groups = {name: claims.segment == code for code, name in enumerate(claims.segment_names)}
    if any(np.count_nonzero(rows & usable) < FEWEST_CLAIMS for rows in groups.values()):
        groups = {"All": np.ones(len(claims), dtype=bool)}
    families = [(one,) if one else tuple(every) for one, every in
                ((counts, COUNT_FAMILIES), (sizes, SIZE_FAMILIES), (lags, LAG_FAMILIES))]  # fmt: skip
    return [_fit(claims, name, rows, whole, *families) for name, rows in groups.items()]


def _late_claims_differ(claims: Claims, weights: Floats) -> bool:
    """Whether size evidently moves with the report lag. A claim's chance of being unreported at a date is in
    proportion to its lag, so the sizes must then be weighted by it."""
    closed = weights > 0
    lags, amounts = (claims.reported - claims.incurred)[closed], claims.paid[closed]
    if np.count_nonzero((lags > 0) & (amounts > 0)) < 5 * FEWEST_CLAIMS:
        return False
    own = weights[closed]
    products = own * (lags - np.average(lags, weights=own)) * (amounts - np.average(amounts, weights=own))
    return bool(abs(products.sum()) > _EVIDENT * np.linalg.norm(products))


def _sizes(amounts: Floats, weights: Floats, families: tuple[str, ...]) -> tuple[list[Severity], bool]:
    """The fits, and whether the best was scaled to the claims' own mean, which it evidently missed."""
    fits = sorted(
        fit_severities(amounts, families, weights=weights), key=lambda fit: not np.isfinite(fit.law.var())
    )
    best, mean = fits[0], float(np.average(amounts, weights=weights))
    if not np.isfinite(best.law.var()):
        raise bad_input(f"the fitted {best.family} sizes have no finite variance", "use another family")
    if abs(best.law.mean() - mean) <= _EVIDENT * np.linalg.norm(weights * (amounts - mean)) / weights.sum():
        return fits, False
    return [replace(best, scale=best.scale * mean / best.law.mean()), *fits[1:]], True


def _fit(
    claims: Claims,
    name: str,
    rows: Bools,
    whole: Bools,
    counts: tuple[str, ...],
    sizes: tuple[str, ...],
    lags: tuple[str, ...],
) -> Unreported:
    weights, paid = claims.closed_weights * rows, claims.paid > 0
    # Of claims from before the records begin, only the slow ones are in the file.
    if by_lag := _late_claims_differ(claims, weights * whole):
        weights = weights * whole * (claims.reported - claims.incurred)
    sized = paid & (weights > 0)
    severities, rescaled = _sizes(claims.paid[sized], weights[sized], sizes)
    if np.count_nonzero(rows & whole) < FEWEST_CLAIMS:
        raise bad_input(
            f"a report lag needs {FEWEST_CLAIMS} claims from when the records begin", "add claims"
        )
    incurred = claims.incurred[rows & whole]
    delays = fit_lags(claims.reported[rows & whole] - incurred, claims.now - incurred, lags)
    if delays[0].unreported(np.array([claims.now - incurred.min()]))[0] > 1 - _LEAST_REPORTED:
        raise bad_input("the history is too short to show how long reports take", "add older claims")

    ticks = np.arange(claims.last_tick(int(claims.months(claims.incurred.min())) - 1) + 1, claims.now + 1)
    months = claims.months(ticks)
    month = months - months[0]
    beyond = delays[0].unreported(claims.now - ticks)
    late = np.bincount(month, beyond) / claims.ticks_a_month
    calendar = np.unique(months)
    fitted = calendar >= claims.whole_from
    seen = (np.bincount(month) / claims.ticks_a_month - late) * fitted
    reported = np.bincount(claims.months(incurred) - months[0], minlength=len(calendar)).astype(float)
    years = (np.maximum(calendar, claims.whole_from) - calendar[-1]) / 12
    models = fit_counts(reported[fitted], seen[fitted], years[fitted], counts)
    rates, size = models[0].means(years), models[0].size
    if np.isfinite(size):  # the month's own reports update its gamma-distributed rate
        rates = rates * (size + reported) / (size + rates * seen)
    share = float(weights[paid].sum() / weights.sum())
    ahead = rates * late, size + reported, rates[month][::-1]
    return Unreported(name, models, severities, delays, share, *ahead, by_lag, rescaled)
