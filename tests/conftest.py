import os
from pathlib import Path

import pytest

import judgeviz
from judgeviz import results

SHARED_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def missing():
    """Skip for want of something, except in CI, where nothing may be skipped."""
    return pytest.fail if os.environ.get("CI") else pytest.skip


@pytest.fixture(scope="session")
def public_data(missing):
    if not SHARED_DATA.is_dir():
        missing("the public data sets are not in ../shared/data")
    return SHARED_DATA


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JUDGEVIZ_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(autouse=True)
def private_workspace(tmp_path, monkeypatch):
    monkeypatch.setenv("JUDGEVIZ_WORKSPACE", str(tmp_path / "workspace"))
    monkeypatch.setenv("JUDGEVIZ_CONFIG", str(tmp_path / "config.toml"))
    yield
    results.keep_on(None)


@pytest.fixture
def file(tmp_path):
    def write(content, name="scores.csv"):
        path = tmp_path / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def read(file):
    """A study from the text of a CSV file, and perhaps of a gold file."""

    def study(content, gold=None, **options):
        return judgeviz.read_study(file(content), gold=gold and file(gold, "gold.csv"), **options)

    return study
