"""A triangle's reserve as exhibits."""

import numpy as np
import pandas as pd

from alm.claims.periods import PERIOD_NAMES, month_end
from alm.claims.triangles.reserves import Reserves
from alm.report import formats
from alm.report.charts.specs import Bars, Lines
from alm.report.claims import shared
from alm.report.columns import Column
from alm.report.exhibit import Exhibit
from alm.report.pages import KeyFigure, Page, Passage, Report, Summary
from esg.common.arrays import Floats

METHOD_NAMES = {
    "chain-ladder": "Chain ladder",
    "blend": "Blend",
    "bornhuetter-ferguson": "Bornhuetter-Ferguson",
    "pmpm": "Cost per member",
    "loss-ratio": "Loss ratio",
}
_ON_PAGE = 12  # periods; the workbook and the CSV files have them all
_ORIGIN = Column("Incurred", "text", names={"total": "All periods"})


def triangle_report(reserves: Reserves, draws: Floats | None, source: str = "") -> Report:
    """`draws` is the bootstrap, if the triangle is large enough for one."""
    triangle = reserves.triangle
    pages: list[Page] = [_summary(reserves, draws), _by_origin(reserves), _paid_and_unpaid(reserves)]
    pages.append(_factors(reserves))
    if triangle.member_months is not None:
        pages.append(_per_member(reserves, triangle.member_months))
    if draws is not None:
        caption = "A bootstrap of Mack's model, with the error in both the factors and the payments."
        pages.append(shared.distribution("distribution", "Distribution of unpaid claims", draws, caption))
    cumulative = triangle.to_frame()
    money = dict.fromkeys(cumulative.columns[1:], Column(unit="dollars"))
    pages.append(
        Exhibit(name="triangle", title="Cumulative payments", table=cumulative, columns=money, layout="data")
    )
    pages.append(shared.methods_page(_passages(reserves), reserves.notes))
    day = (
        None if triangle.last_month is None else f"As of {formats.long_date(month_end(triangle.last_month))}"
    )
    return Report(title="Unpaid claims", subtitle=f"From {source}" * bool(source), date=day, pages=pages)


def _period(reserves: Reserves) -> str:
    return PERIOD_NAMES.get(reserves.triangle.months or 0, "period")


def _summary(reserves: Reserves, draws: Floats | None) -> Summary:
    others = reserves.alternatives()
    rows = [(other.method, other.total, other.se, other.method == reserves.method) for other in others]
    methods = Exhibit(
        name="methods",
        title="Reserve by method",
        table=pd.DataFrame(rows, columns=["method", "reserve", "se", "chosen"]),
        columns={
            "method": Column("Method", "text", names=METHOD_NAMES),
            "reserve": Column("Reserve", "dollars", 0),
            "se": Column("Standard error", "dollars", 0),
        },
        page_columns=["method", "reserve", "se"],
        highlight=[row for row, other in enumerate(others) if other.method == reserves.method],
    )
    figures = [KeyFigure(formats.money(reserves.total), "Unpaid claims", METHOD_NAMES[reserves.method])]
    if draws is not None:
        figures.append(KeyFigure(formats.money(reserves.se), "Standard error"))
        figures.append(KeyFigure(formats.money(np.quantile(draws, 0.95)), "Enough in 19 trials of 20"))
    sentences = [
        f"The newest incurred {_period(reserves)} is {formats.percent(reserves.completion[-1])} complete, "
        f"and has {formats.money(reserves.reserve[-1])} of the reserve.",
        f"{formats.money(reserves.triangle.latest.sum())} is paid so far, on "
        f"{formats.count(len(reserves.reserve), 'incurred ' + _period(reserves))}.",
    ]
    triangle = reserves.triangle
    when = f"incurred through {triangle.origins[-1]}" if triangle.ages[-1] else "already incurred"
    return Summary(
        title="Summary",
        headline=f"The plan owes about {formats.money(reserves.total)} for claims {when}",
        figures=figures,
        sentences=sentences,
        exhibit=methods,
        caption="Undiscounted, with no margin and no cost of paying the claims.",
    )


def _newest(reserves: Reserves, count: int) -> list[int]:
    return list(range(len(reserves.reserve)))[-count:]


def _by_origin(reserves: Reserves) -> Exhibit:
    table, shown = reserves.to_frame(), _newest(reserves, _ON_PAGE)
    table["completion"] = [*reserves.completion, np.nan]
    table["chain_ladder_weight"] = [*reserves.weights, np.nan]
    labels = {"latest": "Paid", "ultimate": "Ultimate", "reserve": "Reserve", "se": "Standard error"}
    return Exhibit(
        name="reserves",
        title=f"Reserve by incurred {_period(reserves)}",
        table=table,
        columns={
            "origin": _ORIGIN,
            **{name: Column(label, "dollars", 0) for name, label in labels.items()},
            "completion": Column("Complete", "percent", 1),
            "chain_ladder_weight": Column("Weight on chain ladder", "percent", 0),
        },
        page_rows=[*shown, -1],
        page_columns=list(table.columns[: -1 if reserves.expected is None else None]),
        highlight=[-1],
        caption=f"{METHOD_NAMES[reserves.method]}. Standard errors do not add up: the total has its own."
        + " The workbook has the earlier periods." * (shown[0] > 0),
    )


def _paid_and_unpaid(reserves: Reserves) -> Exhibit:
    table = reserves.to_frame().iloc[:-1][["origin", "latest", "reserve"]]
    return Exhibit(
        name="paid_and_unpaid",
        title=f"Paid and unpaid claims by incurred {_period(reserves)}",
        table=table,
        columns={"origin": _ORIGIN, "latest": Column("Paid", "money"), "reserve": Column("Unpaid", "money")},
        chart=Bars(
            "origin", ["latest", "reserve"], stacked=True, rows=_newest(reserves, 18), y_label="Claims"
        ),
    )


def _factors(reserves: Reserves) -> Exhibit:
    ladder, period = reserves.ladder, _period(reserves)
    table = pd.DataFrame({
        "lag": np.arange(len(ladder.completion)),
        "link_ratio": [*ladder.factors, ladder.tail],
        "to_ultimate": ladder.to_ultimate,
        "completion": ladder.completion,
        "sigma": [*ladder.sigmas, np.nan],
    })  # fmt: skip
    lag = int(np.argmax(np.append(ladder.completion, 1.0) >= 0.9))
    return Exhibit(
        name="completion_factors",
        title="Completion factors",
        headline=f"Claims are 90% paid {formats.count(lag, period)} after the {period} they are incurred in"
        * (0 < lag < len(table)),
        table=table,
        columns={
            "lag": Column(f"Lag, {period}s", "count"),
            "link_ratio": Column("To next lag", "number", 3),
            "to_ultimate": Column("To ultimate", "number", 3),
            "completion": Column("Complete", "percent", 1),
            "sigma": Column("Mack's sigma", "number"),
        },
        chart=Lines("lag", ["completion"], include=(0, 1)),
        layout="beside",
        page_rows=range(min(len(table), _ON_PAGE + 1)),
        page_columns=["lag", "link_ratio", "completion"],
        caption="Link ratios are weighted by volume. Lag 0 is the incurred period itself.",
    )


def _per_member(reserves: Reserves, member_months: Floats) -> Exhibit:
    amounts = {
        "paid": reserves.triangle.latest,
        "chain_ladder": reserves.by("chain-ladder").ultimate,
        "estimate": reserves.ultimate,
    }
    ago = reserves.triangle.positions - reserves.triangle.positions[-1]
    table = pd.DataFrame(
        {"origin": reserves.triangle.origins, "period": ago, "members": reserves.triangle.members}
    )
    table = table.assign(**{name: values / member_months for name, values in amounts.items()})
    labels = {
        "paid": "Paid so far",
        "chain_ladder": "Chain ladder",
        "estimate": METHOD_NAMES[reserves.method],
    }
    lines = ["paid", *["chain_ladder"] * (reserves.expected is not None), "estimate"]
    year = ago > -12 // (reserves.triangle.months or 12)
    latest = reserves.ultimate[year].sum() / member_months[year].sum()
    return Exhibit(
        name="per_member",
        title="Claims per member per month",
        headline=f"Completed claims for the last year are {formats.dollars(latest, 2)} per member per month",
        table=table,
        columns={
            "origin": _ORIGIN,
            "period": Column(
                f"Incurred {_period(reserves)}, with {reserves.triangle.origins[-1]} as 0", "count"
            ),
            "members": Column("Members", "count"),
            **{name: Column(label, "dollars") for name, label in labels.items()},
        },
        chart=Lines(
            "period", lines, emphasis="estimate", dashed=["paid"], y_label="Per member per month", include=[0]
        ),
    )


def _passages(reserves: Reserves) -> list[Passage]:
    settings = reserves.settings
    ratios = f"the latest {settings.average}" if settings.average else "all"
    rule = "Mack's rule" if settings.sigma == "mack" else "a log-linear fit"
    passages = [
        Passage(
            "Chain ladder",
            f"Each lag's factor is the volume-weighted mean of {ratios} link ratios, with a tail factor of "
            f"{settings.tail:g}. Standard errors are Mack's; where a lag has one ratio, its variance is from "
            f"{rule}.",
        )
    ]
    if reserves.triangle.members is not None or reserves.triangle.premium is not None:
        passages.append(
            Passage(
                "Methods that use members or premium",
                "The expected cost is member months times a cost per member, or premium times a loss ratio. "
                "Unless given, these are fitted to the last 24 periods that are 70% complete. For periods "
                f"under {formats.percent(settings.mature)} complete, the cost per member and loss ratio "
                "methods use it alone, and the blend weights it and the chain ladder each by the inverse of "
                "its variance. Bornhuetter-Ferguson adds its unpaid share to what is paid.",
            )
        )
    limits = (
        "Every method assumes that claims will be paid as fast as they were. A new administrator, a backlog, "
        "a change of benefits, the season or one large claim can move the answer by more than its standard "
        "error."
    )
    return [*passages, Passage("Limits", limits)]
