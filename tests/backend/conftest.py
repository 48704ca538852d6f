"""One small town and one model of it serve every test that needs a real network."""

import pytest

import clickchange
from clickchange.synthetic.scene import write_town


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("CLICKCHANGE_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def town(tmp_path_factory):
    return write_town(tmp_path_factory.mktemp("town"), size=384, per_kind=3)


@pytest.fixture(scope="session")
def first_run(town, tmp_path_factory):
    """The summary of a short `run` on the town that wrote every kind of file."""
    folder = tmp_path_factory.mktemp("run")
    return clickchange.run(
        town.before,
        town.after,
        points=town.clicks,
        steps=100,
        device="cpu",
        output=folder / "changes.gpkg",
        save_model=folder / "model.safetensors",
        probability=folder / "probability.tif",
        suggestions=folder / "suggestions.geojson",
    )


@pytest.fixture(scope="session")
def model(first_run):
    return first_run.files["save_model"]
