"""The Processing algorithms: called by a script, as a background task, in a model and from `qgis_process`."""

import json
import os
import subprocess
import sys
import time
import zipfile
from pathlib import Path

import pytest
from clickchange_qgis.processing.parameters import PERTURBATIONS
from clickchange_qgis.processing.provider import Provider
from clickchange_qgis.work.geometry import reproject
from clickchange_qgis.work.geopackage import Row, Table, write_file
from clickchange_qgis.work.schema import CHANGES
from clickchange_qgis.work.store import Work
from osgeo import gdal, ogr
from qgis.core import (
    NULL,
    QgsApplication,
    QgsFeature,
    QgsGeometry,
    QgsProcessingAlgRunnerTask,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingFeatureSourceDefinition,
    QgsProcessingFeedback,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingOutputLayerDefinition,
    QgsProcessingUtils,
    QgsProject,
    QgsRasterLayer,
    QgsVectorLayer,
)

ROOT = Path(__file__).resolve().parents[3]


@pytest.fixture
def registry():
    registry, provider = QgsApplication.processingRegistry(), Provider()
    assert registry.addProvider(provider)
    yield registry
    registry.removeProvider(provider)


@pytest.fixture
def context():
    context = QgsProcessingContext()
    context.setProject(QgsProject.instance())
    return context


@pytest.fixture
def pair(town, tmp_path):
    """Two clicks and two training steps show that the wiring works; accuracy is tested elsewhere."""
    clicks = json.loads(town.clicks.read_text())
    (tmp_path / "clicks.geojson").write_text(json.dumps(clicks | {"features": clicks["features"][:2]}))
    return {"BEFORE": str(town.before), "AFTER": str(town.after), "POINTS": str(tmp_path / "clicks.geojson")}


@pytest.fixture
def run(registry, context):
    def call(verb, **parameters):
        algorithm, feedback = registry.createAlgorithmById(f"clickchange:{verb}"), QgsProcessingFeedback()
        return algorithm.run(parameters, context, feedback, {}, False)[0]

    return call


def test_every_algorithm_has_help_and_only_parameters_that_its_verb_takes(registry, in_backend):
    listing = "import json, clickchange.verbs as v; print(json.dumps({n: verb.fields for n, verb in v.VERBS.items()}))"
    fields = json.loads(in_backend(listing))
    algorithms = registry.providerById("clickchange").algorithms()
    assert {a.verb for a in algorithms} == set(fields) - {"demo", "sample", "trace"}
    assert in_backend("import clickchange_training.perturbation.kinds as k; print(*k.KINDS)").split() == [
        *PERTURBATIONS
    ]
    for algorithm in algorithms:
        assert len(algorithm.shortHelpString()) > 100
        definitions = algorithm.parameterDefinitions()
        assert {d.name().lower() for d in definitions} - {"extent", "pixel_size", "folder"} <= set(
            fields[algorithm.verb]
        )
        assert all(d.help() for d in definitions if not d.isDestination())


def test_a_model_chains_train_detect_and_evaluate(registry, context, pair, town, folder):
    source = QgsProcessingModelChildParameterSource
    model = QgsProcessingModelAlgorithm()
    steps = {
        "train": pair | {"STEPS": 2},
        "detect": pair | {"MODEL": source.fromChildOutput("train", "OUTPUT")},
        "evaluate": {"RESULT": source.fromChildOutput("detect", "OUTPUT"), "TRUTH": str(town.truth)},
    }
    for verb, parameters in steps.items():
        child = QgsProcessingModelChildAlgorithm(f"clickchange:{verb}")
        child.setChildId(verb)
        for name, value in parameters.items():
            child.addParameterSources(name, [value if isinstance(value, source) else source.fromStaticValue(value)])
        model.addChildAlgorithm(child)
    results = model.run({}, context, QgsProcessingFeedback(), {}, False)[0]["CHILD_RESULTS"]
    assert results["detect"]["POLYGONS"] == QgsVectorLayer(results["detect"]["OUTPUT"]).featureCount() > 0
    assert results["evaluate"]["RECALL"] > 0


def test_a_task_outlines_the_selection_and_its_result_loads_styled(registry, context, pair, folder, wait_until):
    clicks = QgsProject.instance().addMapLayer(QgsVectorLayer(pair["POINTS"]))
    clicks.selectByIds([next(clicks.getFeatures()).id()])
    output, feedback, ended = str(folder / "outlines.gpkg"), QgsProcessingFeedback(), []
    gdal.VectorTranslate(output, pair["POINTS"], layerName="another").FlushCache()
    source = f"{output}|layername=changes"
    parameters = pair | {
        "POINTS": QgsProcessingFeatureSourceDefinition(clicks.id(), True),
        "OUTPUT": QgsProcessingOutputLayerDefinition(output, QgsProject.instance()),
    }
    task = QgsProcessingAlgRunnerTask(registry.algorithmById("clickchange:label"), parameters, context, feedback)
    task.executed.connect(lambda ok, results: ended.append(results))
    QgsApplication.taskManager().addTask(task)
    assert wait_until(lambda: ended) == [{"OUTPUT": source, "POLYGONS": 1}], feedback.textLog()
    layer = QgsProcessingUtils.mapLayerFromString(source, context)
    context.layersToLoadOnCompletion()[source].postProcessor().postProcessLayer(layer, context, feedback)
    assert (layer.featureCount(), layer.renderer().type()) == (1, "categorizedSymbol")


def test_bad_input_is_a_sentence_and_no_input_is_overwritten(run, pair, folder):
    clicks = Path(pair["POINTS"]).read_bytes()
    with pytest.raises(QgsProcessingException, match="holds an input and would be replaced"):
        run("run", **pair, OUTPUT=pair["POINTS"])
    assert Path(pair["POINTS"]).read_bytes() == clicks
    with pytest.raises(QgsProcessingException, match="the same layer"):
        run("run", **pair | {"BEFORE": pair["AFTER"]}, OUTPUT=str(folder / "out.gpkg"))
    (folder / "damaged.safetensors").write_text("not a model")
    with pytest.raises(QgsProcessingException, match=r"damaged\.safetensors"):
        run("detect", **pair, AREA=NULL, MODEL=str(folder / "damaged.safetensors"), OUTPUT=str(folder / "out.gpkg"))


def test_the_work_file_is_never_an_output_and_a_lost_selection_is_named(run, pair, folder):
    work = Work.create(folder / "work.gpkg", QgsRasterLayer(pair["AFTER"]).crs())
    with pytest.raises(QgsProcessingException, match="holds the plugin's work"):
        run("label", **pair, OUTPUT=str(work.path))
    gone = {"POINTS": QgsProcessingFeatureSourceDefinition("a layer that was removed", True)}
    with pytest.raises(QgsProcessingException, match="“Clicks” can't be loaded"):
        run("label", **pair | gone, OUTPUT=str(folder / "out.gpkg"))


def test_polygons_that_cross_themselves_or_have_a_field_named_geom_are_taken(run, town):
    crs = QgsRasterLayer(str(town.after)).crs().authid()
    x, y = QgsRasterLayer(str(town.after)).extent().center()
    layer, feature = QgsVectorLayer(f"Polygon?crs={crs}&field=geom:string", "drawn", "memory"), QgsFeature()
    feature.setAttributes(["from a database"])
    feature.setGeometry(QgsGeometry.fromWkt(f"POLYGON(({x} {y}, {x + 9} {y + 9}, {x + 9} {y}, {x} {y + 9}, {x} {y}))"))
    layer.dataProvider().addFeature(feature)
    assert run("evaluate", RESULT=layer, TRUTH=layer)["F1"] == pytest.approx(100)


def test_a_result_is_described_checked_and_reported_with_the_ground_that_it_covers(run, pair, folder):
    result, images = str(folder / "result.gpkg"), {name: pair[name] for name in ("BEFORE", "AFTER")}
    point = next(QgsVectorLayer(pair["POINTS"]).getFeatures()).geometry()
    crs = QgsRasterLayer(pair["AFTER"]).crs()
    house = reproject(point, QgsVectorLayer(pair["POINTS"]).crs(), crs)
    covered = Table("covered", CHANGES.kind, {"format": ogr.OFTInteger}), [Row(house.buffer(9, 2), {"format": 1})]
    write_file(Path(result), crs, (CHANGES, [Row(house.buffer(5, 2), {"class_from": "a", "class_to": "b"})]), covered)
    inputs = images | {"RESULT": f"{result}|layername=changes"}

    windows = QgsVectorLayer(run("describe", **inputs, WINDOW=128, OUTPUT=str(folder / "windows.gpkg"))["OUTPUT"])
    assert any("from a to b" in feature["caption"] for feature in windows.getFeatures())
    sample = QgsVectorLayer(run("spotcheck", **inputs, SIZE=30, OUTPUT=str(folder / "sample.gpkg"))["OUTPUT"])
    sample.startEditing()
    for feature in sample.getFeatures():
        assert feature.geometry().distance(house) < 9.1
        changed = feature.geometry().intersects(house.buffer(5, 2))
        sample.changeAttributeValue(feature.id(), sample.fields().indexOf("answer"), int(changed))
    report = run("report", **inputs, ANSWERS=sample, TITLE="Mine", OUTPUT=str(folder / "report.html"))
    assert (report["POLYGONS"], report["PRECISION"], report["RECALL"]) == (1, 100, 100)
    assert "Mine" in Path(report["OUTPUT"]).read_text()


def test_lists_of_layers_and_folders_reach_the_backend(run, pair, folder):
    model = str(folder / "out.safetensors")
    with pytest.raises(QgsProcessingException, match="perturbations alone"):
        run("distill", RASTERS=[pair["BEFORE"], pair["AFTER"]], PERTURBATIONS=["none"], OUTPUT=model)
    with pytest.raises(QgsProcessingException, match="a b"):
        run("trainfolder", FOLDER=str(folder), OUTPUT=model)


def children():
    return {pid for file in Path("/proc/self/task").glob("*/children") for pid in file.read_text().split()}


def test_a_background_task_is_cancelled_within_two_seconds(registry, context, pair, folder, wait_until):
    feedback, ended, known = QgsProcessingFeedback(), [], children()
    algorithm = registry.algorithmById("clickchange:run")
    task = QgsProcessingAlgRunnerTask(algorithm, pair | {"OUTPUT": str(folder / "out.gpkg")}, context, feedback)
    task.executed.connect(lambda ok, results: ended.append(results))
    QgsApplication.taskManager().addTask(task)
    wait_until(lambda: children() - known)
    began = time.monotonic()
    feedback.cancel()
    wait_until(lambda: ended and not children() - known)
    assert time.monotonic() - began < 2
    assert not list(folder.iterdir())


def test_qgis_process_runs_the_plugin_from_its_zip(pair, folder, backend_python):
    profile = folder / "profiles" / "default"
    build = "import build_plugin, pathlib, sys; print(build_plugin.build(pathlib.Path(sys.argv[1])))"
    archive = subprocess.check_output([sys.executable, "-c", build, folder], cwd=ROOT / "scripts", text=True).strip()
    with zipfile.ZipFile(archive) as opened:
        opened.extractall(profile / "python" / "plugins")
    (profile / "QGIS").mkdir()
    settings = f"[PythonPlugins]\nclickchange_qgis=true\n[clickchange]\npython={backend_python}\n"
    (profile / "QGIS" / "QGIS3.ini").write_text(settings)
    outputs = {
        "OUTPUT": folder / "changes.shp",
        "PROBABILITY": folder / "p.tif",
        "SAVE_MODEL": folder / "m.safetensors",
    }
    arguments = [f"{name}={value}" for name, value in (pair | outputs | {"STEPS": 2, "DEVICE": "cpu"}).items()]
    command = ["qgis_process", "--json", "run", "clickchange:run", "--", *arguments]
    done = subprocess.run(command, env=os.environ | {"QGIS_CUSTOM_CONFIG_PATH": str(folder)}, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    results = json.loads(done.stdout)["results"]
    assert results["POLYGONS"] == QgsVectorLayer(results["OUTPUT"]).featureCount() > 0
    assert QgsRasterLayer(results["PROBABILITY"]).isValid()
    assert Path(results["SAVE_MODEL"]).is_file()
