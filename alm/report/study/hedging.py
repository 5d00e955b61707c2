"""Which classes move with the liability, where surplus risk comes from, and the best hedge."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from alm.report.charts.specs import Bars
from alm.report.columns import Column
from alm.report.exhibit import Exhibit
from alm.report.formats import count, number, percent, points
from alm.report.study import words
from alm.study.results import Results

TIPS = "tips"
LOW_RISK = 1 / 3  # of each frontier's points
_HELD = 0.005


def pages(results: Results, section: str) -> Iterator[Exhibit]:
    yield classes_against_liability(results, section)
    yield risk_sources(results, section)


def horizon(results: Results) -> str:
    taxed = " and tax" * (results.inputs.settings.fund.tax is not None)
    scenarios = count(results.inputs.market.count, "scenario")
    return f"Horizon: one year, the first. Returns are arithmetic, after fees{taxed}, in {scenarios}."


def surplus_return(results: Results) -> str:
    return (
        f"Surplus return is {percent(results.frontiers.funded_ratio)} (the economic funded ratio) of asset "
        "return, less the economic liability's return."
    )


def _by_class(results: Results) -> pd.DataFrame:
    frontiers, measure = results.frontiers, results.inputs.settings.allocation.frontier_risk
    returns, owed = frontiers.returns, frontiers.liability_returns
    spread = returns.std()
    covariance = (returns - returns.mean()).T @ (owed - owed.mean()) / (len(owed) - 1)
    table = pd.DataFrame({"mean": returns.mean(), "sd": spread})
    table["correlation"] = (covariance / (spread * owed.std(ddof=1))).where(spread > 1e-9, 0.0)
    for kind in ("asset", "surplus"):
        weights = frontiers.solved[kind, measure].weights
        table[kind] = weights.iloc[: int(np.ceil(LOW_RISK * len(weights)))].mean()
    return table.sort_values("correlation", ascending=False).rename_axis("class")


def _tips_headline(table: pd.DataFrame) -> str:
    if TIPS not in table.index:
        closest = table.iloc[0]
        if closest["correlation"] < 0.1:
            return "No class moves closely with the economic liability"
        name = words.class_in_text(closest.name)
        return f"The economic liability moves most closely with {name}: a correlation of {number(closest['correlation'])}"
    aware, blind = table.loc[TIPS, ["surplus", "asset"]]
    if max(aware, blind) < _HELD:
        return "Neither frontier's low-risk mixes hold TIPS"
    if abs(aware - blind) < 0.02:
        return f"Low-risk surplus and asset-only mixes hold about as much in TIPS: {percent(aware)} and {percent(blind)}"
    more = "more" if aware > blind else "less"
    return f"Low-risk surplus mixes hold {more} in TIPS than asset-only ones: {percent(aware)} against {percent(blind)}"


def _explanation(results: Results, table: pd.DataFrame) -> Iterator[str]:
    # Surplus variance falls with a class's covariance with the liability.
    offset = table["correlation"] * table["sd"]
    owed = percent(results.frontiers.liability_returns.std(ddof=1), 1)
    yield (
        f"The liability's return has a standard deviation of {owed}. A class offsets more of that the more "
        "closely, and the farther, it moves with it. The asset-only frontier gives no credit for this."
    )

    def facts(name: str) -> str:
        row = table.loc[name]
        return f"a correlation of {number(row['correlation'])} and a standard deviation of {percent(row['sd'], 1)}"

    best = offset.idxmax()
    if offset[best] > 0:
        yield f"Dollar for dollar, the most is offset by {words.class_in_text(best)}, with {facts(best)}."
    if TIPS in table.index and best != TIPS:
        yield f"TIPS have {facts(TIPS)}."
    if TIPS in table.index and (rival := table["asset"].idxmax()) != TIPS:
        yield (
            f"Low-risk asset-only mixes lean on {words.class_in_text(rival)}, with a mean of "
            f"{percent(table['mean'][rival], 1)} against {percent(table['mean'][TIPS], 1)} for TIPS, and {facts(rival)}."
        )


def classes_against_liability(results: Results, section: str) -> Exhibit:
    table = _by_class(results)
    return Exhibit(
        name="liability_correlations",
        section=section,
        title="How each class moves with the economic liability",
        headline=_tips_headline(table),
        table=table.reset_index(),
        columns={
            "class": Column("Class", "text", names={name: words.class_label(name) for name in table.index}),
            "mean": Column("Mean return", "percent", 1),
            "sd": Column("Standard deviation", "percent", 1),
            "correlation": Column("Correlation with the liability", "number", 2),
            "asset": Column("In low-risk asset-only mixes", "percent", 0),
            "surplus": Column("In low-risk surplus mixes", "percent", 0),
        },
        takeaways=list(_explanation(results, table)),
        highlight=list(np.flatnonzero(table.index == TIPS)),
        caption=f"{horizon(results)} Low-risk weights are the means over the safest third of each frontier.",
    )


def risk_sources(results: Results, section: str) -> Exhibit:
    frontier = results.frontiers.solved["surplus", "sd"]
    hedge = frontier.hedge
    assert hedge is not None and hedge.unhedged_share is not None
    mixes = pd.DataFrame({"today": results.mixes.iloc[results.position()], "hedge": hedge.weights}).T
    parts = frontier.contributions(mixes).T
    held = [*mixes.columns[mixes.max() > 1e-6], parts.index[-1]]
    table = pd.concat([mixes.T.add_suffix("_weight"), parts.add_suffix("_risk")], axis=1).loc[held]
    table.loc["total"] = table.sum()
    today = table["today_risk"].iloc[-1]
    headline = f"The best hedge takes surplus risk from {percent(today, 1)} to {percent(hedge.sd, 1)}"
    if hedge.unhedged_share <= 1:
        headline += f", and leaves {percent(hedge.unhedged_share)} of the liability's variance unhedged"
    cost = hedge.mean - frontier.evaluate(mixes)["mean"]["today"]
    names = {name: words.class_label(name) for name in held} | {"total": "Total"}
    return Exhibit(
        name="surplus_risk",
        section=section,
        title="Contributions to surplus risk, and the best hedge",
        headline=headline,
        table=table.rename_axis("source").reset_index(),
        columns={
            "source": Column("Source", "text", names=names),
            "today_weight": Column("Weight today", "percent", 0),
            "hedge_weight": Column("Weight in hedge", "percent", 0),
            "today_risk": Column("Risk today", "percent", 1),
            "hedge_risk": Column("Risk with hedge", "percent", 1),
        },
        chart=Bars(
            "source", ["today_risk", "hedge_risk"], horizontal=True, x_label="", y_label="Contribution"
        ),
        layout="beside",
        highlight=[-1],
        takeaways=[
            "The best hedge is the mix, within the limits, whose surplus varies least. Its mean surplus return "
            f"is {points(abs(cost))} {'above' if cost > 0 else 'below'} that of today's mix.",
            "What is left comes from risks that no class tracks, such as health inflation, and from any "
            "shortfall of assets.",
        ],
        caption=f"Risk is the standard deviation of surplus return. The parts sum to it, and a negative part "
        f"offsets the others. {horizon(results)} {surplus_return(results)}",
    )
