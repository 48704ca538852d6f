"""SAM2's candidate outlines for a prompt, each with the evidence that it is the object that changed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import cv2
import numpy as np
from numpy.typing import NDArray

from clickchange_training import shapes
from clickchange_training.labels.sam import Embedding, Sam
from clickchange_training.source import Box, PixelSource
from clickchange_training.supervision import Shape

Point = tuple[float, float, bool]  # x, y and whether the outline is to include it
DATES: tuple[Literal["before", "after"], ...] = ("before", "after")
CLEAREST_SIZE = 40  # SAM2's outlines are best on objects about this many of its pixels across


@dataclass(frozen=True, eq=False)
class Candidate:
    shape: Shape
    date: Literal["before", "after"]  # the date on which SAM2 saw it
    scale: float  # of the window in which SAM2 saw it
    size: float  # the side of a square of the same area, in native pixels
    cut_off: bool  # it runs out of the window
    confidence: float
    evidence: float  # the log-odds that it is the changed object, before other clicks are consulted

    @property
    def score(self) -> float:
        return float(1 / (1 + np.exp(2 - self.evidence)))


@dataclass(eq=False)
class Window:
    """Both dates of one square of the scene, as SAM2 sees it."""

    source: PixelSource
    sam: Sam
    box: Box
    scale: float

    def __post_init__(self) -> None:
        self.patch = self.source.read(self.box, self.scale)

    @cached_property
    def embedding(self) -> Embedding:
        rgb = list(self.source.rgb)
        return self.sam.encode(np.stack([self.patch.before[rgb], self.patch.after[rgb]]))

    @cached_property
    def response(self) -> NDArray[np.float32]:
        """The change response: differences of the bands, of edges and of fine detail, from 0 to 1."""
        before, after = self.patch.before, self.patch.after
        greys = before.mean(0), after.mean(0)
        edges = [np.hypot(cv2.Sobel(grey, -1, 1, 0), cv2.Sobel(grey, -1, 0, 1)) / 4 for grey in greys]
        detail = [grey - cv2.GaussianBlur(grey, (0, 0), 2) for grey in greys]
        response = np.abs(after - before).mean(0) + np.abs(edges[1] - edges[0]) + np.abs(detail[1] - detail[0])
        top = np.percentile(response[self.patch.valid], 98) if self.patch.valid.any() else 1
        return np.clip(response / max(top, 1e-3), 0, 1).astype(np.float32)

    def candidates(self, points: Sequence[Point]) -> list[Candidate]:
        """Three outlines from each date. Each is connected to a point that it is to include."""
        local = np.array([point[:2] for point in points]) / self.scale - (self.box.x, self.box.y)
        include = np.array([point[2] for point in points])
        logits, confidence = self.sam.decode(self.embedding, local, include)
        found = []
        for date, masks, confidences in zip(DATES, logits, confidence, strict=True):
            for mask_logits, value in zip(masks, confidences, strict=True):
                mask = (cv2.resize(mask_logits, (self.box.width, self.box.height)) > 0) & self.patch.valid
                mask = np.any([shapes.part_at(mask, x, y) for x, y in local[include]], axis=0)
                found.append(self._judge(mask, date, float(value)))
        return found

    def _judge(self, mask: NDArray[np.bool_], date: Literal["before", "after"], confidence: float) -> Candidate:
        """Weigh a mask. The weights were fitted on clicks in aerial and satellite scenes; see docs/methods.md."""
        pixels = mask.astype(np.uint8)
        area = int(mask.sum())
        ring = (cv2.dilate(pixels, np.ones((9, 9), np.uint8)) > 0) & ~mask & self.patch.valid
        inside = float(self.response[mask].mean())
        contrast = inside - float(self.response[ring].mean()) if ring.any() else 0.0
        hull = cv2.convexHull(cv2.findNonZero(pixels))
        solidity = area / (cv2.contourArea(hull) + cv2.arcLength(hull, True) / 2 + 1)
        cut_off = bool(mask[[0, -1]].any() or mask[:, [0, -1]].any())
        blur = abs(np.log2(np.sqrt(area) / CLEAREST_SIZE))
        evidence = 0.9 * confidence + 0.6 * inside + 2 * contrast + 1.8 * solidity - 0.8 * cut_off - 0.2 * blur
        shape = shapes.trace(mask, self.box, self.scale)
        size = float(np.sqrt(area) * self.scale)
        return Candidate(shape, date, self.scale, size, cut_off, confidence, float(evidence))
