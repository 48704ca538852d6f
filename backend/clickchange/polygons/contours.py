"""Sub-pixel outlines of tiles, by marching squares, joined across the seams.

Marching squares works in the cells between pixel centres. A tile takes the cells up to its last row and column of
centres, and borrows that row and column from its neighbours above and to the left, so pieces meet exactly.
"""

from dataclasses import dataclass
from typing import Any

import contourpy
import cv2
import numpy as np
import shapely
from numpy.typing import NDArray

from clickchange.detection.levels import Levels
from clickchange.detection.tiles import Tiling
from clickchange.polygons.rings import Rings
from clickchange_training.source import Box

_PRECISION = 1024  # vertices per pixel; rounding makes both sides of a seam agree to the last bit


@dataclass(frozen=True)
class Frame:
    """A tile's levels with their border, the coordinates of its columns and rows, and the pixels that it owns."""

    levels: NDArray[Any]
    xs: NDArray[np.float64]
    ys: NDArray[np.float64]
    own: tuple[slice, slice]

    @property
    def border(self) -> NDArray[np.float64]:
        """Left, top, right and bottom."""
        return rounded(np.array([self.xs[0], self.ys[0], self.xs[-1], self.ys[-1]]))


class Framer:
    """Adds borders to tiles that come in reading order. At the rim of the extent, values run on to the very edge."""

    def __init__(self, tiling: Tiling, shape: tuple[int, int]) -> None:
        self._extent = extent = tiling.extent
        height, width = (length / tiling.scale for length in shape)
        self._right = max(width, extent.right) if extent.right == tiling.image.right else extent.right
        self._bottom = max(height, extent.bottom) if extent.bottom == tiling.image.bottom else extent.bottom
        self._columns: dict[tuple[int, int], Levels] = {}  # by the corner of the tile that will need each
        self._rows: dict[tuple[int, int], Levels] = {}

    def __call__(self, core: Box, levels: NDArray[Any]) -> Frame:
        last_row, last_column = core.bottom == self._extent.bottom, core.right == self._extent.right
        framed = np.pad(levels, ((1, int(last_row)), (1, int(last_column))), mode="edge")
        framed[:, 0] = self._columns.pop((core.x, core.y), framed[:, 0])
        framed[0] = self._rows.pop((core.x, core.y), framed[0])
        self._columns[core.right, core.y] = framed[:, -1].copy()
        self._rows[core.x, core.bottom] = framed[-1].copy()
        xs = _centres(core.x, core.right, self._extent.x, self._right if last_column else None)
        ys = _centres(core.y, core.bottom, self._extent.y, self._bottom if last_row else None)
        return Frame(framed, xs, ys, (slice(1, core.height + 1), slice(1, core.width + 1)))


def _centres(start: int, stop: int, first_edge: int, last_edge: float | None) -> NDArray[np.float64]:
    centres = np.maximum(np.arange(start - 1, stop) + 0.5, first_edge)
    return centres if last_edge is None else np.append(centres, last_edge)


@dataclass(frozen=True)
class Regions:
    """Polygons in working pixels, with the sum of the values and the number of pixels in each."""

    polygons: NDArray[Any]
    sums: NDArray[Any]
    counts: NDArray[Any]

    def __getitem__(self, chosen: NDArray[Any]) -> "Regions":
        return Regions(self.polygons[chosen], self.sums[chosen], self.counts[chosen])

    @classmethod
    def chain(cls, several: list["Regions"]) -> "Regions":
        return cls(
            np.concatenate([np.empty(0, object), *(each.polygons for each in several)]),
            np.concatenate([[], *(each.sums for each in several)]),
            np.concatenate([[], *(each.counts for each in several)]),
        )


def contour(frame: Frame, values: NDArray[Any], level: float, tolerance: float) -> tuple[Regions, Regions]:
    """Where `values`, which match the frame, exceed `level`: whole regions, and pieces that reach its border."""
    above = values > level
    if not above.any():
        return Regions.chain([]), Regions.chain([])
    border = frame.border
    if above.all():
        own = values[frame.own]
        return Regions.chain([]), Regions(shapely.box(*border[:, None]), np.array([own.sum()]), np.array([own.size]))
    frame = _condensed(frame, values, above)
    rings, groups = _rings(frame, level), patches(frame, frame.levels, frame.levels > level)
    regions = Regions(rings.simplified(tolerance, border), *_tally(rings.polygons(), groups))
    cut = (shapely.bounds(regions.polygons) == border).any(axis=1)
    return regions[~cut], regions[cut]


def _condensed(frame: Frame, values: NDArray[Any], above: NDArray[np.bool_]) -> Frame:
    """A frame of `values` without the rows and columns that no contour comes near, which are most of them."""
    rows, down = _needed(above.any(axis=1), frame.own[0])
    columns, across = _needed(above.any(axis=0), frame.own[1])
    return Frame(values[rows].take(columns, axis=1), frame.xs[columns], frame.ys[rows], (down, across))


def _needed(occupied: Any, own: slice) -> tuple[NDArray[np.intp], slice]:
    """The occupied lines, their neighbours and the two outermost; and where those of `own` lie among them."""
    lines = np.flatnonzero(np.r_[True, occupied[:-2] | occupied[1:-1] | occupied[2:], True])
    return lines, slice(*np.searchsorted(lines, (own.start, own.stop)))


def _rings(frame: Frame, level: float) -> Rings:
    generator = contourpy.contour_generator(frame.xs, frame.ys, frame.levels, fill_type="ChunkCombinedOffsetOffset")
    filled: Any = generator.filled(level, np.inf)
    (points,), (starts,), (shells,) = filled
    return Rings(rounded(points), starts.astype(np.int64), shells.astype(np.int64))


def rounded(coordinates: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.round(coordinates * _PRECISION) / _PRECISION


def patches(frame: Frame, values: NDArray[Any], chosen: NDArray[np.bool_]) -> Regions:
    """The 4-connected groups among the frame's own `chosen` pixels, each as the centre of one of them."""
    own = np.ascontiguousarray(chosen[frame.own])
    count, labels = cv2.connectedComponents(own.view(np.uint8), connectivity=4)
    pixels = np.flatnonzero(own)
    groups = labels.ravel()[pixels].astype(np.intp) - 1
    sample = np.zeros(count - 1, np.intp)
    sample[groups] = pixels
    rows, columns = np.divmod(sample, own.shape[1])
    centres = shapely.points(frame.xs[frame.own[1]][columns], frame.ys[frame.own[0]][rows])
    return Regions(centres, np.bincount(groups, values[frame.own][own]), np.bincount(groups))


def _tally(polygons: NDArray[Any], groups: Regions) -> tuple[NDArray[Any], NDArray[Any]]:
    """Each group of pixels lies in exactly one polygon, which any of its pixels finds."""
    owners, found = shapely.STRtree(groups.polygons).query(polygons, "intersects")
    sums, counts = (np.bincount(owners, each[found], len(polygons)) for each in (groups.sums, groups.counts))
    return sums, counts


def join(pieces: Regions) -> Regions:
    """Unite the pieces that share a seam. Holes never touch a seam, so they stay out of the costly union."""
    if not len(pieces.polygons):
        return pieces
    rings, ring_pieces = shapely.get_rings(pieces.polygons, return_index=True)
    is_shell = np.diff(ring_pieces, prepend=-1) > 0
    shells = shapely.polygons(rings[is_shell])
    united = shapely.get_parts(shapely.union_all(shells))
    found, inside = shapely.STRtree(shapely.point_on_surface(shells)).query(united, "intersects")
    owners = np.zeros(len(shells), np.intp)
    owners[inside] = found
    outer, outer_owners = shapely.get_rings(united, return_index=True)
    all_owners = np.concatenate([outer_owners, owners[ring_pieces[~is_shell]]])
    order = np.argsort(all_owners, kind="stable")
    polygons = shapely.polygons(np.concatenate([outer, rings[~is_shell]])[order], indices=all_owners[order])
    return Regions(
        polygons, np.bincount(owners, pieces.sums, len(united)), np.bincount(owners, pieces.counts, len(united))
    )
