import numpy as np
import pytest
from scipy.stats import norm

from alm import InputError, cvar
from alm.allocation.measures import tail_weights


@pytest.mark.parametrize(
    ("tail", "expected"),
    [(0.2, 9.5), (0.25, (10 + 9 + 0.5 * 8) / 2.5), (0.1, 10), (0.01, 10), (0.5, 8)],
)
def test_the_scenario_on_the_edge_counts_in_part(tail, expected):
    assert cvar([3, 10, 1, 8, 5, 9, 2, 7, 4, 6], tail) == pytest.approx(expected, abs=1e-14)


@pytest.mark.parametrize("seed", range(20))
def test_cvar_is_the_minimum_that_defines_it(seed):
    generator = np.random.default_rng(seed)
    losses = generator.normal(size=generator.integers(1, 60)).round(1)  # rounding makes ties
    tail = generator.uniform(0.01, 0.5)
    least = min(edge + np.maximum(losses - edge, 0).mean() / tail for edge in losses)
    assert cvar(losses, tail) == pytest.approx(least, abs=1e-12)
    weights = tail_weights(losses, tail)
    assert (weights.sum(), weights @ losses) == pytest.approx((1, least), abs=1e-12)
    assert tail_weights(losses[::-1], tail) == pytest.approx(weights[::-1])


def test_each_column_of_normal_losses_has_the_closed_form():
    quantiles = norm.ppf((np.arange(100_000) + 0.5) / 100_000)
    multiple = norm.pdf(norm.ppf(0.2)) / 0.2
    found = cvar(np.column_stack([quantiles, 3 - 2 * quantiles]))
    assert found == pytest.approx([multiple, 3 + 2 * multiple], rel=1e-5)


@pytest.mark.parametrize("losses", [[], [1.0, np.nan, 2.0]])
def test_missing_losses_are_refused(losses):
    with pytest.raises(InputError, match="finite loss"):
        cvar(losses)
