"""Which windows of the working grid a detection reads."""

import math
from dataclasses import dataclass

import numpy as np
import shapely
from affine import Affine

from clickchange.vectors.grid import moved
from clickchange_training.source import Box

STRIDE = 32  # windows start and end on multiples of the network's coarsest step, so every window sees the same grid


@dataclass(frozen=True)
class Tile:
    """`core` is a cell of the tiling; `wanted` is the part of it that lies near the area asked for."""

    core: Box
    wanted: Box


@dataclass(frozen=True)
class Tiling:
    """Tiles in reading order. `image` and `extent` are in working pixels, which are `scale` native pixels wide."""

    scale: float
    side: int
    image: Box
    extent: Box
    tiles: tuple[Tile, ...]


def plan_tiles(shape: tuple[int, int], scale: float, side: int, area: shapely.Geometry | None) -> Tiling:
    """Cover an image of `shape` native pixels, or only the surroundings of `area`, with cells of a fixed grid."""
    height, width = (max(math.floor(length / scale + 1e-6), 1) for length in shape)
    image = Box(0, 0, width, height)
    region = _outline(image)
    if area is not None:
        region &= moved(area, Affine.scale(1 / scale)).buffer(STRIDE, quad_segs=2)
    extent = _snapped(*region.bounds).clipped(image)
    cores = [
        Box(x, y, side, side).clipped(extent)
        for y in range(extent.y // side * side, extent.bottom, side)
        for x in range(extent.x // side * side, extent.right, side)
    ]
    cells = np.array([_outline(core) for core in cores])
    shapely.prepare(region)
    tiles = []
    for index in np.flatnonzero(shapely.intersects(region, cells)):
        part = cells[index] if region.covers(cells[index]) else region & cells[index]
        if part.area:
            tiles.append(Tile(cores[index], _snapped(*part.bounds).clipped(cores[index])))
    return Tiling(scale, side, image, extent, tuple(tiles))


def window(wanted: Box, margin: int, image: Box) -> Box:
    """What the network must see to predict `wanted`: its margin too, as far as the image goes."""
    box = wanted.grown(margin).clipped(image)
    return _snapped(box.x, box.y, box.right, box.bottom)


def _outline(box: Box) -> shapely.Polygon:
    return shapely.box(box.x, box.y, box.right, box.bottom)


def _snapped(left: float, top: float, right: float, bottom: float) -> Box:
    x, y = math.floor(left / STRIDE) * STRIDE, math.floor(top / STRIDE) * STRIDE
    return Box(x, y, math.ceil(right / STRIDE) * STRIDE - x, math.ceil(bottom / STRIDE) * STRIDE - y)
