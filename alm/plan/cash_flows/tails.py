"""Payments beyond the end of the actuary's table. All amounts here are before trend."""

import numpy as np

from esg.common.arrays import Floats

_YEARS_FITTED = 5
# Gompertz's law for a life of about 75: a force of mortality of 2.5% that rises 9% a year.
_FORCE, _AGING = 0.025, 0.09
_FASTEST_RISE = 0.05
_SETTLING = 0.9  # each year, the share of the entrants' excess growth that is left


def _final_growth(payments: Floats) -> float:
    last = payments[-_YEARS_FITTED:]
    return (
        float(np.polyfit(np.arange(len(last)), np.log(last), 1)[0])
        if len(last) > 1 and (last > 0).all()
        else 0.0
    )


def run_off(payments: Floats, years: int) -> Floats:
    """A closed group: the last rate of decline goes on, and steepens as mortality does with age."""
    beyond = np.arange(1, years - len(payments) + 1)
    growth = min(_final_growth(payments), _FASTEST_RISE) - _FORCE * np.expm1(_AGING * np.minimum(beyond, 90))
    return np.concatenate(
        [payments, payments[-1] * np.exp(np.maximum(growth.cumsum(), -700)) * (beyond <= 80)]
    )


def settle(payments: Floats, years: int, growth: float) -> Floats:
    """An open group: the last rate of growth fades to that of the workforce."""
    beyond = np.arange(1, years - len(payments) + 1)
    steady = np.log1p(growth)
    rates = steady + (min(_final_growth(payments), _FASTEST_RISE) - steady) * _SETTLING**beyond
    return np.concatenate([payments, payments[-1] * np.exp(rates.cumsum())])
