"""A second valuation, one person and one year at a time, that shares no code with the engine."""

from functools import cache
from importlib.resources import files
from math import prod

from pymort import MortXML

FIRST_YEAR, OLDEST = 2026, 120
MEMBERS = [  # status, sex, age, service, pay, count
    ("active", "F", 29, 3, 48_000, 7),
    ("active", "M", 47, 18, 71_000, 4),
    ("active", "F", 58, 22, 83_000, 3),
    ("active", "M", 63, 6, 52_000, 1),
    ("deferred", "F", 49, 16, 0, 2),
    ("retired", "M", 61, 0, 0, 5),
    ("retired", "F", 84, 0, 0, 2),
]
HIRE = ("F", 33, 45_000)
PARTICIPATION, SURVIVORS, VESTING, PAY_GROWTH, HUSBAND_OLDER, WORKFORCE_GROWTH = 0.8, 0.6, 15, 0.03, 3, 0.01
MARRIED = {"M": 0.6, "F": 0.4}
TREND, PREMIUM_TREND = [0.07, 0.06, 0.05, 0.045], [0.03]


def claims(age):
    return 9000 * 1.03 ** (age - 60) if age < 65 else 3500 * 1.015 ** (min(age, 90) - 65)


def premium(age):
    return 2400 if age < 65 else 900


def retirement(age):
    return 0.08 if age < 62 else 0.3 if age < 68 else 1.0


def turnover(service):
    return 0.12 if service < 5 else 0.03


def pay_rise(service):
    return 0.055 if service < 10 else 0.032


@cache
def _table(table_id):
    text = (files("pymort") / "table_xml" / f"t{table_id}.xml").read_text(encoding="utf-8-sig")
    return MortXML(text).Tables[0].Values["vals"].to_dict()


@cache
def q(sex, age, year, working):
    if age >= OLDEST:
        return 1.0
    employee, retiree, scale = (_table(female + (sex == "M")) for female in (3443, 3445, 3609))
    base = employee[max(age, 18)] if age < 50 or (working and age <= 80) else retiree[age]
    factors = {
        y: 1 - scale[max(age, 20), min(y, 2036)] for y in range(1960, max(FIRST_YEAR + year, 2010) + 1)
    }
    since, until = sorted((2010, FIRST_YEAR + year))
    change = prod(factors[y] for y in range(since + 1, until + 1))
    return base * (change if FIRST_YEAR + year >= 2010 else 1 / change)


def index(trend, year):
    return (
        (1 + trend[0]) ** year if year < 0 else prod(1 + trend[min(y, len(trend) - 1)] for y in range(year))
    )


@cache
def covered_payments(sex, age_now, start, delay, mid_year):
    """Expected payments by year, with the actuary's trend, for a member whose cover starts in `start`."""
    other, spouse_now = ("F", age_now - HUSBAND_OLDER) if sex == "M" else ("M", age_now + HUSBAND_OLDER)
    member, spouse, payments = 1.0, 1.0, {}
    for year in range(start, OLDEST + 1 - min(age_now, spouse_now)):
        dies, widowed = q(sex, age_now + year, year, False), q(other, spouse_now + year, year, False)
        share = 1.0
        if mid_year and year == start:
            member, spouse, share = 1 / (1 - dies / 2), 1 / (1 - widowed / 2), 0.5
        m, s = member * (1 - delay * dies), spouse * (1 - delay * widowed)
        lives = (age_now + year, m), (spouse_now + year, MARRIED[sex] * s * (m + SURVIVORS * (1 - m)))
        payments[year] = share * sum(
            n * (claims(age) * index(TREND, year) - premium(age) * index(PREMIUM_TREND, year))
            for age, n in lives
        )
        member, spouse = member * (1 - dies), spouse * (1 - widowed)
    return payments


def waiting(sex, age_now, since, delay):
    """A deferred member alive at the start of year `since`: the chance of starting, and the payments."""
    start = max(since, 55 - age_now)
    alive = prod(1 - q(sex, age_now + year, year, True) for year in range(since, start))
    return alive * PARTICIPATION, covered_payments(sex, age_now, start, delay, False)


@cache
def career(sex, age_now, hired, since, delay):
    """From the start of year `since`: exits (chance, service, payments), and by year pay and presence."""
    present, exits, pay, presence = 1.0, [], {}, {}
    for year in range(since, 75 - age_now):
        age, service = age_now + year, year - hired
        eligible = age >= 55 and service >= 10
        retires, quits = (retirement(age), 0) if eligible else (0, turnover(service))
        dies = q(sex, age, year, True)
        stays = (1 - retires) * (1 - quits) * (1 - dies)
        if retires and present:
            payments = covered_payments(sex, age_now, year, delay, delay > 0)
            exits.append((present * retires * (1 - delay * dies) * PARTICIPATION, service + delay, payments))
        if quits and service >= VESTING:
            chance, payments = waiting(sex, age_now, year + 1, delay)
            exits.append((present * quits * (1 - dies) * chance, service + (delay or 1), payments))
        worked = (1 + stays) / 2 if delay else 1 - retires
        pay[year], presence[year] = present * worked * prod(1 + pay_rise(s) for s in range(service)), present
        present *= stays
    return exits, pay, presence


def people_hired_by(year, delay):
    """Each cohort of actives as (sex, age today, year hired, count, pay per unit of the salary scale)."""
    people = [
        (sex, age, -service, count, pay / prod(1 + pay_rise(s) for s in range(service)))
        for status, sex, age, service, pay, count in MEMBERS
        if status == "active"
    ]
    today = sum(person[3] for person in people)
    for t in range(1, year + 1):
        left = sum(n * career(sex, age, h, max(h, 0), delay)[2].get(t, 0) for sex, age, h, n, _ in people)
        people.append(
            (
                HIRE[0],
                HIRE[1] - t,
                t,
                today * (1 + WORKFORCE_GROWTH) ** t - left,
                HIRE[2] * (1 + PAY_GROWTH) ** t,
            )
        )
    return people


def value(year, delay, discount, surprise=lambda u: 1.0):
    """At the start of `year`. `discount(n)` is for n years ahead; `surprise(u)` moves year u's costs."""
    weight = cache(lambda u: surprise(u) * discount(u + delay - year))
    total = dict.fromkeys(
        ("pv", "unit_credit", "unit_cost", "entry_age", "entry_cost", "benefits", "payroll"), 0.0
    )

    def add(chance, payments, earned, next_year):
        worth = chance * sum(amount * weight(u) for u, amount in payments.items() if u >= year)
        total["pv"] += worth
        total["unit_credit"] += worth * earned
        total["unit_cost"] += worth * (next_year - earned)
        total["benefits"] += chance * payments.get(year, 0) * surprise(year)

    for status, sex, age, _, _, count in MEMBERS:
        if status != "active":
            chance, payments = (
                waiting(sex, age, 0, delay)
                if status == "deferred"
                else (1, covered_payments(sex, age, 0, delay, False))
            )
            add(count * chance, payments, 1, 1)
    for sex, age, hired, count, pay_unit in people_hired_by(year, delay):
        exits, pay, _ = career(sex, age, hired, max(hired, 0), delay)
        for chance, service, payments in exits:
            add(
                count * chance,
                payments,
                min((year - hired) / service, 1),
                min((year + 1 - hired) / service, 1),
            )
        entry_exits, entry_pay, _ = career(sex, age, hired, hired, delay)
        at_entry = sum(
            chance * amount * weight(u) for chance, _, paid in entry_exits for u, amount in paid.items()
        )
        rate = at_entry / sum(amount * discount(u + delay - year) for u, amount in entry_pay.items())
        total["entry_age"] -= (
            count * rate * sum(a * discount(u + delay - year) for u, a in pay.items() if u >= year)
        )
        total["entry_cost"] += count * rate * pay.get(year, 0) * discount(delay)
        total["payroll"] += count * pay_unit * pay.get(year, 0)
    total["entry_age"] += total["pv"]
    return total
