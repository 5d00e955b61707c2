"""The trust on the actuary's assumptions and fixed returns."""

import numpy as np
import pandas as pd

from alm.fund.investments import Investments
from alm.fund.roll_forward import Obligations, roll_forward
from alm.plan.projection import Projection
from alm.study.inputs import Inputs
from alm.study.valuation import Valuation


def assets_at_fixed_returns(inputs: Inputs, projection: Projection) -> pd.DataFrame:
    """Columns `group` (closed, and open if the plan is), `return` (after fees and tax), `year`, `assets`,
    and `short`, which marks years in which the trust could not pay."""
    years, rates = projection.horizon, np.array(inputs.settings.report.fixed_returns)
    groups = (
        {"closed": inputs.project(years, closed=True), "open": projection}
        if inputs.is_open
        else {"closed": projection}
    )
    expenses = inputs.settings.fund.expenses * np.exp(
        inputs.market.today.inflation_outlook.log_mean_index()[: years + 1]
    )
    frames = []
    for group, projected in groups.items():
        expected = Valuation(inputs, projected).expected
        lines = (
            expected.accrued_liability,
            expected.service_cost,
            expected.benefits,
            expected.payroll,
            expenses,
        )
        owed = Obligations(inputs.discount_rate, *(np.outer(line, np.ones(len(rates))) for line in lines))
        paths = roll_forward(inputs.rules, owed, Investments(np.tile(rates, (years, 1))))
        for rate, assets, short in zip(rates, paths.assets.T, paths.short.T, strict=True):
            columns = {"year": np.arange(years + 1), "assets": assets, "short": np.append(False, short)}
            frames.append(pd.DataFrame({"group": group, "return": rate, **columns}))
    return pd.concat(frames, ignore_index=True)
