"""A health reimbursement account, and the [behavior] section of a study file."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from esg.common.arrays import Floats
from esg.common.settings import Dollars, Rate, Settings


class AccountSettings(Settings):
    allowance: Dollars = Field(gt=0)
    """The most that a retiree may draw in a year. The model's draws are shares of it."""
    balance: Dollars = 0.0
    """The opening balance of a future retiree, and of one whose own is not in the history."""
    credit: Dollars = 0.0
    """Added at the start of each year."""
    interest: Rate = 0.0
    """Credited on what is left at each year's end."""
    growth: Rate = 0.0
    """The yearly rise in the allowance, the credit and future retirees' opening balance."""
    plan_pays: Literal["draws", "shortfall"] = "draws"
    """The plan pays draws until the account is empty; or, if the account is the member's own, those after."""

    def payments(self, shares: Floats, balances: Floats) -> Floats:
        """What the plan pays [year, member], before growth, for these shares drawn [year, member].

        available = last balance x (1 + interest) / (1 + growth) + credit
        """
        balance, paid = np.where(np.isnan(balances), self.balance, balances), np.empty(shares.shape)
        for year, share in enumerate(shares):
            wanted, available = share * self.allowance, balance + self.credit
            drawn = np.minimum(wanted, available)
            paid[year] = drawn if self.plan_pays == "draws" else wanted - drawn
            balance = (available - drawn) * (1 + self.interest) / (1 + self.growth)
        return paid


class BehaviorSettings(Settings):
    model: str
    """The behavior.json that `alm behavior` wrote."""
    plan_costs: dict[str, Annotated[float, Field(ge=0, le=5)]] = Field(default_factory=dict)
    """Each plan's cost as a multiple of the study's, such as `{ PPO = 1.05, HMO = 0.85 }`."""
    account: AccountSettings | None = None
    """A health reimbursement account for each retiree, on top of the plan's other benefits."""
