from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="session")
def public_data():
    """Public files that may not be redistributed. They sit beside the checkout, or the test is skipped."""
    folder = ROOT.parent / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("needs the public data files in ../shared/data, which cannot be redistributed")
    return folder
