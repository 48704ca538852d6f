import pytest
import rasterio
from backend.imagery.rasters import SIZE, Scene, whole

from clickchange.imagery.pair import open_pair
from clickchange.settings import Settings
from clickchange.synthetic.scene import write_town


@pytest.fixture(scope="session")
def small_town(tmp_path_factory):
    return write_town(tmp_path_factory.mktemp("small-town"), SIZE)


@pytest.fixture
def scene(small_town, tmp_path):
    with rasterio.open(small_town.before) as before, rasterio.open(small_town.after) as after:
        return Scene(before.read(), after.read(), {"before": small_town.before, "after": small_town.after}, tmp_path)


@pytest.fixture(scope="session")
def clean(small_town):
    """All pixels of the town as it was generated."""
    with open_pair(Settings(before=small_town.before, after=small_town.after)) as pair:
        return whole(pair)
