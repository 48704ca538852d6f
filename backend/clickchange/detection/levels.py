"""Probability as one byte a pixel. Every path to polygons goes through these levels, so all give the same result."""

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


def pack(levels: Levels) -> bytes:
    return zlib.compress(levels.tobytes(), 1)


def unpack(packed: bytes, box: Box) -> Levels:
    """Raises `zlib.error` if the bytes are damaged."""
    return np.frombuffer(zlib.decompress(packed), np.uint8).reshape(box.height, box.width)


def on_core(levels: Levels, tile: Tile) -> Levels:
    """The levels of a tile's wanted part, with zeros for the rest of its core."""
    if tile.wanted == tile.core:
        return levels
    whole = np.zeros((tile.core.height, tile.core.width), np.uint8)
    whole[tile.wanted.within(tile.core)] = levels
    return whole
