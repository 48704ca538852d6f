"""Many pairs as one `PixelSource`: side by side, with invalid ground between them."""

import hashlib
import math
import statistics
import threading
from collections.abc import Sequence

import numpy as np

from clickchange.imagery.pair import AlignedPair
from clickchange.imagery.resampling import Pixels, read_scaled
from clickchange_training.source import Box, Patch

GAP = 32  # native pixels
OPEN_PAIRS = 24  # whose files stay open between reads


class Sheet:
    """Each pair keeps its own alignment and normalisation. `places` are the pairs' boxes, in native pixels."""

    def __init__(self, pairs: Sequence[AlignedPair]) -> None:
        self._pairs = pairs
        self.places = _shelved([pair.shape for pair in pairs])
        self.shape = max(box.bottom for box in self.places), max(box.right for box in self.places)
        self.bands, self.rgb = pairs[0].bands, pairs[0].rgb
        sizes = [pair.pixel_size for pair in pairs if pair.pixel_size]
        self.pixel_size = statistics.median(sizes) if len(sizes) == len(pairs) else None
        self.fingerprint = hashlib.sha256(repr([GAP, *(pair.fingerprint for pair in pairs)]).encode()).hexdigest()
        self._open: dict[int, None] = {}  # the one that was read longest ago comes first
        self._turn = threading.Lock()

    def read(self, box: Box, scale: float = 1.0) -> Patch:
        pixels = read_scaled(self._native, box, scale)
        if pixels is None:
            pixels = self._blank(box)
        before, after = np.split(pixels.values * pixels.mask, 2)
        return Patch(before, after, pixels.mask)

    def _blank(self, box: Box) -> Pixels:
        shape = box.height, box.width
        return Pixels(np.zeros((2 * len(self.bands), *shape), np.float32), np.zeros(shape, bool))

    def _native(self, box: Box, step: int) -> Pixels | None:
        """A `resampling.Reader` of both dates' bands."""
        parts = {index: part for index, place in enumerate(self.places) if not (part := place.clipped(box)).empty}
        if not parts:
            return None
        pixels = self._blank(box)
        for index, part in parts.items():
            place = self.places[index]
            patch = self._read_pair(index, Box(part.x - place.x, part.y - place.y, part.width, part.height))
            pixels.values[:, *part.within(box)] = np.concatenate([patch.before, patch.after])
            pixels.mask[part.within(box)] = patch.valid
        kept = slice(step // 2, None, step)
        return Pixels(pixels.values[:, kept, kept], pixels.mask[kept, kept])

    def _read_pair(self, index: int, box: Box) -> Patch:
        with self._turn:
            self._open[index] = self._open.pop(index, None)
            if len(self._open) > OPEN_PAIRS:
                oldest = next(iter(self._open))
                del self._open[oldest]
                self._pairs[oldest].close()
            return self._pairs[index].read(box)

    def close(self) -> None:
        while self._open:
            self._pairs[self._open.popitem()[0]].close()


def _shelved(shapes: list[tuple[int, int]]) -> list[Box]:
    """Rows that make about a square."""
    side = math.sqrt(sum((height + GAP) * (width + GAP) for height, width in shapes))
    places: list[Box] = []
    x = y = 0
    for height, width in shapes:
        if x >= side:
            x, y = 0, max(place.bottom for place in places) + GAP
        places.append(Box(x, y, width, height))
        x += width + GAP
    return places
