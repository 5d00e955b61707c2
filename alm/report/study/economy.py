"""The economy behind the study, as its scenarios show it."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from alm.report.charts.specs import Fan, Heatmap, Lines, Panels, Scatter
from alm.report.columns import Column
from alm.report.exhibit import Exhibit
from alm.report.formats import count, long_date
from alm.report.pages import Page
from alm.report.study import words
from alm.study.results import Results, percentiles

SECTION = "Assumptions"
_RATE = Column(unit="percent", decimals=1)


def pages(results: Results) -> Iterator[Page]:
    yield classes(results)
    yield inflation_and_yields(results)
    returns = _returns(results)
    moving = returns.loc[:, returns.std() > 1e-9]
    if words.is_uncertain(results) and moving.shape[1] > 1:
        yield correlations(results, moving)


def _source(results: Results) -> str:
    market = results.inputs.market
    name = "the scenario file"
    if market.economy:
        name = (
            f"the economy {market.economy.name}, which starts from the yields of "
            f"{long_date(market.economy.date)}"
        )
    return (
        f"Measured on {count(market.pilot.count, 'scenario')} of {count(market.pilot.years, 'year')} "
        f"from {name}."
    )


def _returns(results: Results) -> pd.DataFrame:
    """A row for each year of each scenario, and a column for each class in use."""
    pilot, used = results.inputs.market.pilot, results.holdings.available
    return pd.DataFrame(
        np.moveaxis(pilot.returns[:, used], 1, 2).reshape(-1, used.sum()), columns=results.mixes.columns
    )


def _class_column(names: pd.Index) -> Column:
    return Column("Class", "text", names={name: words.class_label(name) for name in names})


def classes(results: Results) -> Exhibit:
    returns = _returns(results)
    measures = {
        "weight": results.mixes.iloc[results.position()],
        "compound": np.expm1(np.log1p(returns).mean()),
        "mean": returns.mean(),
        "sd": returns.std(ddof=0),
    }
    table = pd.DataFrame(measures).rename_axis("class")
    low, high = table["compound"].idxmin(), table["compound"].idxmax()
    ends = [
        f"{words.tenths(table['compound'][name])} a year for {words.class_in_text(name)}"
        for name in (low, high)
    ]
    return Exhibit(
        name="classes",
        section=SECTION,
        title="Asset classes",
        headline=f"Expected compound returns run from {ends[0]} to {ends[1].replace(' a year', '', 1)}",
        table=table.reset_index(),
        columns={
            "class": _class_column(table.index),
            "weight": Column("Held today", "percent", 0),
            "compound": Column("Compound return", "percent", 1),
            "mean": Column("Mean return", "percent", 1),
            "sd": Column("Volatility", "percent", 1),
        },
        chart=Scatter("sd", "compound", "class"),
        layout="beside",
        caption="Yearly, before fees and tax. Volatility is the standard deviation of all years' returns. "
        f"{_source(results)}",
    )


def inflation_and_yields(results: Results) -> Exhibit:
    pilot, projection = results.inputs.market.pilot, results.engine.projection
    yields = percentiles(pilot.nominal.par_yields([10.0])[:, 0], pd.RangeIndex(pilot.years + 1, name="year"))
    # One line, for the trend that the most dollars follow.
    paid = np.abs(projection.benefits[0]).sum(axis=1)
    health = [i for i, index in enumerate(projection.indexes) if index.follows == "health"]
    rates = {
        "inflation": pilot.inflation.mean(axis=1),
        "health_inflation": pilot.health_inflation.mean(axis=1),
    }
    if health:
        trend = np.array(projection.indexes[max(health, key=lambda i: paid[i])].trend)
        rates["trend"] = trend[np.minimum(np.arange(pilot.years), len(trend) - 1)]
    table = words.dated(results.inputs, yields.join(pd.DataFrame(rates, yields.index[1:])))
    costs = "trend" if health else "health_inflation"
    first, last = table.iloc[1], table.iloc[-1]
    start, end, prices = (words.tenths(rate) for rate in (first[costs], last[costs], last["inflation"]))
    year = words.calendar(results.inputs, pilot.years)
    headline = (
        f"Health costs are assumed to rise {start} at first and {end} by {year}, when prices rise {prices}"
    )
    if np.ptp(table[costs][1:]) < 5e-4:
        headline = f"Health costs are assumed to rise {start} a year; by {year}, prices rise {prices} a year"
    labels = {"inflation": "Prices", "health_inflation": "Health prices", "trend": "Health trend"}
    return Exhibit(
        name="economy",
        section=SECTION,
        title="Inflation, health trend and yields",
        headline=headline,
        table=table,
        columns=words.YEARS
        | words.band_columns(_RATE)
        | {name: Column(labels[name], "percent", 1) for name in rates},
        chart=Panels(
            Lines(
                "calendar_year",
                ["inflation", costs],
                emphasis=costs,
                rows=range(1, len(table)),
                title="Mean yearly rise",
                x_label="",
                y_label="",
                include=[0],
            ),
            Fan(
                "calendar_year",
                words.BANDS,
                title="10-year Treasury yield",
                x_label="",
                y_label="",
                include=[0],
            ),
            same_scale=True,
        ),
        caption="The trend is that of the plan's largest stream, before any cap. Each scenario moves "
        "costs above "
        f"or below it. {_source(results)}",
    )


def correlations(results: Results, returns: pd.DataFrame) -> Exhibit:
    table = returns.corr().rename_axis("class")
    pairs = table.where(np.triu(np.ones(table.shape, dtype=bool), 1)).stack().dropna()
    names = " and ".join(map(words.class_in_text, pairs.idxmin()))
    return Exhibit(
        name="correlations",
        section=SECTION,
        title="Correlations of yearly returns",
        headline=f"The least alike classes are {names}, with a correlation of "
        f"{Column(decimals=2).show(pairs.min())}",
        table=table.reset_index(),
        columns={"class": _class_column(table.index)}
        | {name: Column(words.class_label(name), "number", 2) for name in table},
        chart=Heatmap("class", list(table)),
        caption=f"Classes at 1 move in step; at 0 or below, they spread risk. {_source(results)}",
    )
