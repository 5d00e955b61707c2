"""`alm experience` and `alm behavior` as a user runs them, on the shipped examples."""

import shutil
import tomllib
from pathlib import Path

import pandas as pd
import pytest
from pypdf import PdfReader

from alm import Study
from alm.cli import main


@pytest.fixture(autouse=True)
def _in_the_example(tmp_path, monkeypatch):
    assert main(["init", "experience", str(tmp_path / "example")]) == 0
    monkeypatch.chdir(tmp_path / "example")


def everything_written(folder, capsys):
    texts = [
        path.read_text(encoding="utf-8")
        for path in Path(folder).rglob("*")
        if path.suffix in (".csv", ".json", ".toml", ".svg")
    ]
    return "".join(
        [
            *texts,
            *(page.extract_text() for page in PdfReader(f"{folder}/report.pdf").pages),
            *capsys.readouterr(),
        ]
    )


def test_a_study_reads_the_chosen_rates_and_gets_the_reported_liability(capsys):
    lives = pd.read_csv("retiree_lives.csv").assign(Name="Zebulon Quill")
    lives.assign(
        member="ZQ" + lives["member"].astype(str), job=lives["job"].replace("field", "=$5 to $6 [b]")
    ).to_csv("lives.csv", index=False)
    assert (
        main(
            ["experience", "lives.csv", "--end", "2025-12-31", "--study", ".", "--folds", "2", "--out", "out"]
        )
        == 0
    )
    assert pd.read_csv("out/tables/methods.csv")["chosen"].sum() == 1
    fitted = pd.read_csv("out/tables/fitted.csv")
    assert fitted["row"].tolist() == list(range(2, len(lives) + 2))
    assert fitted["events"].tolist() == lives["death_date"].notna().tolist()
    shutil.copytree("out/tables", "tables")
    changes = tomllib.loads(Path("out/study_changes.toml").read_text())
    study = Study.load(
        ".", {f"{section}.{key}": v for section, table in changes.items() for key, v in table.items()}
    )
    reported = pd.read_csv("out/tables/liability.csv", index_col="case")["accrued_liability"]
    assert study.value().summary["accrued_liability"] == pytest.approx(reported["chosen"], rel=1e-12)
    assert study.value().exhibits["uncertain_rates"].table["low"][0] > 0
    written = everything_written("out", capsys)
    assert "'=$5 to $6 [b]" in written
    assert not any(private in written for private in ("Zebulon", "ZQ1", lives["birth_date"][0]))


def test_a_study_reads_the_fitted_behavior(capsys):
    history = pd.read_csv("decisions.csv")
    history.assign(member="ZQ" + history["member"].astype(str), Surname="Quill").to_csv(
        "history.csv", index=False
    )
    quick = ["--folds", "2", "--types", "2", "--scenarios", "20"]
    assert main(["behavior", "history.csv", "--study", "behavior.toml", *quick, "--out", "behavior"]) == 0
    valuation = Study.load("behavior.toml").value()
    reported = pd.read_csv("behavior/tables/liability.csv")["accrued_liability"].iloc[-1]
    assert valuation.summary["accrued_liability"] == pytest.approx(reported, rel=1e-12)
    by_member = pd.read_csv("behavior/tables/member_liabilities.csv")["by_member"].sum()
    assert valuation.exhibits["behavior_liability"].table["by_member"].iloc[-1] == pytest.approx(by_member)
    assert pd.read_csv("behavior/tables/sequences.csv")["year"].agg(["min", "max"]).tolist() == [2026, 2055]
    written = everything_written("behavior", capsys)
    assert "Quill" not in written
    assert "ZQ9" not in written


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("experience censuses.csv", "--decrement"),
        ("experience retirement_cells.csv --method forest", "--method"),
        ("experience retirement_cells.csv --interaction job", "A:B"),
        ("experience retirement_cells.csv --by jobs", "did you mean 'job'"),
        ("experience retirement_cells.csv --standard 0.1", "its own expected rates"),
        ("experience retiree_lives.csv --end 2025-12-31 --standard PubX-2010", "not a built-in table"),
        ("behavior retirement_cells.csv", "no column named 'member'"),
        ("behavior decisions.csv --decision member", "cannot be a decision"),
        ("behavior decisions.csv --years 500", "--years"),
    ],
)
def test_bad_input_writes_nothing(capsys, arguments, message):
    assert main([*arguments.split(), "--out", "out"]) == 2
    assert message in capsys.readouterr().err
    assert not Path("out").exists()
