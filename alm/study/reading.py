"""A study file, read and checked. This imports no solver, so that an error in the file answers quickly."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from alm.study.inputs import Inputs, read_inputs
from alm.study.parsing import with_changes
from esg.common.settings import read_toml

FILE_NAME = "study.toml"


def read_study(path: str | Path, changes: Mapping[str, Any], to_run: bool) -> tuple[dict[str, Any], Inputs]:
    """The file's data with the changes made, and its inputs."""
    file = Path(path) / FILE_NAME if Path(path).is_dir() else Path(path)
    data = with_changes(read_toml(file), changes)
    return data, read_inputs(data, file, to_run)


def run_changes(scenarios: int | None, seed: int | None) -> dict[str, int]:
    given = {"scenarios.count": scenarios, "scenarios.seed": seed}
    return {key: value for key, value in given.items() if value is not None}
