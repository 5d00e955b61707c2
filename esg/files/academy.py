"""The American Academy of Actuaries' layout: a headerless CSV for each series.

A row is a scenario and a column is a month, from time zero. Yields are bond-equivalent decimals. Funds, and
here the two price indexes too, are monthly accumulation factors whose first column is 1.
"""

from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pyarrow as pa
from pyarrow import csv

from esg.common.arrays import Floats
from esg.common.errors import bad_input
from esg.scenarios import ScenarioSet

MONTHS = 12
_FUNDS = {
    "MONEY": "return_cash",
    "FIXED": "return_core_bonds",
    "LTCORP": "return_long_bonds",
    "US": "return_us_large",
    "SMALL": "return_us_small",
    "INTL": "return_non_us",
    "INFLATION": "inflation",
    "HEALTH_INFLATION": "health_inflation",
}
_OTHER_FUNDS = ("INTGOV", "BALANCED", "AGGR")  # the Academy's, which no preset has
_EXTRA = "study"  # a subfolder for what only a study reads


def is_flow(series: str) -> bool:
    return series.startswith("return_") or series in _FUNDS.values()


def _file_name(series: str) -> str:
    if series.startswith("yield_"):
        return f"UST_{series.removeprefix('yield_')}.csv"
    named = {ours: theirs for theirs, ours in _FUNDS.items()}
    return f"{named.get(series, series.upper())}.csv" if is_flow(series) else f"{_EXTRA}/{series}.csv"


def series_files(folder: Path) -> dict[str, Path]:
    """Each file under our name for its series, or under its own if we have none."""
    found = {}
    for path in sorted([*folder.glob("*.[cC][sS][vV]"), *folder.glob(f"{_EXTRA}/*.csv")]):
        stem = path.stem.upper()
        name = f"return_{stem}" if stem in _OTHER_FUNDS else _FUNDS.get(stem, stem.replace("UST_", "yield_"))
        found[name.lower()] = path
    return found


def write_folder(blocks: Iterable[ScenarioSet], folder: Path) -> None:
    (folder / _EXTRA).mkdir()
    with ExitStack() as stack:
        files = {}
        for block in blocks:
            for name, values in block.series().items():
                if name not in files:
                    files[name] = stack.enter_context((folder / _file_name(name)).open("wb"))
                cells = np.nan_to_num(values) + 1 if is_flow(name) else values
                table = pa.table([pa.array(row, from_pandas=True) for row in cells], [""] * len(cells))
                csv.write_csv(table, files[name], csv.WriteOptions(include_header=False))


def read_series(path: Path, series: str) -> Floats:
    """[month, scenario], with flows as simple rates."""
    try:
        table = csv.read_csv(path, csv.ReadOptions(autogenerate_column_names=True))
        values = np.array([column.cast(pa.float64()).to_numpy() for column in table.columns])
    except pa.ArrowException as error:
        fix = "the Academy's layout has no header, and the same count of numbers in every row"
        raise bad_input(f"not a table of numbers ({str(error)[:80]})", fix, file=path) from None
    if is_flow(series) and not np.all(values[0] == 1):
        raise bad_input("the first column is not all 1", "give monthly accumulation factors", file=path)
    return values - 1 if is_flow(series) else values
