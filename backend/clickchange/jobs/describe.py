"""`describe`: a sentence for each polygon, or for each window."""

from dataclasses import replace
from pathlib import Path
from typing import cast

import pandas as pd
import shapely
from affine import Affine

from clickchange.describing.facts import Setting
from clickchange.describing.polygons import describe_polygons
from clickchange.describing.windows import Window, describe_windows
from clickchange.describing.writing import stage_captioned, stage_windows
from clickchange.imagery.pair import AlignedPair
from clickchange.output.checks import check_crs, check_outputs
from clickchange.output.staging import Staging
from clickchange.reporting.ground import box_around, divide_ground
from clickchange.reporting.result import Result, companion, open_result, read_result
from clickchange.reporting.units import Units
from clickchange.settings import Settings, option_name
from clickchange.summary import Summary
from clickchange.vectors.grid import Grid
from clickchange.vectors.reading import grid_around
from clickchange.verbs import IMAGERY
from clickchange_training.errors import InputError
from clickchange_training.progress import Report
from clickchange_training.source import Box

_CONTEXT = 2  # a captioner sees a square this many times a polygon's size


def describe(settings: Settings, report: Report) -> Summary:
    source, output = cast(Path, settings.result), cast(Path, settings.output)
    if settings.area and not settings.window:
        raise InputError("--area chooses windows, and every polygon is described; add --window, or leave it out.")
    if not (settings.before or settings.after):
        return _without_imagery(settings, source, output)
    if not (settings.before and settings.after):
        raise InputError("The imagery is a pair; give both --before and --after, or neither.")
    with open_result("describe", settings) as (pair, result), Staging() as staging:
        grid = result.grid
        first, second = (date.isoformat() if date else "" for date in pair.dates)
        setting = Setting(Units.of(grid), grid.ground_axes if grid.map_crs else None, (first, second))
        if settings.window:
            windows = describe_windows(divide_ground(result, pair, settings, report), settings.window, setting, report)
            if settings.model:
                windows = _learned_windows(windows, pair, settings, report)
            notes = stage_windows(output, windows, grid, staging)
        else:
            captions = describe_polygons(result, setting, grid.frame)
            if settings.model:
                captions.update(_learned_polygons(result, pair, settings, report))
            notes = stage_captioned(output, source, captions, staging)
    polygons = len(windows if settings.window else result.kept)
    return Summary(files={"output": output}, polygons=polygons, notes=[*pair.notes, *notes])


def _without_imagery(settings: Settings, source: Path, output: Path) -> Summary:
    """The scene is then the ground that the result covers. Without a CRS, neither units nor up and down are known."""
    for name in ("window", "model", *IMAGERY):
        if getattr(settings, name) is not None:
            raise InputError(f"{option_name(name)} needs the imagery; add --before and --after.")
    outputs = check_outputs("describe", settings)
    covered = companion(source, "covered")
    grid = (covered and grid_around(covered)) or grid_around(source)
    if grid is None or grid.map_crs is None:
        grid, setting = Grid(Affine.identity(), None, (1, 1)), Setting(Units("units"), None)
    else:
        setting = Setting(Units(), grid.ground_axes)
    check_crs(outputs, grid)
    result = read_result(source, grid)
    captions = describe_polygons(result, setting, result.covered if grid.map_crs else None)
    with Staging() as staging:
        notes = stage_captioned(output, source, captions, staging)
    return Summary(files=outputs, polygons=len(result.kept), notes=notes)


def _learned_windows(windows: list[Window], pair: AlignedPair, settings: Settings, report: Report) -> list[Window]:
    """What was not observed stays a measured fact."""
    said = iter(_learned([window.box for window in windows if window.seen], pair, settings, report))
    return [replace(each, caption=f"{next(said)} {each.gap}".strip()) if each.seen else each for each in windows]


def _learned_polygons(result: Result, pair: AlignedPair, settings: Settings, report: Report) -> pd.Series:
    shapes = result.kept["shape"]
    shapes = shapes[shapely.intersects(result.grid.frame, shapes.to_numpy())]
    boxes = [
        Box.around(box.x + box.width / 2, box.y + box.height / 2, _CONTEXT * max(box.width, box.height))
        for box in map(box_around, shapes)
    ]
    return pd.Series(_learned(boxes, pair, settings, report), shapes.index, object)


def _learned(boxes: list[Box], pair: AlignedPair, settings: Settings, report: Report) -> list[str]:
    from clickchange.jobs.captioning import learned_captions

    return learned_captions(cast(Path, settings.model), pair, boxes, settings.device, report)
