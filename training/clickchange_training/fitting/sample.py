"""The part of the scene that training looks at. Its size follows the clicks, not the raster."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import cv2
import numpy as np
import torch
from torch import Tensor

from clickchange_training import shapes
from clickchange_training.labels.objects import Clicked
from clickchange_training.source import Box, Patch, PixelSource
from clickchange_training.supervision import Supervision

TILE = 128
SCATTERED_TILES = 192
CLICKED_TILES = 320


@dataclass(frozen=True, eq=False)
class Sample:
    """N tiles: first those around clicks, then a fair draw from the whole scene. Maps are N x TILE x TILE."""

    boxes: list[Box]
    scale: float
    first_scattered: int
    pixels: Tensor  # N x 2 x bands x TILE x TILE
    valid: Tensor
    changed: Tensor  # the soft masks of clicked changes
    rejected: Tensor  # the soft masks of what is not a change
    rim: Tensor  # just outside a clicked change
    complete: Tensor  # every change here has been clicked
    emphasis: Tensor  # how much to look at each clicked pixel, so that large objects don't drown small ones
    after: float  # the share of the clicked changes that show on the later date


def draw_sample(
    source: PixelSource,
    supervision: Supervision,
    objects: Sequence[Clicked],
    scale: float,
    rng: np.random.Generator,
    device: torch.device,
) -> Sample:
    boxes: list[Box] = []
    for index in rng.permutation(len(objects)):
        x, y = objects[index].click.x / scale, objects[index].click.y / scale
        if len(boxes) < CLICKED_TILES and not any(box.grown(-TILE // 8).holds(x, y) for box in boxes):
            boxes.append(_inside(Box.around(x, y, TILE), source, scale))
    patches = [source.read(box, scale) for box in boxes]
    first_scattered = len(boxes)
    for box, patch in _scatter(source, scale, rng):
        boxes.append(box)
        patches.append(patch)

    changed, rejected, rim, complete, emphasis = np.zeros((5, len(boxes), TILE, TILE), np.float32)
    extents = [shapes.bounds(found.extent, scale) for found in objects]
    for i, box in enumerate(boxes):
        for found, extent in zip(objects, extents, strict=True):
            if not extent.clipped(box).empty:
                mask = found.mask(box, scale)
                layer = changed if found.click.change else rejected
                np.maximum(layer[i], mask, out=layer[i])
                np.maximum(emphasis[i], (mask > 0.5) * scale / max(found.size, scale) ** 1.5, out=emphasis[i])
        rim[i] = cv2.dilate(changed[i], cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))) > 0.5
        complete[i] = supervision.complete
        for area in supervision.complete_areas:
            if not shapes.bounds(area, scale).clipped(box).empty:
                np.maximum(complete[i], shapes.burn(area, box, scale) > 0.5, out=complete[i])

    pixels = np.array([(patch.before, patch.after) for patch in patches])
    valid = np.array([patch.valid for patch in patches], np.float32)
    maps = (torch.from_numpy(a).to(device) for a in (pixels, valid, changed, rejected, rim, complete, emphasis))
    after = [found.after for found in objects if found.click.change]
    return Sample(boxes, scale, first_scattered, *maps, after=float(np.mean(after)) if after else 0.5)


def _inside(box: Box, source: PixelSource, scale: float) -> Box:
    """The box, moved into the image as far as it goes."""
    height, width = (ceil(side / scale) for side in source.shape)
    return Box(max(min(box.x, width - TILE), 0), max(min(box.y, height - TILE), 0), TILE, TILE)


def _scatter(source: PixelSource, scale: float, rng: np.random.Generator) -> list[tuple[Box, Patch]]:
    """Tiles with data from all over the scene: every one, if it is small."""
    rows, columns = (ceil(side / scale / TILE) for side in source.shape)
    tiles = []
    for index in rng.choice(rows * columns, min(rows * columns, 8 * SCATTERED_TILES), replace=False):
        box = _inside(Box(int(index % columns) * TILE, int(index // columns) * TILE, TILE, TILE), source, scale)
        if (patch := source.read(box, scale)).valid.any():
            tiles.append((box, patch))
        if len(tiles) == SCATTERED_TILES:
            break
    return tiles
