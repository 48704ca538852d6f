"""The part of the scene that training looks at. Its size follows the clicks, not the raster."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np
import torch
from torch import Tensor

from clickchange_training.fitting.kind import Kind
from clickchange_training.fitting.painting import Painter
from clickchange_training.labels.objects import Clicked
from clickchange_training.networks.guide import CELL
from clickchange_training.source import Box, Patch, PixelSource
from clickchange_training.stored import digest_of
from clickchange_training.supervision import Supervision

TILE = CELL
SCATTERED_TILES = 176
CLICKED_TILES = 320
CALIBRATION_TILES = 24


@dataclass(frozen=True, eq=False)
class Sample:
    """N tiles: first those around clicks, then a fair draw from the whole scene. Maps are N x TILE x TILE."""

    boxes: list[Box]
    first_scattered: int
    thorough: float  # how near the clicks on ground are to marking every scrap of it, from 0 to 1
    pixels: Tensor  # N x 2 x bands x TILE x TILE
    valid: Tensor
    complete: Tensor  # 1 where every change has been clicked; 0.5 if clicked ground may reach there
    changed: Tensor  # the soft masks of clicked changes
    rejected: Tensor  # the soft masks of what is not a change
    nearness: Tensor  # in a mask, from 1 at the click, where it is surest, towards 0; 1 all over a drawn outline
    emphasis: Tensor  # how often to look at a pixel of a mask, so that large objects don't drown small ones
    owner: Tensor  # the index of the click that a pixel of a mask belongs to
    classes: Tensor  # N x 2 x TILE x TILE: in a mask, each date's index among the clicked classes

    @property
    def scattered(self) -> Tensor:
        """The valid pixels of the fair draw; all valid pixels if that found no data."""
        scattered = self.valid.clone()
        scattered[: self.first_scattered] = 0
        return scattered if scattered.any() else self.valid

    @property
    def all_known(self) -> bool:
        return bool((self.complete >= self.valid).all())

    @property
    def taught(self) -> str:
        """A digest of where the tiles lie, and of what the user has said about them."""
        maps = (self.changed, self.rejected, self.complete, self.classes)
        return digest_of({"boxes": repr(self.boxes)}, {str(i): each.cpu().numpy() for i, each in enumerate(maps)})

    @property
    def calibration(self) -> Tensor:
        """A few tiles' pixels, which show the scene's range of values."""
        return self.pixels[:: 1 + len(self.pixels) // CALIBRATION_TILES].cpu()


def draw_sample(
    source: PixelSource,
    supervision: Supervision,
    objects: Sequence[Clicked],
    kind: Kind,
    seed: int,
    device: torch.device,
) -> Sample:
    """More clicks keep the earlier tiles, whose features are cached."""
    boxes: list[Box] = []
    scale = kind.scale
    clicks = [found.click for found in objects]
    if len(clicks) > CLICKED_TILES:  # rejections first: thousands of accepted polygons must not crowd a few of them out
        clicks = [clicks[int(index)] for index in np.random.default_rng(seed).permutation(len(clicks))]
        clicks[:0] = [click for click in clicks if not click.change][: CLICKED_TILES // 2]
    for click in clicks:
        x, y = click.x / scale, click.y / scale
        if len(boxes) < CLICKED_TILES and not any(box.grown(-TILE // 8).holds(x, y) for box in boxes):
            boxes.append(_inside(Box.around(x, y, TILE), source, scale))
    tiles = [(box, source.read(box, scale)) for box in dict.fromkeys(boxes)]
    first_scattered = len(tiles)
    tiles += scatter(source, scale, np.random.default_rng(seed))

    painter = Painter(supervision, objects, kind)
    pixels = np.array([(patch.before, patch.after) for _, patch in tiles])
    maps = np.array([[patch.valid, *painter.maps(box)] for box, patch in tiles], np.float32).swapaxes(0, 1)
    classes = painter.classes(changed=maps[2], owner=maps[-1])
    layers = (torch.from_numpy(array).to(device) for array in (pixels, *maps, classes))
    return Sample([box for box, _ in tiles], first_scattered, painter.thorough, *layers)


def _inside(box: Box, source: PixelSource, scale: float) -> Box:
    """The box, moved into the image as far as it goes."""
    height, width = (ceil(side / scale) for side in source.shape)
    return Box(max(min(box.x, width - TILE), 0), max(min(box.y, height - TILE), 0), TILE, TILE)


def scatter(
    source: PixelSource, scale: float, rng: np.random.Generator, count: int = SCATTERED_TILES
) -> list[tuple[Box, Patch]]:
    """Tiles with data from all over the scene: every one, if it is small."""
    rows, columns = (ceil(side / scale / TILE) for side in source.shape)
    order = rng.choice(rows * columns, min(rows * columns, 8 * count), replace=False)
    tiles: list[tuple[Box, Patch]] = []
    while len(order) and (wanted := count - len(tiles)):
        for index in np.sort(order[:wanted]):  # in reading order, which files serve fastest
            box = _inside(Box(int(index % columns) * TILE, int(index // columns) * TILE, TILE, TILE), source, scale)
            if (patch := source.read(box, scale)).valid.any():
                tiles.append((box, patch))
        order = order[wanted:]
    return tiles
