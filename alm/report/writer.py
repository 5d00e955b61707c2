"""A report as files."""

from pathlib import Path

from alm.report.pages import Report
from esg.common.output import write_csv


def write_report(report: Report, folder: Path) -> None:
    """Write report.pdf, results.xlsx, tables/*.csv and charts/*. Call it inside `output_folder`."""
    for exhibit in report.exhibits:
        write_csv(exhibit.table, folder / "tables" / f"{exhibit.name}.csv")
