import geopandas
import numpy as np
import pytest
import rasterio
import shapely
from backend.fields import TRANSFORM, UTM, blobs, grid_of, traced, write_features
from rasterio.features import rasterize
from scipy import ndimage

import clickchange
from clickchange import InputError
from clickchange.evaluation import raster as strips

TRUE = [shapely.box(0, 0, 20, 20), shapely.box(40, 0, 60, 20), shapely.box(0, 40, 20, 60)]
FOUND = [shapely.box(0, 0, 20, 15), shapely.box(40, 0, 45, 20), shapely.box(90, 90, 100, 100), TRUE[2]]
STATUS = ["accepted", "unreviewed", "edited", "rejected"]
EXPECTED = {"precision": 80.0, "recall": 33.33, "f1": 47.06, "iou": 30.77, "object_f1": 33.33}


def write_truth(path, values, **profile):
    with rasterio.open(path, "w", "GTiff", *values.shape[::-1], 1, UTM, TRANSFORM, "uint8", **profile) as raster:
        raster.write(values.astype("uint8")[None])
    return path


@pytest.fixture
def result(tmp_path):
    return write_features(tmp_path / "changes.gpkg", FOUND, status=STATUS)


@pytest.fixture(params=["raster", "raster with nodata 0", "polygons", "polygons in degrees"])
def truth(request, tmp_path):
    if "raster" in request.param:
        nodata = 0 if "nodata" in request.param else None
        return write_truth(tmp_path / "truth.tif", 255 * rasterize(TRUE, (100, 100)), nodata=nodata)
    path = write_features(tmp_path / "truth.geojson", TRUE)
    if "degrees" in request.param:
        geopandas.read_file(path).to_crs(4326).to_file(path)
    return path


def test_scores_leave_out_rejected_polygons(result, truth):
    assert clickchange.evaluate(result, truth).scores == pytest.approx(EXPECTED, abs=0.011)


@pytest.mark.parametrize(("unchanged", "changed"), [((1, 1), (2, 2)), ((0, 40), (220, 255))])
def test_a_truth_is_read_as_a_mask_for_training_is(result, tmp_path, unchanged, changed):
    values = np.where(rasterize(TRUE, (100, 100)), np.resize(changed, 100), np.resize(unchanged, 100))
    scores = clickchange.evaluate(result, write_truth(tmp_path / "t.tif", values)).scores
    assert scores == pytest.approx(EXPECTED, abs=0.011)


def test_an_area_bounds_the_scoring(result, truth, tmp_path):
    area = write_features(tmp_path / "area.gpkg", [shapely.box(0, 0, 30, 15)])
    assert set(clickchange.evaluate(result, truth, area=area).scores.values()) == {100}


def test_an_empty_result_scores_zero(truth, tmp_path):
    assert set(clickchange.evaluate(write_features(tmp_path / "none.gpkg", []), truth).scores.values()) == {0}


def test_ground_that_the_truth_does_not_know_is_not_scored(result, tmp_path):
    values = rasterize(TRUE, (100, 100))
    values[80:] = 255
    assert clickchange.evaluate(result, write_truth(tmp_path / "t.tif", values, nodata=255)).scores["precision"] == 100


@pytest.mark.parametrize("rows", [1, 7, 500])
def test_strips_give_the_scores_of_the_whole_raster(tmp_path, monkeypatch, rows):
    field = blobs((120, 90), 3, 1.5)
    truth, polygons = field > 0.7, traced(np.roll(field, 1, 0), threshold=0.65).changes
    numbered = zip(grid_of(truth.shape).to_map(polygons), range(1, len(polygons) + 1), strict=True)
    ids = rasterize(numbered, truth.shape, transform=TRANSFORM)
    objects, count = ndimage.label(truth, np.ones((3, 3)))
    pairs = {(i, j) for i, j in zip(ids.ravel(), objects.ravel(), strict=True) if i and j}
    matches = sum(((ids == i) & (objects == j)).sum() > ((ids == i) | (objects == j)).sum() / 2 for i, j in pairs)

    monkeypatch.setattr(strips, "STRIP_PIXELS", rows * 90)
    files = write_features(tmp_path / "r.gpkg", polygons), write_truth(tmp_path / "t.tif", truth)
    scores = clickchange.evaluate(*files).scores
    assert scores["f1"] == round(200 * ((ids > 0) & truth).sum() / ((ids > 0).sum() + truth.sum()), 2)
    assert scores["object_f1"] == round(200 * matches / (len(polygons) + count), 2)


def test_bad_input_is_named(result, tmp_path):
    far = write_features(tmp_path / "far.gpkg", [shapely.box(900, 900, 910, 910)])
    with pytest.raises(InputError, match="lies on the truth"):
        clickchange.evaluate(far, write_truth(tmp_path / "t.tif", np.ones((9, 9))))
    (tmp_path / "notes.tif").write_text("notes")
    with pytest.raises(InputError, match="neither a raster nor polygons"):
        clickchange.evaluate(result, tmp_path / "notes.tif")
