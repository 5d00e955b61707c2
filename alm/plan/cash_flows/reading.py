"""The actuary's table of projected payments, as yearly dollars."""

import re
from datetime import date
from itertools import zip_longest

import numpy as np

from alm.plan.bands import parse_band
from alm.plan.cash_flows.settings import CashFlowSettings
from alm.plan.sources import Sources, required
from alm.plan.trend import from_first_year, read_years
from esg.common.arrays import Floats
from esg.common.cells import Cell, as_text
from esg.common.errors import bad_input
from esg.common.sheets import Sheet, read_sheets, split_source
from esg.common.tables import Table

FEWEST_YEARS, MOST_YEARS = 10, 150
PARTS = ("retirees", "accrued", "future_service")

_ALIASES = {
    "year": ("fiscal year", "plan year", "fy", "fye", "year ending"),
    "total": ("benefits", "payments", "benefit payments", "total payments", "total benefits", "closed group"),
    "retirees": ("inactives", "current retirees"),
    "accrued": ("past service", "actives accrued"),
    "future_service": ("unaccrued",),
    "entrants": ("new entrants", "new hires", "future hires"),
    "payroll": ("covered payroll", "pay"),
}
_UNITS = {"dollars": 1.0, "thousands": 1e3, "millions": 1e6}
_SCALED = re.compile(r"thousand|million|\$\s*'?000|\b000'?s\b|\(\$?\s*(000|k|mm?)\)", re.IGNORECASE)


def read_payments(settings: CashFlowSettings, sources: Sources, start: date) -> dict[str, Floats]:
    """The columns that the file has, under their standard names, from the year that follows `start`."""
    name = required(settings.file, "cash_flows.file", '"payments.csv"')
    path = sources.path(name)
    sheet = next(iter(read_sheets(path, split_source(name)[1])), Sheet("", []))
    if settings.units is None and any(_SCALED.search(as_text(cell)) for row in sheet.rows for cell in row):
        raise bad_input("the file speaks of thousands or millions", 'set units = "thousands", say', file=path)
    aliases = {**_ALIASES, **{str(flow): (heading,) for flow, heading in settings.columns.items()}}
    across = next((number for number, row in enumerate(sheet.rows[:30]) if _runs_across(row)), None)
    if across is None:
        table = sources.table(name, aliases, required=["year", *settings.columns])
    else:
        rows = [list(column) for column in zip_longest(*sheet.rows[across:], fillvalue="") if any(column)]
        table = Table(
            path, Sheet("read down its columns", [["year", *rows[0][1:]], *rows[1:]]), 0, aliases, False
        )
    given = [flow for flow in _ALIASES if flow in table and flow != "year"]
    if "total" not in given and not {"retirees", "accrued"} & set(given):
        fix = 'head a column total (or retirees and accrued), or set columns = { total = "..." }'
        raise bad_input("no column holds the payments", fix, file=path)
    amounts = {flow: table.numbers(flow, low=-1e15, high=1e15) for flow in given}
    years, rows_used = read_years(table, "year")
    spans = np.bincount(rows_used)[rows_used]
    if (spans > 1).any() and settings.grouped is None:
        raise bad_input("some rows cover several years", 'set grouped = "total" or "each"', file=path)
    kept = from_first_year(years, settings.first_year, start, table, "year")
    scale = _UNITS[settings.units or "dollars"] / (spans if settings.grouped == "total" else 1)
    flows = {flow: (values[rows_used] * scale)[kept] for flow, values in amounts.items()}
    # Reports often print payments as outflows, in brackets.
    flows = {flow: np.abs(values) if (values <= 0).all() else values for flow, values in flows.items()}
    _check(flows, _UNITS[settings.units or "dollars"], table)
    if "total" in given and "accrued" in given and "future_service" not in given:
        flows["future_service"] = np.maximum(flows["total"] - flows["accrued"] - flows.get("retirees", 0), 0)
    if (
        "future_service" in flows
        and flows["future_service"][0] > flows["total"][0] / 2 > 0
        and "retirees" not in flows
    ):
        fix = "add a retirees column, or include their payments in accrued"
        raise bad_input("most of the first year's payments are not accrued", fix, file=path)
    return flows


def _runs_across(row: list[Cell]) -> bool:
    years = [band.low for cell in row if (band := parse_band(as_text(cell)))]
    return len(years) >= 5 and bool((np.diff(years[:5]) == 1).all())


def _check(flows: dict[str, Floats], unit: float, table: Table) -> None:
    """`total` becomes the closed group's payments."""
    parts = sum(flows[part] for part in PARTS if part in flows)
    if "total" not in flows:
        flows["total"] = np.asarray(parts)
    elif "future_service" in flows:
        if not any(
            np.allclose(flows["total"], parts + extra, rtol=0.002, atol=2 * unit)
            for extra in (0, flows.get("entrants", 0))
        ):
            table.problems.add("the parts do not add up to the total", "correct them, or remove the total")
        flows["total"] = np.asarray(parts)
    elif "entrants" in flows:
        table.problems.add("the total may or may not hold the entrants", "give the three parts in its place")
    elif np.any(parts > 1.002 * flows["total"] + 2 * unit):
        table.problems.add("the parts are more than the total", "correct them")
    if "future_service" in flows and "accrued" not in flows:
        table.problems.add("future service is given without accrued", "add the actives' accrued payments")
    total = flows["total"]
    if len(total) > MOST_YEARS or (len(total) < FEWEST_YEARS and total[-1] > 0):
        table.problems.add(f"the table covers {len(total)} years", f"give {FEWEST_YEARS} to {MOST_YEARS}")
    if (total < 0).any() or not total.any() or (flows.get("payroll", total) < 0).any():
        table.problems.add("payments are zero throughout, or of both signs", "check the brackets and signs")
    table.problems.raise_any()
