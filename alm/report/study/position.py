"""Where the plan stands: members, the valuation, the three liabilities and the payments ahead."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from alm.plan.plan import Plan
from alm.report.charts.specs import Bars
from alm.report.columns import Column
from alm.report.exhibit import Exhibit
from alm.report.formats import count, money, percent
from alm.report.pages import Page
from alm.report.study import reconciliation, words
from alm.report.study.opening import ACCOUNTING_LIABILITY, opening_balances
from alm.study.check import headcounts
from alm.study.results import Results
from alm.study.valuation import Valuation

SECTION = "Current position"
METHODS = {"entry_age": "Entry age", "unit_credit": "Unit credit"}
SENSITIVITIES = {
    "discount_down": "Discount rate 1 point lower",
    "discount_up": "Discount rate 1 point higher",
    "trend_down": "Health trend 1 point lower",
    "trend_up": "Health trend 1 point higher",
}
_MEASURES = {
    "pv_benefits": "Present value of benefits, funding basis",
    "accrued_liability": "Funding liability",
    "service_cost": "Service cost, funding basis",
    "economic_liability": "Economic liability",
    "first_year_benefits": "First year's benefits",
    "payroll": "Payroll",
}
_STATUSES = {
    "active": "Actives",
    "deferred": "Deferred members",
    "retired": "Retirees",
    "disabled": "Disabled retirees",
    "spouse": "Spouses",
    "survivor": "Survivors",
    "child": "Children",
}
_PAYMENTS = {
    "retirees": "Retired or left",
    "accrued": "Earned so far",
    "future_service": "Still to be earned",
    "entrants": "New hires",
}
_YEARS_CHARTED = 50


def pages(results: Results) -> Iterator[Page]:
    yield liabilities(results)
    yield from valuation_pages(results.valuation)


def valuation_pages(valuation: Valuation) -> Iterator[Page]:
    yield valuation_table(valuation)
    if isinstance(plan := valuation.inputs.plan, Plan):
        yield members(plan)
        yield from _breakdowns(valuation)
    else:
        yield from reconciliation.pages(valuation, SECTION, _MEASURES | SENSITIVITIES)
    yield sensitivities(valuation)
    yield payments(valuation)


def understood(valuation: Valuation) -> Iterator[Exhibit]:
    """The tables that show whether a study was read as meant."""
    if isinstance(plan := valuation.inputs.plan, Plan):
        yield members(plan)
    yield valuation_table(valuation)
    if len(valuation.reconciliation):
        yield reconciliation.against_report(valuation, SECTION, _MEASURES | SENSITIVITIES)


def funding_basis(valuation: Valuation) -> str:
    inputs = valuation.inputs
    return f"{METHODS[inputs.settings.valuation.method]} at {words.rate(inputs.discount_rate)}"


def liabilities(results: Results) -> Exhibit:
    inputs, figures = results.inputs, results.valuation.summary
    assets, spread = inputs.rules.assets, inputs.settings.valuation.economic_spread
    funding, economic = figures["accrued_liability"], figures["economic_liability"]
    curve = "Treasury yields" + f" plus {words.rate(spread)}" * bool(spread)
    rows = [("Trust assets", assets), ("Funding liability", funding), ("Economic liability", economic)]
    takeaways = [
        f"The funding liability sets contributions. {funding_basis(results.valuation)}, the actuary's rate.",
        f"The economic liability measures cost and surplus here. It is benefits earned so far, at {curve}, "
        "and is the same under every mix.",
    ]
    if (accounting := inputs.settings.accounting) is not None:
        books = opening_balances(results).loc[results.current.name]
        rows.append(("Accounting liability", books["liability"]))
        takeaways.append(
            f"The accounting liability is {ACCOUNTING_LIABILITY[accounting.standard]}, at "
            f"{percent(books['discount_rate'], 2)}. Nothing else depends on it."
        )
    table = pd.DataFrame(rows, columns=["measure", "amount"])
    owed = table["amount"].where((table.index > 0) & (table["amount"] > 0))
    table = table.assign(unfunded=owed - assets, funded_ratio=assets / owed)
    if min(funding, economic) <= 0:
        headline = f"The trust holds {money(assets)}, and the funding liability is {money(funding)}"
    elif not assets:
        headline = f"No assets stand against a funding liability of {money(funding)}"
        headline += f" and an economic liability of {money(economic)}"
    else:
        headline = f"The trust's {money(assets)} covers {percent(assets / funding)} of the funding liability"
        headline += f" and {percent(assets / economic)} of the economic liability"
    return Exhibit(
        name="liabilities",
        section=SECTION,
        title="Assets and liabilities",
        headline=headline,
        table=table,
        columns={
            "measure": Column("Measure", "text"),
            "amount": Column("Amount", "money"),
            "unfunded": Column("Unfunded", "money"),
            "funded_ratio": Column("Funded", "percent", 0),
        },
        chart=Bars("measure", ["amount"], x_label="", y_label=""),
        layout="beside",
        takeaways=takeaways,
        caption="At the valuation date, under today's mix. A negative unfunded amount is a surplus.",
    )


def valuation_table(valuation: Valuation) -> Exhibit:
    figures = valuation.summary
    owed, cost, payroll = figures[["accrued_liability", "service_cost", "payroll"]]
    headline = f"The funding liability is {money(owed)}, and no more benefits are being earned"
    if cost:
        headline = f"The funding liability is {money(owed)}, and a year's service adds {money(cost)}"
        headline += f", or {percent(cost / payroll, 1)} of pay" if payroll else ""
    return Exhibit(
        name="valuation",
        section=SECTION,
        title="Valuation",
        headline=headline,
        table=valuation.to_frame(),
        columns={
            "measure": Column("Measure", "text", names=_MEASURES),
            "value": Column("Amount", "dollars", 0),
        },
        chart=Bars("measure", ["value"], horizontal=True, x_label="", y_label=""),
        layout="beside",
        caption=f"Funding basis: {funding_basis(valuation).lower()}. Service cost is at the start of the year. "
        "Benefits are net of what retirees pay. Compare these figures with the actuary's report.",
    )


def members(plan: Plan) -> Exhibit:
    table = headcounts(plan)
    actives = table["count"].get("active", 0.0)
    others = table["count"].sum() - actives
    return Exhibit(
        name="members",
        section=SECTION,
        title="Members",
        headline=f"The plan lists {count(actives, 'active member') if actives else 'no active member'} and "
        + (count(others, "other person", "other people") if others else "no one else"),
        table=table.reset_index(),
        columns={
            "status": Column("Status", "text", names=_STATUSES),
            "count": Column("Count", "count"),
            "mean_age": Column("Mean age", "number", 1),
            "female_share": Column("Women", "percent", 0),
            "mean_service": Column("Mean service", "number", 1),
            "mean_pay": Column("Mean pay", "dollars", 0),
        },
        chart=Bars("status", ["count"], horizontal=True, x_label="", y_label=""),
        layout="below",
        caption="Spouses are counted only where they have rows of their own. Other covered spouses are valued "
        "with the member.",
    )


def _breakdowns(valuation: Valuation) -> Iterator[Exhibit]:
    labels = {name: Column(_MEASURES[name], "money") for name in ("pv_benefits", "accrued_liability")}
    for key, table in (("status", valuation.by_status), ("stream", valuation.by_stream)):
        yield Exhibit(
            name=f"valuation_by_{key}",
            section=SECTION,
            title=f"Valuation by {key}",
            table=table.reset_index(),
            columns={key: Column(key.title(), "text")} | {name: labels[name] for name in table},
            layout="data",
        )


def sensitivities(valuation: Valuation) -> Exhibit:
    table = valuation.sensitivities
    trend, rate = table["change"]["trend_up"], table["change"]["discount_down"]

    def effect(change: float) -> str:
        return f"{'raises' if change > 0 else 'lowers'} it by {percent(abs(change), 1)}"

    by_trend = effect(trend) if abs(trend) >= 5e-4 else "leaves it unchanged"
    by_rate = effect(rate).replace(" it ", " the funding liability ")
    return Exhibit(
        name="valuation_sensitivities",
        section=SECTION,
        title="Sensitivity of the funding liability",
        headline=f"A discount rate one point lower {by_rate}; health trend one point higher {by_trend}",
        table=table.reset_index(),
        columns={
            "case": Column("Case", "text", names=SENSITIVITIES),
            "accrued_liability": Column("Funding liability", "money"),
            "change": Column("Change", "percent", 1, signed=True),
        },
        chart=Bars(
            "case", ["change"], horizontal=True, x_label="", y_label="Change in the funding liability"
        ),
        layout="beside",
        caption=f"{funding_basis(valuation)} gives {money(valuation.summary['accrued_liability'])}.",
    )


def payments(valuation: Valuation) -> Exhibit:
    inputs, flows = valuation.inputs, valuation.cash_flows
    total = flows[list(_PAYMENTS)].sum(axis=1).iloc[:_YEARS_CHARTED]
    last = int(np.flatnonzero(total.abs() >= 1e-3 * total.abs().max())[-1]) + 1
    peak = int(total.idxmax())
    headline = f"Benefits are expected to be {money(total[1])} in the first year"
    if peak == last > 1:
        headline += f", and {money(total[last])} by {words.calendar(inputs, last)}"
    elif peak > 1:
        headline += f", and to peak at {money(total[peak])} in {words.calendar(inputs, peak)}"
    parts = [name for name in _PAYMENTS if flows[name].any()] or ["accrued"]
    return Exhibit(
        name="cash_flows",
        section=SECTION,
        title="Expected benefit payments",
        headline=headline,
        table=flows.reset_index(),
        columns={
            "year": Column("Plan year", "count"),
            **{name: Column(label, "money") for name, label in _PAYMENTS.items()},
            "payroll": Column("Payroll", "money"),
        },
        chart=Bars("year", parts, stacked=True, rows=range(last), y_label="Paid in the year"),
        caption=f"In future dollars, on the actuary's assumptions, net of what retirees pay. Year 1 ends in "
        f"{words.calendar(inputs, 1)}. Benefits are split between past and future service by unit credit.",
    )
