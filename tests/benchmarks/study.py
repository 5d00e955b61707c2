"""The teachers' run at two sizes, a census of 500,000, and how fast the command answers."""

import shutil
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from alm import Study
from tests.benchmarks.timing import best_time, command, normal_draws

TEACHERS = Path(__file__).parents[2] / "scenarios" / "teachers"


def invented_census(rows):
    rng, today = np.random.default_rng(1), np.datetime64("2005-06-30")
    active = rng.random(rows) < 0.7
    age = np.where(active, rng.uniform(23, 68, rows), 55 + 45 * rng.beta(1.5, 3, rows))
    service = rng.random(rows) * np.minimum(age - 22, 40)
    married = rng.random(rows) < 0.4

    def dates(years):
        return pd.Series(today - (years * 365.25).astype("timedelta64[D]")).dt.strftime("%m/%d/%Y")

    columns = {
        "Name": [f"Member {number}" for number in range(rows)],
        "Status": np.where(active, "Active", "Retired"),
        "Sex": rng.choice(["M", "F"], rows),
        "DOB": dates(age),
        "DOH": dates(service),
        "Salary": rng.lognormal(10.8, 0.3, rows).round(2),
        "Tier": np.where(married, "ES", "EE"),
        "SpDOB": dates(age + rng.normal(0, 4, rows).clip(-8, 15)).where(married),
    }
    return pd.DataFrame(columns)


def run():
    yardstick = normal_draws()
    print(f"10^8 normal draws: {yardstick:.2f} s")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        usual, memory = min(command("run", TEACHERS, "--out", folder / "out") for _ in range(2))
        print(
            f"Teachers' run: {usual:.1f} s, {usual / yardstick:.1f} x (at most 20), {memory:.2f} GB (under 2)"
        )
        seconds, _ = command("run", TEACHERS, "--out", folder / "out", "--jobs", 1)
        print(f"On one core: {seconds:.1f} s, {seconds / yardstick:.1f} x")
        seconds, memory = command("run", TEACHERS, "--out", folder / "out", "--scenarios", 100_000)
        print(
            f"100,000 scenarios: {seconds / usual:.1f} times as long (at most 11), {memory:.2f} GB (under 4)"
        )

        large = Path(shutil.copytree(TEACHERS, folder / "large"))
        invented_census(500_000).to_csv(large / "members.csv", index=False)
        seconds = best_time(lambda: Study.load(large).value().summary, 1)
        print(f"500,000 rows read and valued: {seconds:.1f} s, {seconds / yardstick:.1f} x (at most 15)")
        blocks = []
        for study in (large, TEACHERS):
            results = Study.load(study).run(scenarios=1000)
            scenarios = results.inputs.market.block(0, 1000)
            blocks.append(best_time(lambda engine=results.engine, block=scenarios: engine(block)))
        print(f"A block of scenarios on that census: {blocks[0] / blocks[1]:.2f} times the grid's time")

        bad = Path(shutil.copytree(TEACHERS, folder / "bad")) / "study.toml"
        bad.write_text(bad.read_text().replace("participation", "partcipation"))
        print(f"alm --help: {min(command('--help')[0] for _ in range(3)):.2f} s")
        print(f"An error in a study file: {min(command('run', bad, expect=2)[0] for _ in range(3)):.2f} s")
