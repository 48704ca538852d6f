"""`trace`: polygons from a kept probability raster, with no network."""

from dataclasses import replace
from pathlib import Path
from typing import cast

from clickchange.jobs.mapping import map_changes
from clickchange.output.checks import check_crs, check_outputs
from clickchange.output.probability import KeptProbability, open_probability
from clickchange.output.staging import Staging
from clickchange.polygons.finishing import Scene
from clickchange.settings import Settings
from clickchange.summary import Summary
from clickchange.vectors.reading import read_area
from clickchange.vectors.verdicts import read_verdicts
from clickchange_training.errors import InputError
from clickchange_training.progress import Report


def trace(settings: Settings, report: Report) -> Summary:
    outputs = check_outputs("trace", settings)
    with open_probability(cast(Path, settings.probability)) as kept, Staging() as staging:
        check_crs(outputs, kept.scene.grid)
        scene, notes = _scene(kept, settings)
        tiling = kept.plan(scene.area)
        summary = map_changes(kept.tiles(tiling), tiling, scene, outputs["output"], staging, "Tracing", report)
        return summary.model_copy(update={"files": outputs, "notes": notes + summary.notes})


def _scene(kept: KeptProbability, settings: Settings) -> tuple[Scene, list[str]]:
    """The earlier job's scene, with what the settings say now. Clicks that it knew keep their outlines."""
    scene, notes = kept.scene, list[str]()
    if settings.area is not None:
        area = read_area(settings.area, scene.grid)
        if scene.area is not None:
            area &= scene.area
        if not (area & scene.grid.frame).area:
            raise InputError(f"{settings.probability} does not cover {settings.area}; detect in that area first.")
        scene = replace(scene, area=area)
    if settings.points is not None or settings.outlines is not None:
        verdicts, notes = read_verdicts(settings.points, settings.outlines, scene.grid, kept.observed, scene.classes)
        known = {(each.place, each.change): each.shape for each in scene.verdicts if not each.drawn}
        verdicts = [
            each if each.drawn else replace(each, shape=known.get((each.place, each.change))) for each in verdicts
        ]
        scene = replace(scene, verdicts=verdicts)
    threshold = settings.threshold or scene.threshold
    min_area = scene.min_area if settings.min_area is None else settings.min_area
    return replace(scene, threshold=threshold, min_area=min_area, square=settings.square), notes
