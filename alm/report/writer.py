"""A report as files."""

from pathlib import Path

from alm.report.charts import render
from alm.report.exhibit import Exhibit
from alm.report.pages import Report
from alm.report.pdf.document import as_pngs, build_pdf
from alm.report.workbook.book import build_workbook
from esg.common.output import write_csv


def write_report(report: Report, folder: Path) -> None:
    """Write report.pdf, results.xlsx, tables/*.csv and charts/*. Call it inside `output_folder`."""
    svgs: dict[str, str] = {}

    def draw(exhibit: Exhibit, size: tuple[float, float]) -> str:
        """Each chart is laid out once, at the size that its page gives it."""
        svgs[exhibit.name] = render.as_svg(render.draw(exhibit, report.branding, size))
        return svgs[exhibit.name]

    folder.mkdir(parents=True, exist_ok=True)
    (folder / "report.pdf").write_bytes(build_pdf(report, draw))
    (folder / "results.xlsx").write_bytes(build_workbook(report))
    for exhibit in report.exhibits:
        write_csv(exhibit.table, folder / "tables" / f"{exhibit.name}.csv")
        if exhibit.chart and exhibit.name not in svgs:
            draw(exhibit, render.FULL_SIZE)
    if svgs:
        (charts := folder / "charts").mkdir(exist_ok=True)
        for (name, svg), png in zip(svgs.items(), as_pngs(list(svgs.values())), strict=True):
            (charts / f"{name}.svg").write_text(svg, encoding="utf-8")
            (charts / f"{name}.png").write_bytes(png)
