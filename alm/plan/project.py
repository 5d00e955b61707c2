"""Project a census once, a generation at a time, for every later valuation date."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from alm.plan.bands import OLDEST
from alm.plan.careers import Careers, Exits, follow_careers, list_exits
from alm.plan.entry_age import EntryAge
from alm.plan.payments import Generation, Leavers, expected_payments
from alm.plan.plan import Plan
from alm.plan.projection import Attribute, Attribution, Projection, Workforce, average
from esg.common.arrays import Floats, Ints

_KINDS: tuple[Attribute, ...] = ("exit", "full_eligibility")
_STATUS_LABELS = defaultdict(lambda: "Retirees and dependents", active="Actives", deferred="Deferred members")
_PERSONS = {"deferred": "retiree", "retired": "retiree", "disabled": "retiree"}


@dataclass(frozen=True)
class _Cohorts:
    careers: Careers
    count: Floats  # today's actives; for future hires, their share of that year's hires
    pay: Floats  # per person: today's, or at a later hire


def project(plan: Plan, horizon: int, timing: float, *, closed: bool = False) -> Projection:
    """With `closed`, new hires are left out."""
    cells = _cohort_cells(plan, 0 if closed else horizon)
    past = -int(cells["hired"].min()) if len(cells) else 0
    totals = _Totals(plan, horizon, past)
    generations = list(_generations(plan, cells, horizon, timing))
    hires = _hires(generations, horizon, plan.entrants.growth if plan.entrants else 0.0)
    for cohorts in generations:
        totals.add_actives(cohorts, cohorts.count * hires[np.maximum(cohorts.careers.hired, 0)])
    inactive = plan.members[plan.members["status"] != "active"]
    for (group, status, sex, age, spouse_age), rows in inactive.groupby(
        ["group", "status", "sex", "age", "spouse_age"]
    ):
        years = np.arange(OLDEST + 1 - min(age, spouse_age))
        totals.add_inactives(Generation(plan.terms[group], sex, age, spouse_age, years, timing), status, rows)
    return totals.projection(timing)


def _cohort_cells(plan: Plan, last_hire: int) -> pd.DataFrame:
    actives = plan.members[plan.members["status"] == "active"]
    parts = [actives.assign(hired=-actives["service"])]
    if plan.entrants:
        profile = plan.entrants.profile
        for year in range(1, last_hire + 1):
            pay = profile["share"] * profile["pay"] * (1 + plan.pay_growth) ** year
            group, age = plan.entrants.group, profile["age"] - year
            parts.append(profile.assign(group=group, age=age, hired=year, count=profile["share"], pay=pay))
    return pd.concat(parts).groupby(["group", "sex", "age", "hired"], as_index=False)[["count", "pay"]].sum()


def _generations(plan: Plan, cells: pd.DataFrame, horizon: int, timing: float) -> Iterator[_Cohorts]:
    for (group, sex, age), rows in cells.groupby(["group", "sex", "age"]):
        terms, hired, count = plan.terms[group], rows["hired"].to_numpy(), rows["count"].to_numpy()
        spouse_age = age + terms.spouse_older_by[sex]
        years = np.arange(hired.min(), min(OLDEST + 1 - min(age, spouse_age), horizon + OLDEST + 1))
        careers = follow_careers(Generation(terms, sex, age, spouse_age, years, timing), hired)
        yield _Cohorts(careers, count, rows["pay"].to_numpy() / count)


def _hires(generations: list[_Cohorts], horizon: int, growth: float) -> Floats:
    """The number hired in each year to keep the workforce on its path. Entry 0 is 1, for today's actives."""
    staying = np.zeros((horizon + 1, horizon + 1))  # [year of hire, year]
    for cohorts in generations:
        careers, years = cohorts.careers, cohorts.careers.lives.years
        shown = (years >= 0) & (years <= horizon)
        cells = np.maximum(careers.hired, 0)[:, None], years[shown]
        np.add.at(staying, cells, cohorts.count[:, None] * careers.from_today[:, shown])
    hires = np.ones(horizon + 1)
    for year in range(1, horizon + 1):
        hires[year] = max(staying[0, 0] * (1 + growth) ** year - hires[:year] @ staying[:year, year], 0)
    return hires


class _Totals:
    def __init__(self, plan: Plan, horizon: int, past: int) -> None:
        self.past, self.dates = past, np.arange(horizon + 1)
        self.years = np.arange(-past, horizon + OLDEST + 1)
        self.indexes = tuple(dict.fromkeys(s.index for terms in plan.terms.values() for s in terms.streams))
        flows = len(self.dates), len(self.indexes), len(self.years)
        self.inactive, self.benefits = np.zeros(flows[1:]), np.zeros(flows)
        self.accrued = {kind: np.zeros(flows) for kind in _KINDS}
        self.accruing = {kind: np.zeros(flows) for kind in _KINDS}
        self.by_status = {
            label: np.zeros(flows[1:]) for label in ("Actives", "Deferred members", _STATUS_LABELS[""])
        }
        self.by_stream: dict[str, Floats] = defaultdict(lambda: np.zeros(flows[1:]))
        # [t, year], for those hired by t
        self.payroll, self.actives, self.work, self.inactives = np.zeros(
            (4, len(self.dates), len(self.years))
        )
        self.waits = {kind: np.zeros((2, len(self.dates))) for kind in _KINDS}  # years to go, and lives
        self.cohorts: list[tuple[Ints, Floats, Floats, Floats]] = []

    def _span(self, lives: Generation) -> slice:
        return slice(self.past + lives.years[0], self.past + lives.years[-1] + 1)

    def _by_index(self, lives: Generation, payments: Floats) -> Floats:
        return (
            np.array([[s.index == index for s in lives.terms.streams] for index in self.indexes], float)
            @ payments
        )

    def _add_todays(self, lives: Generation, status: str, payments: Floats) -> None:
        self.by_status[_STATUS_LABELS[status]][:, self._span(lives)] += self._by_index(lives, payments)
        for stream, paid in zip(lives.terms.streams, payments, strict=True):
            self.by_stream[stream.name][self.indexes.index(stream.index), self._span(lives)] += paid

    def add_inactives(self, lives: Generation, status: str, rows: pd.DataFrame) -> None:
        service, count = rows["service"].to_numpy(), rows["count"].to_numpy()
        now, every = np.zeros(len(rows), dtype=int), np.ones(len(rows), dtype=bool)
        deferred = status == "deferred"
        leavers = Leavers(
            alive=now,
            mid_year=~every,
            start=np.maximum(lives.terms.deferred_start[service] - lives.age, 0) if deferred else now,
            service=service,
            disabled=every & (status == "disabled"),
            enrolled=every & (not deferred),
            spouse=rows["spouse"].to_numpy(),
        )
        payments, alive = expected_payments(lives, leavers, _PERSONS.get(status, status))
        total = np.tensordot(count, payments, axes=1)
        self.inactive[:, self._span(lives)] += self._by_index(lives, total)
        self._add_todays(lives, status, total)
        if status not in ("spouse", "child"):
            self.inactives[:, self._span(lives)] += count @ alive

    def add_actives(self, cohorts: _Cohorts, count: Floats) -> None:
        from scipy.sparse import csr_array  # slow to load, and an error in a study file should not wait

        careers, lives = cohorts.careers, cohorts.careers.lives
        span, exits = self._span(lives), list_exits(careers)
        hired = careers.hired <= self.dates[:, None]
        at_work = careers.from_today * count[:, None]
        self.actives[:, span] += hired @ at_work
        self.work[:, span] += hired @ (at_work * careers.worked)
        self.payroll[:, span] += (hired * cohorts.pay) @ (at_work * careers.worked * careers.pay)

        payments, alive = expected_payments(lives, exits.outcomes)
        flows = self._by_index(lives, payments)
        rows = np.arange(len(exits.cohort))
        leaving = exits.from_today * count[exits.cohort]
        gather = csr_array((leaving, (exits.outcome, rows)), shape=(len(flows), len(rows)))

        def flows_of(shares: Floats) -> Floats:
            """Sum the exits' payments, given each one's share [exit, t]."""
            return np.tensordot((gather @ shares).T, flows, axes=1)

        service = self.dates - careers.hired[exits.cohort][:, None]
        in_plan = (service >= 0).astype(float)
        self.benefits[:, :, span] += flows_of(in_plan)
        self.inactives[:, span] += (gather @ in_plan).T @ alive
        self._add_todays(lives, "active", np.tensordot(gather @ in_plan[:, 0], payments, axes=1))
        for kind, needed in zip(_KINDS, (exits.service, exits.full_eligibility), strict=True):
            earned, next_year = (_earned(service + more, needed) * in_plan for more in (0, 1))
            self.accrued[kind][:, :, span] += flows_of(earned)
            self.accruing[kind][:, :, span] += flows_of(next_year - earned)
            to_go = np.maximum(needed[:, None] - service, 0) * in_plan
            self.waits[kind] += [leaving @ to_go, leaving @ (to_go > 0)]
        self._add_entry_age(careers, exits, flows, at_work)

    def _add_entry_age(self, careers: Careers, exits: Exits, flows: Floats, at_work: Floats) -> None:
        span, cohorts = self._span(careers.lives), len(careers.hired)
        chances = np.zeros((cohorts, len(flows)))
        np.add.at(chances, (exits.cohort, exits.outcome), exits.from_entry)
        benefits = np.zeros((cohorts, *self.inactive.shape))
        benefits[:, :, span] = np.tensordot(chances, flows, axes=1)
        entry_pay, pay = np.zeros((2, cohorts, len(self.years)))
        entry_pay[:, span] = careers.from_entry * careers.worked * careers.pay
        pay[:, span] = at_work * careers.worked * careers.pay
        self.cohorts.append((careers.hired, benefits, entry_pay, pay))

    def projection(self, timing: float) -> Projection:
        to_come = self.years >= self.dates[:, None]
        unpaid = to_come[:, None, :]
        benefits = (self.benefits + self.inactive) * unpaid
        none = np.zeros(0, int), np.zeros((0, *self.inactive.shape)), *np.zeros((2, 0, len(self.years)))
        hired, entry_benefits, entry_pay, pay = (
            np.concatenate(part) for part in zip(none, *self.cohorts, strict=True)
        )
        actives, inactives = (
            lives[self.dates, self.past + self.dates] for lives in (self.actives, self.inactives)
        )
        return Projection(
            timing,
            self.past,
            self.indexes,
            benefits,
            unit_credit={
                kind: Attribution((self.accrued[kind] + self.inactive) * unpaid, self.accruing[kind] * unpaid)
                for kind in _KINDS
            },
            entry_age=EntryAge(
                self.years.astype(float) + timing, benefits, hired, entry_benefits, entry_pay, pay
            ),
            payroll=self.payroll[:, self.past :],
            workforce=Workforce(
                actives,
                inactives,
                remaining_service=average((self.work * to_come).sum(axis=1), actives + inactives),
                service_to_retirement=average(*self.waits["exit"]),
                service_to_full_eligibility=average(*self.waits["full_eligibility"]),
                inactive_life_expectancy=average((self.inactives * to_come).sum(axis=1), actives + inactives),
            ),
            by_status=self.by_status,
            by_stream=dict(self.by_stream),
        )


def _earned(service: Ints, needed: Floats) -> Floats:
    """The share of each exit's benefit that unit credit gives to past service: [exit, t]."""
    return np.where(service >= needed[:, None], 1.0, service / np.maximum(needed, 0.5)[:, None])
