"""`detect`: a saved model on a pair, or ranked candidates without one."""

from contextlib import closing, nullcontext
from dataclasses import replace
from importlib.metadata import version

from clickchange.detection.cluster import cluster_runner
from clickchange.detection.detector import TileDetector
from clickchange.detection.resume import TileStore
from clickchange.detection.runners import local_runner, stream_tiles
from clickchange.detection.tiles import plan_tiles
from clickchange.jobs.inputs import Inputs, open_inputs
from clickchange.jobs.mapping import map_changes, scene_of
from clickchange.output.probability import keep_probability
from clickchange.output.staging import Staging
from clickchange.polygons.finishing import Scene
from clickchange.settings import Settings
from clickchange.summary import Summary
from clickchange.vectors.verdicts import Verdict
from clickchange_training.model import Model
from clickchange_training.progress import Progress, Report


def detect(settings: Settings, report: Report) -> Summary:
    with open_inputs("detect", settings) as inputs, Staging() as staging:
        if inputs.model is None:
            from clickchange.jobs.propose import propose

            return inputs.concluded(propose(inputs, staging, report))
        return inputs.concluded(stage_detection(inputs, inputs.model, inputs.verdicts, staging, report))


def stage_detection(inputs: Inputs, model: Model, verdicts: list[Verdict], staging: Staging, report: Report) -> Summary:
    """Detect and write aside. Finished tiles are kept until the results are in place."""
    settings, pair = inputs.settings, inputs.pair
    report(Progress("Detecting", 0, "preparing the network"))
    detector = TileDetector(model, pair, settings.device)
    predictor = detector.predictor
    scene = _scene(inputs, model, predictor.scale, verdicts)
    tiling = plan_tiles(pair.shape, predictor.scale, predictor.tile, inputs.area)
    store = TileStore(version("clickchange"), pair.fingerprint, model.digest, predictor.scale, settings.device)
    staging.afterwards(store.discard)
    running = nullcontext(cluster_runner(inputs.client, detector)) if inputs.client else local_runner(detector)
    with running as runner:
        tiles = stream_tiles(tiling, runner, store)
        if settings.probability is not None:
            tiles = keep_probability(tiles, settings.probability, tiling, scene, staging)
        with closing(tiles):
            summary = map_changes(tiles, tiling, scene, inputs.outputs["output"], staging, "Detecting", report)
    summary.notes[:0], summary.quality = predictor.notes, model.card.quality
    if store.reused:
        summary.notes.append(f"Resumed an earlier job: {store.reused:,} of {len(tiling.tiles):,} tiles were done.")
    return summary


def _scene(inputs: Inputs, model: Model, scale: float, verdicts: list[Verdict]) -> Scene:
    settings, card = inputs.settings, model.card
    scene = scene_of(inputs, "detect" if settings.model else "run", scale, card.threshold, card.min_pixels)
    origin = scene.origin | {"quality": card.quality, "digest": model.digest[:12]}
    if file := settings.model or settings.save_model:
        origin["model"] = file.name
    return replace(scene, verdicts=verdicts, classes=card.classes, origin=origin)
