"""A small invented plan, and the awkward plans that a few changes make of it."""

from functools import cache
from pathlib import Path

import alm

SECTIONS = ["summary", "position", "economy", "mixes", "frontiers", "projections", "risk_reward"]
SECTIONS += ["accounting", "settings", "methods"]
MEMBERS = """status,sex,age,service,pay,count
active,F,30,2,50000,40
active,M,50,20,80000,60
retired,F,68,,,30
retired,M,60,,,20
"""
STUDY = """title = "Small invented plan"
description = "An invented plan, for tests."
valuation_date = 2026-06-30

[plan]
members = "members.csv"
costs = { "0-64" = 12000, "65+" = 4000 }
mortality = "mortality.csv"
eligibility = [{ age = 55, service = 10 }]
retirement = 0.2
turnover = 0.03
pay_growth = 0.03

[valuation]
discount_rate = 0.06
trend = 0.045

[scenarios]
count = 400
years = 16

[fund]
assets = 7_000_000

[contributions]
policy = "share_of_pay"
rate = 0.05

[allocation]
current = { us_large = 0.6, core_bonds = 0.4 }
classes = ["tips"]
ladder = [0.0, 0.2, 0.4, 0.8, 1.0]
frontier_points = 4
"""
ACTUARIAL = {"contributions.policy": "actuarial", "contributions.rate": None}
CASES = {
    "usual": {
        "plan.entrants": {},
        "accounting.standard": "gasb",
        "fund.assets": 4_000_000,
        "report.fixed_returns": [0.0, 0.07, 0.09],
    },
    "overfunded": {"fund.assets": 200_000_000, "accounting.standard": "asc", **ACTUARIAL},
    "unfunded": {"fund.assets": 0, "contributions.policy": "pay_as_you_go", "contributions.rate": None},
    "doomed": {"fund.assets": 200_000, "contributions.rate": 0.0},
    "noise": {"allocation.ladder": [0.58, 0.62], "scenarios.count": 3, "scenarios.seed": 2},
    "one mix": {"allocation.ladder": []},
    "one scenario": {"scenarios.count": 1},
    "no volatility": {"scenarios.volatility": False, "scenarios.count": 5},
    "one year": {"scenarios.years": 1, "accounting.standard": "gasb"},
    "no actives": {"plan.members": {"file": "members.csv", "where": {"status": "retired"}}, **ACTUARIAL},
    "nothing owed": {"plan.costs": 0, "accounting.standard": "gasb"},
}


def write_study(folder: Path, extra: str = "") -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    deaths = "".join(f"{age},{min(0.00002 * 1.1**age, 1):.6f}\n" for age in range(18, 121))
    files = {"study.toml": STUDY + extra, "members.csv": MEMBERS, "mortality.csv": f"age,rate\n{deaths}"}
    for name, text in files.items():
        (folder / name).write_text(text, encoding="utf-8")
    return folder


@cache
def run_case(folder: Path, name: str):
    return alm.Study.load(folder, {"report.sections": SECTIONS, **CASES[name]}, to_run=True).run()
