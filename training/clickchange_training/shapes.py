"""Between masks on a working grid and shapes in native pixel coordinates."""

import cv2
import numpy as np
from numpy.typing import NDArray

from clickchange_training.source import Box
from clickchange_training.supervision import Shape

FINE = 4  # shapes are drawn and traced this many times finer than the grid
BITS = 4  # fractional bits of OpenCV's fixed-point coordinates


def bounds(shape: Shape, scale: float = 1.0) -> Box:
    """The smallest box that holds the shape on the grid of `scale`."""
    points = np.concatenate(shape) / scale
    low, high = np.floor(points.min(0)).astype(int), np.ceil(points.max(0)).astype(int)
    return Box(int(low[0]), int(low[1]), max(int(high[0] - low[0]), 1), max(int(high[1] - low[1]), 1))


def burn(shape: Shape, box: Box, scale: float) -> NDArray[np.float32]:
    """The share of each pixel of `box` that the shape covers."""
    fine = np.zeros((box.height * FINE, box.width * FINE), np.uint8)
    rings = [np.rint(((ring / scale - (box.x, box.y)) * FINE - 0.5) * 2**BITS).astype(np.int32) for ring in shape]
    cv2.fillPoly(fine, rings, 255, shift=BITS)
    return cv2.resize(fine, (box.width, box.height), interpolation=cv2.INTER_AREA) / np.float32(255)


def grid_around(shape: Shape, side: int = 64) -> tuple[Box, float]:
    """A box and a scale on which the shape is about `side` pixels across."""
    native = bounds(shape)
    scale = max(native.width, native.height) / side
    return bounds(shape, scale).grown(2), scale


def size_of(shape: Shape) -> float:
    """The side of a square of the same area, in native pixels."""
    box, scale = grid_around(shape)
    return float(np.sqrt(burn(shape, box, scale).sum()) * scale)


def part_at(mask: NDArray[np.bool_], x: float, y: float) -> NDArray[np.bool_]:
    """The connected part of the mask at a point, which is counted in with its neighbours."""
    column, row = min(max(int(x), 0), mask.shape[1] - 1), min(max(int(y), 0), mask.shape[0] - 1)
    seeded = mask.astype(np.uint8)
    seeded[max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2] = 1
    _, parts = cv2.connectedComponents(seeded, connectivity=4)
    return parts == parts[row, column]


def trace(mask: NDArray[np.bool_], box: Box, scale: float) -> Shape:
    """The outline of a mask that is not empty and covers `box`, without pinholes and without its pixel staircase."""
    x, y, width, height = cv2.boundingRect(mask.astype(np.uint8))
    crop = np.pad(mask[y : y + height, x : x + width], 1).astype(np.uint8) * 255
    fine = cv2.resize(crop, None, fx=FINE, fy=FINE, interpolation=cv2.INTER_LINEAR) > 100
    contours, _ = cv2.findContours(fine.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    largest = max(map(cv2.contourArea, contours))
    rings = [cv2.approxPolyDP(ring, FINE / 3, True)[:, 0] for ring in contours if cv2.contourArea(ring) > largest / 100]
    corner = (box.x + x - 1, box.y + y - 1)
    return tuple(((np.vstack([ring, ring[:1]]) + 0.5) / FINE + corner) * scale for ring in rings if len(ring) > 2)


def contains(shape: Shape, points: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Which of the N x 2 points lie in the shape."""
    box = bounds(shape)
    near = ((points >= (box.x, box.y)) & (points <= (box.right, box.bottom))).all(1)
    inside = np.zeros(len(points), bool)
    for ring in shape if near.any() else ():
        local = (ring - (box.x, box.y)).astype(np.float32)
        inside[near] ^= [cv2.pointPolygonTest(local, p, False) >= 0 for p in (points[near] - (box.x, box.y)).tolist()]
    return inside
