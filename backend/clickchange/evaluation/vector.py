"""Overlaps with true polygons, as exact areas."""

from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from clickchange.evaluation.scores import Overlaps
from clickchange.vectors.grid import Grid, polygon_parts


def vector_overlaps(polygons: NDArray[Any], truth: NDArray[Any], grid: Grid) -> Overlaps:
    """Geometries are in the grid's pixels. True polygons that overlap or share an edge are one object."""
    objects, ground = (polygon_parts(shapely.disjoint_subset_union_all(each))[0] for each in (truth, polygons))
    tree = shapely.STRtree(objects)

    def overlap(shapes: NDArray[Any]) -> tuple[Any, Any]:
        found, true = tree.query(shapes, "intersects")
        return (found, true), grid.areas(shapely.intersection(shapes[found], objects[true]))

    pairs, shared = overlap(polygons)
    totals = grid.areas(ground).sum(), overlap(ground)[1].sum()
    return Overlaps(grid.areas(polygons), grid.areas(objects), pairs, shared, *totals)


def vector_confusion(
    sides: tuple[NDArray[Any], NDArray[Any]], codes: list[NDArray[np.intp]], ground: shapely.Geometry, grid: Grid
) -> NDArray[np.float64]:
    """The area of both dates within `ground` by found and true class. `sides` are the found and the true polygons.

    Where a true polygon has no class for a date, that date is not scored.
    """
    size = max(each.max(initial=0) for each in codes) + 1
    confusion = np.zeros((size, size))
    for date in range(2):
        found, rows = _by_class(sides[0], codes[0][:, date])
        true, columns = _by_class(sides[1], codes[1][:, date])
        one, other = shapely.STRtree(true).query(found, "intersects")
        table = np.zeros((size, size))
        np.add.at(table, (rows[one], columns[other]), grid.areas(shapely.intersection(found[one], true[other])))
        true_areas = np.bincount(columns, grid.areas(true), size)
        only_found = np.bincount(rows, grid.areas(found), size) - table.sum(axis=1)
        only_true = true_areas - table[1:].sum(axis=0)
        table[:, 0], table[0] = only_found, only_true
        table[0, 0] = 0
        table[0, 0] = grid.areas(np.array([ground]))[0] - true_areas[0] - table.sum()
        confusion += table
    return confusion


def _by_class(polygons: NDArray[Any], codes: NDArray[np.intp]) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The ground of each class as single polygons, so that none is counted twice, and their classes."""
    present = np.unique(codes)
    parts, owners = polygon_parts([shapely.disjoint_subset_union_all(polygons[codes == code]) for code in present])
    return parts, present[owners]
