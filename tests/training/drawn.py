"""Scenes drawn in memory, so that training is tested without GDAL."""

import hashlib

import cv2
import numpy as np

from clickchange_training.runtime.predict import Predictor
from clickchange_training.source import Box, Patch
from clickchange_training.supervision import Click


class Pair:
    """A `PixelSource` of two arrays, bands last."""

    def __init__(self, before, after, pixel_size):
        self.dates, self.pixel_size = (before.astype("float32"), after.astype("float32")), pixel_size
        self.shape, self.bands = before.shape[:2], ("red", "green", "blue", "nir")[: before.shape[2]]
        self.rgb = (0, 1, 2)
        self.fingerprint = hashlib.sha256(np.array(self.dates).tobytes()).hexdigest()

    def read(self, box, scale=1.0):
        centre = scale / 2 - 0.5
        matrix = np.array([[scale, 0, box.x * scale + centre], [0, scale, box.y * scale + centre]])

        def window(image, how):
            return cv2.warpAffine(image, matrix, (box.width, box.height), flags=how | cv2.WARP_INVERSE_MAP)

        valid = window(np.ones(self.shape, "uint8"), cv2.INTER_NEAREST) > 0
        return Patch(*(window(date, cv2.INTER_LINEAR).transpose(2, 0, 1) * valid for date in self.dates), valid)


def ground(side, seed, bands=3):
    """The same mottled ground on two dates, each with its own noise."""
    rng = np.random.default_rng(seed)
    mottle = sum(s * cv2.GaussianBlur(rng.normal(size=(side, side)), (0, 0), s) for s in (1, 3, 12))
    base = np.array([0.4, 0.5, 0.3, 0.7][:bands]) + 0.12 * mottle[..., None]
    return [base + rng.normal(0, 0.015, base.shape) for _ in range(2)]


def squares(side, size, count, seed=0):
    """Centres of `count` squares that don't touch."""
    cells = np.random.default_rng(seed).permutation((side // (4 * size)) ** 2)[:count]
    return [tuple(int(2 * size + 4 * size * v) for v in divmod(cell, side // (4 * size))) for cell in cells]


def mask_of(side, centres, size):
    mask = np.zeros((side, side), bool)
    for x, y in centres:
        mask[y - size // 2 : y + size // 2, x - size // 2 : x + size // 2] = True
    return mask


def drawn_click(x, y, size, change=True):
    ring = np.array([(-1, -1), (1, -1), (1, 1), (-1, 1), (-1, -1)]) * size / 2 + (x, y)
    return Click(x, y, change, (ring,))


def found_by(model, pair):
    predictor = Predictor(model, pair, "cpu")
    side = 8 * int(np.ceil(pair.shape[0] / predictor.scale / 8))
    box = Box(0, 0, side, side)
    probability = predictor(pair.read(box, predictor.scale), box).probability
    return cv2.resize(probability, None, fx=predictor.scale, fy=predictor.scale)[: pair.shape[0], : pair.shape[1]] > 0.5


def f1(found, truth):
    return 2 * (found & truth).sum() / (found.sum() + truth.sum())
