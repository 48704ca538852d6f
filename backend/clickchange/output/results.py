"""The tables that jobs write: their fields and their totals."""

from pathlib import Path
from typing import Any

import geopandas
import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from clickchange.output.layers import RESULT_LAYERS, SUGGESTIONS, stage_layers
from clickchange.output.staging import Staging
from clickchange.polygons.changes import Change, polygons_of
from clickchange.summary import Summary
from clickchange.vectors.grid import Grid, mended, polygon_parts


def stage_result(
    target: Path,
    changes: list[Change],
    unseen: NDArray[Any],
    grid: Grid,
    dates: tuple[str | None, str | None],
    staging: Staging,
) -> Summary:
    """Write the layers `changes`, numbered from the top of the image, and `not_observed`."""
    bounds = shapely.bounds(polygons_of(changes)).reshape(-1, 4)
    changes = [changes[index] for index in np.lexsort((bounds[:, 0], bounds[:, 1]))]
    table, rows = _polygon_table(polygons_of(changes), grid)
    table.insert(0, "change_id", np.arange(1, len(table) + 1, dtype=np.int32))
    table["confidence"] = np.array([changes[row].confidence for row in rows], float).round(4)
    table["status"] = pd.Series([changes[row].status for row in rows], dtype=object)
    for name, date in zip(("date_from", "date_to"), dates, strict=True):
        if date is not None:
            table[name] = pd.Series([date] * len(table), dtype=object)
    not_observed = _polygon_table(unseen, grid)[0]
    stage_layers(target, dict(zip(RESULT_LAYERS, (table, not_observed), strict=True)), "Polygon", staging)

    summary = Summary(polygons=len(table))
    if grid.map_crs is not None:
        summary.changed_m2, summary.not_observed_m2 = (float(each["area_m2"].sum()) for each in (table, not_observed))
    if table.empty:
        summary.notes.append("No changes were found; the result is an empty layer.")
    return summary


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
