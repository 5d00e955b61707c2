"""What a run keeps of each block: arrays with scenarios last."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from alm.allocation.weights import Ladder
from alm.fund.cost import price_levels
from alm.fund.glide import funded_ratio
from alm.study.engine import BlockRun, Engine
from esg.common.arrays import Floats
from esg.common.blocks import BLOCK_SIZE, map_blocks

Progress = Callable[[str, float], None]
Key = TypeVar("Key")

EQUITY_SHARES = np.arange(1, 21) / 20
COMPOUND_YEARS = 15


@dataclass(frozen=True, eq=False)
class Outcomes:
    """Arrays by name. Those that only feed percentiles are single precision, to halve their memory.

    [mix, scenario]: paid, final_liability, final_assets (present values), runs_out (the year, or 0 if never)
    [mix, year, scenario]: assets, funded_ratio (funding basis), sponsor_pays
    [year, scenario]: liability (economic), benefits, payroll, prices (the index), risky_returns,
        discounted_assets (today's mix), and "places." and the position of each glide path
    [equity share, scenario]: compound_returns
    [reported mix, year, scenario]: "books." and the name of each accounting line
    With paths, "paths." and the name of each column of paths.parquet: [mix, year, scenario]
    """

    arrays: dict[str, Floats]

    def __getitem__(self, name: str) -> Floats:
        return self.arrays[name]

    def group(self, prefix: str) -> dict[str, Floats]:
        return {n.removeprefix(f"{prefix}."): a for n, a in self.arrays.items() if n.startswith(f"{prefix}.")}


def simulate(engine: Engine, ladder: Ladder, *, paths: bool, jobs: int, progress: Progress) -> Outcomes:
    market = engine.inputs.market
    current = next(position for position, mix in enumerate(engine.mixes) if mix.is_current)

    def work(block: int, wanted: int) -> dict[str, Floats]:
        run = engine(market.block(block, wanted))
        return _kept(run, ladder, current) | (_paths(run) if paths else {})

    return Outcomes(gather(work, market.count, jobs, lambda done: progress("Running scenarios", done)))


def gather(
    work: Callable[[int, int], dict[Key, Floats]],
    count: int,
    jobs: int,
    progress: Callable[[float], None] = lambda done: None,
) -> dict[Key, Floats]:
    """Each block's arrays, joined along their last axis, which is the scenarios'."""
    arrays: dict[Key, Floats] = {}
    done = 0
    for kept in map_blocks(work, count, jobs):
        for name, values in kept.items():
            if name not in arrays:
                arrays[name] = np.empty((*values.shape[:-1], count), values.dtype)
            arrays[name][..., done : done + values.shape[-1]] = values
        done = min(done + BLOCK_SIZE, count)
        progress(done / count)
    return arrays


def _kept(run: BlockRun, ladder: Ladder, current: int) -> dict[str, Floats]:
    owed, funds = run.funds[0].owed, run.funds
    rungs = np.array([ladder.at(share) for share in EQUITY_SHARES])
    kept = {
        **vars(run.costs),
        "runs_out": np.array([fund.paths.runs_out for fund in funds]),
        "assets": np.array([fund.paths.assets for fund in funds], np.float32),
        "funded_ratio": np.array([funded_ratio(f.paths.assets, f.owed.liability) for f in funds], np.float32),
        "sponsor_pays": np.array([fund.paths.sponsor_pays for fund in funds], np.float32),
        "liability": run.liability,
        "benefits": owed.benefits[:-1].astype(np.float32),
        "payroll": owed.payroll[:-1].astype(np.float32),
        "prices": price_levels(run.scenarios)[:-1].astype(np.float32),
        "risky_returns": ladder.risky @ run.scenarios.returns,
        "discounted_assets": (funds[current].paths.assets * run.discount)[:-1],
        "compound_returns": np.expm1(np.log1p(rungs @ run.returns[:COMPOUND_YEARS]).mean(axis=0)),
    }
    for position, fund in enumerate(funds):
        if fund.paths.places is not None:
            kept[f"places.{position}"] = fund.paths.places.astype(np.float32)
    lines = [books.balances | books.flows for books in run.statements.values()]
    for name in lines[0] if lines else ():
        kept[f"books.{name}"] = np.array([books[name] for books in lines], np.float32)
    return kept


def _paths(run: BlockRun) -> dict[str, Floats]:
    """Year 0 is the opening position, with no flows."""
    columns = [
        {
            "assets": fund.paths.assets,
            "liability": run.liability,
            "funding_liability": fund.owed.liability,
            "fund_return": fund.paths.returns,
            "contributions": fund.paths.contributions,
            "benefits": fund.owed.benefits[:-1],
            "paid_outside": fund.paths.paid_outside,
            "tax": fund.paths.tax,
            "expenses": fund.owed.expenses[:-1],
            "member_contributions": fund.paths.from_members,
            "discount": run.discount,
        }
        for fund in run.funds
    ]
    stacked = {name: np.array([mix[name] for mix in columns]) for name in columns[0]}
    return {
        f"paths.{name}": np.pad(
            values, ((0, 0), (len(run.liability) - values.shape[1], 0), (0, 0)), constant_values=np.nan
        )
        for name, values in stacked.items()
    }
