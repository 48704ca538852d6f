"""`evaluate`: a result against a truth."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

import numpy as np
import rasterio
import shapely
from affine import Affine
from numpy.typing import NDArray

from clickchange.datasets.labels import Labels
from clickchange.detection.limits import check_size
from clickchange.evaluation.raster import RasterTruth, raster_confusion, raster_overlaps
from clickchange.evaluation.scores import Overlaps, class_scores, scores
from clickchange.evaluation.vector import vector_confusion, vector_overlaps
from clickchange.imagery.files.cache import LEAST_BYTES
from clickchange.settings import Settings
from clickchange.summary import Summary
from clickchange.vectors.classes import CLASS_FIELDS, Transition, classes_in, one_spelling
from clickchange.vectors.grid import Grid
from clickchange.vectors.layers import layer_types, split_layer
from clickchange.vectors.reading import grid_around, read_area, read_placed
from clickchange.vectors.verdicts import VERDICT_FIELDS, says_changed
from clickchange_training.errors import InputError
from clickchange_training.progress import Report

Tallies = tuple[Overlaps, NDArray[np.float64] | None]  # the second is the confusion of classes, if both have them


@dataclass(frozen=True)
class _Changes:
    """The polygons of a file that are not rejected and touch the area, and how many more lie off the grid."""

    polygons: NDArray[Any]
    transitions: list[Transition]
    names: list[str]
    off_image: int

    def codes(self, names: Sequence[str]) -> NDArray[np.intp]:
        """Each polygon's two classes by their first place in `names`, from 1; 0 for none or another."""
        listed = [[names.index(name) + 1 if name in names else 0 for name in pair] for pair in self.transitions]
        return np.array(listed, np.intp).reshape(-1, 2)


def evaluate(settings: Settings, report: Report) -> Summary:
    result, truth = cast(Path, settings.result), cast(Path, settings.truth)
    notes: list[str] = []
    if layer_types(split_layer(truth)[0]):
        overlaps, confusion = _against_polygons(result, truth, settings.area, notes)
    else:
        overlaps, confusion = _against_raster(result, truth, settings, notes, report)
    if not len(overlaps.true):
        notes.append(f"{truth} holds no change, so every score of change is 0.")
    found = scores(overlaps) | ({} if confusion is None else class_scores(confusion))
    return Summary(polygons=len(overlaps.found), scores=found, notes=notes)


def _against_raster(result: Path, file: Path, settings: Settings, notes: list[str], report: Report) -> Tallies:
    with rasterio.Env(GDAL_CACHEMAX=LEAST_BYTES), closing(_labels(file, bool(settings.classes))) as labels:
        grid = labels.place.grid
        area = read_area(settings.area, grid) if settings.area else None
        check_size(grid, area)
        truth = RasterTruth(labels, area, settings.classes)
        names = [name for name in truth.legend.classes if name]
        found = _changes(result, grid, area, names)
        notes += truth.legend.notes
        if found.off_image:
            notes.append(f"Polygons left out: {found.off_image} outside the truth.")
        confusion = None
        if names and _comparable(found, names, notes):
            confusion = raster_confusion(truth.strips(found.polygons, report), found.codes(names), len(names) + 1)
        return raster_overlaps(truth.strips(found.polygons, report), len(found.polygons)), confusion


def _labels(file: Path, coded: bool) -> Labels:
    if not file.exists():
        raise InputError(f"{file} does not exist; check the path.")
    try:
        return Labels([file], coded)
    except InputError as error:
        raise InputError(f"{file} is damaged, or neither a raster nor polygons; give another truth.") from error


def _against_polygons(result: Path, truth: Path, area_file: Path | None, notes: list[str]) -> Tallies:
    grid = grid_around(truth) or grid_around(result) or Grid(Affine.identity(), None, (1, 1))
    area = read_area(area_file, grid) if area_file else None
    true = _changes(truth, grid, area, everywhere=True)
    found = _changes(result, grid, area, true.names, everywhere=True)
    sides = found.polygons, true.polygons
    if area is not None:
        sides = shapely.intersection(sides[0], area), shapely.intersection(sides[1], area)
    confusion = None
    if true.names and _comparable(found, true.names, notes):
        if area is None:
            notes.append("mIoU and OA count the unchanged ground in the rectangle around both files; --area sets it.")
        ground = area or shapely.box(*shapely.total_bounds(np.concatenate(sides)))
        confusion = vector_confusion(sides, [each.codes(true.names) for each in (found, true)], ground, grid)
    return vector_overlaps(*sides, grid), confusion


def _comparable(found: _Changes, names: Sequence[str], notes: list[str]) -> bool:
    """Whether the result's classes can be scored against the truth's. The notes say what is amiss."""
    strangers = ", ".join(name for name in found.names if name not in names)
    if len(found.polygons) and not set(found.names) & set(names):
        cause = f"The truth has none of the classes {strangers}" if strangers else "The result has no classes"
        remedy = "; name a raster's codes with --classes" if strangers else ""
        notes.append(f"{cause}, so only change is scored{remedy}.")
        return False
    if lacking := int((found.codes(names) == 0).any(axis=1).sum()):
        kind = f"no class, or one that the truth lacks ({strangers})" if strangers else "no class"
        notes.append(f"In the scores of classes, a date counts as unchanged where it has {kind}: {lacking} polygons.")
    return True


def _changes(
    source: Path, grid: Grid, area: shapely.Geometry | None, known: Sequence[str] = (), everywhere: bool = False
) -> _Changes:
    placed = read_placed(source, "polygons", grid, (*VERDICT_FIELDS, *CLASS_FIELDS), everywhere)
    if placed.off_image and not len(placed.geometries):
        raise InputError(f"No polygon of {source} lies on the truth; check that both show one place, and their CRS.")
    change, status, earlier, later = placed.fields.values()
    kept = np.array([says_changed(*values, source) for values in zip(change, status, strict=True)], bool)
    if area is not None:
        kept &= shapely.intersects(area, placed.geometries)
    transitions = one_spelling(zip(earlier[kept], later[kept], strict=True), known)
    return _Changes(placed.geometries[kept], transitions, classes_in(transitions, source), placed.off_image)
