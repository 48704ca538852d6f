"""Puts one raster on the pair's grid: by a whole-pixel offset where that is enough, or else by warping."""

import math

import cv2
import numpy as np
from numpy.typing import NDArray

from clickchange.imagery.georeference import Georeference, Mapping, Points
from clickchange.imagery.resampling import Pixels, Reader, covering, read_scaled
from clickchange.imagery.shifts import Shift
from clickchange.vectors.grid import Grid
from clickchange_training.source import Box

NODE_SPACING = 32  # pixels between the places that are projected exactly; those between are interpolated
SAME_PLACE = 0.05  # pixels
_CUBIC_REACH = 2


class Placement:
    """`fineness` is the number of the raster's pixels across one of the grid's."""

    def __init__(self, grid: Grid, raster: Georeference, shift: Shift | None = None) -> None:
        self._mapping, self._shift = Mapping(Georeference(grid), raster), shift
        self._frame = Box(0, 0, *raster.grid.shape[::-1])
        size = np.array(grid.shape[::-1])
        centre, right, down = self._mapping(size / 2 + np.array([(0, 0), (1, 0), (0, 1)]))
        self.fineness = math.sqrt(abs(np.linalg.det([right - centre, down - centre])))
        probes = np.array([(x, y) for x in np.linspace(0, 1, 5) for y in np.linspace(0, 1, 5)]) * size
        offsets = self._locate(probes) - probes
        x, y = np.round(offsets[0])
        self._origin = (int(x), int(y)) if np.all(np.abs(offsets - (x, y)) < SAME_PLACE) else None

    def _locate(self, points: Points) -> Points:
        return self._mapping(points if self._shift is None else points + self._shift(points))

    def inside(self, box: Box, scale: float) -> NDArray[np.bool_]:
        """Which pixels of `box` lie on the raster."""
        if self._origin is None:
            return self._within(*self._coordinates(box, scale))
        inside = np.zeros((box.height, box.width), bool)
        inside[self._part(box, scale, self._origin).within(box)] = True
        return inside

    def read(self, read: Reader, box: Box, scale: float) -> Pixels | None:
        """The raster's pixels for `box` of the grid at `scale`; None if there are none."""
        if self._origin is None:
            return self._warp(read, box, scale)
        pixels = read_scaled(read, box, scale, self._origin)
        if pixels is None or self._part(box, scale, self._origin) == box:
            return pixels
        return pixels.only(self.inside(box, scale))

    def _part(self, box: Box, scale: float, origin: tuple[int, int]) -> Box:
        return box.clipped(covering(Box(-origin[0], -origin[1], self._frame.width, self._frame.height), scale))

    def _within(self, x: NDArray[np.float32], y: NDArray[np.float32], corner: Points) -> NDArray[np.bool_]:
        left, top = -corner
        return (x >= left) & (x <= left + self._frame.width) & (y >= top) & (y <= top + self._frame.height)

    def _coordinates(self, box: Box, scale: float) -> tuple[NDArray[np.float32], NDArray[np.float32], Points]:
        """Each pixel's centre in the raster, counted from a `corner` near by so that single precision is enough."""
        cells = covering(box, NODE_SPACING).grown(1)
        columns, rows = np.meshgrid(np.arange(cells.x, cells.right), np.arange(cells.y, cells.bottom))
        nodes = self._locate((np.column_stack([columns.ravel(), rows.ravel()]) + 0.5) * NODE_SPACING * scale)
        nodes = np.nan_to_num(nodes, nan=-1e9, posinf=-1e9, neginf=-1e9)
        corner = np.floor(np.median(nodes, axis=0))
        dense = Box(*(NODE_SPACING * value for value in (cells.x, cells.y, cells.width, cells.height)))
        x, y = (
            cv2.resize(axis.reshape(rows.shape).astype(np.float32), (dense.width, dense.height))[box.within(dense)]
            for axis in (nodes - corner).T
        )
        return np.asarray(x, np.float32), np.asarray(y, np.float32), corner

    def _warp(self, read: Reader, box: Box, scale: float) -> Pixels | None:
        x, y, corner = self._coordinates(box, scale)
        inside = self._within(x, y, corner)
        if not inside.any():
            return None
        reduction = max(int(self.fineness * scale + 0.25), 1)
        (left, right), (top, bottom) = (cv2.minMaxLoc(axis, inside.view(np.uint8))[:2] for axis in (x, y))
        needed = Box(int(left + corner[0]), int(top + corner[1]), int(right - left) + 2, int(bottom - top) + 2)
        window = covering(needed, reduction).grown(_CUBIC_REACH)
        pixels = read_scaled(read, window, reduction)
        if pixels is None:
            return None
        start = corner / reduction - (window.x, window.y) - 0.5
        x, y = (np.asarray(axis / reduction + at, np.float32) for axis, at in zip((x, y), start.tolist(), strict=True))
        edge = cv2.BORDER_REPLICATE
        values = np.stack([cv2.remap(plane, x, y, cv2.INTER_CUBIC, None, edge) for plane in pixels.values])
        if pixels.valid is not None:
            clear = cv2.erode(pixels.valid.view(np.uint8), np.ones((2 * _CUBIC_REACH + 1,) * 2, np.uint8))
            inside &= cv2.remap(clear, x, y, cv2.INTER_NEAREST, None, edge) > 0
        return Pixels(values, None if inside.all() else inside)
