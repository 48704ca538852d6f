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
Mask = NDArray[np.bool_]
Crop = tuple[slice, slice]
Date = Literal["before", "after"]
DATES: tuple[Date, ...] = ("before", "after")
CLEAREST_SIZE = 30  # SAM2's outlines are best on objects about this many of its pixels across
RESOLVING = 3  # metres: coarser pixels don't show single buildings


@dataclass(frozen=True, eq=False)
class Candidate:
    shape: Shape
    date: Date  # the date on which SAM2 saw it
    scale: float  # of the window in which SAM2 saw it
    size: float  # the side of a square of the same area, in native pixels
    cut_off: bool  # it runs out of the window
    confidence: float
    evidence: float  # the log-odds that it is the changed object, before other clicks are consulted

    @property
    def score(self) -> float:
        return float(1 / (1 + np.exp(2 - self.evidence)))


def _connected(mask: Mask, points: NDArray[np.float64]) -> Mask:
    return np.logical_or.reduce([shapes.part_at(mask, x, y) for x, y in points])


def _filled(mask: Mask) -> Mask:
    """Without holes. scipy's `binary_fill_holes` gives the same, but is slow on large masks."""
    framed = np.pad(mask, 1).astype(np.uint8)
    cv2.floodFill(framed, None, (0, 0), 2)
    return framed[1:-1, 1:-1] != 2


@dataclass(eq=False)
class Window:
    """Both dates of one square of the scene, as SAM2 sees it."""

    source: PixelSource
    sam: Sam
    box: Box
    scale: float

    def __post_init__(self) -> None:
        self.patch = self.source.read(self.box, self.scale)
        self._embeddings: dict[Date, Embedding] = {}

    def embedding(self, date: Date) -> Embedding:
        if date not in self._embeddings:
            self._embeddings[date] = self.sam.encode(getattr(self.patch, date)[list(self.source.rgb)])
        return self._embeddings[date]

    @cached_property
    def response(self) -> NDArray[np.float32]:
        """The change response: differences of the bands, of edges and of fine detail, from 0 to 1."""
        before, after = self.patch.before, self.patch.after
        greys = before.mean(0), after.mean(0)
        edges = [np.hypot(cv2.Sobel(grey, -1, 1, 0), cv2.Sobel(grey, -1, 0, 1)) / 4 for grey in greys]
        detail = [grey - cv2.GaussianBlur(grey, (0, 0), 2) for grey in greys]
        response = np.abs(after - before).mean(0) + np.abs(edges[1] - edges[0]) + np.abs(detail[1] - detail[0])
        return np.clip(response / max(self._percentile(response, 98), 1e-3), 0, 1).astype(np.float32)

    @cached_property
    def brightness(self) -> dict[Date, tuple[NDArray[np.float32], float]]:
        """For each date, the smoothed grey picture and its darkest level."""
        rgb, sigma = list(self.source.rgb), max(0.7, 0.6 / self.scale)
        greys = (cv2.GaussianBlur(bands[rgb].mean(0), (0, 0), sigma) for bands in (self.patch.before, self.patch.after))
        return {date: (grey, self._percentile(grey, 1)) for date, grey in zip(DATES, greys, strict=True)}

    def _percentile(self, values: NDArray[np.float32], percent: float) -> float:
        return float(np.percentile(values[self.patch.valid], percent)) if self.patch.valid.any() else 0.0

    def candidates(self, points: Sequence[Point], date: Date) -> list[Candidate]:
        """Three outlines on one date. Each is connected to a point that it is to include."""
        local = np.array([point[:2] for point in points]) / self.scale - (self.box.x, self.box.y)
        include = np.array([point[2] for point in points])
        whole, found = Box(0, 0, self.box.width, self.box.height), []
        for logits, confidence in zip(*self.sam.decode(self.embedding(date), local, include), strict=True):
            mask = (cv2.resize(logits, (self.box.width, self.box.height)) > 0) & self.patch.valid
            mask = _connected(mask, local[include])
            part = (
                Box(*cv2.boundingRect(mask.view(np.uint8))).grown(16).clipped(whole)
            )  # the rest need not be looked at
            crop = part.within(whole)
            mask = self._without_shadow(mask[crop], crop, date, local[include] - (part.x, part.y))
            found.append(self._judge(mask, crop, date, float(confidence)))
        return found

    def _without_shadow(self, mask: Mask, crop: Crop, date: Date, points: NDArray[np.float64]) -> Mask:
        """SAM2 often takes in an object's cast shadow. An object that is itself dark, such as water, is left alone."""
        brightness, darkest = self.brightness[date][0][crop], self.brightness[date][1]
        lit = np.percentile(brightness[mask], 70) - darkest
        shadow = brightness < darkest + 0.27 * lit
        columns, rows = points.astype(int).clip(0, np.array(mask.shape[::-1]) - 1).T
        if lit < 0.16 or shadow[rows, columns].any():
            return mask
        disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (min(max(3, int(np.sqrt(mask.sum()) / 7) | 1), 15),) * 2)
        shadow = cv2.morphologyEx(shadow.astype(np.uint8), cv2.MORPH_OPEN, disc) > 0
        if not (mask & shadow).any():
            return mask
        rest = cv2.morphologyEx((mask & ~shadow).astype(np.uint8), cv2.MORPH_OPEN, disc) > 0
        return mask & _filled(_connected(rest, points))

    def _judge(self, mask: Mask, crop: Crop, date: Date, confidence: float) -> Candidate:
        """Weigh a mask. The weights were fitted on clicks in aerial and satellite scenes; see docs/methods.md."""
        pixels = mask.astype(np.uint8)
        area = int(mask.sum())
        ring = (cv2.dilate(pixels, np.ones((9, 9), np.uint8)) > 0) & ~mask & self.patch.valid[crop]
        inside = float(self.response[crop][mask].mean())
        contrast = inside - float(self.response[crop][ring].mean()) if ring.any() else 0.0
        hull = cv2.convexHull(np.concatenate(cv2.findContours(pixels, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]))
        solidity = area / (cv2.contourArea(hull) + cv2.arcLength(hull, True) / 2 + 1)
        cut_off = bool(mask[[0, -1]].any() or mask[:, [0, -1]].any())
        blur = abs(np.log2(np.sqrt(area) / CLEAREST_SIZE))
        evidence = 0.9 * confidence + 0.6 * inside + 2 * contrast + 1.8 * solidity
        evidence -= 0.8 * cut_off + 0.2 * blur + 2 * area / max(int(np.count_nonzero(self.patch.valid)), area)
        size = float(np.sqrt(area) * self.scale)
        evidence -= 2 * self._crowding(pixels, crop, date, size)
        shape = shapes.trace(
            mask, Box(self.box.x + crop[1].start, self.box.y + crop[0].start, *mask.shape[::-1]), self.scale
        )
        return Candidate(shape, date, self.scale, size, cut_off, confidence, float(evidence))

    def _crowding(self, pixels: NDArray[np.uint8], crop: Crop, date: Date, size: float) -> float:
        """From 0 to 1, how far a mask holds many things. A block of houses is full of detail; a warehouse is not."""
        metres = self.source.pixel_size or 0.5
        large = np.interp(size * metres, (30, 42), (0, 1))
        if metres > RESOLVING or not large:
            return 0.0
        zoom = min(64 / max(cv2.boundingRect(pixels)[2:]), 1)
        grey, share = (
            cv2.resize(plane, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA)
            for plane in (getattr(self.patch, date)[list(self.source.rgb), *crop].mean(0), pixels.astype(np.float32))
        )
        inner = cv2.erode(share, np.ones((5, 5), np.uint8)) > 0.5
        detail = np.abs(grey - cv2.GaussianBlur(grey, (0, 0), 2))[inner].sum() / (inner.sum() + 1)
        return float(large * np.interp(detail, (0.05, 0.08), (0, 1)))
