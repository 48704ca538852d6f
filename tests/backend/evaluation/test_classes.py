import math

import numpy as np
import pytest
import rasterio
from backend.fields import TRANSFORM, UTM, write_features
from shapely import box

import clickchange
from clickchange import InputError
from clickchange.console import summary_text

# In 10,000 pixels, 400 of water became reed and 400 mud. Found: 300 of the reed, the mud as reed, and 100 in error.
TRUE = [box(0, 0, 20, 20), box(40, 0, 60, 20)]
FOUND = [box(0, 0, 20, 15), TRUE[1], box(90, 90, 100, 100)]
KAPPA = (1000 / 1800 - (800 * 800 + 800 * 400 + 200 * 200) / 1800**2) / (1 - 1_000_000 / 1800**2)
EXPECTED = {
    "fscd": 100 * 2 * 1000 / 3200,
    "miou": 50 * (700 / 900 + 9100 / 9300),
    "oa": 100 * (18_200 + 1000) / 20_000,
    "sek": 100 * KAPPA * math.exp(700 / 900 - 1),
}


def scored(summary):
    return {name: value for name, value in summary.scores.items() if name in EXPECTED}


@pytest.fixture
def result(tmp_path):
    return write_features(tmp_path / "c.gpkg", FOUND, class_from=["Water"] * 3, class_to=["reed", "Reed ", "reed"])


@pytest.fixture
def truth(tmp_path):
    codes = np.zeros((2, 100, 100), np.uint8)
    codes[:, :20, :20], codes[:, :20, 40:60] = [[[1]], [[2]]], [[[1]], [[3]]]
    with rasterio.open(tmp_path / "t.tif", "w", "GTiff", 100, 100, 2, UTM, TRANSFORM, "uint8") as raster:
        raster.write(codes)
    return tmp_path / "t.tif"


def test_against_class_codes(result, truth):
    summary = clickchange.evaluate(result, truth, classes="water, reed,mud")
    assert scored(summary) == pytest.approx(EXPECTED, abs=0.006)
    assert "Fscd: 62.50" in summary_text(summary)


def test_against_classed_polygons(result, tmp_path):
    truth = write_features(tmp_path / "t.shp", TRUE, class_from=["water"] * 2, class_to=["REED", "mud"])
    area = write_features(tmp_path / "area.gpkg", [box(0, 0, 100, 100)])
    assert scored(clickchange.evaluate(result, truth, area=area)) == pytest.approx(EXPECTED, abs=0.011)
    assert scored(clickchange.evaluate(result, truth)) == pytest.approx(EXPECTED, abs=0.011)


def test_a_date_that_the_true_polygons_leave_open_is_not_scored(tmp_path):
    truth = write_features(tmp_path / "t.shp", TRUE, class_from=["water", None], class_to=["reed", "mud"])
    result = write_features(tmp_path / "c.shp", TRUE, class_from=["water"] * 2, class_to=["reed", "mud"])
    assert set(scored(clickchange.evaluate(result, truth)).values()) == {100}


def test_unnamed_codes_score_only_change_and_too_few_names_are_refused(result, truth):
    summary = clickchange.evaluate(result, truth)
    assert (scored(summary), summary.scores["f1"]) == ({}, 87.5)
    assert "--classes" in summary.notes[0]
    with pytest.raises(InputError, match="class code 3, and only 1 to 2 have names"):
        clickchange.evaluate(result, truth, classes="water,reed")
