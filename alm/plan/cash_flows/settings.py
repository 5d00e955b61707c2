"""The [cash_flows] section of a study file."""

from datetime import date
from typing import Literal

from pydantic import Field

from alm.plan.trend import Trend
from esg.common.settings import Dollars, Rate, Settings

Flow = Literal["year", "total", "retirees", "actives", "accrued", "future_service", "entrants", "payroll"]


class Reported(Settings):
    """Figures from the actuary's report, in dollars, at the report's date."""

    liability: Dollars | None = Field(None, gt=0)
    """The total OPEB liability, or the accrued liability under the valuation's method."""
    service_cost: Dollars | None = None
    """For the year that follows, at its start."""
    payroll: Dollars | None = None
    """Covered payroll for the year that follows."""
    assets: Dollars | None = None
    """Market value."""
    discount_rate: Rate | None = None
    """The rate behind these figures. Required with a liability or a service cost."""
    discount_down: Dollars | None = Field(None, gt=0)
    """The liability with the discount rate a point lower."""
    discount_up: Dollars | None = Field(None, gt=0)
    """A point higher."""
    trend_down: Dollars | None = Field(None, gt=0)
    """The liability with trend a point lower."""
    trend_up: Dollars | None = Field(None, gt=0)
    """A point higher."""


class CashFlowSettings(Settings):
    file: str | None = None
    """Payments by year, down rows or across columns."""
    columns: dict[Flow, str] = Field(default_factory=dict)
    """Headings that are not recognized, such as `{ total = "Net benefits" }`."""
    units: Literal["dollars", "thousands", "millions"] | None = None
    """The file's units. The default is dollars, unless the file's text speaks of others."""
    grouped: Literal["total", "each"] | None = None
    """Whether a row such as 2035-2039 holds the years' total or the amount for each."""
    first_year: int | None = None
    """The file's label for the year that follows `report_date`. Earlier rows are passed over."""
    timing: Literal["start", "middle", "end"] | None = None
    """When in the year the actuary takes payments to fall. The default is the valuation's."""
    trend: Trend | None = None
    """The trend built into the payments, from `report_date`. Required."""
    report_date: date | None = None
    """The date of the actuary's figures. The default is the valuation date."""
    open: bool | None = None
    """Whether new hires join the plan. Required unless the file has entrants' payments."""
    growth: Rate = 0.0
    """For an open plan: the yearly change in the number of actives."""
    pay_growth: Rate | None = None
    """For an open plan: general wage growth. Required unless the file has payroll."""
    paid_since_report: Dollars | None = None
    """What was paid in, or paid directly as benefits, since `report_date`. It splits the bridge of assets."""
    reported: Reported = Reported()
    """What the report says, to split the payments and to reconcile to."""
