"""The generated town shows the changes that its truth lists."""

import json

import cv2
import numpy as np
import pytest
import rasterio
import shapely
from rasterio.warp import transform_geom

from clickchange.synthetic.picture import RESULT_COLOUR, draw_picture
from clickchange.synthetic.scene import CRS, KINDS, write_town


def pixels(path):
    with rasterio.open(path) as raster:
        return raster.read().astype(float)


@pytest.fixture(scope="module")
def town(tmp_path_factory):
    return write_town(tmp_path_factory.mktemp("town"), 256, crop_change=True)


def test_it_says_that_it_is_synthetic(town):
    for path in (town.before, town.after, town.truth):
        with rasterio.open(path) as raster:
            assert raster.tags()["SYNTHETIC"] == "yes" and raster.crs == CRS


@pytest.mark.parametrize("kind", KINDS)
def test_each_kind_of_change_is_visible_and_has_its_clicks(town, kind, tmp_path):
    change = pixels(town.after) - pixels(town.before)
    unusual = np.abs(change - np.median(change, axis=(1, 2), keepdims=True)).mean(axis=0)
    assert unusual[town.truth_mask([kind])].mean() > 1.5 * unusual[~town.truth_mask()].mean()
    features = json.loads(town.write_clicks(tmp_path / "clicks.geojson", [kind]).read_text())["features"]
    clicks = [shapely.geometry.shape(transform_geom("EPSG:4326", CRS, each["geometry"])) for each in features]
    assert len(clicks) == len(town.changes[kind]) > 0 and shapely.contains(town.changes[kind], clicks).all()


def test_the_seed_decides_the_town(town, tmp_path):
    same, other = (write_town(tmp_path / str(seed), 256, seed, crop_change=True) for seed in (0, 1))
    assert np.array_equal(pixels(same.after), pixels(town.after))
    assert not np.array_equal(pixels(other.truth), pixels(town.truth))


@pytest.mark.parametrize("kinds", [[], ["construction"]])
def test_the_picture_outlines_the_result(town, kinds, tmp_path):
    draw_picture(town, [shape for kind in kinds for shape in town.changes[kind]], [], tmp_path / "picture.png")
    picture = cv2.imread(str(tmp_path / "picture.png"))[..., ::-1]
    columns = np.nonzero((picture == RESULT_COLOUR).all(axis=2))[1]
    assert bool(columns.size) == bool(kinds) and (columns > 2 * town.size).all()
