"""`alm reserve`: unpaid claims from a triangle, or from individual claims."""

import math
from datetime import date
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import App, Parameter

from alm.cli.claim_output import number, numbers, publish
from alm.cli.options import DayFirst, Flag, Repeated
from esg.common.errors import bad_input

reserve = App(name="reserve", help="Estimate unpaid claims, from a triangle or from each claim.")
Period = Literal["month", "quarter", "year"]
Seed = Annotated[int, Parameter(help="The seed of the random numbers.")]
_MOST_TRIALS = 2000


@reserve.command
def triangle(
    file: Path,
    /,
    *,
    out: Path,
    cumulative: Flag = False,
    incremental: Flag = False,
    method: Literal["chain-ladder", "blend", "pmpm", "loss-ratio", "bornhuetter-ferguson"] | None = None,
    members: Path | None = None,
    period: Period | None = None,
    as_of: str | None = None,
    sigma: Literal["log-linear", "mack"] = "log-linear",
    average: int | None = None,
    tail: str | None = None,
    mature: str | None = None,
    pmpm: str | None = None,
    loss_ratio: str | None = None,
    trend: str | None = None,
    amount: str | None = None,
    day_first: DayFirst = None,
    draws: int = 10_000,
    seed: Seed = 1,
) -> None:
    """Reserve from a triangle or from claim lines, with standard errors and a bootstrap.

    Parameters
    ----------
    file
        CSV or Excel: a column for each lag or paid period; or origin, development and value; or claim lines.
    out
        The folder for the PDF, workbook and tables.
    cumulative
        Each amount is all that was paid up to its lag.
    incremental
        Each amount is what was paid in its lag alone. Claim lines need neither option.
    method
        By default, blend if there are members, and otherwise chain-ladder.
    members
        A file of members or premium by period, if the triangle has no such column.
    period
        Regroup dated payments into longer periods, or say how long numbered periods are.
    as_of
        A month's last day. Later payments are left out.
    sigma
        How Mack's variance is extended to the last lag.
    average
        Use only this many of the latest link ratios at each lag.
    tail
        The factor from the last lag to ultimate (1).
    mature
        The completion from which a period is left to the chain ladder (80%).
    pmpm
        The newest period's expected cost per member per month. By default it is fitted.
    loss_ratio
        Expected claims over premium. By default it is fitted.
    trend
        The yearly growth in cost per member. By default it is fitted.
    amount
        The column of amounts, if it has an unusual heading.
    day_first
        How to read 01/02/2025, if the file does not show it.
    draws
        Trials of the bootstrap.
    """
    from alm.claims.triangles.reading import read_triangle
    from alm.claims.triangles.reserves import reserve_triangle
    from alm.report.claims.triangle import triangle_report

    if cumulative and incremental:
        raise bad_input("amounts cannot be both cumulative and incremental", "give one of the two")
    choices = numbers(tail=tail, mature=mature, pmpm=pmpm, loss_ratio=loss_ratio, trend=trend)
    payments = read_triangle(
        file,
        cumulative if cumulative or incremental else None,
        period=period,
        as_of=_date(as_of) if as_of else None,
        members=members,
        amount=amount,
        day_first=day_first,
    )
    reserves = reserve_triangle(payments, method=method, sigma=sigma, average=average, **choices)
    trials = None if math.isnan(reserves.se) else reserves.bootstrap(draws, seed)
    report = triangle_report(reserves, trials, file.name)
    publish(report, out, [file, members], ["methods", "reserves"], reserves.notes)


@reserve.command
def claims(
    file: Path,
    /,
    *,
    as_of: str,
    out: Path,
    segment: Repeated = (),
    feature: Repeated = (),
    period: Period | None = None,
    prior: Repeated = (),
    effect_sd: str | None = None,
    counts: Literal["poisson", "negative-binomial"] | None = None,
    sizes: Literal["gamma", "lognormal", "pareto"] | None = None,
    lags: Literal["exponential", "gamma", "lognormal", "weibull"] | None = None,
    amount: str | None = None,
    day_first: DayFirst = None,
    draws: int = 10_000,
    seed: Seed = 1,
) -> None:
    """Reserve from individual claims by every method. If the file runs past --as-of, backtest them.

    Parameters
    ----------
    file
        CSV or Excel, with a row for each claim or each payment: dates incurred, reported, paid and closed.
    as_of
        The valuation date, a month's last day. No method sees anything later.
    out
        The folder for the PDF, workbook and tables.
    segment
        A column whose values get their own link ratios, counts, sizes and lags. Repeat for each.
    feature
        A further column for the stack, known when a claim is reported. Repeat for each.
    period
        For link ratios and the ratio method. By default, the longest that gives five periods.
    prior
        STEP=MEAN:SD, a prior for a link ratio, such as 1=1.5:0.25. Repeat for each step.
    effect_sd
        The prior standard deviation of a segment's effect on the log of a link ratio (1).
    counts
        The family of monthly counts. By default, the best fit.
    sizes
        The family of claim sizes. By default, the best fit.
    lags
        The family of report lags. By default, the best fit.
    amount
        The column of amounts, if it has an unusual heading.
    day_first
        How to read 01/02/2025, if the file does not show it.
    draws
        Trials of each simulation.
    """
    from alm.claims.individual.reading import read_claims
    from alm.claims.individual.review import review_claims
    from alm.report.claims.review import review_report

    day, priors = _date(as_of), dict(map(_prior, prior))
    if len(priors) < len(prior):
        raise bad_input("a step has two priors", "keep one", where="--prior")
    found = read_claims(file, segments=segment, features=feature, amount=amount, day_first=day_first)
    choices = {"counts": counts, "sizes": sizes, "lags": lags, **numbers(effect_sd=effect_sd)}
    review = review_claims(found, day, period=period, priors=priors, draws=draws, seed=seed, **choices)
    publish(review_report(review, file.name), out, [file], ["reserves", "backtest"], review.notes)


@reserve.command
def mix_shift(*, out: Path, first: str = "30%", last: str = "75%", trials: int = 50, seed: Seed = 1) -> None:
    """Show on invented claims how a shifting mix misleads the chain ladder.

    Parameters
    ----------
    out
        The folder for the PDF, workbook and tables.
    first
        The share of claims that develop more, in the first year.
    last
        That share in the tenth year.
    trials
        How many sets of claims to invent.
    """
    from alm.claims.individual import mix_shift as experiment
    from alm.report.claims.models import mix_shift_report

    shares = number(first, "first"), number(last, "last")
    if not all(0 <= share <= 1 for share in shares) or not 2 <= trials <= _MOST_TRIALS or seed < 0:
        raise bad_input(f"shares run from 0 to 100%, trials from 2 to {_MOST_TRIALS:,}, and seeds from 0")
    publish(mix_shift_report(experiment.mix_shift(trials, seed, *shares)), out, [], ["errors"])


def _date(text: str) -> date:
    """A month's last day is the 28th or later, so the order of day and month is never in doubt."""
    from alm.claims.periods import as_dates, month_end

    dates = as_dates([text], where="--as-of")
    if not dates.known[0]:
        raise bad_input(f"'{text}' is not a date", "write it as 2025-12-31", where="--as-of")
    return month_end(dates.months[0] + dates.span - 1) if dates.span else dates.days[0].item()


def _prior(text: str) -> tuple[float, tuple[float, float]]:
    step, _, moments = text.partition("=")
    mean, _, spread = moments.partition(":")
    if not (step and mean and spread):
        raise bad_input(f"'{text}' is not STEP=MEAN:SD", "write it as 1=1.5:0.25", where="--prior")
    return number(step, "prior"), (number(mean, "prior"), number(spread, "prior"))
