"""One block of scenarios through the liability, the fund under each mix, and the accounts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from alm.accounting.asc import Asc
from alm.accounting.books import Funded, Statements
from alm.accounting.gasb import Gasb
from alm.allocation.mixes import Mix
from alm.fund.cost import CostParts, cost_discount, cost_parts, price_levels
from alm.fund.investments import class_investments, compound_return
from alm.fund.roll_forward import Obligations, roll_forward
from alm.plan.projection import Projection
from alm.study.inputs import Holdings, Inputs
from alm.valuation.any_rate import EntryAgeAtAnyRate
from alm.valuation.stochastic import discounted_funding_flows, revalue
from esg.common.arrays import Floats
from esg.scenarios import ScenarioSet


@dataclass(frozen=True)
class BlockRun:
    scenarios: ScenarioSet
    liability: Floats  # economic [year, scenario]
    discount: Floats  # for cost [year, scenario]
    returns: Floats  # after fees, before tax [year, class, scenario]
    funds: list[Funded]  # by mix
    costs: list[CostParts]
    statements: dict[int, Statements]  # by the position of each reported mix


class Engine:
    """What every block shares. Calling it is safe from many threads."""

    def __init__(
        self,
        inputs: Inputs,
        holdings: Holdings,
        projection: Projection,
        mixes: Sequence[Mix],
        reported: Sequence[int],
    ) -> None:
        settings = inputs.settings
        self.inputs, self.projection, self.mixes, self.reported = inputs, projection, mixes, reported
        net = class_investments(inputs.market.pilot, settings.fund).after_tax()
        self.expected_returns = np.array([compound_return(mix.weights @ net) for mix in mixes])
        self.return_gaps = self.expected_returns - compound_return(holdings.current @ net)
        self.funding_rates = inputs.discount_rate + self.return_gaps * (
            settings.contributions.funding_rate == "by_mix"
        )
        rates, self._rate_of = np.unique(self.funding_rates, return_inverse=True)
        self._funding_flows = discounted_funding_flows(projection, settings.valuation, rates.tolist())
        self._books: Callable[[ScenarioSet, Sequence[Funded]], list[Statements]] | None = None
        self._booked_return = inputs.discount_rate
        if (accounting := settings.accounting) and reported:
            if accounting.expected_return is not None:
                self._booked_return = accounting.expected_return
            if accounting.standard == "gasb":
                self._books = Gasb(accounting, projection, inputs.rules, EntryAgeAtAnyRate(projection))
            else:
                self._books = Asc(accounting, projection)

    def __call__(self, scenarios: ScenarioSet) -> BlockRun:
        settings, rules = self.inputs.settings, self.inputs.rules
        values = revalue(self.projection, settings.valuation, self._funding_flows, scenarios)
        expenses = settings.fund.expenses * price_levels(scenarios)
        classes, discount = (
            class_investments(scenarios, settings.fund),
            cost_discount(scenarios, settings.cost),
        )
        funds = []
        for mix, rate, at, gap in zip(
            self.mixes, self.funding_rates, self._rate_of, self.return_gaps, strict=True
        ):
            owed = Obligations(
                rate, values.funding[at], values.service_cost[at], values.benefits, values.payroll, expenses
            )
            funds.append(
                Funded(
                    owed, roll_forward(rules, owed, classes.of_mix(mix.weights)), self._booked_return + gap
                )
            )
        costs = [cost_parts(fund.paths, values.economic[-1], discount, rules.timing) for fund in funds]
        books = self._books(scenarios, [funds[mix] for mix in self.reported]) if self._books else []
        statements = dict(zip(self.reported, books, strict=False))
        return BlockRun(scenarios, values.economic, discount, classes.returns, funds, costs, statements)
