"""GASB's single discount rate: the trust pays today's members for as long as it can, at the expected return,
and the rest is discounted at the 20-year municipal index."""

from dataclasses import dataclass

import numpy as np

from alm.accounting.books import Funded, equivalent_rate
from alm.fund.contributions import Contributions, Position
from alm.fund.roll_forward import FundRules
from alm.plan.projection import Projection, average
from esg.common.arrays import Floats


def next_position(position: Floats, net_flows: Floats, rate: float, timing: float) -> Floats:
    return position * (1 + rate) + net_flows * (1 + rate) ** (1 - timing)


def single_rate(benefits: Floats, positions: Floats, expected: float, index: Floats, timing: float) -> Floats:
    """From projected benefits and opening net positions, each [years ahead, scenario]."""
    times = np.arange(len(benefits)) + timing
    benefits = np.maximum(benefits, 0)
    covered = np.clip(positions * (1 + expected) ** timing, 0, benefits)
    rest = (benefits - covered) * np.exp(-np.outer(times, np.log1p(index)))
    on_trust, on_index = (1 + expected) ** -times @ covered, rest.sum(axis=0)
    share = average(on_index, on_trust + on_index)
    return equivalent_rate(benefits, on_trust + on_index, timing, expected + share * (index - expected))


@dataclass(frozen=True)
class Crossover:
    projection: Projection
    rules: FundRules

    def _payrolls(self, year: int, ahead: int) -> tuple[Floats, Floats]:
        """Payroll of today's members and of everyone, as multiples of this year's: [years ahead]."""
        payroll = self.projection.payroll
        whole = np.diagonal(payroll)
        growth = whole[-1] / whole[-2] if whole[-2] else 0.0
        whole = np.concatenate([whole, whole[-1] * growth ** np.arange(1, ahead + 1)])[year : year + ahead]
        current = payroll[year, year : year + ahead]
        is_open = payroll[-1].sum() > payroll[0].sum()
        return average(current, current[:1]), average(whole if is_open else current, current[:1])

    def positions(self, year: int, benefits: Floats, fund: Funded) -> Floats:
        """The net position at the start of each year ahead, for members at `year`: [years ahead, scenario].

        The contribution policy runs on, but future hires' contributions count only above their service cost.
        """
        owed, timing, settings = fund.owed, self.rules.timing, self.rules.contributions
        current, everyone = self._payrolls(year, len(benefits))
        discount = (1 + owed.rate) ** -np.arange(len(benefits), dtype=float)
        to_fund = discount @ benefits * (1 + owed.rate) ** -timing - owed.liability[year]
        service_cost = np.outer(average(current, np.array(discount @ current)), to_fund)
        hires_cost = np.outer(np.maximum(everyone - current, 0), owed.service_cost[year])
        hires_due = hires_cost * (1 + owed.rate) ** timing
        payroll = np.outer(everyone, owed.payroll[year])
        hires_share = average(np.maximum(everyone - current, 0), everyone)
        expenses = owed.expenses[year] * np.clip(average(benefits, benefits[:1]), 0, 1)
        # Existing layers are taken as one, paid off over a full period.
        layered = settings.amortization == "layered"
        policy = Contributions(
            settings.model_copy(update={"amortization": "closed"}) if layered else settings, owed.rate, timing
        )
        target = settings.pay_outside_until_funded
        # Benefits paid with no plan to fund them are not contributions to the trust.
        prefunds = settings.policy != "pay_as_you_go"
        outside = fund.paths.pays_outside[min(year, len(fund.paths.pays_outside) - 1)] & prefunds
        last_outside = self.rules.outside_years if settings.pay_outside_until else np.inf
        positions = np.empty_like(benefits)
        position, liability = fund.paths.assets[year], owed.liability[year]
        for ahead, paid in enumerate(benefits):
            positions[ahead] = position
            if target is not None:
                outside = outside & (position < target * liability)
            direct = paid * outside * (year + ahead < last_outside)
            facts = (
                liability - position,
                service_cost[ahead] + hires_cost[ahead],
                payroll[ahead],
                expenses[ahead],
            )
            received = policy(Position(ahead if layered else year + ahead, *facts, direct))
            if settings.member_rate:
                received = received + settings.member_rate * payroll[ahead]
            received = received - np.minimum(
                hires_due[ahead], received * (1 if settings.rate is None else hires_share[ahead])
            )
            position = next_position(
                position, received + direct - paid - expenses[ahead], fund.expected_return, timing
            )
            liability = next_position(liability + service_cost[ahead], -paid, owed.rate, timing)
        return positions
