"""Reserves from individual claims as exhibits: every method, the backtest, and each model's fit."""

import numpy as np
import pandas as pd

from alm.claims.individual.review import ClaimsReview
from alm.claims.periods import PERIOD_NAMES
from alm.report import formats
from alm.report.charts.specs import Bars
from alm.report.claims import models, shared
from alm.report.claims.models import METHOD_NAMES
from alm.report.columns import Column
from alm.report.exhibit import Exhibit
from alm.report.pages import KeyFigure, Page, Passage, Report, Summary

_METHOD = Column("Method", "text", names=METHOD_NAMES)
_COVERS = {"all": "All", "open": "Open", "unreported": "Unreported"}


def review_report(review: ClaimsReview, source: str = "") -> Report:
    pages: list[Page] = [_summary(review)]
    if (table := review.backtest()) is not None:
        pages.append(_backtest(review, table))
    pages += [*models.link_ratios(review), *models.stack(review), *models.simulation(review)]
    pages.append(shared.methods_page(_passages(review), review.notes))
    day = f"As of {formats.long_date(review.known.last_date)}"
    subtitle = formats.count(len(review.known), "claim") + f" from {source}" * bool(source)
    return Report(title="Unpaid claims, claim by claim", subtitle=subtitle, date=day, pages=pages)


def _summary(review: ClaimsReview) -> Summary:
    table, known = review.to_frame(), review.known
    totals = table["reserve"].dropna()
    labels = {"open": "Open claims", "unreported": "Unreported", "reserve": "All unpaid"}
    reserves = Exhibit(
        name="reserves",
        title="Unpaid claims by method",
        table=table[
            ~table["method"].isin(["stack", "ratio"]) | ("stack-and-ratio" not in set(table["method"]))
        ],
        columns={"method": _METHOD, **{name: Column(label, "money") for name, label in labels.items()}},
    )
    span = " to ".join(dict.fromkeys(formats.money(total) for total in (totals.min(), totals.max())))
    return Summary(
        title="Summary",
        headline=f"The methods put unpaid claims at {span}" * bool(len(totals)),
        figures=[
            KeyFigure(formats.count(len(known)), "Claims reported"),
            KeyFigure(formats.count(known.is_open.sum()), "Still open"),
            KeyFigure(formats.money(known.paid.sum()), "Paid so far"),
        ],
        sentences=[
            "Link ratios cover open and unreported claims together. The simulation covers only the "
            "unreported.",
            "The backtest shows how each method fared against later payments."
            if review.end
            else "To see which method suits these claims, backtest them with an earlier date.",
        ],
        exhibit=reserves,
        caption="Undiscounted, with no margin and no cost of paying the claims.",
    )


def _backtest(review: ClaimsReview, table: pd.DataFrame) -> Exhibit:
    assert review.later is not None and review.end is not None
    later, end = review.later, formats.long_date(review.end)
    whole = table[table["claims"] == "all"].dropna()
    best = [] if whole.empty else [int(np.abs(whole["error"]).idxmin())]
    headline = ""
    for row in best:
        method, error = table.loc[row, ["method", "error"]]
        miss = formats.percent(error, signed=True)
        headline = f"{METHOD_NAMES[method]} came closest to what was then paid: {miss}"
    return Exhibit(
        name="backtest",
        title="Backtest",
        headline=headline,
        table=table,
        columns={
            "method": _METHOD,
            "claims": Column("Claims", "text", names=_COVERS),
            "reserve": Column("Reserve", "money"),
            "due": Column("Expected by then", "money"),
            "paid": Column("Paid by then", "money"),
            "error": Column("Error", "percent", 1, signed=True),
        },
        chart=Bars("method", ["error"], horizontal=True) if table["error"].notna().any() else None,
        layout="beside" if table["error"].notna().any() else "table",
        highlight=best,
        caption=f"Each method saw only what was known on {formats.long_date(review.known.last_date)}, and is "
        f"judged on payments up to {end}, when the file ends. By then {formats.count(later['open_claims'])} "
        f"open claims had cost {formats.dollars(later['open'])} more, and "
        f"{formats.count(later['unreported_claims'])} unreported ones "
        f"{formats.dollars(later['unreported'])}. One backtest is one draw of luck.",
    )


def _passages(review: ClaimsReview) -> list[Passage]:
    return [
        Passage(
            "Link ratios",
            f"Payments are added up by {PERIOD_NAMES[review.months]}, counting back from the valuation date. "
            "The chain ladder has one ratio for each step. The Poisson GLM gives each segment its own, the "
            "hierarchical model pulls those toward each other, and the Bayesian model adds priors. With no "
            "segments, they nearly agree. None reserves anything beyond the longest lag seen.",
        ),
        Passage(
            "Stack and ratio method",
            "Three models say whether an open claim will be paid any more, how much, and when. Each is the "
            "best of five learners and a constant on held-out claims. Closed claims are weighted to make up "
            "for the slow ones that are still open. Unreported claims are a ratio to the cost of those "
            "reported.",
        ),
        Passage(
            "Simulation",
            "Monthly counts, claim sizes and report lags are fitted by maximum likelihood, allowing for the "
            "claims that are not yet reported. They are taken as independent within a segment.",
        ),
        Passage(
            "Limits",
            "The stack and the simulation price future claims like past ones, with no inflation. A segment "
            "or feature that was filled in after a claim's report makes the backtest look better than it is. "
            "So does a file that lists only the claims that have closed.",
        ),
    ]
