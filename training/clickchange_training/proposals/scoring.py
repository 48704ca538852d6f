"""The rank score of every pixel, from statistics of a bounded sample of the scene."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from clickchange_training.networks.encoder import Encoder
from clickchange_training.networks.guide import PATCHES, Guide
from clickchange_training.progress import Progress, Report
from clickchange_training.proposals.distances import (
    SMOOTHING,
    Floats,
    Typical,
    cosine_distance,
    feature_differences,
    spectral_distance,
)
from clickchange_training.proposals.tuning import Tuning
from clickchange_training.source import Box, PixelSource

Cell = tuple[int, int]  # column and row in the grid of the encoder's windows

QUALITY = "best"
GRID = PATCHES[QUALITY]  # patches along a side of a window
KEPT_CELLS = 8192  # of 1 kB each, so that neighbouring tiles don't encode a window twice
THRESHOLD = 0.5  # the rank score at the cut
CEILING = 0.8  # the scores above it are for outlined objects
LEAST_CUT = 0.1  # distances below it are sensor noise and compression, even if the scene has no larger ones


class Scores(NamedTuple):
    """Both run from 0 to 1. `salience` says where to look for single objects, and is 0 below the cut."""

    rank: Floats
    salience: Floats
    valid: NDArray[np.bool_]


class Scorer:
    """The encoder sees a fixed grid of windows, so a pixel's score does not depend on the box asked for.

    `places` are native positions with imagery, spread over the scene. The encoder loses the blocks that are not needed.
    `image` is the box of all windows.
    """

    def __init__(
        self,
        source: PixelSource,
        encoder: Encoder,
        places: Sequence[tuple[float, float]],
        device: torch.device,
        report: Report,
    ) -> None:
        self.tuning = Tuning.of(source.pixel_size)
        encoder.vit.prune_intermediate_layers([max(round(self.tuning.depth * len(encoder.vit.blocks)), 1) - 1])
        self.source, self._guide, self._device = source, Guide(encoder, QUALITY, device), device
        self._side = GRID * encoder.patch
        span = self._side * self.tuning.scale
        self.image = Box(0, 0, *(int(np.ceil(length / span)) * self._side for length in source.shape[::-1]))
        self._sampled: dict[Cell, Floats] = {}
        self._distances = lru_cache(KEPT_CELLS)(self._feature_distances)
        self._fit(sorted({(int(x // span), int(y // span)) for x, y in places}), report)

    def __call__(self, box: Box) -> Scores:
        """For a box of working pixels."""
        around = box.grown(int(4 * SMOOTHING))
        patch = self.source.read(around, self.tuning.scale)
        inner = box.within(around)
        features, spectral = self.features(box), spectral_distance(patch)[inner]
        ratio = np.square(_blend(features, spectral, self.tuning.spectral) / np.float32(self._cut))
        rank = CEILING * ratio / (ratio + np.float32(CEILING / THRESHOLD - 1))
        salience = _blend(features, spectral, self.tuning.spectral_at_peaks)
        return Scores(rank, np.tanh(salience) * (rank > THRESHOLD), patch.valid[inner])

    def features(self, box: Box) -> Floats:
        """The feature distance at each pixel, interpolated between the patches."""
        near, side = box.grown(self._guide.encoder.patch // 2).clipped(self.image), self._side
        columns, rows = range(near.x // side, -(-near.right // side)), range(near.y // side, -(-near.bottom // side))
        patches = np.block([[self._distances((column, row)) for column in columns] for row in rows])
        covered = Box(columns[0] * side, rows[0] * side, len(columns) * side, len(rows) * side)
        return _resized(patches, (covered.height, covered.width))[box.within(covered)]

    def _fit(self, cells: list[Cell], report: Report) -> None:
        looks = []
        for done, cell in enumerate(cells):
            report(Progress("Surveying", done / len(cells)))
            patch = self.source.read(self._window(cell), self.tuning.scale)
            differences = feature_differences(self._guide, patch, self.source.rgb, self._device)
            looks.append((differences, spectral_distance(patch), patch.valid))
        differences, spectral, valid = map(np.concatenate, zip(*looks, strict=True))  # one tall picture
        observed = _resized(valid.astype(np.float32), differences.shape)
        seen = observed >= observed.max() / 2
        coarse = _resized(spectral, differences.shape)
        strength = _blend(cosine_distance(differences), coarse, self.tuning.spectral)
        self._typical = Typical.fit(differences[seen], strength[seen])
        distances = self._typical.distance(differences)
        self._sampled = dict(zip(cells, np.split(distances, len(cells)), strict=True))
        scores = _blend(_resized(distances, valid.shape), spectral, self.tuning.spectral)[valid]
        self._cut = max(_otsu(scores**self.tuning.power) ** (1 / self.tuning.power), LEAST_CUT)
        report(Progress("Surveying", 1))

    def _window(self, cell: Cell) -> Box:
        return Box(cell[0] * self._side, cell[1] * self._side, self._side, self._side)

    def _feature_distances(self, cell: Cell) -> Floats:
        if cell in self._sampled:
            return self._sampled[cell]
        patch = self.source.read(self._window(cell), self.tuning.scale)
        if not patch.valid.any():
            return np.zeros((GRID, GRID), np.float32)
        return self._typical.distance(feature_differences(self._guide, patch, self.source.rgb, self._device))


def _resized(values: Floats, shape: tuple[int, ...]) -> Floats:
    how = cv2.INTER_AREA if shape[0] < len(values) else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(values, (shape[1], shape[0]), interpolation=how), np.float32)


def _blend(features: Floats, spectral: Floats, share: float) -> Floats:
    return features ** (1 - share) * spectral**share


def _otsu(values: Floats) -> float:
    step = max(float(values.max()), 1e-6) / 255
    level, _ = cv2.threshold(np.rint(values / step).astype(np.uint8), 0, 255, cv2.THRESH_OTSU)
    return (level + 0.5) * step
