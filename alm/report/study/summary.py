"""The study on one page."""

from collections.abc import Iterator

import pandas as pd

from alm.report.columns import Column
from alm.report.exhibit import Exhibit
from alm.report.formats import chance, count, percent
from alm.report.pages import KeyFigure, Page, Summary
from alm.report.study import depletion, risk_reward, words
from alm.study.results import Results


def pages(results: Results) -> Iterator[Page]:
    yield Summary(
        section="Summary",
        title="Summary",
        headline=headline(results),
        figures=list(_figures(results)),
        sentences=list(_sentences(results)),
        exhibit=shortlist(results),
        caption=f"{risk_reward.definitions(results)} {words.basis(results)} "
        "This page informs the choice, which rests with the board.",
    )


def headline(results: Results) -> str:
    assets, owed = results.inputs.rules.assets, results.valuation.summary["accrued_liability"]
    if owed <= 0:
        return f"The trust holds {words.amount(assets)}, and the plan has no accrued liability"
    if not assets:
        cost = words.amount(results.risk_reward["mean_cost"][results.position()])
        return (
            f"The plan has no assets against a funding liability of {words.amount(owed)}; its mean "
            f"cost is {cost}"
        )
    return f"The plan is {percent(assets / owed)} funded, and {depletion.outlook(results)}"


def _figures(results: Results) -> Iterator[KeyFigure]:
    figures, today = results.valuation.summary, results.risk_reward.iloc[results.position()]
    assets = results.inputs.rules.assets
    yield KeyFigure(
        words.amount(assets), "Trust assets", f"Today's mix is {percent(today['risky_share'])} risky"
    )
    bases = {
        "Funding liability": (
            figures["accrued_liability"],
            words.capitalized(words.funding_basis(results.inputs)),
        ),
        "Economic liability": (figures["economic_liability"], "At market yields"),
    }
    for label, (owed, basis) in bases.items():
        yield KeyFigure(
            words.amount(owed), label, basis + (f"; {percent(assets / owed)} funded" if owed > 0 else "")
        )
    tail = f"{words.amount(today['tail_cost'])} in the worst {words.tail_share(results)} of scenarios"
    yield KeyFigure(
        words.amount(today["mean_cost"]),
        "Mean economic cost",
        tail if words.is_uncertain(results) else f"Over {count(results.years, 'year')}",
    )
    if depletion.is_drawn_on(results):
        early = (
            f"{chance(today['runs_out_by_midpoint'])} by {words.calendar(results.inputs, results.midpoint)}"
        )
        yield KeyFigure(
            chance(today["runs_out"]),
            f"Runs out by {words.calendar(results.inputs, results.years)}",
            early if today["runs_out"] and results.midpoint < results.years else "Under today's mix",
        )


def _lowest(results: Results) -> dict[str, pd.Series]:
    """For cost and for each risk, the allowed mix that lowers it most, if that is by more than noise."""
    table = results.risk_reward
    allowed = table[table["within_limits"] | table["is_current"]]
    best = {"reward": allowed["reward"].idxmax()}
    if words.is_uncertain(results):
        best |= {risk: allowed[risk].idxmin() for risk in risk_reward.RISKS}
    return {
        key: table.loc[row] for key, row in best.items() if words.beyond_noise(results, table.loc[row], key)
    }


def _sentences(results: Results) -> Iterator[str]:
    yield depletion.timing(results)
    if not words.mix_matters(results):
        yield f"{risk_reward.reward_headline(results)}."
        return
    lowest, told = _lowest(results), set()
    allowed = "" if results.risk_reward["within_limits"].all() else " within the limits"
    if "reward" not in lowest:
        yield f"No mix{allowed} costs less on average than today's by more than sampling noise."
    for measure, label in (("reward", "mean cost"), ("market_risk", "market risk")):
        if (row := lowest.get(measure)) is not None and row["mix"] not in told:
            told.add(row["mix"])
            text = f"The lowest {label}{allowed} is at {row['mix']}, which {words.trade_off(results, row)}."
            yield f"{text} {words.odds_against_today(results, row)}".strip()
    if words.is_uncertain(results):
        yield risk_reward.knee_sentence(results)


def shortlist(results: Results) -> Exhibit:
    """Today's mix, the knees, and the mixes with the least of cost and of each risk."""
    table, reasons = results.risk_reward, {results.position(): ["today"]}
    for row in risk_reward.knees(results).values():
        if table["within_limits"][row] and "knee" not in reasons.setdefault(row, []):
            reasons[row].append("knee")
    for measure, found in _lowest(results).items():
        reasons.setdefault(found.name, []).append(f"least {risk_reward.RISKS.get(measure, 'mean cost')}")
    shown = ["reward", *risk_reward.RISKS, *risk_reward.odds_shown(results)]
    why = pd.Series({row: words.capitalized(", ".join(texts)) for row, texts in reasons.items()})
    rows = table.loc[why.index].assign(why=why).sort_values("risky_share", kind="stable")
    known = risk_reward.columns(results)
    return Exhibit(
        name="summary",
        section="Summary",
        title="Mixes worth considering",
        table=rows[["mix", "why", *shown]],
        columns={
            "mix": words.MIX,
            "why": Column("Why listed", "text"),
            **{name: known[name] for name in shown},
        },
        highlight=[list(rows["is_current"]).index(True)],
    )
