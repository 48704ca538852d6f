"""From classed clicks to polygons with transitions, through a real network."""

import distributed
import geopandas
import pytest
from backend.fields import read_changes

import clickchange
from clickchange.synthetic.scene import CLASSES


@pytest.fixture(scope="module")
def clicks(town, tmp_path_factory):
    return town.write_clicks(tmp_path_factory.mktemp("clicks") / "clicks.geojson", per_kind=3, classes=True)


@pytest.fixture(scope="module")
def files(town, clicks):
    names = {"output": "changes.gpkg", "probability": "probability.tif", "save_model": "model.safetensors"}
    outputs = {key: clicks.with_name(name) for key, name in names.items()}
    return clickchange.run(town.before, town.after, points=clicks, steps=100, device="cpu", **outputs).files


def assert_obeyed(clicks, result):
    changes = read_changes(result)
    under = geopandas.read_file(clicks).to_crs(changes.crs).sjoin(changes, lsuffix="said", rsuffix="found")
    assert len(under) == 6
    for field in ("class_from", "class_to"):
        assert under[f"{field}_said"].tolist() == under[f"{field}_found"].tolist()


def test_classed_clicks_give_the_transitions_of_unclicked_changes_too(town, clicks, files, tmp_path):
    assert_obeyed(clicks, files["output"])
    summary = clickchange.evaluate(files["output"], town.write_class_truth(tmp_path / "t.tif"), classes=CLASSES)
    assert summary.polygons > 6
    assert summary.scores["fscd"] > 0.9 * summary.scores["f1"] > 50  # what is found has the right classes


def test_the_kept_raster_gives_the_same_transitions(files, tmp_path):
    clickchange.trace(files["probability"], output=tmp_path / "c.gpkg")
    assert read_changes(tmp_path / "c.gpkg").equals(read_changes(files["output"]))


def test_a_cluster_gives_the_same_transitions(town, files, tmp_path):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "protocol": "tcp://", "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=1, processes=False, **options) as cluster:
        for name, scheduler in (("here.gpkg", None), ("there.gpkg", cluster.scheduler_address)):
            settings = {"model": files["save_model"], "device": "cpu", "scheduler": scheduler}
            clickchange.detect(town.before, town.after, output=tmp_path / name, **settings)
    assert set(read_changes(tmp_path / "there.gpkg")["class_to"]) == {"building", "grass"}
    assert read_changes(tmp_path / "there.gpkg").equals(read_changes(tmp_path / "here.gpkg"))


def test_outlines_have_the_classes_of_their_clicks(town, clicks, tmp_path):
    clickchange.label(town.before, town.after, points=clicks, device="cpu", output=tmp_path / "o.gpkg")
    assert_obeyed(clicks, tmp_path / "o.gpkg")
