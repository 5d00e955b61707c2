"""An experience file, of whichever kind, as exposures."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from alm.experience.cells import read_cells
from alm.experience.censuses import read_censuses, stack
from alm.experience.columns import read_private
from alm.experience.exposures import MOST_ROWS, Exposures
from alm.experience.lives import read_lives
from alm.experience.options import ExperienceOptions
from alm.experience.records import ALIASES, EVENT_HEADINGS, Records
from esg.common.cells import name_key
from esg.common.errors import bad_input


def read_exposures(paths: Sequence[Path | str], options: ExperienceOptions) -> Exposures:
    """One file of cells, lives or censuses; or a file for each census."""
    tables = [read_private(path, ALIASES, options.columns) for path in paths]
    files = tuple(table.path for table in tables)
    if len(tables) > 1 and not all("member" in table and "status" in table for table in tables):
        raise bad_input(
            "several files must be censuses, each with member and status columns", "give one file"
        )
    table = stack(tables) if len(tables) > 1 else tables[0]
    if len(table) > MOST_ROWS:
        raise bad_input(f"the file is over the limit of {MOST_ROWS:,} rows", "add the rows up into cells")
    if options.decrement is None and not options.event:
        heading = name_key(table.headings.get("events", ""))
        named = [d for d, headings in EVENT_HEADINGS.items() if heading in map(name_key, headings)]
        named += ["mortality"] * ("death_date" in table and "reason" not in table)
        options = options.model_copy(update={"decrement": next(iter(named), None)})
    records = Records(table, options)
    if "exposure" in table:
        found = read_cells(records)
    elif "member" in table and "status" in table and ("census_date" in table or "year" in table):
        records.refuse("lives with exit dates", "end")
        found = read_censuses(records)
    else:
        found = read_lives(records)
    return replace(found, paths=files)
