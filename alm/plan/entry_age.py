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
        later = self.pay[:, columns[-1] + 1 :] @ discount[columns[-1] + 1 :]
        each = (self.pay[:, columns] * discount[columns]).T
        to_come = np.cumsum(each[::-1], axis=0)[::-1] + later
        # As shares of the cohort's pay at entry; both are valued at the same date, which cancels.
        scale = average(np.ones(1), self.entry_pay @ discount) * (self.hired <= dates[:, None])
        unearned, accruing = np.tensordot(np.array([to_come, each]) * scale, self.entry_benefits, axes=1)
        return Attribution(self.benefits - unearned, accruing)
