"""A million exposure rows through `alm experience`, against numpy's time for 10^8 normal draws.

The target is 60 times, in under 4 GB. No two rows are alike, so nothing can be saved by adding them up.
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from tests.benchmarks.timing import command, normal_draws
from tests.experience.invented import cells

ROWS, TARGET, MOST_GB = 1_000_000, 60, 4


def run():
    frame = cells(ROWS, 0.7, lambda f: np.where((f["job"] == "field") & (f["sex"] == "M"), 1.6, 1.1))
    frame = frame.assign(member=np.arange(ROWS) // 4, service=np.random.default_rng(0).integers(5, 36, ROWS))
    with tempfile.TemporaryDirectory() as folder:
        file, out = Path(folder) / "cells.csv", Path(folder) / "out"
        frame.drop(columns="true_rate").to_csv(file, index=False)
        unit, (seconds, peak) = normal_draws(), command("experience", file, "--out", out)
        error = pd.read_csv(out / "tables" / "fitted.csv")["fitted_rate"] / frame["true_rate"] - 1
    print(f"{ROWS:,} rows from file to report: {seconds:.0f} s, {seconds / unit:.1f} times (target {TARGET})")
    print(f"{peak:.2f} GB (target {MOST_GB}); fitted rates are {error.abs().mean():.1%} from the truth")
