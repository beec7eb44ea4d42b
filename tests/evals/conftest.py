import pytest

from evals import files
from tests.evals.datasets import write_all


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "CACHE", tmp_path / "cache")
    return files.CACHE


@pytest.fixture
def data(tmp_path):
    return write_all(tmp_path / "official", compressed=False)


@pytest.fixture
def compressed_data(tmp_path):
    return write_all(tmp_path / "compressed", compressed=True)
