"""The trade-off between adjacent mixes, with its turns marked at both ends."""

from alm.report.columns import Column
from alm.report.exhibit import Exhibit
from alm.report.formats import listing
from alm.report.study import words
from alm.study.results import Results


def _headline(results: Results) -> str:
    turns = results.turns
    ends = {end: list(dict.fromkeys(turns["mix"][turns["end"] == end])) for end in ("high", "low")}
    if turns.empty:
        return "From step to step, the trade-off shows no clear turn at either end"
    found = [f"at {listing(mixes)} at the {end} end" for end, mixes in ends.items() if mixes]
    lacking = "".join(f", and not at the {end} end" for end, mixes in ends.items() if not mixes)
    return f"The trade-off turns {', and '.join(found)}{lacking}"


def steps(results: Results, section: str) -> Exhibit:
    early, late = (words.calendar(results.inputs, year) for year in (results.midpoint, results.years))
    measures = {"risk": "tail risk", "market_risk": "market risk"}
    measures |= {"runs_out_by_midpoint": f"{early} odds", "runs_out": f"{late} odds"}
    table, turns = results.steps, results.turns
    # A turn is marked on the first step beyond it, going away from today's mix.
    beyond = [
        turns[
            ((turns["end"] == "high") & (turns["mix"] == low))
            | ((turns["end"] == "low") & (turns["mix"] == high))
        ]
        for low, high in zip(table["from"], table["to"], strict=True)
    ]
    marks = [
        ", ".join(
            dict.fromkeys(measures[t.measure] + "*" * (t.kind == "reverses") for t in found.itertuples())
        )
        for found in beyond
    ]
    table = table.assign(turn=[words.capitalized(mark) for mark in marks])
    shown = words.is_uncertain(results) and words.mix_matters(results)
    return Exhibit(
        name="steps",
        section=section,
        title="What each step up in risk adds",
        headline=_headline(results) if shown else "",
        table=table,
        columns={
            "from": Column("From", "text"),
            "to": Column("To", "text"),
            "extra_reward": Column("Extra saving", "money"),
            "extra_risk": Column("Extra tail risk", "money", signed=True),
            "reward_per_risk": Column("Saving per $1 of it", "dollars", 2),
            "extra_market_risk": Column("Extra market risk", "money", signed=True),
            "reward_per_market_risk": Column("Saving per $1 of it", "dollars", 2),
            "extra_runs_out_by_midpoint": Column(f"Odds of running out by {early}", "points", 1, signed=True),
            "extra_runs_out": Column(f"Odds of running out by {late}", "points", 1, signed=True),
            "turn": Column("What turns here", "text"),
        },
        layout="table" if shown else "data",
        page_columns=[name for name in table if early != late or name != "extra_runs_out_by_midpoint"],
        highlight=[row for row, mark in enumerate(marks) if mark],
        caption="A marked row is the first step past a turn, going outward from today's mix: the measure "
        "bends most there, or with * changes direction. A dash means that the step adds none of that risk. "
        "A ratio is unsteady where the extra risk is small. Turns are guides, not advice.",
    )
