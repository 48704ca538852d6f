"""Result files, written by `trace`, which needs no network."""

import json
import resource
import shutil
import sqlite3
import sys
from contextlib import closing

import geopandas
import numpy as np
import pyogrio
import pytest
import shapely
from affine import Affine
from backend.commands import command, contents, disk_of
from backend.fields import UTM, blobs, iou, painted, read_changes, write_features, write_probability

import clickchange
from clickchange import InputError
from clickchange.output import layers
from clickchange.output.staging import Staging
from clickchange.vectors.grid import Grid

HOUSES = [shapely.box(10, 10, 40, 30), shapely.box(50, 50, 80, 80)]
NAMES = ["changes.gpkg", "changes.shp", "changes.geojson"]


@pytest.fixture
def kept(tmp_path):
    """Two houses, and nodata on the right."""
    probability = painted(HOUSES, (128, 128))
    probability[:, 100:] = np.nan
    return write_probability(tmp_path / "p.tif", probability, dates=("2021-10-12", "2024-06-20"))


@pytest.mark.parametrize("name", NAMES)
def test_fields_crs_and_totals(kept, tmp_path, name):
    summary = clickchange.trace(kept, output=tmp_path / name)
    changes = read_changes(tmp_path / name)
    assert list(changes) == ["change_id", "area_m2", "confidence", "status", "date_from", "date_to", "geometry"]
    assert changes.crs == ("EPSG:4326" if name.endswith("json") else UTM)
    assert changes["change_id"].tolist() == [1, 2]
    assert changes["area_m2"].tolist() == pytest.approx([150, 225], rel=0.03)
    assert changes["area_m2"].tolist() == pytest.approx(changes.to_crs(UTM).area.tolist(), rel=0.001)
    assert set(changes["status"]) == {"unreviewed"}
    assert str(changes["date_to"][0]).startswith("2024-06-20")
    assert (summary.polygons, summary.changed_m2) == (2, pytest.approx(changes["area_m2"].sum()))
    assert summary.not_observed_m2 == pytest.approx(28 * 128 / 4, rel=0.001)
    assert not list(tmp_path.glob(".*"))


def test_not_observed_holds_nodata_and_the_ground_outside_the_overlap(tmp_path):
    probability = np.zeros((64, 64), np.float32)
    probability[:16] = np.nan
    kept = write_probability(tmp_path / "p.tif", probability, footprint=shapely.box(0, 0, 96, 64))
    clickchange.trace(kept, output=tmp_path / "c.gpkg")
    unseen = geopandas.read_file(tmp_path / "c.gpkg", layer="not_observed")
    assert unseen["area_m2"].tolist() == pytest.approx([256, 512], rel=0.001)


def test_a_shapefile_has_its_sidecars_and_loses_stale_ones(kept, tmp_path):
    clickchange.trace(kept, output=tmp_path / "Änderung.shp")
    assert (tmp_path / "Änderung.cpg").read_text() == "UTF-8"
    assert len(geopandas.read_file(tmp_path / "Änderung_not_observed.shp")) == 1
    (tmp_path / "Änderung.qix").write_bytes(b"old index")
    area = write_features(tmp_path / "area.gpkg", [shapely.box(0, 0, 45, 45)])
    clickchange.trace(kept, output=tmp_path / "Änderung.shp", area=area, overwrite=True)
    assert sorted(file.suffix for file in tmp_path.glob("Änderung.*")) == [".cpg", ".dbf", ".prj", ".shp", ".shx"]
    assert not list(tmp_path.glob("*not_observed*"))


@pytest.mark.parametrize("name", NAMES)
def test_a_result_records_its_ground_and_its_making(tmp_path, name):
    area, origin = shapely.box(0, 0, 40, 200), {"method": "detect", "before": "früher.tif"}
    kept = write_probability(tmp_path / "p.tif", painted(HOUSES, (128, 128)), area=area, origin=origin)
    clickchange.trace(kept, output=(file := tmp_path / name), threshold=0.3)
    source = (
        {"filename": file, "layer": "covered"} if "gpkg" in name else {"filename": file.with_stem("changes_covered")}
    )
    (row,) = geopandas.read_file(**source).itertuples()
    assert (row.method, row.before, row.threshold, row.clicks_yes) == ("detect", "früher.tif", 0.3, 0)
    assert row.area_m2 == pytest.approx(40 * 128 / 4, rel=0.001)


def test_a_shapefile_is_refused_at_its_size_limit(kept, tmp_path, monkeypatch):
    clickchange.trace(kept, output=tmp_path / "fits.shp")
    monkeypatch.setattr(layers, "SHAPEFILE_BYTES", (tmp_path / "fits.shp").stat().st_size - 1)
    with pytest.raises(InputError, match=r"a Shapefile holds 2 GB; write a \.gpkg"):
        clickchange.trace(kept, output=tmp_path / "big.shp")
    assert not list(tmp_path.glob("*big*"))


@pytest.mark.parametrize("name", NAMES)
def test_no_change_gives_a_valid_empty_layer(tmp_path, name):
    summary = clickchange.trace(write_probability(tmp_path / "p.tif", np.zeros((9, 9), "f4")), output=tmp_path / name)
    assert read_changes(tmp_path / name).empty
    assert (summary.polygons, summary.notes) == (0, ["No changes were found; the result is an empty layer."])


@pytest.mark.parametrize("name", NAMES)
def test_a_plain_picture_has_pixel_coordinates_and_no_areas(tmp_path, name):
    grid = Grid(Affine.scale(1, -1), None, (128, 128))
    summary = clickchange.trace(
        write_probability(tmp_path / "p.tif", painted(HOUSES, grid.shape), grid), output=tmp_path / name
    )
    changes = read_changes(tmp_path / name)
    assert iou(changes.geometry, grid.to_map(HOUSES)) > 0.97
    assert changes["area_m2"].isna().all()
    assert summary.changed_m2 is None


def test_a_site_grid_goes_to_a_geopackage_but_not_to_geojson(tmp_path):
    grid = Grid(Affine.scale(1, -1), 'LOCAL_CS["site",UNIT["metre",1]]', (128, 128))
    kept = write_probability(tmp_path / "p.tif", painted(HOUSES, grid.shape), grid)
    assert clickchange.trace(kept, output=tmp_path / "c.gpkg").changed_m2 == pytest.approx(1500, rel=0.03)
    with pytest.raises(InputError, match="WGS 84"):
        clickchange.trace(kept, output=tmp_path / "c.geojson")


@pytest.mark.parametrize("name", NAMES)
def test_a_result_is_replaced_only_on_request_and_never_doubled(kept, tmp_path, name):
    clickchange.trace(kept, output=tmp_path / name)
    before = contents(tmp_path)
    with pytest.raises(InputError, match="--overwrite"):
        clickchange.trace(kept, output=tmp_path / name)
    assert contents(tmp_path) == before
    clickchange.trace(kept, output=tmp_path / name, overwrite=True, min_area=200)
    assert len(read_changes(tmp_path / name)) == 1


def test_a_geopackage_keeps_its_other_layers_while_another_program_has_it_open(kept, tmp_path):
    work = write_features(tmp_path / "work.gpkg", [shapely.Point(20, 20)], layer="points", note=["saved"])
    with closing(sqlite3.connect(work, isolation_level=None)) as other:
        other.executescript(
            "PRAGMA journal_mode=WAL; CREATE TABLE notes (text TEXT); INSERT INTO notes VALUES ('in the log')"
        )
        for more in ([], ["--overwrite"]):
            assert command("trace", kept, "--points", work, "-o", work, *more).returncode == 0
        assert other.execute("SELECT count(*) FROM changes").fetchone() == (2,)
        assert other.execute("SELECT text FROM notes").fetchall() == [("in the log",)]
        assert other.execute("PRAGMA integrity_check").fetchone() == ("ok",)
    assert geopandas.read_file(work, layer="points")["note"].tolist() == ["saved"]
    styles = pyogrio.read_dataframe(work, layer="layer_styles")
    assert styles["f_table_name"].tolist() == ["changes", "not_observed"]
    assert styles["useAsDefault"].all()
    assert 'attr="status"' in styles["styleQML"][0]


def test_a_layer_whose_name_differs_in_case_is_replaced(kept, tmp_path):
    file = write_features(tmp_path / "c.gpkg", HOUSES[:1], layer="Changes")
    clickchange.trace(kept, output=file, overwrite=True)
    assert len(read_changes(file)) == 2


def test_the_plugins_verdicts_are_never_replaced(kept, tmp_path):
    for layer in ("facts", "clicks", "changes"):
        work = write_features(tmp_path / "work.gpkg", HOUSES, layer=layer)
    with pytest.raises(InputError, match="the plugin's work"):
        clickchange.trace(kept, output=work, overwrite=True)


def test_a_job_that_is_stopped_while_writing_leaves_no_file(kept, tmp_path):
    def stop(event):
        if (event.stage, event.fraction) == ("Writing", 1):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        clickchange.trace(kept, output=tmp_path / "c.gpkg", progress=stop)
    assert list(tmp_path.iterdir()) == [kept]


@pytest.mark.skipif(sys.platform == "win32", reason="pyogrio leaves paths with a drive letter alone")
@pytest.mark.parametrize("name", ["new!c.gpkg", "c.gpkg;1.gpkg"])
def test_a_path_that_pyogrio_would_take_for_another_is_refused(kept, tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    other = write_features(tmp_path / "c.gpkg", HOUSES)
    with pytest.raises(InputError, match="rename or move"):
        clickchange.trace(kept, output=tmp_path / name)
    with pytest.raises(InputError, match="rename or move"):
        clickchange.trace(kept, area=shutil.copy(other, tmp_path / name), output=tmp_path / "d.gpkg")


def test_an_edit_made_meanwhile_is_not_lost(kept, tmp_path):
    work = write_features(tmp_path / "work.gpkg", [shapely.Point(20, 20)], layer="points")

    def edit(event):
        if (event.stage, event.fraction) == ("Writing", 1):
            with closing(sqlite3.connect(work, isolation_level=None)) as other:
                other.execute("CREATE TABLE notes (text TEXT)")

    with pytest.raises(InputError, match="Another program changed"):
        clickchange.trace(kept, output=work, progress=edit)
    assert "notes" in pyogrio.list_layers(work)[:, 0]


@pytest.mark.parametrize("name", NAMES)
def test_an_input_is_never_overwritten(kept, tmp_path, name):
    outlines = write_features(tmp_path / name, HOUSES)
    (link := tmp_path / f"link-{name}").symlink_to(outlines)
    before = contents(tmp_path)
    for output in (outlines, link):
        with pytest.raises(InputError, match="is an input"):
            clickchange.trace(kept, outlines=outlines, output=output, overwrite=True)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", NAMES)
def test_a_full_disk_leaves_the_earlier_result_whole(tmp_path, name):
    kept = write_probability(tmp_path / "p.tif", blobs((400, 400), 0, 2))
    clickchange.trace(kept, output=tmp_path / name, threshold=0.7)
    before, room = contents(tmp_path), (tmp_path / name).stat().st_size // 2
    done = command("trace", kept, "-o", tmp_path / name, "--overwrite", "--quiet", preexec_fn=disk_of(room))
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr
    assert "could not be written" in done.stderr
    assert contents(tmp_path) == before


@pytest.mark.parametrize("share", [0.1, 0.5, 0.9, 0.999])
def test_a_full_disk_never_leaves_part_of_a_probability_raster(tmp_path, share):
    probability = blobs((300, 300), 0)
    size = write_probability(tmp_path / "whole.tif", probability).stat().st_size
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (int(size * share), usual[1]))
    try:
        with pytest.raises(InputError, match="could not be written"):
            write_probability(tmp_path / "part.tif", probability)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert list(contents(tmp_path)) == ["whole.tif"]


def test_what_a_killed_job_left_is_swept_but_not_a_living_jobs_files(tmp_path):
    dead = tmp_path / ".m.json.partial-dead"
    dead.mkdir()
    for name in ("in-use.lock", "m.json"):
        (dead / name).touch()
    with Staging() as first:
        first.path(tmp_path / "m.json").write_text("1")
        with Staging() as second:
            second.path(tmp_path / "m.json").write_text("2")
    assert [json.loads(file.read_text()) for file in tmp_path.iterdir()] == [1]
