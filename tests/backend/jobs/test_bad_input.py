"""Bad input gets one sentence, before any long work, and touches no file."""

import json
import os
import shutil
import subprocess
import sys

import pytest
import shapely
from backend.commands import command, contents
from backend.fields import write_features

import clickchange
from clickchange.verbs import VERBS
from clickchange_training.model import ARCHITECTURES, Card, Model

CASES = {
    "no points": ({"points": None}, "needs clicks"),
    "no output": ({"output": None}, "needs --output"),
    "missing points": ({"points": "nowhere.gpkg"}, "does not exist"),
    "empty points": ({"points": "empty.gpkg"}, "marks no change"),
    "only negative points": ({"points": "negative.gpkg"}, "marks no change"),
    "points elsewhere": ({"points": "far.gpkg"}, "1 outside the imagery"),
    "points for an area": ({"area": "far.gpkg"}, "holds Point features"),
    "an area elsewhere": ({"area": "far-area.gpkg"}, "lies on the imagery"),
    "text for a raster": ({"after": "notes.gpkg"}, "notes.gpkg"),
    "text for points": ({"points": "notes.gpkg"}, "not a vector file"),
    "text for a model": ({"from_model": "notes.gpkg"}, "notes.gpkg"),
    "an unknown format": ({"output": "changes.docx"}, r"end it in \.gpkg or"),
    "a missing folder": ({"output": "nowhere/changes.gpkg"}, "folder .* does not exist"),
    "a foreign file in the way": ({"output": "notes.gpkg", "overwrite": True}, "not a GeoPackage"),
    "a raster as output": ({"probability": "after.tif", "overwrite": True}, "is an input"),
    "the clicks as output": ({"suggestions": "clicks.geojson", "overwrite": True}, "is an input"),
    "a raster among a date's tiles": ({"after": ".", "probability": "p.tif"}, "part of the imagery"),
    "a stranger's sidecar": ({"output": "notes.shp"}, "notes.prj exists"),
    "one file twice": ({"suggestions": "changes.gpkg"}, "both name"),
    "a threshold in percent": ({"threshold": 50}, "--threshold can't be 50"),
    "a seed that torch can't take": ({"seed": 2**64}, "--seed can't be"),
    "a misspelt setting": ({"treshold": 0.5}, "no setting --treshold"),
    "a setting of another verb": ({"truth": "after.tif"}, "no use for `truth`"),
}


@pytest.fixture(scope="module")
def folder(town, tmp_path_factory):
    folder = shutil.copytree(town.before.parent, tmp_path_factory.mktemp("bad") / "files")
    write_features(folder / "empty.gpkg", [])
    write_features(folder / "negative.gpkg", [shapely.Point(9, 9)], change=[0])
    write_features(folder / "far.gpkg", [shapely.Point(9000, 9000)])
    write_features(folder / "far-area.gpkg", [shapely.box(9000, 9000, 9100, 9100)])
    (folder / "notes.gpkg").write_text("These are notes.")
    (folder / "notes.prj").touch()
    return folder


@pytest.mark.parametrize("case", CASES)
def test_run_refuses(folder, monkeypatch, case):
    monkeypatch.chdir(folder)
    changed, cause = CASES[case]
    usual = {"before": "before.tif", "after": "after.tif", "points": "clicks.geojson", "output": "changes.gpkg"}
    before, events = contents(folder), []
    with pytest.raises(clickchange.InputError, match=cause) as refusal:
        clickchange.run(**usual | changed, progress=events.append)
    assert "\n" not in str(refusal.value)
    assert (events, contents(folder)) == ([], before)


def test_missing_weights_are_named_before_any_work(town, monkeypatch, tmp_path):
    monkeypatch.setenv("CLICKCHANGE_WEIGHTS", str(tmp_path))
    with pytest.raises(clickchange.InputError, match="weights"):
        clickchange.demo(tmp_path / "demo")
    assert not list(tmp_path.rglob("*.tif"))
    events = []
    with pytest.raises(clickchange.InputError, match="weights"):
        clickchange.pretrain(town.after, output=tmp_path / "m.safetensors", progress=events.append)
    assert {event.stage for event in events} <= {"Opening the imagery"}


def test_detect_refuses_a_quality_that_is_not_its_models(town, tmp_path):
    card = Card(("red", "green", "blue"), (0, 1, 2), 1.0, 0.5, 0.5, 10.0, architecture=ARCHITECTURES["best"])
    Model(card, {}).save(best := tmp_path / "best.safetensors")
    for model, quality in ((None, "best"), (best, "fast")):
        with pytest.raises(clickchange.InputError, match=f"--quality {quality}"):
            clickchange.detect(town.before, town.after, model=model, quality=quality, output=tmp_path / "c.gpkg")


def test_the_command_exits_with_2_and_one_line_without_loading_torch(folder):
    arguments = ["run", "before.tif", "after.tif", "--points", "far.gpkg", "-o", "changes.gpkg"]
    code = "from clickchange.cli import main; import sys\ntry: main()\nfinally: print('torch' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", code, *arguments], cwd=folder, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "False\n", 1)


def test_help_loads_nothing_heavy_and_lists_every_setting():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "clickchange", "run", "--help"], capture_output=True, text=True
    )
    loaded = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in loaded
    assert not loaded & {"torch", "numpy", "geopandas", "rasterio"}
    assert all(f"--{name.replace('_', '-')} " in done.stdout for name in VERBS["run"].options)
    assert {name for verb in VERBS.values() for name in verb.fields} == set(clickchange.Settings.model_fields)


def test_json_is_all_that_goes_to_standard_output(town, tmp_path):
    result = write_features(tmp_path / "r.gpkg", [shapely.box(0, 0, 384, 384)])
    assert json.loads(command("evaluate", result, town.truth, "--json").stdout)["scores"]["recall"] == 100


def test_a_summary_is_printed_into_a_pipe_whose_code_page_lacks_its_letters(tmp_path):
    result, output = write_features(tmp_path / "r.gpkg", [shapely.box(0, 0, 9, 9)]), tmp_path / "数据.gpkg"
    windows = os.environ | {"PYTHONIOENCODING": "cp1252"}
    assert "Wrote " in command("describe", result, "-o", output, env=windows).stdout
    printed = command("describe", result, "-o", output, "--overwrite", "--json", env=windows).stdout
    assert json.loads(printed)["files"] == {"output": str(output)}
