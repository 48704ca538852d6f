"""Right-angled outlines, for buildings."""

import math

import numpy as np
import shapely
from affine import Affine
from numpy.typing import NDArray

from clickchange.vectors.grid import moved

_RECTANGLE_IOU = 0.86  # an outline that matches a rectangle this well is one, with rounded corners
_LEAST_IOU = 0.7  # a right-angled outline that matches worse than this would misstate the object
_SHORTEST_WALL = 2.0  # working pixels


def squared(polygon: shapely.Polygon, ground_axes: Affine, scale: float) -> shapely.Polygon:
    """The polygon with right angles on the ground, or as it is if no such outline fits. Both are in native pixels."""
    left, top = polygon.bounds[:2]
    unit = scale * math.sqrt(abs(ground_axes.determinant))
    to_ground = Affine.scale(1 / unit) @ ground_axes @ Affine.translation(-left, -top)
    upright_axes = Affine.rotation(-_direction(moved(polygon, to_ground))) @ to_ground
    upright = moved(polygon, upright_axes)
    shell, *holes = (_walls(shapely.get_coordinates(ring)) for ring in shapely.get_rings(upright))
    best = _rectangle(upright)
    fit = _iou(best, upright)
    if fit < _RECTANGLE_IOU and shell is not None:
        walled = shapely.Polygon(shell, [hole for hole in holes if hole is not None])
        walled = shapely.make_valid(walled, method="structure", keep_collapsed=False)
        walled = max(shapely.get_parts(walled), key=shapely.area, default=best)
        best, fit = max((best, fit), (walled, _iou(walled, upright)), key=lambda pair: pair[1])
    result = moved(best, ~upright_axes)
    return result if fit >= _LEAST_IOU and result.is_valid else polygon


def _iou(one: shapely.Polygon, other: shapely.Polygon) -> float:
    shared = (one & other).area
    return shared / (one.area + other.area - shared)


def _direction(polygon: shapely.Polygon) -> float:
    """The direction of the walls in degrees, modulo a right angle. Long edges count most."""
    edges = np.diff(shapely.get_coordinates(polygon.exterior), axis=0) @ (1, 1j)
    return math.degrees(np.angle((np.abs(edges) ** 2 * np.exp(4j * np.angle(edges))).sum()) / 4)


def _rectangle(polygon: shapely.Polygon) -> shapely.Polygon:
    """The upright rectangle with the polygon's centre, area and proportions."""
    left, top, right, bottom = polygon.bounds
    shrink = math.sqrt(polygon.area / ((right - left) * (bottom - top))) / 2
    centre, dx, dy = polygon.centroid, (right - left) * shrink, (bottom - top) * shrink
    return shapely.box(centre.x - dx, centre.y - dy, centre.x + dx, centre.y + dy)


def _walls(ring: NDArray[np.float64]) -> NDArray[np.float64] | None:
    """Corners of alternately level and upright walls that follow a closed ring; None if it has fewer than four."""
    edges, middles = np.diff(ring, axis=0), (ring[:-1] + ring[1:]) / 2
    along = np.abs(edges).argmax(axis=1)  # the axis that each edge runs along
    starts = np.flatnonzero(along != np.roll(along, 1))
    if len(starts) < 4:
        return None
    wall = (np.searchsorted(starts, np.arange(len(edges)), "right") - 1) % len(starts)
    weight = np.abs(edges).max(axis=1) ** 2 + 1e-9
    weights = np.bincount(wall, weight)
    offsets = np.bincount(wall, weight * middles[np.arange(len(edges)), 1 - along]) / weights
    axes = along[starts]
    while len(offsets) > 4:
        lengths = np.abs(np.roll(offsets, -1) - np.roll(offsets, 1))
        short = int(lengths.argmin())
        if lengths[short] >= _SHORTEST_WALL:
            break
        sides = [short - 1, (short + 1) % len(offsets)]  # a short wall goes, and the two beside it become one
        offsets[sides[0]], weights[sides[0]] = np.average(offsets[sides], weights=weights[sides]), weights[sides].sum()
        offsets, weights, axes = (np.delete(each, [short, sides[1]]) for each in (offsets, weights, axes))
    following = np.roll(offsets, -1)
    return np.where((axes == 0)[:, None], np.column_stack([following, offsets]), np.column_stack([offsets, following]))
