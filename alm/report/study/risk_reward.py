"""What each mix saves and what it risks, against today's."""

from collections.abc import Iterator
from dataclasses import replace
from textwrap import fill

import pandas as pd

from alm.allocation.risk_reward import NOISE
from alm.report.charts.specs import FloatingBars, Mark, Panels, Scatter
from alm.report.columns import Column
from alm.report.exhibit import Exhibit
from alm.report.formats import count, listing
from alm.report.pages import Page
from alm.report.study import depletion, words
from alm.report.study.steps import steps
from alm.study.results import Results, percentiles

SECTION = "Risk and reward"
RISKS = {"risk": "tail risk", "market_risk": "market risk"}
_WITH_ERRORS = [f"{name}{part}" for name in ("reward", *RISKS) for part in ("", "_se")]
_MOST_LABELED = 10
_FAMILIES = {
    "ladder": "Risky share",
    "frontier": "Surplus frontier",
    "current": words.TODAY,
    "own": "Other mixes",
    "own_glide": "Glide path",
    "optimized": "Optimized",
    "glide": "Optimized glide path",
}


def pages(results: Results) -> Iterator[Page]:
    if words.is_uncertain(results):
        yield cost_range(results)
    if words.is_uncertain(results) and words.mix_matters(results):
        yield chart(results)
    yield table(results)
    if len(results.steps):
        yield steps(results, SECTION)


def definitions(results: Results) -> str:
    tail = words.tail_share(results)
    if not words.is_uncertain(results):
        return "Against today's mix, in present value. The scenarios do not vary, so no risk is measured."
    return (
        f"All against today's mix, in present value. Tail risk: the rise in the mean of the worst {tail} of "
        f"costs. Market risk: the mean rise in cost in the {tail} of scenarios where risky assets do worst."
    )


def columns(results: Results) -> dict[str, Column]:
    early, late = (words.calendar(results.inputs, year) for year in (results.midpoint, results.years))
    rows = results.risk_reward
    costs, changes = rows["mean_cost"], rows[["reward", *RISKS]].to_numpy().ravel()
    return {
        "mix": words.mix_column(results),
        "is_current": Column("Today's mix"),
        "risky_share": Column("Risky share", "percent", 0),
        "mean_cost": words.amounts_like(costs, "Mean cost"),
        "tail_cost": words.amounts_like(costs, "Tail cost"),
        "reward": words.amounts_like(changes, "Average saving"),
        "risk": words.amounts_like(changes, "Tail risk", signed=True),
        "market_risk": words.amounts_like(changes, "Market risk", signed=True),
        **{f"{name}_se": words.amounts_like(changes, "Standard error") for name in ("reward", *RISKS)},
        "runs_out_by_midpoint": Column(f"Runs out by {early}", "chance"),
        "runs_out": Column(f"Runs out by {late}", "chance"),
        "family": Column("Kind", "text", names=_FAMILIES),
        "within_limits": Column("Within limits"),
        "risk_knee": Column("Knee on tail risk"),
        "market_risk_knee": Column("Knee on market risk"),
    }


def risks_shown(results: Results) -> list[str]:
    """With no uncertainty, each risk is only the saving turned round, and would show risky mixes as safer."""
    return list(RISKS) * words.is_uncertain(results)


def knees(results: Results) -> dict[str, int]:
    """The position of each risk's knee, where it has one."""
    table = results.risk_reward
    marked = {risk: table.index[table[f"{risk}_knee"]] for risk in RISKS}
    trusted = words.is_uncertain(results) and not words.too_few(results)
    return {risk: int(rows[0]) for risk, rows in marked.items() if len(rows) and trusted}


def knee_sentence(results: Results) -> str:
    names = list(words.flagged_names(results).values())
    found = {RISKS[risk]: names[row] for risk, row in knees(results).items()}
    if not found:
        return "Neither risk shows a clear knee, a point past which more risk buys less saving."
    lead = "The knee, past which more risk buys less saving, is at"
    if len(found) == 2 and len(set(found.values())) == 1:
        return f"{lead} {found['tail risk']} on both measures."
    lacking = "".join(f"; {risk} has none" for risk in RISKS.values() if risk not in found)
    return f"{lead} {listing(f'{mix} on {risk}' for risk, mix in found.items())}{lacking}."


def reward_headline(results: Results) -> str:
    table = results.risk_reward
    cost = words.amount(table["mean_cost"][results.position()])
    if len(table) == 1:
        return f"Today's mix, the only one run, has a mean cost of {cost}"
    if not words.mix_matters(results):
        return f"The mix makes no difference to economic cost, which averages {cost}"
    best, is_lowest = words.best_on(results, table, "reward")
    if best is None:
        return "No mix costs less on average than today's by more than sampling noise"
    lead = words.capitalized(words.leading("mean cost", is_lowest))
    return f"{lead} is at {words.described(best)}, which {words.trade_off(results, best)}"


def _crowded(results: Results) -> pd.Series:
    """Every other rung of a long ladder goes unlabeled, or labels would land beside the wrong point."""
    rows = results.risk_reward
    rungs = rows.index[rows["family"] == "ladder"]
    kept = [results.position(), *knees(results).values(), *rungs[:1], *rungs[::-2]]
    return pd.Series(rows.index.isin(rungs.difference(kept)) & (len(rungs) > _MOST_LABELED))


def chart(results: Results) -> Exhibit:
    rows, today = results.risk_reward, results.position()
    series = rows["family"].map(_FAMILIES)
    shown = ["mix", *_WITH_ERRORS, *words.odds_shown(results)]
    frame = rows[shown].assign(label=rows["mix"].map(words.short_name), series=series)
    # Optimized mixes lie too close to the frontier's to be named. The search's own chart names them.
    frame.loc[(frame["label"] == words.TODAY) | (rows["family"] == "optimized"), "label"] = ""
    frame.loc[_crowded(results), "label"] = ""
    joined = [_FAMILIES[name] for name in ("ladder", "frontier") if (rows["family"] == name).sum() > 1]

    def panel(risk: str, title: str) -> Scatter:
        marks, knee = [Mark(today, "Today")], knees(results).get(risk)
        if knee is not None:
            marks = [Mark(today, "Today, the knee")] if knee == today else [*marks, Mark(knee, "Knee")]
        return Scatter(
            risk,
            "reward",
            "label",
            "series",
            connect=joined,
            x_error=f"{risk}_se",
            y_error="reward_se",
            error_scale=NOISE,
            marks=marks,
            title=title,
        )

    tail, known = words.tail_share(results), columns(results)
    reading, odds = "Neither risk tells the whole story alone.", ""
    if (best := words.best_on(results, rows, "reward")[0]) is not None:
        odds = words.odds_against_today(results, best).replace(
            "Its chance", f"At {best['mix']}, the chance", 1
        )
        if best["risk"] < 0 < best["market_risk"] and best["runs_out"] > 0.2:
            reading = "An empty trust has nothing left to lose, which flatters tail risk."
    return Exhibit(
        name="risk_reward_chart",
        section=SECTION,
        title="Average saving against each risk",
        headline=reward_headline(results),
        table=frame,
        columns={name: known[name] for name in shown}
        | {"label": Column("Label", "text"), "series": Column("Kind", "text")},
        chart=Panels(
            panel("risk", f"Tail risk: the costliest {tail} of scenarios"),
            panel("market_risk", f"Market risk: the worst {tail} of markets"),
            same_scale=True,
        ),
        takeaways=[
            f"Higher is cheaper on average; farther right is riskier. {reading}",
            knee_sentence(results),
            odds or depletion.timing(results),
        ],
        caption=f"{definitions(results)} Bars reach two standard errors each way. {words.basis(results)}",
    )


def _risk_headline(results: Results) -> str:
    if not (words.mix_matters(results) and words.is_uncertain(results)):
        return reward_headline(results)
    found = [words.best_on(results, results.risk_reward, risk) for risk in RISKS]
    (tail, _), (market, _) = found
    names = words.flagged_names(results)
    if tail is None and market is None:
        return "No mix lowers either risk from today's by more than sampling noise"
    if tail is not None and market is not None and tail.name == market.name and all(f[1] for f in found):
        return f"Both risks are lowest at {names[tail['mix']]}, which {words.trade_off(results, tail)}"
    parts = [
        f"no mix clearly lowers {label}"
        if row is None
        else f"{label} is {'lowest' if is_lowest else 'clearly lower'} at {names[row['mix']]}"
        for label, (row, is_lowest) in zip(RISKS.values(), found, strict=True)
    ]
    return words.capitalized("; ".join(parts))


def table(results: Results) -> Exhibit:
    rows, known = results.risk_reward, columns(results)
    measures = ["tail_cost", *_WITH_ERRORS] if words.is_uncertain(results) else ["reward"]
    limits = [] if rows["within_limits"].all() else ["within_limits"]
    knee = f" {knee_sentence(results)}" * (words.mix_matters(results) and words.is_uncertain(results))
    return Exhibit(
        name="risk_reward",
        section=SECTION,
        title="Cost, saving, risk and the chance of running out",
        headline=_risk_headline(results),
        table=rows,
        columns={name: column for name, column in known.items() if name in rows},
        page_columns=["mix", "mean_cost", *measures, *words.odds_shown(results), *limits],
        highlight=[results.position()],
        caption=f"{definitions(results)} A figure under two standard errors may be noise.{knee} "
        + words.basis(results),
    )


def brief(results: Results) -> Exhibit:
    """The table, narrow enough for a terminal."""
    full, shown = (
        table(results),
        ["mix", "mean_cost", "reward", *risks_shown(results), *words.odds_shown(results)],
    )
    shown += ["within_limits"] * ("within_limits" in full.shown_columns())
    stacked = {name: replace(column, label=fill(column.label, 8)) for name, column in full.columns.items()}
    return replace(full, title="Against today's mix, in present value", columns=stacked, page_columns=shown)


def cost_range(results: Results) -> Exhibit:
    frame = percentiles(results.costs.to_numpy().T, results.names).reset_index()
    today = frame.iloc[results.position()]
    return Exhibit(
        name="economic_cost",
        section=SECTION,
        title="Economic cost by mix",
        headline=f"Under today's mix the plan costs the sponsor {words.amount(today['mean'])} on "
        "average, and "
        f"from {words.amount(today['p5'])} to {words.amount(today['p95'])} in nine scenarios out of ten",
        table=frame,
        columns={"mix": short_mix_column(results), **words.band_columns(Column(unit="money"))},
        chart=cost_bars(results),
        caption=f"Economic cost is the present value of what the sponsor pays over "
        f"{count(results.years, 'year')}, plus the economic liability then unfunded, less a credit for any "
        f"surplus. Today's assets are not counted as a cost, so it can be negative. " + words.basis(results),
    )


def short_mix_column(results: Results) -> Column:
    """For a chart's axis."""
    names = {mix: words.short_name(mix) for mix in results.names}
    return Column("Mix", "text", names=names)


def mix_axis(results: Results) -> str:
    return "Risky share" * bool((results.risk_reward["family"] == "ladder").all())


def cost_bars(results: Results) -> FloatingBars:
    """For a table that starts with a row of percentiles for each mix."""
    marks = [words.today_mark(results)]
    rows = range(len(results.names))
    return FloatingBars(
        "mix",
        "p5",
        "p95",
        "mean",
        ("p25", "p75"),
        marks,
        rows=rows,
        x_label=mix_axis(results),
        y_label="Economic cost",
        include=[0],
    )
