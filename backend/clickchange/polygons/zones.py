"""Splits changes by the transitions that the model saw in them.

Each tile is shared out among the transitions of its changed pixels, so zones reach past every outline and only
their inner borders ever cut one. The outlines stay those of the probability.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
import shapely
from affine import Affine
from numpy.typing import NDArray
from rasterio.features import shapes

from clickchange.detection.levels import CERTAIN, Levels
from clickchange.detection.tiles import Tiling
from clickchange.polygons.changes import Change, polygons_of
from clickchange.polygons.contours import Frame, Framer, Regions, patches, rounded
from clickchange.polygons.dividing import UNLABELLED, Labels, Least, divided
from clickchange.vectors.classes import UNCLASSED, Transition
from clickchange.vectors.grid import moved
from clickchange_training.source import Box

_RADIX = 256
_STAIRS = 2.0  # working pixels; a border loses corners that cut off less than the square of this
_REACH = 1.0  # working pixels by which simplifying may have left a piece's outermost pixel outside it


class Zones:
    """Takes tiles in reading order, and then splits polygons. A code stands for one pair of classes."""

    def __init__(self, tiling: Tiling, shape: tuple[int, int]) -> None:
        self._framer, self._scale = Framer(tiling, shape), tiling.scale
        self._zones: list[shapely.Polygon] = []
        self._codes: list[int] = []
        self._patches: list[Regions] = []  # of changed pixels with one code, for the confidence of pieces
        self._patch_codes: list[int] = []

    def add(self, core: Box, classes: Levels, levels: Levels, changed: NDArray[np.bool_]) -> None:
        """`classes` cover the core; `levels` and `changed` cover its frame."""
        frame = self._framer(core, classes[0] * np.uint16(_RADIX) + classes[1])
        present = np.flatnonzero(np.bincount(frame.levels[changed])).tolist()
        for code in present:
            self._patches.append(patches(frame, levels, changed & (frame.levels == code)))
            self._patch_codes += [code] * len(self._patches[-1].counts)
        if len(present) > 1:
            zones, present = _shared_out(frame, changed)
            self._zones += list(zones)
        elif present:
            self._zones.append(shapely.box(*frame.border))
        self._codes += present

    def split(self, changes: list[Change], classes: Sequence[str | None], least: Least) -> list[Change]:
        """A row for each piece of each change. `classes` name the tiles' indices."""
        if not self._zones:
            return changes
        tree = shapely.STRtree(moved(self._zones, Affine.scale(self._scale)))
        codes = np.array(self._codes)

        def code_at(points: NDArray[Any]) -> Labels:
            found = np.full(len(points), UNLABELLED)
            inside, zones = tree.query(points, "intersects")
            found[inside] = codes[zones]
            return found

        whole: list[tuple[Change, int]] = []
        cut: list[tuple[Change, int]] = []
        for change in changes:
            near = tree.query(change.polygon, "intersects")
            if len(set(codes[near])) > 1:
                pieces = divided(change.polygon, list(tree.geometries[near]), code_at, least)
            else:
                pieces = [(change.polygon, int(codes[near].max(initial=UNLABELLED)))]
            (cut if len(pieces) > 1 else whole).extend((replace(change, polygon=part), code) for part, code in pieces)
        return [replace(row, classes=_transition(code, classes)) for row, code in (*whole, *self._rated(cut))]

    def _rated(self, pieces: list[tuple[Change, int]]) -> list[tuple[Change, int]]:
        """Each piece with the mean probability of its own pixels."""
        found = Regions.chain(self._patches)
        tree = shapely.STRtree(moved(found.polygons, Affine.scale(self._scale)))
        owners, near = tree.query(polygons_of([row for row, _ in pieces]), "dwithin", _REACH * self._scale)
        alike = np.array(self._patch_codes)[near] == np.array([code for _, code in pieces])[owners]
        sums, counts = (np.bincount(owners, each[near] * alike, len(pieces)) for each in (found.sums, found.counts))
        return [
            (replace(row, confidence=float(total / count / CERTAIN)) if count else row, code)
            for (row, code), total, count in zip(pieces, sums, counts, strict=True)
        ]


def _transition(code: int, classes: Sequence[str | None]) -> Transition:
    """A model that learned from clicks with one class has an empty name for the other."""
    return UNCLASSED if code == UNLABELLED else (classes[code // _RADIX] or None, classes[code % _RADIX] or None)


def _shared_out(frame: Frame, changed: NDArray[np.bool_]) -> tuple[NDArray[Any], list[int]]:
    """Polygons that fill the frame, and their codes: every pixel goes with the nearest changed one."""
    unchanged = (~changed).view(np.uint8)
    nearest = cv2.distanceTransformWithLabels(unchanged, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)[1]
    outlines, codes = zip(*shapes(frame.levels[changed][nearest.astype(np.intp) - 1]), strict=True)
    stairs = shapely.segmentize(list(map(shapely.geometry.shape, outlines)), 1)  # neighbours must share all vertices
    xs, ys = (rounded(np.r_[at[0], (at[1:] + at[:-1]) / 2, at[-1]]) for at in (frame.xs, frame.ys))
    placed = shapely.transform(stairs, lambda x, y: (xs[_whole(x)], ys[_whole(y)]), interleaved=False)
    return _lean(shapely.coverage_simplify(placed, _STAIRS, simplify_boundary=False)), list(map(int, codes))


def _whole(coordinates: NDArray[np.float64]) -> NDArray[np.intp]:
    return np.rint(coordinates).astype(np.intp)


def _lean(zones: NDArray[Any]) -> NDArray[Any]:
    """Without the vertices that lie in a row along the frame's sides."""
    return shapely.simplify(zones, 0, preserve_topology=False)
