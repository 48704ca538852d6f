"""A stream of probability tiles to simplified polygons of change and of unseen ground."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from affine import Affine
from numpy.typing import NDArray

from clickchange.detection.levels import CERTAIN, UNSEEN, LevelTiles
from clickchange.detection.tiles import Tiling
from clickchange.polygons.contours import Frame, Framer, Regions, contour, join
from clickchange.polygons.zones import Zones
from clickchange.vectors.grid import Grid, mended, moved
from clickchange_training.progress import Progress, Report

CHANGE_TOLERANCE = 0.2  # working pixels that a simplified outline may stray from the contour
MASK_TOLERANCE = 0.5  # a mask has a hard edge, whose stairs are this high


@dataclass(frozen=True)
class Traced:
    """Polygons in native pixels. `confidences` are the mean probabilities inside `changes`."""

    changes: NDArray[Any]
    confidences: NDArray[np.float64]
    unseen: NDArray[Any]
    zones: Zones  # empty unless the tiles had classes


class _Layer:
    """Collects one kind of region. Whole regions are sifted at once, so specks don't pile up in memory."""

    def __init__(self, grid: Grid, scale: float, tolerance: float, min_area: float) -> None:
        self._grid, self._scale, self._tolerance, self._min_area = grid, scale, tolerance, min_area
        self._finished: list[Regions] = []
        self._pieces: list[Regions] = []

    def add(self, frame: Frame, values: NDArray[Any], level: float) -> None:
        whole, pieces = contour(frame, values, level, self._tolerance)
        self._finish(whole)
        self._pieces.append(pieces)

    def regions(self) -> Regions:
        pieces, self._pieces = Regions.chain(self._pieces), []
        self._finish(join(pieces))
        return Regions.chain(self._finished)

    def _finish(self, regions: Regions) -> None:
        native = replace(regions, polygons=mended(moved(regions.polygons, Affine.scale(self._scale))))
        self._finished.append(native[self._grid.areas(native.polygons) >= self._min_area])


def trace_tiles(
    tiles: LevelTiles, tiling: Tiling, grid: Grid, threshold: float, min_area: float, stage: str, report: Report
) -> Traced:
    """Outline the ground above `threshold`. `min_area` is in the units of `grid.areas`."""
    level = math.floor(threshold * CERTAIN) + 0.5  # never equal to a pixel's level
    heights = np.arange(UNSEEN + 1, dtype=np.int16)
    heights[UNSEEN] = min(0, 2 * level - CERTAIN)  # low enough that no contour passes the edge of a nodata pixel
    framer = Framer(tiling, grid.shape)
    changes = _Layer(grid, tiling.scale, CHANGE_TOLERANCE, min_area)
    unseen = _Layer(grid, tiling.scale, MASK_TOLERANCE, 0)
    zones = Zones(tiling, grid.shape)
    report(Progress(stage, 0))
    for done, (tile, levels) in enumerate(tiles, 1):
        classed = levels.ndim > 2
        frame = framer(tile.core, levels[0] if classed else levels)
        missing = frame.levels == UNSEEN
        changes.add(frame, heights[frame.levels] if missing.any() else frame.levels, level)
        unseen.add(frame, missing.view(np.uint8), 0.5)
        if classed:
            zones.add(tile.core, levels[1:], frame.levels, (frame.levels > level) & ~missing)
        report(Progress(stage, done / len(tiling.tiles), f"tile {done:,} of {len(tiling.tiles):,}"))
    found = changes.regions()
    return Traced(found.polygons, found.sums / np.maximum(found.counts, 1) / CERTAIN, unseen.regions().polygons, zones)
