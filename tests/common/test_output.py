import errno
from pathlib import Path

import pandas as pd
import pytest

from esg.common.errors import InputError
from esg.common.output import LEDGER, output_file, output_folder, write_csv


def write(folder, files, inputs=()):
    with output_folder(folder, inputs) as stage:
        for name, text in files.items():
            (stage / name).parent.mkdir(exist_ok=True)
            (stage / name).write_text(text)


def contents(folder):
    return {
        p.relative_to(folder).as_posix(): p.read_text()
        for p in folder.rglob("*")
        if p.is_file() and p.name != LEDGER
    }


FIRST = {"report.pdf": "1", "results.xlsx": "1", "tables/a.csv": "1"}


def test_a_run_replaces_the_last_one_and_nothing_of_the_users(tmp_path):
    write(tmp_path, FIRST)
    (tmp_path / "tables" / "mine.csv").write_text("mine")
    write(tmp_path, {"report.pdf": "2"})
    assert contents(tmp_path) == {"report.pdf": "2", "tables/mine.csv": "mine"}
    with pytest.raises(InputError, match="not written by an earlier run"):
        write(tmp_path, {"tables/mine.csv": "3"})


def test_an_output_that_became_an_input_is_kept(tmp_path):
    write(tmp_path, FIRST)
    with pytest.raises(InputError, match="overwrite an input"):
        write(tmp_path, {"report.pdf": "2"}, [tmp_path / "tables" / "a.csv"])
    with (
        pytest.raises(InputError, match="overwrite an input"),
        output_file(tmp_path / "report.pdf", [tmp_path / "report.pdf"]),
    ):
        pass
    assert contents(tmp_path) == FIRST


def test_a_ledger_cannot_reach_outside_its_folder(tmp_path):
    (tmp_path / "precious.txt").write_text("mine")
    write(tmp_path / "out", FIRST)
    (tmp_path / "out" / LEDGER).write_text(f"../precious.txt\n{tmp_path / 'precious.txt'}")
    write(tmp_path / "out", {"other.csv": "2"})
    assert (tmp_path / "precious.txt").exists()


@pytest.mark.parametrize(
    ("failure", "seen"),
    [
        (KeyboardInterrupt(), KeyboardInterrupt),
        (OSError(errno.ENOSPC, "No space left on device"), InputError),
    ],
)
def test_a_failure_while_writing_leaves_the_earlier_run_and_no_new_folder(tmp_path, failure, seen):
    write(tmp_path / "old", FIRST)
    for name in ("old", "new"):
        with pytest.raises(seen), output_folder(tmp_path / name) as stage:
            (stage / "report.pdf").write_text("2")
            raise failure
    assert [path.name for path in tmp_path.iterdir()] == ["old"] and contents(tmp_path / "old") == FIRST


@pytest.mark.parametrize("move", range(8))
@pytest.mark.parametrize(
    ("failure", "seen"), [(KeyboardInterrupt, KeyboardInterrupt), (PermissionError, InputError)]
)
def test_a_failure_at_any_move_is_undone(tmp_path, monkeypatch, move, failure, seen):
    write(tmp_path, FIRST)
    replace, moves = Path.replace, iter(range(100))

    def failing(source, target):
        if next(moves) == move:
            raise failure
        return replace(source, target)

    monkeypatch.setattr(Path, "replace", failing)
    with pytest.raises(seen) as caught:
        write(tmp_path, dict.fromkeys(FIRST, "2"))
    assert contents(tmp_path) == FIRST
    assert seen is KeyboardInterrupt or "close it in Excel" in str(caught.value)


@pytest.mark.parametrize("move", range(8))
def test_an_interruption_just_after_any_move_is_undone(tmp_path, monkeypatch, move):
    write(tmp_path, FIRST)
    replace, moves = Path.replace, iter(range(100))

    def interrupted(source, target):
        replace(source, target)
        if next(moves) == move:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path, dict.fromkeys(FIRST, "2"))
    assert contents(tmp_path) == FIRST and (tmp_path / LEDGER).is_file()


def test_an_input_named_with_its_sheet_is_kept(tmp_path):
    write(folder := tmp_path / "Client #2", FIRST)
    with pytest.raises(InputError, match="overwrite an input"):
        write(folder, FIRST, [folder / "results.xlsx#Returns"])


def test_no_csv_cell_becomes_a_formula_and_numbers_keep_every_digit(tmp_path):
    write_csv(
        pd.DataFrame({"=mix": ["=1+1", "@a", "Peña"], "value": [-0.1 - 0.2, 1e-17, 2.0]}), tmp_path / "t.csv"
    )
    lines = (tmp_path / "t.csv").read_text(encoding="utf-8-sig").splitlines()
    assert lines == ["'=mix,value", "'=1+1,-0.30000000000000004", "'@a,1e-17", "Peña,2.0"]
