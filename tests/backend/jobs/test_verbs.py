"""The verbs with the real networks, on the generated town."""

from functools import partial

import geopandas
import numpy as np
import pytest
import rasterio
import shapely
from backend.commands import command
from backend.fields import UTM, iou, read_changes, write_features
from typer.testing import CliRunner

import clickchange
from clickchange.cli import app
from clickchange.synthetic.scene import write_town


@pytest.fixture(scope="module")
def clicks(town):
    return geopandas.read_file(town.clicks).to_crs(UTM).geometry


def test_run_maps_the_town_and_holds_every_click(town, first_run, clicks):
    changes = read_changes(first_run.files["output"])
    assert changes.is_valid.all()
    assert clicks.intersects(changes.union_all()).all()
    assert clickchange.evaluate(first_run.files["output"], town.truth).scores["f1"] > 60
    assert (changes["date_from"][0], changes["date_to"][0]) == ("2021-10-12", "2024-06-20")
    assert (first_run.polygons, first_run.not_observed_m2) == (len(changes), 0)


def test_run_writes_suggestions(first_run):
    suggestions = geopandas.read_file(first_run.files["suggestions"])
    assert 1 <= len(suggestions) <= 10
    assert suggestions["confidence"].between(0, 1).all()


def test_trace_repeats_the_run_exactly(first_run, tmp_path):
    clickchange.trace(first_run.files["probability"], output=tmp_path / "c.gpkg")
    assert read_changes(tmp_path / "c.gpkg").equals(read_changes(first_run.files["output"]))


def test_label_outlines_the_clicked_houses(town, clicks, tmp_path):
    summary = clickchange.label(town.before, town.after, points=town.clicks, output=tmp_path / "o.gpkg")
    houses = [house for kind in town.changes.values() for house in kind if clicks.intersects(house).any()]
    assert summary.polygons == len(clicks)
    assert iou(read_changes(tmp_path / "o.gpkg").geometry, houses) > 0.7


def test_a_correction_round_continues_from_the_model_and_obeys(town, first_run, model, tmp_path):
    accepted, rejected = read_changes(first_run.files["output"]).geometry[:2]
    drawn = geopandas.GeoDataFrame({"status": ["accepted", "rejected"]}, geometry=[accepted, rejected], crs=UTM)
    drawn.to_file(tmp_path / "o.gpkg")
    settings = {"outlines": tmp_path / "o.gpkg", "from_model": model, "steps": 3, "output": tmp_path / "c.gpkg"}
    clickchange.run(town.before, town.after, **settings)
    changes = read_changes(tmp_path / "c.gpkg")
    assert changes[changes["status"] == "accepted"].geometry.item().equals_exact(accepted, 1e-6, normalize=True)
    assert changes.intersection(rejected).area.sum() < 1e-6


def test_detect_on_an_area_gives_the_same_polygons_there(strip, tmp_path):
    area = write_features(tmp_path / "area.gpkg", [shapely.box(1900, 0, 2500, 90)])
    strip.detect(tmp_path / "c.gpkg", area=area)
    expected = strip.expected.clip(geopandas.read_file(area))
    assert iou(read_changes(tmp_path / "c.gpkg").geometry, expected.geometry) > 0.98


def test_nodata_is_reported_and_holds_no_change(town, model, tmp_path):
    with rasterio.open(town.after) as source, rasterio.open(tmp_path / "a.tif", "w", **source.profile) as target:
        target.write(source.read())
        target.write_mask(np.indices(source.shape)[1] < 192)
        middle = source.transform.c + 96
    summary = clickchange.detect(town.before, tmp_path / "a.tif", model=model, output=tmp_path / "c.gpkg")
    assert summary.not_observed_m2 == pytest.approx(192 * 384 / 4, rel=0.03)
    assert read_changes(tmp_path / "c.gpkg").total_bounds[2] <= middle + 0.5


def test_a_huge_sparse_pair_is_refused_whole_and_works_by_area(town, model, tmp_path):
    for date in (town.before, town.after):
        bands = "".join(
            f'<VRTRasterBand dataType="Byte" band="{band}"><NoDataValue>0</NoDataValue><SimpleSource>'
            f"<SourceFilename>{date}</SourceFilename><SourceBand>{band}</SourceBand>"
            '<SrcRect xOff="0" yOff="0" xSize="384" ySize="384"/>'
            '<DstRect xOff="130048" yOff="130048" xSize="384" ySize="384"/></SimpleSource></VRTRasterBand>'
            for band in (1, 2, 3)
        )
        (tmp_path / f"{date.stem}.vrt").write_text(
            f'<VRTDataset rasterXSize="260000" rasterYSize="260000"><SRS>{UTM}</SRS>'
            f"<GeoTransform>434976, 0.5, 0, 5365024, 0, -0.5</GeoTransform>{bands}</VRTDataset>"
        )
    pair, output = (tmp_path / "before.vrt", tmp_path / "after.vrt"), tmp_path / "c.gpkg"
    with pytest.raises(clickchange.InputError, match=r"67\.6 Gpx"):
        clickchange.detect(*pair, model=model, output=output)
    area = write_features(tmp_path / "area.gpkg", [shapely.box(-384, 0, 384, 384)])
    summary = clickchange.detect(*pair, model=model, output=output, area=area)
    assert summary.not_observed_m2 == pytest.approx(384**2 / 4, rel=0.05)
    assert clickchange.evaluate(output, town.truth).scores["f1"] > 50


def test_the_demo_leaves_its_files_and_says_that_it_is_synthetic(tmp_path, monkeypatch):
    monkeypatch.setattr("clickchange.jobs.sample.write_town", partial(write_town, size=384, per_kind=2))
    monkeypatch.setattr("signal.signal", lambda *_: None)  # the test process keeps its own handlers
    done = CliRunner().invoke(app, ["demo", "-o", str(tmp_path / "demo"), "--steps", "5"], catch_exceptions=False)
    assert done.exit_code == 0, done.stderr
    assert "synthetic" in done.stdout
    assert "F1: " in done.stdout
    expected = "after.tif before.tif changes.gpkg clicks.geojson model.safetensors result.png truth.tif"
    assert sorted(file.name for file in (tmp_path / "demo").iterdir()) == expected.split()
    assert "--overwrite" in command("sample", "-o", tmp_path / "demo").stderr
