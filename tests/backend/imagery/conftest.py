import pytest
import rasterio
from backend.imagery.rasters import Scene, whole

from clickchange.imagery.pair import open_pair
from clickchange.settings import Settings


@pytest.fixture
def scene(town, tmp_path):
    with rasterio.open(town.before) as before, rasterio.open(town.after) as after:
        return Scene(before.read(), after.read(), {"before": town.before, "after": town.after}, tmp_path)


@pytest.fixture(scope="session")
def clean(town):
    """All pixels of the town as it was generated."""
    with open_pair(Settings(before=town.before, after=town.after)) as pair:
        return whole(pair)
