"""Hendrickson's whole grid, simulated and exact, beside numpy's time for 3 x 10^8 normal draws.

Run `python tests/benchmarks/stoploss.py`. The target is a ratio of at most 1.
"""

import timeit
from pathlib import Path

import numpy as np

from alm import read_distribution, stop_loss
from alm.claims.stoploss.distribution import ClaimDistribution

DEDUCTIBLES = [25_000, 50_000, 75_000, 100_000]


def normal_draws():
    generator, buffer = np.random.default_rng(1), np.empty(10**6)
    for _ in range(300):
        generator.standard_normal(out=buffer)


def invented(count):
    amounts = np.random.default_rng(1).lognormal(7, 1.65, count).clip(max=1e6)
    return ClaimDistribution.of(np.append(amounts, 0.0), np.append(np.full(count, 0.77 / count), 0.23))


def run():
    reference = min(timeit.repeat(normal_draws, number=1, repeat=2))
    example = read_distribution(Path(__file__).parents[2] / "scenarios/claims/distribution.csv")
    cases = {
        "the example table": example,
        "165 amounts": invented(165),
        "100,000 raw claims": invented(100_000),
    }
    print(f"3 x 10^8 normal draws: {reference:.2f} s")
    for name, claims in cases.items():
        seconds = min(timeit.repeat(lambda c=claims: stop_loss(c, specific=DEDUCTIBLES), number=1, repeat=2))
        print(f"Stop-loss grid on {name}: {seconds:.2f} s, ratio {seconds / reference:.2f}")


if __name__ == "__main__":
    run()
