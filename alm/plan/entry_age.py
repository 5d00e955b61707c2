"""Entry age normal, level percent of pay.

For each cohort, k = PV(benefits at entry) / PV(pay at entry); service cost = k x pay; and
liability = PV(benefits) - k x PV(future pay). Pay runs back and forward on the salary scale, so its level
cancels, and the liability is linear in the cost index: one set of flows serves every scenario.
"""

from dataclasses import dataclass

import numpy as np

from alm.plan.projection import Attribution, average
from esg.common.arrays import Floats, Ints


@dataclass(frozen=True)
class EntryAge:
    years: Floats  # when each payment year's flows fall
    benefits: Floats  # [t, cost index, payment year], as in the projection
    hired: Ints  # [cohort]
    entry_benefits: Floats  # [cohort, cost index, payment year], for one life at hire
    entry_pay: Floats  # [cohort, payment year], for one life at hire
    pay: Floats  # [cohort, payment year], for the whole cohort from today, in the same units

    def __call__(self, rate: float) -> Attribution:
        dates = np.arange(len(self.benefits))
        discount = (1 + rate) ** -self.years
        columns = np.searchsorted(self.years, dates)
        # Shares of the cohort's pay at entry; both are valued at the same date, which cancels.
        shares = average(self.pay * discount, (self.entry_pay @ discount)[:, None])
        to_come = np.cumsum(shares[:, ::-1], axis=1)[:, ::-1]
        hired = self.hired <= dates[:, None]
        unearned, accruing = (
            np.tensordot(weights[:, columns].T * hired, self.entry_benefits, axes=1)
            for weights in (to_come, shares)
        )
        return Attribution(self.benefits - unearned, accruing)
