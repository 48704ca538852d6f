"""`evaluate`: a result against a truth."""

import warnings
from pathlib import Path
from typing import Any, cast

import rasterio
import shapely
from affine import Affine
from numpy.typing import NDArray
from rasterio.errors import NotGeoreferencedWarning, RasterioError

from clickchange.detection.limits import check_size
from clickchange.evaluation.raster import raster_overlaps
from clickchange.evaluation.scores import Overlaps, scores
from clickchange.evaluation.vector import vector_overlaps
from clickchange.settings import Settings
from clickchange.summary import Summary
from clickchange.vectors.grid import Grid
from clickchange.vectors.layers import layer_types, read_layers, split_layer
from clickchange.vectors.reading import read_area, read_placed, single_parts
from clickchange.vectors.verdicts import VERDICT_FIELDS, says_changed
from clickchange_training.errors import InputError
from clickchange_training.progress import Report

_CACHE_BYTES = 2**27
_SPAN = 4096  # pixels across the grid that is laid over a vector truth


def evaluate(settings: Settings, report: Report) -> Summary:
    result, truth = cast(Path, settings.result), cast(Path, settings.truth)
    notes: list[str] = []
    if layer_types(split_layer(truth)[0]):
        overlaps = _against_polygons(result, truth, settings.area)
    else:
        overlaps = _against_raster(result, truth, settings.area, notes, report)
    if not len(overlaps.true):
        notes.append(f"{truth} holds no change, so every score is 0.")
    return Summary(polygons=len(overlaps.found), scores=scores(overlaps), notes=notes)


def _against_raster(result: Path, truth: Path, area_file: Path | None, notes: list[str], report: Report) -> Overlaps:
    if not truth.exists():
        raise InputError(f"{truth} does not exist; check the path.")
    try:
        with (
            warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning),
            rasterio.Env(GDAL_CACHEMAX=_CACHE_BYTES),
            rasterio.open(truth) as raster,
        ):
            grid = Grid(raster.transform, raster.crs, raster.shape)
            area = read_area(area_file, grid) if area_file else None
            check_size(grid, area)
            polygons, off_image = _changes(result, grid, area)
            if off_image:
                notes.append(f"Polygons left out: {off_image} outside the truth.")
            return raster_overlaps(polygons, raster, area, report)
    except RasterioError as error:
        raise InputError(f"{truth} is damaged, or neither a raster nor polygons; give another truth.") from error


def _against_polygons(result: Path, truth: Path, area_file: Path | None) -> Overlaps:
    grid = _grid_around(truth) or _grid_around(result) or Grid(Affine.identity(), None, (1, 1))
    area = read_area(area_file, grid) if area_file else None
    polygons, true = (_changes(source, grid, area, everywhere=True)[0] for source in (result, truth))
    if area is not None:
        polygons, true = shapely.intersection(polygons, area), shapely.intersection(true, area)
    return vector_overlaps(polygons, true, grid)


def _grid_around(source: Path) -> Grid | None:
    """A grid over a file's polygons, if it has any."""
    features = read_layers(source, "polygons", ())
    parts = single_parts(features, "polygons", source)[0]
    if not len(parts):
        return None
    left, bottom, right, top = shapely.total_bounds(parts)
    size = max(right - left, top - bottom) / _SPAN
    lawful = features.crs is None or not features.crs.is_geographic or max(abs(bottom), abs(top)) <= 90
    return Grid(Affine(size, 0, left, 0, -size, top), features.crs if lawful else None, (_SPAN, _SPAN))


def _changes(
    source: Path, grid: Grid, area: shapely.Geometry | None, everywhere: bool = False
) -> tuple[NDArray[Any], int]:
    """The polygons that are not rejected and touch the area, and how many more lie off the grid."""
    placed = read_placed(source, "polygons", grid, VERDICT_FIELDS, everywhere)
    if placed.off_image and not len(placed.geometries):
        raise InputError(f"No polygon of {source} lies on the truth; check that both show one place, and their CRS.")
    verdicts = zip(*placed.fields.values(), strict=True)
    polygons = placed.geometries[[says_changed(change, status, source) for change, status in verdicts]]
    return polygons if area is None else polygons[shapely.intersects(area, polygons)], placed.off_image
