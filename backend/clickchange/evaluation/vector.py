"""Overlaps with true polygons, as exact areas."""

from typing import Any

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
