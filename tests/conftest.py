import os
from pathlib import Path

import pytest
from hypothesis import settings

# Every test runs the kernels with their bounds checks on; child processes inherit that.
os.environ.setdefault("RAYLUME_CHECKED", "1")

pytest_plugins = ["browser"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """Real maps, meshes and reference pictures, which are kept outside the repository."""
    folder = Path(os.environ.get("RAYLUME_DATA", Path(__file__).parents[2] / "shared/data"))
    if not folder.is_dir():
        pytest.skip("the third-party data is not here")
    return folder


@pytest.fixture
def write(tmp_path):
    """Write a file of text or bytes, and return its path."""

    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write
