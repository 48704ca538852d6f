"""Finds the black or white fill that surrounds many images and that their files do not declare."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from clickchange_training.source import Box

FLAT_SIDE = 25  # fill is a square of at least this many pixels with one value; past the raster's edge all is fill
RINGING, RINGING_VALUES = 28, 24  # how far JPEG spoils fill beside imagery, in pixels and in 8-bit values
SPECK = 4  # pixels that fill may jump on its way there
BLENDED = 2  # pixels of imagery beside fill, which resampling or compression may have mixed with it
REACH = FLAT_SIDE + RINGING + BLENDED
PROBES = 25  # a side, to trace a white collar


def _square(reach: int) -> NDArray[np.uint8]:
    return np.ones((2 * reach + 1, 2 * reach + 1), np.uint8)


@dataclass(frozen=True)
class Fill:
    """A value that means nothing was seen, wherever all bands have it over a flat patch that lies in `zone`.

    `zone` is a coarse map of the whole raster; without one, any place counts.
    """

    value: float
    lossy: bool
    zone: NDArray[np.bool_] | None = None

    def near(self, values: NDArray[Any], tolerance: float) -> NDArray[np.bool_]:
        return np.asarray(((values >= self.value - tolerance) & (values <= self.value + tolerance)).all(axis=0))

    def find(self, values: NDArray[Any], box: Box, frame: Box) -> NDArray[np.bool_] | None:
        """The fill among the values of `box`, if any. Within REACH of where the box cuts the raster it may be wrong."""
        eight_bit = values.dtype == np.uint8
        tolerance = int(self.lossy and eight_bit)
        rows, columns = (np.r_[0 : length : FLAT_SIDE // 2, length - 1] for length in values.shape[1:])
        probed = self.near(values[:, rows[:, None], columns], tolerance)
        at_corner = probed[[0, 0, -1, -1], [0, -1, 0, -1]].any()
        if not (at_corner or (probed[1:] & probed[:-1]).any() or (probed[:, 1:] & probed[:, :-1]).any()):
            return None
        flat = self.near(values, tolerance)
        if self.zone is not None:
            ys = np.linspace(box.y, box.bottom, flat.shape[0], endpoint=False) * len(self.zone) // frame.height
            xs = np.linspace(box.x, box.right, flat.shape[1], endpoint=False) * len(self.zone) // frame.width
            flat &= self.zone[ys.astype(int)][:, xs.astype(int)]
        half = FLAT_SIDE // 2
        padded = np.pad(flat.view(np.uint8), half, constant_values=1)
        core = cv2.morphologyEx(padded, cv2.MORPH_OPEN, _square(half))[half:-half, half:-half]
        if not core.any():
            return None
        frayed = (self.near(values, RINGING_VALUES) if tolerance else flat).view(np.uint8)
        for _ in range(RINGING // SPECK):
            core = cv2.bitwise_and(cv2.dilate(core, _square(SPECK)), frayed)
        return np.asarray(cv2.dilate(core, _square(BLENDED)) > 0)


def white_fill(probes: NDArray[Any], lossy: bool) -> Fill | None:
    """The white collar among a lattice of pixels that spans a raster from corner to corner, if there is one.

    Roofs, sand and snow can be pure white too, so only white that is joined to the raster's edge counts.
    """
    fill = Fill(float(probes.max()), lossy)
    white = fill.near(probes, int(lossy))
    if not white[[0, 0, -1, -1], [0, -1, 0, -1]].any():
        return None
    _, labels = cv2.connectedComponents(np.pad(white.view(np.uint8), 1, constant_values=1))
    joined = (labels == labels[0, 0])[1:-1, 1:-1].astype(np.uint8)
    return Fill(fill.value, lossy, cv2.dilate(joined, _square(1)) > 0)
