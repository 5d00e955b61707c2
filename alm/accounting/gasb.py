"""GASB 74/75 in every scenario and year.

expense = service cost + interest - member contributions - projected earnings + expenses + benefit changes
          + recognized deferrals
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from alm.accounting.books import Funded, Statements, interest, opening_layers, recognized, running_balance
from alm.accounting.crossover import Crossover, single_rate
from alm.accounting.settings import AccountingSettings
from alm.fund.roll_forward import FundRules
from alm.plan.projection import Projection
from alm.valuation.any_rate import EntryAgeAtAnyRate
from alm.valuation.scenario_costs import shifted_views
from alm.valuation.settings import POINT
from esg.common.arrays import Floats
from esg.scenarios import ScenarioSet

INDEX_TENOR = 20.0
INVESTMENT_YEARS = 5.0
_LINES = (
    "discount_rate",
    "service_cost",
    "liability",
    "discount_down",
    "discount_up",
    "trend_down",
    "trend_up",
)


@dataclass(frozen=True)
class Gasb:
    settings: AccountingSettings
    projection: Projection
    rules: FundRules
    entry_age: EntryAgeAtAnyRate

    def __call__(self, scenarios: ScenarioSet, funds: Sequence[Funded]) -> list[Statements]:
        lines = np.empty((len(_LINES), len(funds), scenarios.years + 1, scenarios.count))
        indexes = scenarios.municipal.par_yields([INDEX_TENOR])[:, 0]
        for view, *trended in shifted_views(self.projection, scenarios, (0, -POINT, POINT)):
            year, index = view.year, indexes[view.year]
            benefits = view.payments(self.projection.benefits[year])
            crossover = Crossover(self.projection, self.rules, year, benefits, funds[0].owed)
            rates = lines[0, :, year]
            for rate, fund in zip(rates, funds, strict=True):
                positions = crossover.positions(fund)
                rate[:] = single_rate(benefits, positions, fund.expected_return, index, self.rules.timing)
            lines[1, :, year] = self.entry_age.service_cost(view, rates)
            lines[2:5, :, year] = self.entry_age.liability(view, np.add.outer([0, -POINT, POINT], rates))
            lines[5:, :, year] = [self.entry_age.liability(other, rates) for other in trended]
        return [
            self._statements(dict(zip(_LINES, lines[:, mix], strict=True)), fund)
            for mix, fund in enumerate(funds)
        ]

    def _periods(self, years: int) -> Floats:
        if self.settings.recognition_years or self.projection.workforce is None:
            return np.full(years, self.settings.recognition_years or 1.0)
        return np.maximum(self.projection.workforce.remaining_service[:years], 1)

    def _statements(self, lines: dict[str, Floats], fund: Funded) -> Statements:
        timing, assets = self.projection.timing, fund.paths.assets
        liability, service_cost = lines["liability"], lines.pop("service_cost")[:-1]
        benefits, expenses = fund.owed.benefits[:-1], fund.owed.expenses[:-1]
        charged = interest(lines["discount_rate"][:-1], liability[:-1] + service_cost, -benefits, timing)
        liability_loss = np.diff(liability, axis=0) - service_cost - charged + benefits
        projected = interest(fund.expected_return, assets[:-1], fund.net_flows, timing)
        investment_loss = projected - fund.earnings
        periods = self._periods(len(benefits))
        opening, from_opening = opening_layers(self.settings.deferrals, periods[0], len(benefits))
        deferrals = (
            from_opening + recognized(liability_loss, periods) + recognized(investment_loss, INVESTMENT_YEARS)
        )
        change = self.settings.benefit_change * np.eye(len(benefits), 1)
        expense = service_cost + charged - fund.paths.from_members - projected + expenses + change + deferrals
        return Statements(
            balances={
                **lines,
                "assets": assets,
                "net_liability": liability - assets,
                "deferred": running_balance(opening, liability_loss + investment_loss - deferrals),
            },
            flows={
                "service_cost": service_cost,
                "interest": charged,
                "expected_return": projected,
                "liability_loss": liability_loss,
                "investment_loss": investment_loss,
                "recognized": deferrals,
                "expense": expense,
            },
        )
