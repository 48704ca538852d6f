"""Reads a raster at any scale, so that a pixel's value does not depend on the window asked for."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from clickchange_training.source import Box

MOST_AVERAGED = 8  # from this scale on, each pixel averages a sample of 2 to 4 stored pixels a side


@dataclass(frozen=True)
class Pixels:
    """Values, bands first, and where they are valid (None: everywhere). Invalid values are finite and mean nothing."""

    values: NDArray[Any]
    valid: NDArray[np.bool_] | None

    @property
    def mask(self) -> NDArray[np.bool_]:
        return np.ones(self.values.shape[1:], bool) if self.valid is None else self.valid

    def resampled(self, resample: Callable[[NDArray[Any]], NDArray[Any]]) -> "Pixels":
        """A new pixel is valid only if all that it is made of are."""
        valid = None if self.valid is None else resample(self.valid * np.uint8(255)) == 255
        return Pixels(np.stack([resample(plane) for plane in self.values]), valid)

    def only(self, kept: NDArray[np.bool_]) -> "Pixels":
        return Pixels(self.values, kept if self.valid is None else kept & self.valid)


# Every `step`th pixel of a box, with the raster's edge repeated beyond it; None if the box holds nothing.
Reader = Callable[[Box, int], Pixels | None]


def covering(box: Box, scale: float) -> Box:
    """The smallest box at `scale` that covers a box of native pixels."""
    left, top = math.floor(box.x / scale + 1e-9), math.floor(box.y / scale + 1e-9)
    return Box(left, top, math.ceil(box.right / scale - 1e-9) - left, math.ceil(box.bottom / scale - 1e-9) - top)


def read_scaled(read: Reader, box: Box, scale: float, origin: tuple[int, int] = (0, 0)) -> Pixels | None:
    """Read `box` from the grid whose pixels are `scale` stored ones wide and start at the stored pixel `origin`.

    Whole blocks of pixels are averaged, and what is left of the scale, less than 2, is interpolated.
    """
    step = 1 if scale < MOST_AVERAGED else 2 ** int(math.log2(scale / 2))
    block = max(int(scale / step), 1)
    side = step * block
    rest = scale / side
    first_x, first_y = (box.x + 0.5) * rest - 0.5, (box.y + 0.5) * rest - 0.5
    blocks = box
    if rest != 1:
        left, top = math.floor(first_x), math.floor(first_y)
        right, bottom = (math.floor((edge - 0.5) * rest - 0.5) + 2 for edge in (box.right, box.bottom))
        blocks = Box(left, top, right - left, bottom - top)
    window = Box(origin[0] + blocks.x * side, origin[1] + blocks.y * side, blocks.width * side, blocks.height * side)
    pixels = read(window, step)
    if pixels is not None and block > 1:
        size = blocks.width, blocks.height
        pixels = pixels.resampled(lambda plane: cv2.resize(plane, size, interpolation=cv2.INTER_AREA))
    if pixels is not None and rest != 1:
        matrix = np.array([[rest, 0, first_x - blocks.x], [0, rest, first_y - blocks.y]])
        how, edge = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
        pixels = pixels.resampled(lambda plane: cv2.warpAffine(plane, matrix, (box.width, box.height), None, how, edge))
    return pixels


def read_padded(read: Reader, window: Box, step: int, frame: Box, margin: int = 0) -> Pixels | None:
    """A `Reader` from a function that reads only inside `frame`, and is right only `margin` pixels from a cut."""
    x, y = window.x % step, window.y % step
    whole = Box(0, 0, (frame.width - x) // step, (frame.height - y) // step)
    wanted = Box(window.x // step, window.y // step, window.width // step, window.height // step)
    if whole.empty or wanted.clipped(whole.grown(1)).empty:
        return None
    got = wanted.grown(margin + 1).clipped(whole)
    pixels = read(Box(x + got.x * step, y + got.y * step, got.width * step, got.height * step), step)
    if pixels is None:
        return None
    pads = (
        (max(got.y - wanted.y, 0), max(wanted.bottom - got.bottom, 0)),
        (max(got.x - wanted.x, 0), max(wanted.right - got.right, 0)),
    )
    rows, columns = wanted.within(Box(got.x - pads[1][0], got.y - pads[0][0], 0, 0))

    def cut(array: NDArray[Any]) -> NDArray[Any]:
        padded = np.pad(array, ((0, 0), *pads)[-array.ndim :], mode="edge") if np.any(pads) else array
        return padded[..., rows, columns]

    return Pixels(cut(pixels.values), None if pixels.valid is None else cut(pixels.valid))
