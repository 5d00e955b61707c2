"""Exhibits of actual against expected events, and of the rates that result."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from alm.experience.assumption import RateTable
from alm.experience.fit import ALL, ExperienceFit
from alm.experience.rate_tables import to_frame
from alm.report.charts.specs import FloatingBars, Lines, Reference
from alm.report.columns import Column
from alm.report.exhibit import Exhibit
from alm.report.experience.shared import first_rows
from alm.report.experience.words import BASES
from alm.report.formats import count, percent

_CHARTED = 4  # covariates
_SIGNIFICANT = 0.01
_COLUMNS = {
    "band": Column("Group", "text"),
    "exposure": Column("Exposure", "count"),
    "actual": Column("Actual", "count"),
    "expected": Column("Expected", "number", 1),
    "fitted": Column("Fitted", "number", 1),
    "ratio": Column("A/E", "percent", 0),
    "low": Column("95% low", "percent", 0),
    "high": Column("95% high", "percent", 0),
    "fitted_ratio": Column("Fitted/E", "percent", 0),
}


def _intervals(name: str, title: str, headline: str, table: pd.DataFrame, caption: str) -> Exhibit:
    rows = sorted(np.argsort(-table["expected"].to_numpy(), kind="stable")[:16].tolist())
    omitted = " The workbook also has the smaller groups." * (len(rows) < len(table))
    return Exhibit(
        name=name,
        title=title,
        headline=headline,
        table=table,
        columns=_COLUMNS,
        chart=FloatingBars(
            "band",
            "low",
            "high",
            "ratio",
            rows=rows,
            references=[Reference(1, "Table")],
            x_label="",
            y_label="Actual to expected",
        ),
        layout="beside",
        page_rows=rows,
        page_columns=["band", "actual", "expected", "ratio", "fitted_ratio"],
        caption=f"Bars are 95% intervals. Fitted/E is the chosen method's ratio. {caption}{omitted}",
    )


def actual_to_expected(fit: ExperienceFit) -> Iterator[Exhibit]:
    table, basis = fit.actual_to_expected, BASES[fit.exposures.basis]
    for number, name in enumerate(fit.importance.sort_values(ascending=False).index[:_CHARTED], 1):
        own = table[table["covariate"] == name].drop(columns="covariate")
        apart = int(((own["low"] > 1) | (own["high"] < 1)).sum())
        headline = f"By {name}, {apart or 'none'} of {count(len(own), 'group')} "
        headline += f"{'differs' if apart <= 1 else 'differ'} from the table by more than chance"
        yield _intervals(f"ratios_{number}", f"Actual to expected by {name}", headline, own, basis)
    yield Exhibit(
        name="actual_to_expected",
        title="Actual to expected, in full",
        table=table,
        columns={"covariate": Column("Covariate", "text"), **_COLUMNS},
        highlight=np.flatnonzero(table["covariate"] == ALL).tolist(),
        layout="table" if len(table) <= 60 else "data",
        caption=basis,
    )


def interactions(fit: ExperienceFit) -> Iterator[Exhibit]:
    tests = fit.interactions
    if tests.empty:
        return
    labels = {
        "first": "Covariate",
        "second": "With",
        "chi_square": "Chi-square",
        "freedom": "Degrees of freedom",
    }
    columns = {name: Column(label) for name, label in labels.items()} | {
        "p_value": Column("P-value", "number", 3)
    }
    yield Exhibit(
        name="interactions", title="Tests for interactions", table=tests, columns=columns, layout="data"
    )
    first, second, *_, chance = tests.iloc[0]
    if chance < _SIGNIFICANT:
        headline = f"The effect of {first} depends on {second}"
        caption = (
            "Of the pairs tested, this one departs most from the GLM, "
            "and by more than chance at the 1% level."
        )
        yield _intervals(
            "interaction",
            f"Actual to expected by {first} and {second}",
            headline,
            fit.two_way(first, second),
            caption,
        )


def credibility(fit: ExperienceFit) -> Exhibit:
    table = fit.credibility
    low, high = (percent(z) for z in table["limited_fluctuation_z"].agg(["min", "max"]))
    return Exhibit(
        name="credibility",
        title="Credibility",
        headline=(
            f"By limited fluctuation, the experience is {low if low == high else f'{low} to {high}'} credible"
        ),
        table=table,
        columns={
            "group": Column("Group", "text"),
            **{name: _COLUMNS[name] for name in ("actual", "expected", "ratio")},
            "limited_fluctuation_z": Column("Limited fluctuation Z", "number", 2),
            "limited_fluctuation_ratio": Column("Its A/E", "percent", 1),
            "buhlmann_straub_z": Column("Buhlmann-Straub Z", "number", 2),
            "buhlmann_straub_ratio": Column("Its A/E ", "percent", 1),
        },
        page_rows=first_rows(table, 40),
        caption="Credible A/E = Z x A/E + (1 - Z) x 100%. "
        "Full credibility is 90% confidence of being within 5%.",
    )


def rate_table(name: str, table: RateTable, fit: ExperienceFit) -> Exhibit:
    frame, axis = to_frame(table), table.by.replace("_", " ")
    years = fit.exposures.keys.get(table.by, fit.exposures.keys.get("duration"))
    shown = (
        np.flatnonzero(frame[table.by].between(years.min(), years.max())).tolist()
        if years is not None
        else []
    )
    lines = ["male"] if frame["male"].equals(frame["female"]) else ["male", "female"]
    dated = (
        f" They are for {table.mortality.first_year}." if table.mortality and table.mortality.improves else ""
    )
    dated += f" They replace {table.setting}." * bool(table.setting)
    return Exhibit(
        name=name,
        title="The chosen rates" + f", table {name.removeprefix('rates_')}" * (name != "rates"),
        table=frame,
        columns={
            table.by: Column(axis.capitalize(), "count"),
            "male": Column("Men" if len(lines) > 1 else "Both sexes", "percent"),
            "female": Column("Women", "percent"),
        },
        chart=Lines(table.by, lines, rows=shown, y_label="Yearly rate", include=[0])
        if len(shown) > 1 and not table.is_flat
        else None,
        layout="chart" if len(shown) > 1 and not table.is_flat else "data",
        caption=f"A study reads tables/{name}.csv as it is. "
        f"The chart covers the experience's own range.{dated}",
    )
