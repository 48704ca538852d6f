"""`detect` without a model."""

import geopandas
import pytest
import shapely
from backend.fields import iou, read_changes

import clickchange
from clickchange.jobs import propose
from clickchange_training.errors import InputError
from clickchange_training.proposals.scoring import CEILING


@pytest.fixture(scope="module", autouse=True)
def few_looks():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(propose, "LOOKS", 6)
        yield


@pytest.fixture(scope="module")
def first(town, tmp_path_factory):
    folder = tmp_path_factory.mktemp("candidates")
    files = {"output": folder / "candidates.gpkg", "probability": folder / "scores.tif"}
    clickchange.detect(town.before, town.after, device="cpu", **files)
    return files


def ranked(path):
    return read_changes(path).sort_values("confidence", ascending=False)


def test_the_best_candidate_is_a_change_and_tracing_gives_the_same(town, first, tmp_path):
    found = ranked(first["output"])
    assert found.confidence.iloc[0] > CEILING
    assert max(iou([found.geometry.iloc[0]], [each]) for kind in town.changes.values() for each in kind) > 0.5
    clickchange.trace(first["probability"], output=tmp_path / "again.gpkg")
    assert ranked(tmp_path / "again.gpkg").equals(found)


def test_a_rejected_candidate_stays_away_and_the_area_holds(town, first, tmp_path):
    found = ranked(first["output"])
    best = found.geometry.iloc[0]
    area = best.buffer(80)
    found.iloc[:1][["geometry"]].assign(change=0).to_file(tmp_path / "no.gpkg")
    geopandas.GeoSeries([area], crs=found.crs).to_file(tmp_path / "area.gpkg")
    files = {"outlines": tmp_path / "no.gpkg", "area": tmp_path / "area.gpkg", "output": tmp_path / "next.gpkg"}
    clickchange.detect(town.before, town.after, device="cpu", **files)
    rest = shapely.union_all(read_changes(files["output"]).geometry)
    assert rest.area > 0
    assert (rest & best.buffer(1)).area < 0.01 * best.area
    assert area.buffer(0.01).covers(rest)


def test_an_identical_pair_has_no_candidates(town, tmp_path):
    copy = tmp_path / "copy.tif"
    copy.write_bytes(town.before.read_bytes())
    assert clickchange.detect(town.before, copy, device="cpu", output=tmp_path / "none.gpkg").polygons == 0


def test_a_cluster_needs_a_model(tmp_path):
    with pytest.raises(InputError, match="leave out --scheduler"):  # before the rasters, let alone a connection
        clickchange.detect(tmp_path / "no.tif", tmp_path / "no.tif", scheduler="unused", output=tmp_path / "c.gpkg")
