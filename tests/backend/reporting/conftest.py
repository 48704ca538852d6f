import pytest
from backend.reporting.plots import write_pair

from clickchange.reporting.page import pictures


@pytest.fixture(autouse=True)
def small_pictures(monkeypatch):
    monkeypatch.setattr(pictures, "MAP_SIDE", 200)
    monkeypatch.setattr(pictures, "PICTURE_SIDE", 64)


@pytest.fixture(scope="session")
def pair(tmp_path_factory):
    return write_pair(tmp_path_factory.mktemp("private-folder"))
