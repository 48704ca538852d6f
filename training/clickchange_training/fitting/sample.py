"""The part of the scene that training looks at. Its size follows the clicks, not the raster."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.spatial import KDTree
from torch import Tensor

from clickchange_training import shapes
from clickchange_training.fitting.kind import Kind
from clickchange_training.guide import CELL
from clickchange_training.labels.objects import Clicked
from clickchange_training.source import Box, Patch, PixelSource
from clickchange_training.supervision import Supervision
from clickchange_training.transitions import clicked_transitions

TILE = CELL
UNKNOWN = -1  # class
SCATTERED_TILES = 176
CLICKED_TILES = 320
CALIBRATION_TILES = 24
MANY_CLICKS = (60, 150)
REACH = 3 * TILE  # how far from its click a stretch of changed ground may run


@dataclass(frozen=True, eq=False)
class Sample:
    """N tiles: first those around clicks, then a fair draw from the whole scene. Maps are N x TILE x TILE."""

    boxes: list[Box]
    first_scattered: int
    pixels: Tensor  # N x 2 x bands x TILE x TILE
    valid: Tensor
    complete: Tensor  # 1 where every change has been clicked; 0.5 if clicked ground may reach there
    changed: Tensor  # the soft masks of clicked changes
    rejected: Tensor  # the soft masks of what is not a change
    nearness: Tensor  # in a mask, from 1 at the click, where it is surest, towards 0; 1 all over a drawn outline
    emphasis: Tensor  # how often to look at a pixel of a mask, so that large objects don't drown small ones
    owner: Tensor  # the index of the click that a pixel of a mask belongs to
    classes: Tensor  # N x 2 x TILE x TILE: in a mask, each date's index among the clicked classes
    thorough: float  # how near the clicks on ground are to marking every scrap of it, from 0 to 1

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
    # Rejections first: among thousands of accepted polygons, a few of them must not be crowded out.
    clicks = [found.click for found in objects]
    if len(clicks) > CLICKED_TILES:
        clicks = [clicks[int(index)] for index in np.random.default_rng(seed).permutation(len(clicks))]
        clicks[:0] = [click for click in clicks if not click.change][: CLICKED_TILES // 2]
    for click in clicks:
        x, y = click.x / scale, click.y / scale
        if len(boxes) < CLICKED_TILES and not any(box.grown(-TILE // 8).holds(x, y) for box in boxes):
            boxes.append(_inside(Box.around(x, y, TILE), source, scale))
    tiles = [(box, source.read(box, scale)) for box in dict.fromkeys(boxes)]
    first_scattered = len(tiles)
    tiles += scatter(source, scale, np.random.default_rng(seed))

    extents = np.array([(e.x, e.y, e.right, e.bottom) for e in (shapes.bounds(o.extent, scale) for o in objects)])
    loose = _loose(supervision) / scale if kind.shaped <= 0.5 else np.empty((0, 2))
    maps = []
    for box, patch in tiles:
        touching = (extents[:, :2] < (box.right, box.bottom)).all(1) & (extents[:, 2:] > (box.x, box.y)).all(1)
        masks = _masks({index: objects[index] for index in map(int, np.flatnonzero(touching))}, box, scale)
        in_reach = (np.abs(loose - (box.x + TILE / 2, box.y + TILE / 2)) < REACH).all(1).any()
        maps.append([patch.valid, _complete(supervision, box, scale) * (0.5 if in_reach else 1), *masks])
    pixels = np.array([(patch.before, patch.after) for _, patch in tiles])
    layers = [torch.from_numpy(array).to(device) for array in (pixels, *np.array(maps, np.float32).swapaxes(0, 1))]
    *_, changed, _, _, emphasis, owner = layers
    bare = [index for index, found in enumerate(objects) if found.click.change and found.click.outline is None]
    if thorough := float(np.interp(len(bare), MANY_CLICKS, (0, 1))) * (kind.shaped <= 0.5):
        weights = np.ones(len(objects), np.float32)
        weights[bare] = _stood_for([objects[index] for index in bare]) ** thorough
        emphasis *= torch.from_numpy(weights).to(device)[owner.long()]
    classes = _classes(supervision).to(device)[owner.long()].movedim(3, 1).where(changed[:, None] > 0.5, UNKNOWN)
    return Sample([box for box, _ in tiles], first_scattered, *layers, classes, thorough)


def _stood_for(objects: Sequence[Clicked]) -> NDArray[np.float64]:
    """How much ground each click stands for. Among very many, most mark scraps, and a lone one marks a wide stretch."""
    places = [(found.click.x, found.click.y) for found in objects]
    apart = KDTree(places).query(places, 3)[0][:, 2] + 1
    ground = (apart / np.median(apart)).clip(0.3, 3.5) ** 4 * np.clip(
        [found.size for found in objects], 6, None
    ) ** 0.85
    return ground / ground.mean()


def _classes(supervision: Supervision) -> Tensor:
    """Each click's class on both dates."""
    indices: dict[str | None, int] = {
        name: index for index, name in enumerate(clicked_transitions(supervision.clicks)[0])
    }
    names = [(click.class_from, click.class_to) for click in supervision.clicks]
    return torch.tensor([[indices.get(name, UNKNOWN) for name in pair] for pair in names], dtype=torch.int8)


def _masks(objects: dict[int, Clicked], box: Box, scale: float) -> NDArray[np.float32]:
    masks = np.zeros((5, TILE, TILE), np.float32)
    changed, rejected, nearness, emphasis, owner = masks
    rows, columns = np.ogrid[box.y : box.bottom, box.x : box.right]
    for index, found in objects.items():
        mask, size = found.mask(box, scale), max(found.size / scale, 6)
        if found.click.outline is None:
            reach = np.sqrt(size)
            distance = np.hypot(columns + 0.5 - found.click.x / scale, rows + 0.5 - found.click.y / scale)
            near = np.exp(-distance / reach)
            mask = np.maximum(mask, distance < 1.5)
        else:
            reach, near = size / 2.5, np.ones_like(mask)
        layer = changed if found.click.change else rejected
        np.maximum(layer, mask, out=layer)
        own = (mask > 0.5) & (near > nearness)
        nearness[own], emphasis[own], owner[own] = near[own], near[own] / reach**1.7, index
    # Where masks that contradict each other overlap, the nearer click has its way.
    for index, found in objects.items():
        (rejected if found.click.change else changed)[(owner == index) & (nearness > 0)] = 0
    return masks


def _loose(supervision: Supervision) -> NDArray[np.float64]:
    """The changes in complete areas whose extent the user has not given. SAM2 outlines only part of a flood."""
    places = np.array([(c.x, c.y) for c in supervision.clicks if c.change and c.outline is None]).reshape(-1, 2)
    inside = np.full(len(places), supervision.complete)
    for area in supervision.complete_areas:
        inside |= shapes.contains(area, places)
    return places[inside]


def _complete(supervision: Supervision, box: Box, scale: float) -> NDArray[np.bool_]:
    complete = np.full((TILE, TILE), supervision.complete)
    for area in supervision.complete_areas:
        if not shapes.bounds(area, scale).clipped(box).empty:
            complete |= shapes.burn(area, box, scale) > 0.5
    return complete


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
