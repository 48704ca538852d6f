"""With one model, an ordinary variant of a pair gives the clean pair's polygons."""

import geopandas
import numpy as np
import pytest
import shapely
from backend.imagery.rasters import SIZE
from backend.imagery.variants import CLOSE, EXACT, RESAMPLED

import clickchange
from clickchange.synthetic.scene import CRS, TRANSFORM

# One of each way through the reader; `test_variants` shows that the others give the same pixels as these.
CHOSEN = [
    "offset of 1000 on one date",
    "south-up after",
    "folder of bands",
    "white collar",
    "shifted by 5 px",
    "JPEG-compressed tiles",
    "before in the next UTM zone",
    "after in degrees",
    "finer after",
    "rotated after",
]


def changed_ground(model, folder, **settings):
    clickchange.detect(**settings, model=model, device="cpu", output=folder / "changes.gpkg")
    return shapely.union_all(geopandas.read_file(folder / "changes.gpkg", layer="changes").to_crs(CRS).make_valid())


@pytest.fixture(scope="module")
def model(town, tmp_path_factory):
    """Trained on the true outlines, so that a few steps give a model that is sure of its polygons."""
    folder = tmp_path_factory.mktemp("sure-model")
    geopandas.GeoSeries([*town.changes["construction"], *town.changes["demolition"]], crs=CRS).to_file(
        folder / "o.gpkg"
    )
    settings = {"outlines": folder / "o.gpkg", "complete": True, "steps": 40, "device": "cpu"}
    return clickchange.train(town.before, town.after, **settings, output=folder / "model.safetensors").files["output"]


@pytest.fixture(scope="module")
def expected(town, model, tmp_path_factory):
    found = changed_ground(model, tmp_path_factory.mktemp("clean"), before=town.before, after=town.after)
    assert found.area > 300
    return found


@pytest.mark.parametrize("name", CHOSEN)
def test_a_variant_gives_the_clean_pairs_polygons(scene, model, expected, name):
    found = changed_ground(model, scene.folder, **scene.files | (EXACT | CLOSE | RESAMPLED)[name](scene))
    assert (found & expected).area / (found | expected).area >= (0.8 if name in RESAMPLED else 0.9)


def test_no_polygon_lies_on_or_along_a_collar_that_cuts_through_the_town(scene, model, expected):
    rows, columns = np.indices((SIZE, SIZE))
    collar = shapely.Polygon([TRANSFORM @ corner for corner in ((0, 0), (250, 0), (0, 250))])
    settings = scene.write("before", scene.before * (rows + columns >= 250))
    found = changed_ground(model, scene.folder, **scene.files | settings)
    assert (expected & collar).area > 50 and (found & collar).area == 0
    seen = expected - collar
    assert (found & seen).area / (found | seen).area >= 0.9
