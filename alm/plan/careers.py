"""Working lives: who stays, what they earn, and when and how they leave with a benefit.

With start-of-year timing, retirement and disability come first, then pay, then death and turnover. With
mid-year timing every decrement falls at mid-year, and a leaver earns half a year's pay and service.
"""

from dataclasses import dataclass

import numpy as np

from alm.plan.bands import OLDEST
from alm.plan.payments import Generation, Leavers
from alm.plan.projection import products_before
from alm.plan.terms import NEVER
from esg.common.arrays import Floats, Ints

_RETIRES, _DISABLED, _DEFERS = range(3)


@dataclass(frozen=True)
class Careers:
    """One life in each cohort of a generation. Arrays are [cohort, year]."""

    lives: Generation
    hired: Ints  # [cohort]: the projection year of hire, which is negative for past hires
    from_entry: Floats  # the chance of being at work at the start of each year, seen from hire
    from_today: Floats  # the same seen from the valuation date, or from a later hire
    worked: Floats  # the share of the year that is paid
    pay: Floats  # relative to today's, or to that of a later hire
    leaving: Floats  # [way, cohort, year]: the chance of leaving with a benefit, for one at work


@dataclass(frozen=True)
class Exits:
    """Every way for a cohort to leave with a benefit, one to a row."""

    cohort: Ints
    from_entry: Floats  # its probability
    from_today: Floats
    service: Floats  # at exit
    full_eligibility: Floats  # the service after which more earns no more
    outcome: Ints  # the row of `outcomes` that it leads to
    outcomes: Leavers


def follow_careers(lives: Generation, hired: Ints) -> Careers:
    terms, years = lives.terms, lives.years
    service = np.clip(years - hired[:, None], 0, OLDEST)
    cell = lives.sex, lives.ages, service
    retires, disabled, quits = terms.retirement[cell], terms.disability[cell], terms.turnover[cell]
    dies = terms.active_mortality.rates(lives.sex, lives.ages, years)
    stays = (1 - retires) * (1 - disabled) * (1 - quits) * (1 - dies)
    defers = quits * (1 - disabled) * (1 - dies)
    if lives.timing:
        worked = (1 + stays) / 2
        retires, disabled = retires * (1 - dies / 2), disabled * (1 - dies / 2) * (1 - quits / 2)
    else:
        worked = (1 - retires) * (1 - disabled)
    vesting = terms.settings.vesting_service
    vested = (service >= (NEVER if vesting is None else vesting)) & (terms.deferred_start[service] < NEVER)
    leaving = np.array([retires, disabled * (service >= terms.settings.disability_service), defers * vested])
    employed, observed = years >= hired[:, None], years >= np.maximum(hired, 0)[:, None]
    pay = products_before(np.where(employed, 1 + terms.raises[cell], 1.0))
    return Careers(
        lives,
        hired,
        from_entry=products_before(np.where(employed, stays, 1.0)) * employed,
        from_today=products_before(np.where(observed, stays, 1.0)) * observed,
        worked=worked,
        pay=pay / np.take_along_axis(pay, observed.argmax(axis=1)[:, None], axis=1),
        leaving=leaving,
    )


def list_exits(careers: Careers) -> Exits:
    lives, terms = careers.lives, careers.lives.terms
    way, cohort, column = np.nonzero(careers.leaving * (careers.from_entry + careers.from_today))
    chance, year = careers.leaving[way, cohort, column], lives.years[column]
    service = year - careers.hired[cohort]
    defers = way == _DEFERS
    start = np.where(defers, np.maximum(year + 1, terms.deferred_start[service] - lives.age), year)
    counted = terms.service_that_counts[np.minimum(lives.age + start, OLDEST), service]
    at_exit = service + (lives.timing or defers)
    eligible = np.choose(
        way,
        [
            terms.years_to_eligibility[lives.age + careers.hired[cohort], 0],
            at_exit,
            terms.settings.vesting_service or 0,
        ],
    )
    # Exits that lead to the same payments share one outcome.
    shape = 3, len(lives.years), NEVER, OLDEST + 1
    code = np.ravel_multi_index((way, column, start - year, counted), shape)
    _, first, outcome = np.unique(code, return_index=True, return_inverse=True)
    return Exits(
        cohort,
        from_entry=chance * careers.from_entry[cohort, column],
        from_today=chance * careers.from_today[cohort, column],
        service=at_exit.astype(float),
        full_eligibility=np.minimum(np.maximum(eligible, counted), at_exit).astype(float),
        outcome=outcome,
        outcomes=Leavers(
            alive=(year + defers)[first],
            mid_year=~defers[first] & bool(lives.timing),
            start=start[first],
            service=counted[first],
            disabled=way[first] == _DISABLED,
            enrolled=np.zeros(len(first), dtype=bool),
            spouse=np.full(len(first), terms.spouse_coverage[lives.sex]),
        ),
    )
