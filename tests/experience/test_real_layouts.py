"""Files laid out as plans keep them, which must give the same experience as tidy ones."""

import numpy as np
import pandas as pd
import pytest

from alm import InputError
from alm.experience.standard import with_standard
from tests.experience import invented
from tests.experience.test_reading import read

PERSONNEL = """
    SSN,DOB,Hire date,Termination date,Retirement date,Date of death
    900-00-0001,1960-01-01,1990-01-01,2021-12-31,2022-01-01,2022-12-31
    900-00-0002,1960-01-01,1990-01-01,2020-12-31,2023-01-01,
    900-00-0003,1960-01-01,1990-01-01,,,
    900-00-0004,1960-01-01,1990-01-01,2020-12-31,,2020-12-31
    900-00-0005,1960-01-01,1990-01-01,2021-12-31,,2023-12-31
    900-00-0006,1940-01-01,1970-01-01,,2000-01-01,
"""
PERIOD = {"start": "2020-01-01", "end": "2023-12-31"}


def by_row(found):
    return [
        np.bincount(found.source, v, len(found.row_numbers)).tolist() for v in (found.exposure, found.events)
    ]


@pytest.mark.parametrize(
    ("decrement", "exposure", "events"),
    [
        ("mortality", [1, 1, 0, 0, 0, 4], [1, 0, 0, 0, 0, 0]),
        ("retirement", [3, 1, 4, 1, 2, 0], [1, 0, 0, 0, 0, 0]),
        ("turnover", [2, 1, 4, 1, 2, 0], [0, 1, 0, 0, 1, 0]),
    ],
)
def test_one_personnel_file_serves_each_decrement(saved, decrement, exposure, events):
    found = by_row(read(saved(PERSONNEL), decrement=decrement, **PERIOD))
    assert found == [pytest.approx(exposure), events]


def test_a_personnel_file_needs_its_decrement_and_each_member_once(saved):
    with pytest.raises(InputError, match="--decrement"):
        read(saved(PERSONNEL), **PERIOD)
    with pytest.raises(InputError, match=r"row 7.*another row"):
        read(
            saved(PERSONNEL.replace("900-00-0006", "900000003").replace(",2000-01-01", ",")),
            decrement="turnover",
            **PERIOD,
        )


def test_retirements_on_a_birthday_give_the_share_who_retire(saved):
    """Two in five retire on turning 65. The period starts and ends partway through some lives' year."""
    born = np.repeat(np.datetime64("1954-01-01") + np.arange(0, 1826, 5), 5)
    birthday = (pd.DatetimeIndex(born) + pd.DateOffset(years=65)).where(np.arange(len(born)) % 5 < 2)
    path = saved(pd.DataFrame({"birth_date": born, "retirement_date": birthday}))
    found = read(path, decrement="retirement", **PERIOD)
    own = found.keys["age"] == 65
    rate = found.likelihood.rate_of(found.events[own].sum() / found.exposure[own].sum())
    assert rate == pytest.approx(0.4, abs=0.002)


def test_a_named_column_wins_over_one_with_the_usual_heading(saved):
    path = saved("exposure,lives,events,expected_rate\n5000,10,1,0.1\n9000,20,1,0.1\n")
    found = read(path, columns={"exposure": "Lives"})
    assert (found.exposure.tolist(), list(found.covariates)) == ([10, 20], [])
    with pytest.raises(InputError, match="no column named 'heads'"):
        read(path, columns={"exposure": "heads"})


def test_a_later_death_does_not_undo_a_termination(saved):
    path = saved("entry_date,exit_date,reason,death_date\n2020-01-01,2020-12-31,quit,2023-05-05\n")
    assert read(path, decrement="turnover").events.sum() == 1


def test_cells_that_only_actives_fill_may_be_blank_for_the_rest(saved):
    tidy = invented.censuses(80, lambda service: 0.1).assign(pay=lambda f: 40_000.0 + 900 * f["service"])
    kept = tidy.astype(object)
    kept.loc[tidy["status"] != "active", ["pay", "service", "age"]] = None
    one, other = (read(saved(frame), decrement="turnover") for frame in (tidy, kept))
    assert one.covariates.equals(other.covariates)
    assert by_row(one) == by_row(other)
    kept.loc[3, "pay"] = None
    found = read(saved(kept), decrement="turnover")
    assert found.covariates["pay is blank"].tolist() == ["yes" if row == 3 else "no" for row in found.source]
    assert found.notes[-1].endswith("row 5")


def test_leavers_who_are_dropped_from_the_census_are_not_passed_over(saved):
    frame = invented.censuses(300, lambda service: 0.1)
    left = frame["status"] == "terminated"
    vested_only, actives_only = frame[~left | (frame["service"] > 10)], frame[frame["status"] == "active"]
    for kept, decrement in ((vested_only, "turnover"), (actives_only, "retirement")):
        with pytest.raises(InputError, match="--absent event"):
            with_standard(read(saved(kept), decrement=decrement), None, None)
    told = with_standard(read(saved(vested_only), decrement="turnover", absent="event"), None, None)
    assert told.events.sum() == left.sum()
    listed, unlabeled = (
        read(saved(f), decrement="turnover") for f in (actives_only, actives_only.drop(columns="status"))
    )
    assert by_row(listed) == by_row(unlabeled)
    assert listed.events.sum() == (frame["status"] != "active").sum()


def test_dependents_under_a_members_number_and_a_survivor_who_takes_it_over(saved):
    path = saved("""
        member,year,status,age,service
        1,2023,spouse,68,
        1,2023,retired,70,
        2,2023,retired,80,30
        2,2023,spouse,78,
        3,2023,retired,90,
        1,2024,spouse,69,
        1,2024,retired,71,
        2,2024,surviving spouse,79,
        3,2024,survivor,85,
        3,2024,deceased,,
    """)
    found = read(path, decrement="mortality")
    assert (found.keys["age"].tolist(), found.events.tolist()) == ([70, 80, 90], [0, 1, 1])


def test_names_in_a_partly_filled_column_or_beside_exposures_are_not_covariates(saved):
    names = [f"Person {n}" for n in range(300)]
    lives = invented.lives(300, lambda *_: 0.1).assign(
        Partner=names[:60] + [""] * 240, Title=names[:120] * 2 + names[:60]
    )
    found = read(saved(lives), end="2025-12-31")
    assert list(found.covariates) == ["sex", "age", "year", "job"]
    cells = invented.cells(40, 5).assign(Employee=names[:40])
    assert "Employee" not in read(saved(cells)).covariates
