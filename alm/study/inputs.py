"""A study's settings and files, read and checked against each other. Every problem is reported at once."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np

from alm.allocation.mixes import Mix, ladder_mixes
from alm.allocation.weights import Ladder, as_mask, as_vector
from alm.fund.glide import FundedBasis, GlidePath
from alm.fund.roll_forward import FundRules
from alm.plan.cash_flows.plan import Basis, CashFlowPlan, read_cash_flows
from alm.plan.plan import Plan, read_plan
from alm.plan.project import project
from alm.plan.projection import Projection
from alm.plan.sources import Sources, required
from alm.plan.streams import StudyTrends
from alm.plan.trend import read_trend
from alm.study.claims_run import PlanClaims, with_claims
from alm.study.experience_run import Behaving, check_uncertainty, with_behavior, with_variations
from alm.study.market import Market, read_market
from alm.study.memory import check_memory
from alm.study.parsing import parse_what_is_valid
from alm.study.settings import StudySettings
from alm.study.variant_changes import BASE_NAME, variant_data
from alm.valuation.settings import NEED_A_CENSUS
from esg.common.arrays import Bools, Floats
from esg.common.errors import InputError, Problem, Problems, bad_input

FRONTIER_NAME = "Surplus {}"


@dataclass(frozen=True, eq=False)
class Holdings:
    current: Floats
    is_risky: Bools
    available: Bools  # the classes that reports and frontiers use
    ladder: Ladder
    mixes: list[Mix]  # all but glide paths, and those from the frontier or the search
    glide_paths: dict[str, GlidePath]

    def gliding(self, today: Mapping[FundedBasis, float]) -> list[Mix]:
        return [Mix.gliding(name, path, "own_glide", today) for name, path in self.glide_paths.items()]


@dataclass(frozen=True, eq=False)
class Inputs:
    settings: StudySettings
    file: Path
    sources: Sources
    date: date
    discount_rate: float
    plan: Plan | CashFlowPlan
    market: Market
    holdings: Holdings | None  # None if the study has no mix
    to_run: bool  # checked for all that a run needs
    variants: dict[str, "Inputs"] = field(default_factory=dict)
    behaving: Behaving | None = None
    claims: PlanClaims | None = None

    def project_run(self) -> Projection:
        """To the horizon, with what scenarios need of uncertain rates, behavior and claims."""

        def varied(projected: Callable[[Any], Projection]) -> Projection:
            if isinstance(self.plan, CashFlowPlan):
                return projected(self.plan)
            return with_variations(self.plan, self.settings.experience, self.behaving, projected)

        projection = varied(lambda plan: replace(self, plan=plan).project(self.market.years))
        return self.claims.with_noise(projection, self.plan, varied) if self.claims else projection

    def project(self, horizon: int, *, closed: bool = False) -> Projection:
        projection = self._project(horizon, closed)
        return self.claims.with_unpaid(projection) if self.claims else projection

    def _project(self, horizon: int, closed: bool) -> Projection:
        if isinstance(self.plan, CashFlowPlan):
            return self.plan.project(horizon, closed=closed)
        problems = Problems(self.file)
        with problems.gather("plan"):
            return project(self.plan, horizon, self.settings.valuation.delay, closed=closed)
        raise InputError(*problems.found)

    @property
    def is_open(self) -> bool:
        if isinstance(self.plan, CashFlowPlan):
            return self.plan.schedule.group is not self.plan.schedule.closed
        return self.plan.entrants is not None

    @property
    def rules(self) -> FundRules:
        settings, until = self.settings, self.settings.contributions.pay_outside_until
        return FundRules(
            assets=settings.fund.assets or 0.0,
            contributions=settings.contributions,
            timing=settings.valuation.delay,
            outside_years=round((until - self.date).days / 365.25, 2) if until else 0,
            account_limit=settings.fund.tax.account_limit if settings.fund.tax else 0.0,
        )


def read_inputs(data: Mapping[str, Any], file: Path, to_run: bool, market: Market | None = None) -> Inputs:
    """With `to_run`, what a run needs is required too. A variant is given its study's `market`."""
    settings, invalid, dropped = parse_what_is_valid(data, file)
    problems, sources = Problems(file), Sources(file.parent)
    sources.record(file)
    # Stand-ins for missing settings, so that the other checks can go on.
    when, rate, holdings, behaving = date.today(), 0.05, None, None
    plan: Plan | CashFlowPlan | None = None
    with problems.gather():
        when = required(settings.valuation_date, "valuation_date", "2025-12-31")
    with problems.gather():
        rate = required(settings.valuation.discount_rate, "valuation.discount_rate", "0.06")
    with problems.gather("scenarios.file" if settings.scenarios.file else "scenarios.economy"):
        market = market or read_market(settings.scenarios, sources)
    trends = {}
    for name in ("trend", "medicare_trend", "premium_trend"):
        with problems.gather(f"valuation.{name}"):
            if given := getattr(settings.valuation, name):
                trends[name] = read_trend(given, sources, when)
    if settings.plan and settings.cash_flows:
        problems.add("[plan] and [cash_flows] are both given", "keep one", where="cash_flows")
    elif settings.cash_flows:
        with problems.gather("cash_flows"):
            plan = _cash_flow_plan(
                settings,
                Basis(
                    when,
                    rate,
                    trends.get("trend"),
                    settings.valuation.delay,
                    settings.valuation.method == "entry_age",
                ),
                sources,
            )
    elif settings.plan:
        claims = trends.get("trend") or (market.mean_trend if market else (0.0,))
        own_trends = StudyTrends(claims, trends.get("medicare_trend", claims), trends.get("premium_trend"))
        with problems.gather("plan"):
            plan = read_plan(settings.plan, own_trends, sources, when)
            if settings.behavior:
                plan, behaving = with_behavior(plan, settings.behavior, own_trends, sources, when.year)
            if settings.experience and market:
                check_uncertainty(plan, settings.experience, problems)
                market = replace(market, draws_levels=True)
    else:
        problems.add("the study has no plan", "add a [plan] or a [cash_flows] section", where="plan")
    plan_claims = None
    if settings.claims and plan and market and settings.valuation_date:
        with problems.gather("claims"):
            plan, plan_claims = with_claims(plan, settings.claims, sources, when)
            market = replace(market, draws_claims=bool(settings.claims.distribution))
    _check_sections(settings, plan, to_run, problems)
    if market:
        holdings = _holdings(settings, market, problems)
        if to_run and holdings:
            with problems.gather():
                check_memory(settings, market, len(holdings.mixes))
        if to_run and market.economy and abs((market.economy.date - when).days) > 370:
            sources.note(
                f"The economy's yields are those of {market.economy.date}, but the valuation date is {when}"
            )
    with problems.gather("report.logo"):
        if logo := settings.report.located(file.parent).logo:
            sources.record(logo)
    if market:
        _check_horizons(settings, market, problems)
    # What follows only from leaving out an invalid setting is not another problem.
    found = [*invalid, *(p for p in problems.found if not _follows_from(p, dropped, file))]
    variants = {}
    for name, changes in settings.variants.items():
        own = Problems(file)
        if name == BASE_NAME or not name.strip():
            own.add(f"a variant cannot be named '{name}'", "rename it")
        with own.gather():
            variants[name] = read_inputs(variant_data(data, changes), file, to_run, market)
            for path in variants[name].sources.paths:
                sources.record(path)
        found += [_in_variant(name, problem) for problem in own.found if problem not in found]
    if found:
        raise InputError(*dict.fromkeys(found))
    assert plan is not None and market is not None
    return Inputs(
        settings, file, sources, when, rate, plan, market, holdings, to_run, variants, behaving, plan_claims
    )


def _in_variant(name: str, problem: Problem) -> Problem:
    return replace(problem, where=", ".join(filter(None, (f"variants.{name}", problem.where))))


def _check_horizons(settings: StudySettings, market: Market, problems: Problems) -> None:
    search = settings.search
    for key, years in (
        ("robustness.solvency_years", settings.robustness.solvency_years),
        ("search.run_out_years", search.run_out_years if search else None),
    ):
        if years and years > market.years:
            message = f"{years} years is beyond the horizon of {market.years}"
            problems.add(message, "shorten it, or raise scenarios.years", where=key)
    if search and market.stored is not None and market.stored.count < 2:
        problems.add("one scenario cannot both choose a mix and test it", "remove [search]", where="search")


def _follows_from(problem: Problem, dropped: list[str], file: Path) -> bool:
    if problem.file != file:
        return "valuation_date" in dropped and "not at" in problem.message
    stands_in = {"plan.streams": "plan.costs", "cash_flows": "plan"}
    keys = [*dropped, *(stands_in[key] for key in dropped if key in stands_in)]
    return any(f"{problem.where}.".startswith((f"{key}.", f"{key}[")) for key in keys)


def _cash_flow_plan(settings: StudySettings, basis: Basis, sources: Sources) -> CashFlowPlan:
    assert settings.cash_flows is not None
    for name in NEED_A_CENSUS:
        if name in settings.valuation.model_fields_set:
            raise bad_input("this setting needs a census", "remove it", where=f"valuation.{name}")
    return read_cash_flows(settings.cash_flows, basis, sources)


def _check_sections(
    settings: StudySettings, plan: Plan | CashFlowPlan | None, to_run: bool, problems: Problems
) -> None:
    policy = settings.contributions
    on_pay = settings.robustness.solvency_basis == "pay"
    needs: list[tuple[Any, str, str]] = []
    if to_run:
        needs += [
            (settings.fund.assets, "fund.assets", "25_000_000 under [fund]"),
            (policy.policy, "contributions.policy", '"actuarial" under [contributions]'),
            (
                settings.allocation.current,
                "allocation.current",
                "{ us_large = 0.6, core_bonds = 0.4 } under [allocation]",
            ),
        ]
    if settings.robustness.expense_ceiling is not None and settings.accounting is None:
        problems.add(
            "there is no expense without [accounting]", "remove it", where="robustness.expense_ceiling"
        )
    if on_pay and isinstance(plan, Plan) and not plan.entrants and not plan.members["pay"].gt(0).any():
        problems.add("the plan has no payroll", 'use "dollars"', where="robustness.solvency_basis")
    if isinstance(plan, CashFlowPlan):
        for name in sorted({"experience", "behavior"} & settings.model_fields_set):
            problems.add("this section needs a census", "remove it, or use a [plan]", where=name)
        if settings.accounting:
            needs.append(
                (settings.accounting.recognition_years, "accounting.recognition_years", "7 (see the report)")
            )
        if policy.rate or policy.member_rate or policy.floor or policy.cap is not None or on_pay:
            needs.append(
                (plan.schedule.group.payroll[0] or None, "cash_flows.reported.payroll", "80_000_000")
            )
    for value, key, example in needs:
        with problems.gather():
            required(value, key, example)


def _holdings(settings: StudySettings, market: Market, problems: Problems) -> Holdings | None:
    allocation, fund, classes = settings.allocation, settings.fund, market.classes
    named = {
        "allocation.current": allocation.current or {},
        "allocation.classes": allocation.classes or (),
        "allocation.risky": allocation.risky or (),
        **{f"allocation.mixes.{name}": weights for name, weights in allocation.mixes.items()},
        **{
            f"allocation.glide_paths.{name}.triggers[{number}]": row.weights or {}
            for name, path in allocation.glide_paths.items()
            for number, row in enumerate(path.triggers, 1)
        },
        "robustness.illiquid": settings.robustness.illiquid or (),
        "fund.fees": fund.fees if isinstance(fund.fees, dict) else {},
        "fund.tax.classes": fund.tax.classes if fund.tax else {},
    }
    before = len(problems.found)
    for key, names in named.items():
        for name in names:
            with problems.gather(key):
                as_mask([name], classes)
    if allocation.current is None or len(problems.found) > before:
        return None
    current = as_vector(allocation.current, classes)
    is_risky = as_mask(allocation.risky or set(classes) - market.today.bond_classes, classes)
    with problems.gather("allocation.risky"):
        ladder = Ladder.of(current, is_risky, classes)
        mixes = ladder_mixes(ladder, allocation.ladder, current, float(current @ is_risky))
        taken = {mix.name for mix in mixes} | {
            FRONTIER_NAME.format(n + 1) for n in range(allocation.frontier_mixes)
        }
        taken |= settings.search.names if settings.search else set()
        for key, own in (("mixes", set(allocation.mixes)), ("glide_paths", set(allocation.glide_paths))):
            for name in sorted(taken & own):
                problems.add(f"another mix is named '{name}'", "rename this one", where=f"allocation.{key}")
            taken |= own
        paths = {name: path.resolved(ladder, classes) for name, path in allocation.glide_paths.items()}
        mixes += [Mix(name, as_vector(weights, classes), "own") for name, weights in allocation.mixes.items()]
        held = np.vstack([*(mix.weights for mix in mixes), *(path.weights for path in paths.values())])
        available = as_mask(allocation.classes or classes, classes) | held.any(axis=0)
        with problems.gather("allocation.limits"):
            allocation.limits.check(np.array(classes)[available].tolist(), current[available])
        for name in (settings.accounting.mixes or ()) if settings.accounting else ():
            if name not in taken:
                fix = f"use one of: {', '.join(sorted(taken))}"
                problems.add(f"no mix is named '{name}'", fix, where="accounting.mixes")
        return Holdings(current, is_risky, available, ladder, mixes, paths)
    return None
