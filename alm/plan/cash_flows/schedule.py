"""Completed payments as a projection, from the report's date or a later one."""

from dataclasses import dataclass, replace

import numpy as np

from alm.plan.cash_flows.accrual import repeated
from alm.plan.cash_flows.groups import Runout
from alm.plan.projection import Attribution, Projection, average
from alm.plan.trend import CostIndex
from esg.common.arrays import Floats

YEARS = 240
_AHEAD = 125  # payment years kept past the horizon


@dataclass(frozen=True)
class Schedule:
    """Entry age multiplies the unearned payments by ((1 + rate) / (1 + i))^lead.

    The lead is how far future pay lies, in years, beyond the middle of its earners' careers. It makes the
    attribution move with the discount rate i, as it does on a census.
    """

    index: CostIndex
    timing: float
    rate: float
    closed: Runout
    group: Runout  # open, if the plan is
    lead: float

    def with_lead(self, lead: float) -> "Schedule":
        return replace(self, lead=lead)

    def _unearned_share(self, rate: float) -> float:
        return ((1 + self.rate) / (1 + rate)) ** self.lead

    def liability(self, rate: float) -> float:
        """Under entry age, at the report's date."""
        flows = self.closed.benefits[0] - self._unearned_share(rate) * self.closed.entry_age[0]
        return float(flows * self.index.path(0, YEARS) @ (1 + rate) ** -(np.arange(YEARS) + self.timing))

    def projection(
        self, horizon: int, elapsed: float, trend: tuple[float, ...] | None, *, closed: bool
    ) -> Projection:
        """Between anniversaries, dollars are interpolated. `trend` then replaces the embedded one."""
        group, width = self.closed if closed else self.group, horizon + _AHEAD
        embedded = self.index.path(0, YEARS)
        whole, part = int(elapsed), elapsed % 1

        def later(dollars: Floats) -> Floats:
            first, second = (dollars[n : n + horizon + 2, n : n + width] for n in (whole, whole + 1))
            return (1 - part) * first + part * second

        level = later(np.tile(embedded, (YEARS, 1)))[0]
        level /= level[0]
        benefits, unit_credit, entry_age = (
            later(np.triu(flows) * embedded) / level
            for flows in (group.benefits, group.unit_credit, group.entry_age)
        )
        accrued = benefits - unit_credit

        def attribution(flows: Floats) -> Attribution:
            # A payment is wholly earned in its own year.
            next_year = flows[1:] + np.eye(horizon + 1, width) * benefits[:-1]
            return Attribution(flows[:-1, None], (next_year - flows[:-1])[:, None])

        staying = (
            repeated(average(self.closed.payroll, self.closed.payroll[:1]), 0.0) * group.payroll[:, None]
        )
        payroll = np.triu(np.tile(group.payroll, (YEARS, 1))) if group is self.closed else staying
        return Projection(
            self.timing,
            past=0,
            indexes=(CostIndex(trend or tuple((level[1:] / level[:-1] - 1).tolist())),),
            benefits=benefits[:-1, None],
            unit_credit={"exit": attribution(accrued), "full_eligibility": attribution(accrued)},
            entry_age=lambda rate: attribution(benefits - self._unearned_share(rate) * entry_age),
            payroll=later(payroll)[:-1],
            workforce=None,
            by_status={},
            by_stream={},
        )
