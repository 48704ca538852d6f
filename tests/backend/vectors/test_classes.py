"""Classes on points and outlines, as users really save them."""

import json
import unicodedata

import pytest
import shapely
from backend.fields import grid_of, write_features

from clickchange import InputError
from clickchange.vectors.verdicts import read_verdicts

GRID = grid_of((200, 200))
POINTS = shapely.points([(10.5 + 4 * index, 20.5) for index in range(40)])


def classes(points=None, outlines=None, known=()):
    verdicts = read_verdicts(points, outlines, GRID, lambda x, y: True, known)[0]
    return [each.classes for each in sorted(verdicts, key=lambda each: each.x)]


def write_csv(path, rows, encoding="utf-8"):
    places = shapely.get_coordinates(GRID.to_map(POINTS))
    lines = ["x;y;Class_From;class_to;note", *(f"{x};{y};{row}" for (x, y), row in zip(places, rows, strict=False))]
    path.write_text("\r\n".join(lines), encoding)
    return path


@pytest.mark.parametrize("name", ["p.gpkg", "p.shp", "p.geojson", "p.fgb", "p.kml"])
def test_names_numbers_and_gaps_in_any_format(tmp_path, name):
    path = write_features(tmp_path / name, POINTS[:3], class_from=["Grünland", "水体", None], class_to=[2, None, 11])
    assert classes(path) == [("Grünland", "2"), ("水体", None), (None, "11")]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_a_table(tmp_path, encoding):
    path = write_csv(tmp_path / "p.csv", ["Grünland;2.0;", "水体;NULL;", " ;1.10;", "none;2;"], encoding)
    assert classes(path) == [("Grünland", "2"), ("水体", None), (None, "1.10"), ("none", "2")]


def test_a_table_in_another_encoding_is_refused_only_if_its_classes_would_be_garbled(tmp_path):
    assert classes(write_csv(tmp_path / "p.csv", ["water;mud;Überflutung"], "cp1252")) == [("water", "mud")]
    with pytest.raises(InputError, match="save it as UTF-8"):
        classes(write_csv(tmp_path / "p.csv", ["Grünland;mud;"], "cp1252"))


def test_geojson_that_mixes_numbers_and_names(tmp_path):
    path = write_features(tmp_path / "p.geojson", POINTS[:3])
    collection = json.loads(path.read_text())
    for feature, value in zip(collection["features"], (3, "water", "3"), strict=True):
        feature["properties"] = {"class_to": value}
    path.write_text(json.dumps(collection))
    assert classes(path) == [(None, "3"), (None, "water"), (None, "3")]


def test_spellings_are_one_class_across_files_and_follow_the_model(tmp_path):
    forest = ["Forêt  dense", unicodedata.normalize("NFD", "FORÊT DENSE"), "Forêt\u00a0dense\t"]
    points = write_features(tmp_path / "p.gpkg", POINTS[:3], class_from=["Water ", "water", " water"], class_to=forest)
    outlines = write_features(tmp_path / "o.gpkg", [shapely.box(90, 90, 99, 99)], class_from=["WATER"], class_to=[""])
    assert classes(points, outlines) == [*[("water", "Forêt dense")] * 3, ("water", None)]
    assert classes(points, known=["WATER", "sand"]) == [("WATER", "Forêt dense")] * 3


def test_an_outline_keeps_its_classes_and_takes_a_missing_one_from_a_click(tmp_path):
    points = write_features(tmp_path / "p.gpkg", POINTS[:1], class_from=["sand"], class_to=["mud"])
    outlines = write_features(tmp_path / "o.gpkg", [shapely.box(0, 0, 30, 30)], class_from=["water"])
    assert classes(points, outlines) == [("water", "mud")]


def test_one_place_with_two_classes_is_refused(tmp_path):
    twice = POINTS[[0, 0]]
    same = write_features(tmp_path / "p.gpkg", twice, class_from=["Water", "water"], class_to=[None, "mud"])
    assert classes(same) == [("water", "mud")]
    with pytest.raises(InputError, match="two different classes"):
        classes(write_features(tmp_path / "q.gpkg", twice, class_to=["reed", "mud"]))


def test_too_many_or_too_long_classes_are_refused(tmp_path):
    assert len(classes(write_features(tmp_path / "p.gpkg", POINTS[:32], class_to=range(32)))) == 32
    with pytest.raises(InputError, match="33 classes and the limit is 32"):
        classes(write_features(tmp_path / "q.gpkg", POINTS[:33], class_to=range(33)))
    with pytest.raises(InputError, match="shorten it"):
        classes(write_features(tmp_path / "r.gpkg", POINTS[:1], class_to=["水" * 85]))


def test_a_spot_check_is_not_trained_on(tmp_path):
    with pytest.raises(InputError, match="is a spot check"):
        classes(write_features(tmp_path / "p.shp", POINTS[:2], spotcheck=[1, 1], answer=[1, 0]))
