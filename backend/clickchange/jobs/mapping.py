"""The steps from probability tiles to a staged result, which `run`, `detect` and `trace` share."""

from pathlib import Path
from typing import TYPE_CHECKING

from clickchange.detection.levels import LevelTiles
from clickchange.detection.tiles import Tiling
from clickchange.output.results import stage_result
from clickchange.output.staging import Staging
from clickchange.polygons.finishing import Scene, finish_changes, finish_unseen
from clickchange.polygons.tracing import trace_tiles
from clickchange.summary import Summary
from clickchange_training.progress import Progress, Report

if TYPE_CHECKING:  # `trace` opens no imagery, and starts sooner without it
    from clickchange.jobs.inputs import Inputs


def scene_of(
    inputs: "Inputs", method: str, scale: float = 1.0, threshold: float = 0.0, min_pixels: float = 0.0
) -> Scene:
    """The settings overrule `threshold`, and `min_pixels`, the smallest object in working pixels."""
    settings, grid = inputs.settings, inputs.grid
    usual_area = min_pixels * scale**2 * abs(grid.ground_axes.determinant)
    files = {name: getattr(settings, name) for name in ("before", "after")}
    return Scene(
        grid=grid,
        scale=scale,
        threshold=settings.threshold or threshold,
        min_area=usual_area if settings.min_area is None else settings.min_area,
        square=settings.square,
        area=inputs.area,
        footprint=grid.to_pixels(inputs.pair.footprint()),
        dates=inputs.dates,
        verdicts=inputs.verdicts,
        origin={"method": method, **{name: file.absolute().name for name, file in files.items()}},
    )


def map_changes(
    tiles: LevelTiles, tiling: Tiling, scene: Scene, output: Path, staging: Staging, stage: str, report: Report
) -> Summary:
    """`stage` names the progress of the tiles."""
    traced = trace_tiles(tiles, tiling, scene.grid, scene.threshold, scene.min_area, stage, report)
    report(Progress("Writing", 0))
    changes, unseen = finish_changes(traced, scene), finish_unseen(traced, scene)
    summary = stage_result(output, changes, unseen, scene, staging)
    report(Progress("Writing", 1))
    summary.threshold, summary.min_area = scene.threshold, scene.min_area
    return summary
