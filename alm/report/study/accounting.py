"""What the sponsor would book, under GASB 74/75 or ASC 715-60."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from alm.report.charts.specs import Fan, Panels
from alm.report.columns import Column
from alm.report.exhibit import Exhibit
from alm.report.formats import money, percent
from alm.report.pages import Page
from alm.report.study import risk_reward, words
from alm.report.study.opening import opening_balances
from alm.report.study.position import SENSITIVITIES
from alm.report.study.projections import MONEY, fan, fan_headline
from alm.study.results import Results, percentiles

SECTION = "Accounting"
_RATE = Column(unit="percent", decimals=2)
_LINES = {
    "gasb": {
        "discount_rate": "Single discount rate",
        "liability": "Total OPEB liability",
        "assets": "Trust assets",
        "net_liability": "Net OPEB liability",
        "service_cost": "Service cost",
        "expense": "First year's expense, median",
        **{name: f"Net liability: {label.lower()}" for name, label in SENSITIVITIES.items()},
    },
    "asc": {
        "discount_rate": "Discount rate",
        "expected_obligation": "Expected obligation (EPBO)",
        "liability": "Accumulated obligation (APBO)",
        "assets": "Trust assets",
        "net_liability": "Unfunded APBO",
        "service_cost": "Service cost",
        "interest": "Interest cost",
        "expected_return": "Expected return, median",
        "expense": "First year's expense, median",
    },
}
_NAMES = {"gasb": "GASB 74/75", "asc": "ASC 715-60"}


def pages(results: Results) -> Iterator[Page]:
    if (settings := results.inputs.settings.accounting) is None:
        return
    standard = settings.standard
    yield opening(results, standard)
    label, table = _LINES[standard]["net_liability"], results.accounting("net_liability")
    subject, note = f"the {label[0].lower()}{label[1:]} is", "Below zero, it is an asset."
    yield fan(results, "net_liability", label, table, MONEY, subject, note, section=SECTION)
    yield expense_beside_cost(results, standard)
    if len(results.reported_mixes) > 1:
        yield expense_by_mix(results, standard)
    yield every_line(results, standard)


def _by_risk(results: Results) -> list[str]:
    ordered = results.risk_reward.sort_values("risky_share", kind="stable")["mix"]
    return [mix for mix in ordered if mix in results.reported_mixes]


def opening(results: Results, standard: str) -> Exhibit:
    lines, books = _LINES[standard], opening_balances(results).loc[_by_risk(results)]
    for name in SENSITIVITIES.keys() & lines.keys():
        books[name] -= books["assets"]
    for name in {"expense", "expected_return"} & lines.keys():
        books[name] = [results.accounting(name, mix)["p50"].iloc[0] for mix in books.index]
    today = books.loc[results.current.name]
    net, rate = today["net_liability"], percent(today["discount_rate"], 2)
    if standard == "gasb":
        headline = f"The net OPEB {'liability' if net >= 0 else 'asset'} is {money(abs(net))}, at a single "
        headline += f"discount rate of {rate}"
        basis = (
            "The single rate blends the expected return, for as long as the trust covers today's members, with "
            "the 20-year municipal index after that. So it differs by mix, and may differ from the funding rate."
        )
    else:
        headline = f"The APBO is {money(today['liability'])} at {rate}, which is {money(abs(net))} "
        headline += f"{'more' if net >= 0 else 'less'} than the trust holds"
        basis = "The obligation is on today's high-quality corporate yields, and is the same under every mix."
    # Columns are numbered, since a mix may have any name.
    table = books[list(lines)].T.set_axis([f"mix_{n + 1}" for n in range(len(books))], axis=1)
    named = words.mix_column(results)
    return Exhibit(
        name="accounting",
        section=SECTION,
        title=f"{_NAMES[standard]} at the valuation date",
        headline=headline,
        table=table.rename_axis("line").reset_index(),
        columns={"line": Column("Accounting basis", "text", names=lines)}
        | {key: Column(named.show(mix)) for key, mix in zip(table, books.index, strict=True)},
        row_units=[_RATE, *["money"] * (len(lines) - 1)],
        highlight=[list(lines).index("net_liability")],
        caption=f"{basis} These are projections, not figures for financial statements.",
    )


def expense_beside_cost(results: Results, standard: str) -> Exhibit:
    costs = percentiles(results.costs.to_numpy().T, results.names).reset_index().assign(series="cost")
    expense = words.dated(results.inputs, results.accounting("expense"))
    table = pd.concat([costs, expense.assign(series="expense", mix=results.current.name)], ignore_index=True)
    booked = Fan(
        "calendar_year",
        words.BANDS,
        rows=range(len(costs), len(table)),
        title="Yearly expense under today's mix",
        x_label="",
        y_label="In future dollars",
        include=[0],
    )
    cost = replace(risk_reward.cost_bars(results), title="Economic cost by mix", y_label="In present value")
    return Exhibit(
        name="expense",
        section=SECTION,
        title=f"{_NAMES[standard]} expense, beside economic cost",
        headline=fan_headline(results, expense, MONEY, "booked expense is"),
        table=table[["series", "mix", *words.YEARS, *words.BANDS, "mean"]],
        columns={"series": Column("Series", "text"), "mix": risk_reward.short_mix_column(results)}
        | words.YEARS
        | words.band_columns(MONEY),
        chart=Panels(booked, cost),
        caption="Expense is what is booked each year; below zero, it is income. Economic cost is what the "
        f"sponsor pays and still owes at the horizon, whenever it is booked. {words.basis(results)}",
    )


def expense_by_mix(results: Results, standard: str) -> Exhibit:
    rows, mixes = results.risk_reward.set_index("mix"), _by_risk(results)
    fans = {mix: results.accounting("expense", mix) for mix in mixes}
    table = pd.DataFrame(
        {
            "first": [fans[mix]["p50"].iloc[0] for mix in mixes],
            "last": [fans[mix]["p50"].iloc[-1] for mix in mixes],
            "last_p95": [fans[mix]["p95"].iloc[-1] for mix in mixes],
        },
        pd.Index(mixes, name="mix"),
    )
    measures = ["risky_share", "mean_cost", "tail_cost", "market_risk"]
    first, last = (words.calendar(results.inputs, year) for year in (1, results.years))
    low, high = table.iloc[0], table.iloc[-1]
    known = risk_reward.columns(results)
    return Exhibit(
        name="expense_by_mix",
        section=SECTION,
        title=f"{_NAMES[standard]} expense by mix",
        headline=f"The first year's expense is {money(low['first'])} at {low.name} and {money(high['first'])} "
        f"at {high.name}",
        table=table.join(rows[measures]).reset_index(),
        columns={
            "first": Column(f"Expense in {first}, median", "money"),
            "last": Column(f"Expense in {last}, median", "money"),
            "last_p95": Column(f"Expense in {last}, 95th percentile", "money"),
            **{name: known[name] for name in ("mix", *measures)},
        },
        page_columns=["mix", "risky_share", *table, *measures[1:]],
        highlight=[mixes.index(results.current.name)],
        takeaways=[
            "A higher expected return lowers booked expense at once, before it is earned, and losses reach "
            "expense only later. So judge a mix by its economic cost and its risks, and read expense beside them."
        ],
        caption=f"{risk_reward.definitions(results)} {words.basis(results)}",
    )


def every_line(results: Results, standard: str) -> Exhibit:
    parts = [
        words.dated(results.inputs, results.accounting(line, mix)).assign(mix=mix, line=line)
        for mix in results.reported_mixes
        for line in ("discount_rate", "liability", "net_liability", "expense")
    ]
    table = pd.concat(parts, ignore_index=True)[["mix", "line", *words.YEARS, *words.BANDS, "mean"]]
    names = _LINES[standard] | {"expense": "Expense"}
    return Exhibit(
        name="accounting_by_year",
        section=SECTION,
        title=f"{_NAMES[standard]} by mix and year",
        table=table,
        columns={"mix": words.MIX, "line": Column("Line", "text", names=names)}
        | words.YEARS
        | words.band_columns(Column()),
        row_units=[_RATE if line == "discount_rate" else MONEY for line in table["line"]],
        layout="data",
    )
