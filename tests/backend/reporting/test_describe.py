import geopandas
import pandas as pd
import pyogrio
import pytest
import shapely
from affine import Affine
from backend.fields import TRANSFORM, read_changes, write_features
from backend.reporting.plots import write_pair, write_result
from shapely import box

import clickchange
from clickchange.jobs import captioning
from clickchange_training.errors import InputError

SENTENCES = [
    "100 m² in the north-west of the scene changed from water to mud by 2024-06-20; "
    "it spans 20 m by 5 m, running east to west.",
    "Rejected in review: not a change.",
    "50 m² in the centre of the scene changed; it spans 15 m by 5 m.",
]


@pytest.fixture
def result(tmp_path):
    changes = [box(10, 10, 50, 20), box(60, 60, 70, 70), box(102, 80, 112, 90) | box(121.8, 80, 131.8, 90)]
    fields = {
        "status": ["accepted", "rejected", "unreviewed"],
        "class_from": ["water", None, None],
        "class_to": ["mud", None, None],
        "date_to": ["2024-06-20", None, None],
        "parcel": pd.array([7, None, 9], "Int64"),
        "fid": [3, 8, 20],
    }
    unseen = [box(0, 100, 150, 200)]
    path = write_result(tmp_path / "r.gpkg", changes, unseen, **fields)
    return write_features(path, [shapely.Point(5, 5)], layer="clicks")


@pytest.mark.parametrize("suffix", [".gpkg", ".shp", ".geojson"])
def test_polygons_get_measured_facts_and_keep_their_fields(result, tmp_path, suffix):
    output = tmp_path / f"told{suffix}"
    summary = clickchange.describe(result, output=output)
    told = read_changes(output)
    assert list(told["caption"]) == SENTENCES
    assert list(told["status"]) == ["accepted", "rejected", "unreviewed"]
    assert list(told["parcel"].fillna(0)) == [7, 0, 9]
    assert summary.polygons == 2
    if suffix == ".gpkg":
        assert set(pyogrio.list_layers(output)[:, 0]) == set(pyogrio.list_layers(result)[:, 0])
        assert list(pyogrio.read_bounds(output, layer="changes")[0]) == [3, 8, 20]
    else:
        assert len(geopandas.read_file(output.with_stem("told_not_observed"))) == 1
        assert "clicks" in summary.notes[0]


def test_the_imagery_gives_the_same_sentences_and_they_are_replaced(result, pair, tmp_path):
    first = clickchange.describe(result, output=tmp_path / "first.gpkg").files["output"]
    for overwrite in (False, True):
        clickchange.describe(first, **pair, output=tmp_path / "second.gpkg", overwrite=overwrite)
        assert list(read_changes(tmp_path / "second.gpkg")["caption"]) == SENTENCES


def test_directions_are_those_of_the_ground(tmp_path):
    turned = TRANSFORM @ Affine.rotation(90)  # columns run south, rows west
    result = write_result(tmp_path / "r.gpkg", [box(10, 10, 50, 20)], transform=turned)
    clickchange.describe(result, **write_pair(tmp_path, turned), output=tmp_path / "told.gpkg")
    (caption,) = read_changes(tmp_path / "told.gpkg")["caption"]
    assert "in the north-east" in caption and "running north to south" in caption


def test_windows_leave_out_rejected_polygons_and_unseen_ground(result, pair, tmp_path):
    clickchange.describe(result, **pair, window=100, output=tmp_path / "w.geojson")
    windows = geopandas.read_file(tmp_path / "w.geojson")
    assert list(windows["caption"]) == [
        "1 change from water to mud by 2024-06-20, 100 m², mostly in the north-west.",
        "1 change, 50 m², in the south-west.",
        "Not observed: change could not be seen here.",
        "No change was found in the observed part. 50.0% of the window was not observed.",
    ]
    assert list(windows["changes"]) == [1, 1, 0, 0]


def test_windows_that_were_not_examined_are_left_out(pair, tmp_path):
    result = write_result(tmp_path / "r.gpkg", [], covered=[box(100, 100, 200, 175)])
    clickchange.describe(result, **pair, window=100, output=tmp_path / "w.gpkg")
    assert list(geopandas.read_file(tmp_path / "w.gpkg")["caption"]) == [
        "No change was found in the observed part. 25.0% of the window was not examined."
    ]


def test_a_shapefile_gets_whole_words_within_its_limit(tmp_path):
    result = write_result(tmp_path / "r.gpkg", [box(0, 0, 9, 9)], class_from="лес " * 25, class_to="поле " * 25)
    summary = clickchange.describe(result, output=tmp_path / "told.shp")
    (caption,) = read_changes(tmp_path / "told.shp")["caption"]
    assert caption.endswith(" поле…") and len(caption.encode()) <= 254
    assert "shortened" in summary.notes[0]


def test_a_captioner_is_not_asked_about_rejected_or_unseen_ground(result, pair, tmp_path, monkeypatch):
    monkeypatch.setattr(captioning, "learned_captions", lambda _, __, boxes, *more: [f"At {b.x}." for b in boxes])
    settings = {**pair, "model": tmp_path / "captioner.safetensors"}
    clickchange.describe(result, **settings, output=tmp_path / "told.gpkg")
    assert list(read_changes(tmp_path / "told.gpkg")["caption"]) == ["At -10.", SENTENCES[1], "At 87."]
    clickchange.describe(result, **settings, window=100, output=tmp_path / "w.gpkg")
    captions = geopandas.read_file(tmp_path / "w.gpkg")["caption"]
    assert [caption[:7] for caption in captions] == ["At 0.", "At 100.", "Not obs", "At 100."]


def test_an_empty_result_is_described_too(tmp_path):
    clickchange.describe(write_result(tmp_path / "r.gpkg", [], covered=[]), output=tmp_path / "told.shp")
    assert "caption" in read_changes(tmp_path / "told.shp")


@pytest.mark.parametrize("suffix", [".gpkg", ".geojson"])
def test_a_feature_without_a_shape_shifts_no_caption(tmp_path, suffix):
    result = write_result(tmp_path / "r.gpkg", [None, box(0, 0, 20, 20)])
    told = read_changes(clickchange.describe(result, output=tmp_path / f"told{suffix}").files["output"])
    assert pd.isna(told["caption"][0]) and told["caption"][1].startswith("100 m²")


def test_bad_requests_are_refused(result, tmp_path):
    with pytest.raises(InputError, match="--window needs the imagery"):
        clickchange.describe(result, window=64, output=tmp_path / "w.gpkg")
    with pytest.raises(InputError, match="--mask needs the imagery"):
        clickchange.describe(result, mask=result, output=tmp_path / "w.gpkg")
    with pytest.raises(InputError, match="both --before and --after"):
        clickchange.describe(result, after=tmp_path / "after.tif", output=tmp_path / "w.gpkg")
    with pytest.raises(InputError, match="is an input"):
        clickchange.describe(result, output=result, overwrite=True)
