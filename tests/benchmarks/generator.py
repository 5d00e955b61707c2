"""The generator's speed beside numpy and pyesg, and the memory that a large export takes.

The export writes a million scenarios of 10 years, some 8 GB, to the temporary folder.
"""

import tempfile
from pathlib import Path

import esg
from esg.cascade.generator import generate_blocks
from tests.benchmarks.timing import best_time, command, normal_draws

SCENARIOS = 10_000


def annual(economy):
    normals = normal_draws(10**7)
    ours = best_time(lambda: esg.generate(economy, scenarios=SCENARIOS, years=50, seed=1), 5)
    print(f"10,000 x 50 years: {ours:.2f} s, {ours / normals:.1f} times 10^7 normal draws (limit 6)")


def monthly(economy):
    """A series is a flow, a return or one tenor of a curve. Incomes and outlooks are not counted."""
    import pyesg

    def ours():
        for block in generate_blocks(economy, scenarios=SCENARIOS, years=30, seed=1, steps_per_year=12):
            series = 2 + len(block.classes) + 4 * len(block.nominal.tenors)
        return series

    def theirs():
        model = pyesg.AcademyRateModel()
        return model.scenarios(dt=1 / 12, n_scenarios=SCENARIOS, n_steps=360, random_state=1).shape[2]

    each = []
    for name, task in (("opeb-alm", ours), ("pyesg's Academy model", theirs)):
        series, seconds = task(), best_time(task, 2)
        each.append(seconds / series)
        print(f"10,000 x 360 months, {name}: {seconds:.2f} s for {series} series")
    print(f"Time per series: {each[0] / each[1]:.2f} times pyesg's (limit 1)")


def export():
    with tempfile.TemporaryDirectory() as folder:
        path, size = Path(folder) / "million.parquet", ("--scenarios", 1_000_000, "--years", 10)
        seconds, peak = command("scenarios", "generate", "us-2026", *size, "--out", path)
        print(
            f"1,000,000 x 10 years to Parquet: {path.stat().st_size / 1e9:.1f} GB in {seconds:.0f} s, "
            f"peak memory {peak:.2f} GB (limit 1)"
        )


def run():
    economy = esg.Economy.load("us-2026")
    annual(economy)
    monthly(economy)
    export()
