"""Probability as one byte a pixel. Every path to polygons goes through these levels, so all give the same result.

With a model that has classes, a tile is three planes: the levels, and the index of the earlier and the later class.
"""

import zlib
from collections.abc import Generator

import cv2
import numpy as np
from numpy.typing import NDArray

from clickchange.detection.tiles import Tile
from clickchange_training.source import Box

Levels = NDArray[np.uint8]
LevelTiles = Generator[tuple[Tile, Levels], None, None]  # each array covers its tile's core

CERTAIN = 254
UNSEEN = 255
PROBABILITIES = np.append(np.arange(CERTAIN + 1) / CERTAIN, np.nan).astype(np.float32)  # by level


def to_levels(probability: NDArray[np.float32], valid: NDArray[np.bool_]) -> Levels:
    levels = np.asarray(cv2.convertScaleAbs(probability, alpha=CERTAIN), np.uint8)
    levels[~valid] = UNSEEN
    return levels


def with_classes(levels: Levels, classes: NDArray[np.uint8]) -> Levels:
    """Classes mean nothing where no threshold finds change; blank there, they pack small."""
    return np.concatenate([levels[None], classes * ((levels > 0) & (levels != UNSEEN))])


def pack(levels: Levels) -> bytes:
    return zlib.compress(levels.tobytes(), 1)


def unpack(packed: bytes, box: Box) -> Levels:
    """Raises `zlib.error` if the bytes are damaged."""
    planes = np.frombuffer(zlib.decompress(packed), np.uint8).reshape(-1, box.height, box.width)
    return planes[0] if len(planes) == 1 else planes


def on_core(levels: Levels, tile: Tile) -> Levels:
    """The levels of a tile's wanted part, with zeros for the rest of its core."""
    if tile.wanted == tile.core:
        return levels
    whole = np.zeros((*levels.shape[:-2], tile.core.height, tile.core.width), np.uint8)
    whole[..., *tile.wanted.within(tile.core)] = levels
    return whole
