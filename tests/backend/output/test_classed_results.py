"""Results with classes, written by `trace` from a kept raster."""

import sqlite3
from contextlib import closing
from xml.etree import ElementTree

import numpy as np
import pyogrio
import pytest
import rasterio
import shapely
from backend.fields import painted, read_changes, write_features, write_probability

import clickchange

CLASSES = ("Forêt 森林", "a'b\" <c> & [% 1 %]", "water")


@pytest.fixture
def kept(tmp_path):
    planes = np.zeros((2, 128, 128))
    planes[0], planes[1, :, 70:] = 2, 1
    probability = painted([shapely.box(10, 10, 110, 50)], (128, 128))
    return write_probability(tmp_path / "p.tif", probability, planes=planes, classes=CLASSES)


def transitions(path):
    return read_changes(path)[["class_from", "class_to"]].to_numpy().tolist()


def categories(path):
    (style,) = pyogrio.read_dataframe(path, layer="layer_styles", where="f_table_name = 'changes'")["styleQML"]
    return {each.get("value"): each.get("label") for each in ElementTree.fromstring(style).iter("category")}


@pytest.mark.parametrize("name", ["c.gpkg", "c.shp", "c.geojson"])
def test_every_format_keeps_the_names(kept, tmp_path, name):
    clickchange.trace(kept, output=tmp_path / name)
    assert sorted(transitions(tmp_path / name)) == [["water", CLASSES[0]], ["water", CLASSES[1]]]


def test_the_kept_raster_counts_classes_from_one(kept):
    with rasterio.open(kept) as raster:
        assert raster.descriptions[1:] == ("class_from", "class_to")
        assert raster.read()[:, 30, 90].tolist() == [1, 3, 2]
        assert np.isnan(raster.read()[1:, 100, 90]).all()


def test_the_style_follows_the_result_until_the_user_changes_it(kept, tmp_path):
    output = tmp_path / "c.gpkg"
    clickchange.trace(kept, output=output)
    assert list(categories(output)) == [f"water → {CLASSES[0]}", f"water → {CLASSES[1]}", "", "rejected"]
    assert not any("[%" in label for label in categories(output).values())

    points = write_features(tmp_path / "p.shp", [shapely.Point(90, 30)], class_from=["WATER "], class_to=["sand"])
    clickchange.trace(kept, points=points, output=output, overwrite=True)
    assert list(categories(output))[:2] == [f"water → {CLASSES[0]}", "water → sand"]

    with closing(sqlite3.connect(output)) as database, database:
        database.execute("UPDATE layer_styles SET styleQML = replace(styleQML, 'Other change', 'Mine')")
    clickchange.trace(kept, output=output, overwrite=True)
    assert categories(output)[""] == "Mine"
