"""The tables that jobs write: their fields and their totals."""

from importlib.metadata import version
from pathlib import Path
from typing import Any

import geopandas
import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from clickchange.output.layers import stage_layers
from clickchange.output.staging import Staging
from clickchange.polygons.changes import Change, polygons_of
from clickchange.polygons.finishing import Scene
from clickchange.summary import Summary
from clickchange.vectors.classes import CLASS_FIELDS
from clickchange.vectors.grid import STRAIGHT_PIXELS, Grid, mended, polygon_parts
from clickchange.vectors.layers import RESULT_LAYERS, SUGGESTIONS

FORMAT = 1


def stage_result(target: Path, changes: list[Change], unseen: NDArray[Any], scene: Scene, staging: Staging) -> Summary:
    """Write the layers `changes`, numbered from the top of the image, `not_observed` and `covered`."""
    grid = scene.grid
    bounds = shapely.bounds(polygons_of(changes)).reshape(-1, 4)
    changes = [changes[index] for index in np.lexsort((bounds[:, 0], bounds[:, 1]))]
    table, rows = _polygon_table(polygons_of(changes), grid)
    table.insert(0, "change_id", np.arange(1, len(table) + 1, dtype=np.int32))
    table["confidence"] = np.array([changes[row].confidence for row in rows], float).round(4)
    table["status"] = pd.Series([changes[row].status for row in rows], dtype=object)
    for name, date in zip(("date_from", "date_to"), scene.dates, strict=True):
        if date is not None:
            table[name] = pd.Series([date] * len(table), dtype=object)
    if scene.classes or any(any(change.classes) for change in changes):
        for side, name in enumerate(CLASS_FIELDS):
            table[name] = pd.Series([changes[row].classes[side] for row in rows], dtype=object)
    not_observed = _polygon_table(unseen, grid)[0]
    layers = dict(zip(RESULT_LAYERS, (table, not_observed, _covered(scene)), strict=True))
    stage_layers(target, layers, "Polygon", staging)

    summary = Summary(polygons=len(table))
    if grid.map_crs is not None:
        summary.changed_m2, summary.not_observed_m2 = (float(each["area_m2"].sum()) for each in (table, not_observed))
    if table.empty:
        summary.notes.append("No changes were found; the result is an empty layer.")
    return summary


def _covered(scene: Scene) -> geopandas.GeoDataFrame:
    """The ground that the job looked at, observed or not, and how the result was made."""
    ground = scene.footprint if scene.area is None else scene.footprint & scene.area
    table = _polygon_table(shapely.segmentize(polygon_parts(ground)[0], STRAIGHT_PIXELS), scene.grid)[0]
    yes = sum(verdict.change for verdict in scene.verdicts)
    counts = {"clicks_yes": yes, "clicks_no": len(scene.verdicts) - yes}
    cuts = {"threshold": scene.threshold, "min_area": float(scene.min_area)} if scene.threshold else {}
    return table.assign(format=FORMAT, version=version("clickchange"), **scene.origin, **counts, **cuts)


def stage_suggestions(target: Path, places: list[tuple[float, float, float]], grid: Grid, staging: Staging) -> None:
    """Write points, given as native x, y and probability."""
    x, y, probability = np.array(places, float).reshape(-1, 3).T
    points = grid.to_map(shapely.points(x, y))
    table = geopandas.GeoDataFrame({"confidence": probability.round(4)}, geometry=points, crs=grid.map_crs)
    stage_layers(target, {SUGGESTIONS: table}, "Point", staging)


def _polygon_table(pixels: NDArray[Any], grid: Grid) -> tuple[geopandas.GeoDataFrame, NDArray[np.intp]]:
    """Valid polygons on the map with their areas, and the index of the polygon that each came from."""
    polygons, rows = polygon_parts(mended(grid.to_map(pixels)))
    whole = np.array_equal(rows, np.arange(len(pixels)))  # rounding can, rarely, split a polygon
    areas = grid.areas(pixels if whole else grid.to_pixels(polygons)).round(4) if grid.map_crs else np.nan
    return geopandas.GeoDataFrame({"area_m2": np.full(len(rows), areas)}, geometry=polygons, crs=grid.map_crs), rows
