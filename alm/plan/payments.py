"""What the plan expects to pay for someone who has left work, and for their spouse."""

from dataclasses import dataclass

import numpy as np

from alm.plan.bands import OLDEST
from alm.plan.projection import products_before
from alm.plan.terms import NEVER, Terms
from esg.common.arrays import Bools, Floats, Ints
from esg.common.errors import bad_input


@dataclass(frozen=True)
class Generation:
    """Lives of one group and sex who were born in the same year."""

    terms: Terms
    sex: int
    age: int  # at the valuation date; it may be negative for future hires
    spouse_age: int
    years: Ints  # the projection years in which any of them can work or be paid
    timing: float

    @property
    def ages(self) -> Ints:
        return np.minimum(self.age + self.years, OLDEST)


@dataclass(frozen=True)
class Leavers:
    """Ways to be out of work, one to a row. Years are projection years."""

    alive: Ints  # known to be alive at the start of this year, or at its middle
    mid_year: Bools
    start: Ints  # cover starts in this year
    service: Ints
    disabled: Bools
    enrolled: Bools  # already in the plan, so participation does not apply
    spouse: Floats  # the share who cover a spouse when cover starts


def expected_payments(lives: Generation, rows: Leavers, person: str = "retiree") -> tuple[Floats, Floats]:
    """Payments before trend [row, stream, year], and the chance of being alive and out of work [row, year].

    `person` says which streams apply to the listed life itself.
    """
    terms, settings, years = lives.terms, lives.terms.settings, lives.years
    ages, spouse_ages = lives.age + years, lives.spouse_age + years
    known, covered = years >= rows.alive[:, None], years >= rows.start[:, None]
    working, healthy, disabled = (
        table.rates(lives.sex, ages, years)
        for table in (terms.active_mortality, terms.mortality, terms.disabled_mortality)
    )
    deaths = np.where(covered, np.where(rows.disabled[:, None], disabled, healthy), working) * known
    alive, member = _survival(deaths, rows, lives)
    ends = NEVER if settings.coverage_ends is None else settings.coverage_ends
    free = (ages >= terms.free_from[rows.service][:, None]) | (
        rows.disabled[:, None] & settings.waive_premium_if_disabled
    )
    when_free = settings.participation_when_free
    taking = np.where(
        free, settings.participation if when_free is None else when_free, settings.participation
    )
    enrolled = np.where(rows.enrolled[:, None], 1.0, taking) * covered
    enrolled *= np.where(rows.mid_year[:, None] & (years == rows.alive[:, None]), 0.5, 1.0)
    own_end = min(ends, settings.child_age_limit) if person == "child" else ends
    persons = [(person, lives.sex, ages, enrolled * member * (ages < own_end))]
    if rows.spouse.any():
        sex = 1 - lives.sex
        spouse = _survival(terms.mortality.rates(sex, spouse_ages, years) * covered, rows, lives)[1]
        spouse *= enrolled * rows.spouse[:, None] * (spouse_ages < ends)
        spouse *= (ages < ends) | (not settings.spouse_ends_with_retiree)
        started = (alive * (years == rows.start[:, None])).sum(axis=1, keepdims=True)
        persons.append(("spouse", sex, spouse_ages, spouse * member))
        persons.append(
            ("survivor", sex, spouse_ages, spouse * (started - member) * settings.survivor_coverage)
        )
    payments = np.zeros((len(rows.start), len(terms.streams), len(years)))
    for position, stream in enumerate(terms.streams):
        for who, sex, own_ages, exposure in persons:
            if who in stream.covers:
                at = np.clip(own_ages, 0, OLDEST)
                if stream.unpriced.any() and (lacking := stream.unpriced[at] & exposure.any(axis=0)).any():
                    raise bad_input(
                        f"'{stream.name}' has nothing for age {at[lacking][0]}, which is covered",
                        "add rows on that side of Medicare age (0 is allowed), or set coverage_ends",
                    )
                payments[:, position] += exposure * stream.amounts[sex, at]
        payments[:, position] *= stream.by_service[rows.service][:, None] * (
            ~free if stream.is_premium else 1
        )
    if terms.usage:
        payments *= terms.usage.factors(terms.streams, lives.age, years, rows.start, rows.enrolled)
    return payments, alive * known * np.where(covered, enrolled > 0, 1) * (ages < ends)


def _survival(deaths: Floats, rows: Leavers, lives: Generation) -> tuple[Floats, Floats]:
    """The chance of being alive at the start of each year, and when its payments fall.

    Deaths are spread evenly over the year. A mid-year leaver has already lived through half of it.
    """
    to_payment = 1 - lives.timing * deaths
    already = np.where(rows.mid_year[:, None] & (lives.years == rows.alive[:, None]), to_payment, 1.0)
    alive = products_before((1 - deaths) / already)
    return alive, alive * to_payment / already
