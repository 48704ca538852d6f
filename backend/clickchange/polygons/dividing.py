"""Cuts one polygon into labelled pieces that fill it exactly, with no scraps among them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from clickchange.vectors.grid import polygon_parts

UNLABELLED = -1
_FLAT = 1e-9  # square pixels; rounding leaves such faces between cutters, and one outside may pass for inside
Labels = NDArray[np.intp]


@dataclass(frozen=True)
class Least:
    """The area and the mean width, in native pixels, below which a piece is a scrap."""

    area: float
    width: float

    def reached(self, area: Any, perimeter: Any) -> Any:
        return (area >= self.area) & (area >= self.width * perimeter / 2)


def divided(
    polygon: shapely.Polygon,
    cutters: Sequence[shapely.Geometry],
    label_at: Callable[[NDArray[Any]], Labels],
    least: Least,
    kept: Sequence[shapely.Point] = (),
) -> list[tuple[shapely.Polygon, int]]:
    """Cut along the outlines of `cutters`, and label each face by a point in it.

    Faces of one label that share an edge are one piece. A piece at one of the points `kept` is never a scrap.
    """
    lines = shapely.union_all(shapely.boundary([polygon, *cutters]))  # noded once, so neighbours share every vertex
    faces = shapely.get_parts(shapely.polygonize([lines]))
    points = shapely.point_on_surface(faces)
    inside = np.sort(shapely.STRtree(points).query(polygon, "contains"))
    faces = faces[inside]
    pinned = shapely.intersects(faces, shapely.multipoints(kept)) if kept else np.zeros(len(faces), bool)
    pieces, labels = _gathered(faces, label_at(points[inside]), pinned, least)
    order = np.argsort(pieces, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(pieces[order])) + 1)
    groups = [group for group in groups if shapely.area(faces[group]).sum() > _FLAT] or groups[:1]
    if len(groups) == 1:
        return [(polygon, int(labels[groups[0][0]]))]
    united = [shapely.coverage_union_all(faces[group]) for group in groups]
    return [(part, int(labels[groups[index][0]])) for part, index in zip(*polygon_parts(united), strict=True)]


def _gathered(faces: NDArray[Any], labels: Labels, pinned: NDArray[np.bool_], least: Least) -> tuple[Labels, Labels]:
    """Each face's piece and label, once every scrap has joined the greater neighbour with which it shares most edge."""
    from scipy import sparse  # 10 MB that a result without classes does not need

    one, other, lengths = _shared_edges(faces)
    areas, perimeters = shapely.area(faces), shapely.length(faces)
    while True:
        alike = labels[one] == labels[other]
        links = sparse.coo_array((lengths[alike], (one[alike], other[alike])), shape=(len(faces),) * 2)
        count, pieces = sparse.csgraph.connected_components(links, directed=False)
        own = np.zeros(count, np.intp)
        own[pieces] = labels
        area = np.bincount(pieces, areas)
        perimeter = np.bincount(pieces, perimeters) - np.bincount(pieces[one[alike]], lengths[alike], count)
        labelled = own != UNLABELLED
        sound = labelled & (least.reached(area, perimeter) | (np.bincount(pieces, pinned) > 0))
        rank = np.argsort(np.lexsort((area, labelled, sound)))
        scraps, hosts = pieces[one], pieces[other]
        joins = ~sound[scraps] & (rank[hosts] > rank[scraps])
        if not joins.any():
            return pieces, labels
        borders = sparse.coo_array((lengths[joins], (scraps[joins], hosts[joins])), shape=(count, count)).tocsr()
        moving = np.unique(scraps[joins])
        own[moving] = own[borders[moving].argmax(axis=1)]
        labels = own[pieces]


def _shared_edges(faces: NDArray[Any]) -> tuple[Labels, Labels, NDArray[np.float64]]:
    """The two faces and the length of every inner edge, once in each direction."""
    rings, ring_faces = shapely.get_rings(faces, return_index=True)
    coordinates, vertex_rings = shapely.get_coordinates(rings, return_index=True)
    vertices = coordinates @ (1, 1j)
    starts = np.flatnonzero(np.diff(vertex_rings) == 0)
    ends = np.sort(np.column_stack([vertices[starts], vertices[starts + 1]]))
    order = np.lexsort(ends.T)
    ends, owners = ends[order], ring_faces[vertex_rings[starts[order]]]
    twins = np.flatnonzero((ends[1:] == ends[:-1]).all(axis=1))
    first, second = np.append(twins, twins + 1), np.append(twins + 1, twins)
    return owners[first], owners[second], np.abs(ends[first, 1] - ends[first, 0])
