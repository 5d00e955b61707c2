"""Successive yearly censuses: each member's status in one says what became of them since the last."""

import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from alm.experience.columns import read_yes_no
from alm.experience.exposures import Exposures, name_rows
from alm.experience.records import OUTCOMES, Records
from alm.plan.bands import OLDEST
from esg.common.arrays import Floats
from esg.common.cells import name_key
from esg.common.errors import bad_input
from esg.common.tables import Table


def stack(tables: Sequence[Table]) -> Table:
    """Several censuses as one table. A row is then known by its number and its file."""
    first = tables[0]
    for table in tables:
        table.problems.raise_any()
        if not {"census_date", "year"} & set(table.columns):
            years = re.findall(r"(?<!\d)(?:19|20)\d\d", table.path.stem)
            if len(years) != 1:
                fix = "add a census_date column, or put the year in the file's name"
                raise bad_input("the census has no date", fix, file=table.path)
            table.columns["year"], table.headings["year"] = [*years] * len(table), "year"
        if odd := sorted(table.columns.keys() ^ first.columns.keys()):
            message = f"this file and {first.path.name} do not both have the column '{odd[0]}'"
            raise bad_input(message, "give every census the same columns", file=table.path)
    numbers = [f"{number} of {table.path.name}" for table in tables for number in table.row_numbers]
    first.columns = {
        name: [cell for table in tables for cell in table.columns[name]] for name in first.columns
    }
    first.row_numbers, first.problems.file = np.array(numbers), None
    first.notes = [note for table in tables for note in table.notes]
    return first


def read_censuses(records: Records) -> Exposures:
    """Initial exposure: a year for each member at risk, or half of one for those who leave another way."""
    table, options, decrement = records.table, records.options, records.options.decrement
    records.refuse("other files than censuses", "start", "time_unit", "basis", "event")
    if decrement is None:
        fix = "add --decrement mortality, retirement, turnover or participation"
        raise bad_input("censuses show every decrement, and the one to study is not known", fix)
    assert records.member is not None
    keys = records.keys()
    when = _add_dates(records, keys)
    status = np.array([OUTCOMES.get(name_key(cell), "") for cell in table.columns["status"]])
    fix = "write active, retired, terminated, deferred, disabled, dead or other"
    table.flag(status == "", "status", "{} is not a known status", fix)
    table.problems.raise_any()
    dates, census = np.unique(when, return_inverse=True)
    if len(dates) < 2 or (np.abs(np.diff(dates) - 1) > 0.1).any():
        fix = "give two or more, with none missing between them"
        raise bad_input("the censuses are not a year apart", fix, file=table.problems.file)
    places = pd.Index(records.member * (len(dates) + 1) + census)
    table.flag(places.duplicated(), None, "this member is already in this census", "keep one row")
    table.problems.raise_any()
    following = places.get_indexer(places + 1)
    after = np.where(following >= 0, status[following], "absent")
    table.flag((status == "mortality") & ~np.isin(after, ("mortality", "absent")), None, *_RISEN)
    origin = "retirement" if decrement == "mortality" else "active"
    at_risk, notes = (status == origin) & (census < len(dates) - 1), []
    if decrement == "participation":
        records.refuse("other decrements", "absent")
        if "enrolled" not in table:
            raise bad_input(
                "no column named 'enrolled'", "add it, with Y or N for each retiree", file=table.path
            )
        at_risk &= after == "retirement"
        new = np.isin(np.arange(len(table)), following[at_risk])
        happened, exposure = read_yes_no(table, "enrolled", ~new)[following] == 1, np.ones(len(table))
    else:
        absent = at_risk & (after == "absent")
        unrecorded = decrement != "retirement" and decrement not in after[at_risk]
        counted = options.absent == "event" if options.absent else unrecorded
        happened = (after == decrement) | (absent & counted)
        exposure = np.where(happened | (after == origin), 1.0, 0.5)
        if absent.any():
            taken = "as events" if counted else "as leaving for another reason"
            notes.append(f"Missing from the next census, and taken {taken} (see --absent): ")
            notes[-1] += name_rows(table.row_numbers[absent])
    rows = np.flatnonzero(at_risk)
    if not len(rows):
        raise bad_input(
            f"no member is at risk of {decrement}", "check the statuses", file=table.problems.file
        )
    keys = keys.iloc[rows].reset_index(drop=True)
    return records.exposures(
        "censuses", "initial", rows, exposure[rows], happened[rows].astype(float), keys, notes
    )


_RISEN = "the member is dead here and alive in the next census", "correct the status or the identifier"


def _add_dates(records: Records, keys: pd.DataFrame) -> Floats:
    """Each row's time in years. Age and service become the nearest whole years, as in a study."""
    table = records.table
    if "census_date" in table:
        dates = records.dates("census_date")
        keys["year"] = (dates + 183).astype("M8[Y]").astype(int) + 1970.0  # of the middle of the year ahead
    for name, since in (("age", "birth_date"), ("service", "hire_date")):
        if name not in keys and since in table:
            if "census_date" not in table:
                raise bad_input(f"{since} needs the date of each census", "add a census_date column")
            years = (dates - records.dates(since)) / np.timedelta64(1, "D") / 365.25
            table.flag(
                (years < 0) | (years > OLDEST), since, "the date does not fit the census date", "correct it"
            )
            keys[name] = keys[f"{name}_to"] = years
        for end in {name, f"{name}_to"} & set(keys):
            keys[end] = np.floor(keys[end] + 0.5)
    return dates.astype(float) / 365.25 if "census_date" in table else keys["year"].to_numpy()
