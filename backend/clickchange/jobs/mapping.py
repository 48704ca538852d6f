"""The steps from probability tiles to a staged result, which `run`, `detect` and `trace` share."""

from pathlib import Path

from clickchange.detection.levels import LevelTiles
from clickchange.detection.tiles import Tiling
from clickchange.output.results import stage_result
from clickchange.output.staging import Staging
from clickchange.polygons.finishing import Scene, finish_changes, finish_unseen
from clickchange.polygons.tracing import trace_tiles
from clickchange.summary import Summary
from clickchange_training.progress import Progress, Report


def map_changes(
    tiles: LevelTiles, tiling: Tiling, scene: Scene, output: Path, staging: Staging, stage: str, report: Report
) -> Summary:
    """`stage` names the progress of the tiles."""
    traced = trace_tiles(tiles, tiling, scene.grid, scene.threshold, scene.min_area, stage, report)
    report(Progress("Writing", 0))
    changes, unseen = finish_changes(traced, scene), finish_unseen(traced, scene)
    summary = stage_result(output, changes, unseen, scene.grid, scene.dates, staging)
    report(Progress("Writing", 1))
    summary.threshold, summary.min_area = scene.threshold, scene.min_area
    return summary
