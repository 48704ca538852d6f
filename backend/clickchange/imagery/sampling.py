"""Looks at a raster of any size through a bounded number of small boxes, always the same ones."""

import math
from collections.abc import Callable, Iterator
from typing import TypeVar

import numpy as np
import shapely

from clickchange_training.source import Box

Finding = TypeVar("Finding")
MOST_PARTS = 32


def sample_boxes(
    region: shapely.Geometry, side: int, count: int, read: Callable[[Box], Finding | None]
) -> dict[Box, Finding]:
    """What `read` finds in about `count` boxes spread over a region. Where most are empty, more are tried."""
    parts = sorted((part for part in shapely.get_parts(region) if part.area), key=lambda part: -part.area)[:MOST_PARTS]
    total = sum(part.area for part in parts)
    found: dict[Box, Finding | None] = {}
    for tries in (count, 4 * count, 16 * count):
        for part in parts:
            for box in _lattice(part, side, math.ceil(tries * part.area / total)):
                if box not in found and part.intersects(shapely.box(box.x, box.y, box.right, box.bottom)):
                    found[box] = read(box)
        if sum(finding is not None for finding in found.values()) >= count / 4:
            break
    return {box: finding for box, finding in found.items() if finding is not None}


def _lattice(part: shapely.Geometry, side: int, count: int) -> Iterator[Box]:
    """Boxes that are jittered, or a repeating scene would show each of them the same ground."""
    left, top, right, bottom = part.bounds
    width, height = right - left, bottom - top
    rows = min(max(round(math.sqrt(count * height / width)), 1), count)
    rng = np.random.default_rng(count)
    for y in _starts(top, height, side, rows, rng):
        for x in _starts(left, width, side, count // rows, rng):
            yield Box(x, y, side, side)


def _starts(first: float, length: float, side: int, count: int, rng: np.random.Generator) -> list[int]:
    room = max(length - side, 0)
    if count * side >= length:  # they can cover it all, and need overlap by no more than half
        starts = np.linspace(0, room, min(count, math.ceil(2 * room / side) + 1))
    else:
        starts = (np.arange(count) + rng.random(count)) / count * room
    return [round(first + start) for start in starts]
