"""`demo`: the synthetic town, from clicks to polygons, scores and a picture."""

from pathlib import Path

import geopandas

from clickchange.jobs.evaluate import evaluate
from clickchange.jobs.run import run
from clickchange.jobs.sample import SCENE_FILES, SYNTHETIC, claim_files, stage_town
from clickchange.output.staging import Staging, writing
from clickchange.settings import Settings
from clickchange.summary import Summary
from clickchange.synthetic.picture import draw_picture
from clickchange_training import weights
from clickchange_training.progress import Report

DEFAULT_FOLDER = Path("clickchange-demo")
_FILES = {**SCENE_FILES, "output": "changes.gpkg", "save_model": "model.safetensors", "picture": "result.png"}


def demo(settings: Settings, report: Report) -> Summary:
    files = claim_files(settings.output or DEFAULT_FOLDER, _FILES, settings.overwrite)
    weights.require_weights()
    with Staging() as staging:
        town = stage_town({key: files[key] for key in SCENE_FILES}, settings.seed, staging, report)
        inputs = {"before": town.before, "after": town.after, "points": town.clicks}
        outputs = {key: files[key] for key in ("output", "save_model")}
        summary = run(settings.model_copy(update=inputs | outputs), report)
        scores = evaluate(Settings(result=files["output"], truth=town.truth), report).scores
        polygons = geopandas.read_file(files["output"], layer="changes")
        clicks = geopandas.read_file(town.clicks).to_crs(polygons.crs)
        with writing(files["picture"]):
            draw_picture(town, polygons.geometry, clicks.geometry, staging.path(files["picture"]))
    return summary.model_copy(update={"files": files, "scores": scores, "notes": [SYNTHETIC, *summary.notes]})
