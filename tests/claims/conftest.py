from itertools import count
from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def examples():
    return Path(__file__).parents[2] / "scenarios" / "claims"


@pytest.fixture
def file(tmp_path):
    """Write lines of text, or a frame, to a new CSV file."""
    numbers = count()

    def write(*lines):
        path = tmp_path / f"input{next(numbers)}.csv"
        if isinstance(lines[0], str):
            path.write_text("\n".join(lines), encoding="utf-8")
        else:
            lines[0].to_csv(path, index=False)
        return path

    return write
