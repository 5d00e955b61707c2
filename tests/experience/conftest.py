from textwrap import dedent

import pytest


@pytest.fixture
def saved(tmp_path):
    """Save a frame or some text as a CSV file."""

    def save(content, name="data.csv"):
        text = dedent(content).lstrip() if isinstance(content, str) else content.to_csv(index=False)
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return save
