"""What the user has said, as maps of a tile. `Sample` says what each map means."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

from clickchange_training import shapes
from clickchange_training.fitting.kind import Kind
from clickchange_training.labels.objects import Clicked
from clickchange_training.source import Box
from clickchange_training.supervision import Supervision
from clickchange_training.transitions import clicked_transitions

UNKNOWN = -1  # class
MANY_CLICKS = (60, 150)
REACH = 384  # working pixels: how far from its click a stretch of changed ground may run


class Painter:
    def __init__(self, supervision: Supervision, objects: Sequence[Clicked], kind: Kind) -> None:
        self._supervision, self._objects, self._scale = supervision, objects, kind.scale
        boxes = (shapes.bounds(found.extent, kind.scale) for found in objects)
        self._extents = np.array([(box.x, box.y, box.right, box.bottom) for box in boxes])

        # SAM2 outlines only part of a flood, so a click on ground does not tell how far its change reaches.
        loose = [i for i, c in enumerate(supervision.clicks) if c.change and c.outline is None and kind.shaped <= 0.5]
        places = np.array([(objects[i].click.x, objects[i].click.y) for i in loose]).reshape(-1, 2)
        promised = np.full(len(places), supervision.complete, bool)
        for area in supervision.complete_areas:
            promised |= shapes.contains(area, places)
        self._reaching = places[promised] / kind.scale
        self.thorough = float(np.interp(len(loose), MANY_CLICKS, (0, 1)))
        self._weights = np.ones(len(objects), np.float32)
        if self.thorough:
            self._weights[loose] = _stood_for(places, np.array([objects[i].size for i in loose])) ** self.thorough

    def maps(self, box: Box) -> list[NDArray[np.floating]]:
        """Complete, changed, rejected, nearness, emphasis and owner."""
        extents = self._extents
        touching = (extents[:, :2] < (box.right, box.bottom)).all(1) & (extents[:, 2:] > (box.x, box.y)).all(1)
        changed, rejected, nearness, emphasis, owner = _masks(
            {index: self._objects[index] for index in map(int, np.flatnonzero(touching))}, box, self._scale
        )
        return [self._complete(box), changed, rejected, nearness, emphasis * self._weights[owner.astype(int)], owner]

    def classes(self, changed: NDArray[np.float32], owner: NDArray[np.float32]) -> NDArray[np.int8]:
        """N x 2 dates of maps, from N of those two."""
        clicks = self._supervision.clicks
        indices: dict[str | None, int] = {name: i for i, name in enumerate(clicked_transitions(clicks)[0])}
        pairs = np.array([[indices.get(name, UNKNOWN) for name in (c.class_from, c.class_to)] for c in clicks], np.int8)
        return np.where(changed[:, None] > 0.5, np.moveaxis(pairs[owner.astype(int)], 3, 1), np.int8(UNKNOWN))

    def _complete(self, box: Box) -> NDArray[np.floating]:
        complete = np.full((box.height, box.width), self._supervision.complete, bool)
        for area in self._supervision.complete_areas:
            if not shapes.bounds(area, self._scale).clipped(box).empty:
                complete |= shapes.burn(area, box, self._scale) > 0.5
        middle = box.x + box.width / 2, box.y + box.height / 2
        return complete * (0.5 if (np.abs(self._reaching - middle) < REACH).all(1).any() else 1.0)


def _stood_for(places: NDArray[np.float64], sizes: NDArray[np.float64]) -> NDArray[np.float64]:
    """How much ground each click stands for. Among very many, most mark scraps, and a lone one marks a wide stretch."""
    apart = KDTree(places).query(places, 3)[0][:, 2] + 1
    ground = (apart / np.median(apart)).clip(0.3, 3.5) ** 4 * sizes.clip(6) ** 0.85
    return ground / ground.mean()


def _masks(objects: dict[int, Clicked], box: Box, scale: float) -> NDArray[np.float32]:
    masks = np.zeros((5, box.height, box.width), np.float32)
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
