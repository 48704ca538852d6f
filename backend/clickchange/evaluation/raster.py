"""Overlaps with a truth raster, at its pixel centres, read in strips."""

import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import shapely
from affine import Affine
from numpy.typing import NDArray
from rasterio.features import rasterize
from scipy import ndimage, sparse

from clickchange.datasets.labels import Labels
from clickchange.datasets.legends import legend_of
from clickchange.detection.levels import UNSEEN
from clickchange.evaluation.scores import Overlaps
from clickchange.vectors.grid import moved, polygon_parts
from clickchange_training.progress import Progress, Report
from clickchange_training.source import Box

STRIP_PIXELS = 2**23


class Strip(NamedTuple):
    """The number of the polygon on each pixel, from 1, and the truth's change and class codes; 0 unless `scored`."""

    found: NDArray[np.int32]
    changed: NDArray[np.bool_]
    classes: NDArray[np.uint8]  # no planes unless the truth has classes
    scored: NDArray[np.bool_]


class RasterTruth:
    """A truth that is read as a mask for training is, within `area`. `given` are the names of --classes."""

    def __init__(self, labels: Labels, area: shapely.Geometry | None, given: Sequence[str] | None) -> None:
        self._labels, self._area, self._grid = labels, area, labels.place.grid
        extent = Box(0, 0, *self._grid.shape[::-1])
        if area is not None:
            left, top, right, bottom = map(math.floor, area.bounds)
            extent = Box(left, top, right - left + 1, bottom - top + 1).clipped(extent)
        rows = max(STRIP_PIXELS // extent.width, 1)
        tops = range(extent.y, extent.bottom, rows)
        self._boxes = [Box(extent.x, y, extent.width, rows).clipped(extent) for y in tops]
        self.legend = legend_of([(labels, self._boxes)], labels.paths[0], given, required=False)

    def strips(self, polygons: NDArray[Any], report: Report) -> Iterator[Strip]:
        """Polygons are in the truth's pixels."""
        tree = shapely.STRtree(polygons)
        for done, box in enumerate(self._boxes, 1):
            yield self._strip(box, tree)
            report(Progress("Scoring", done / len(self._boxes)))

    def _strip(self, box: Box, tree: shapely.STRtree) -> Strip:
        planes = self.legend.read(self._labels, box).reshape(-1, box.height, box.width)
        scored = planes[0] != UNSEEN
        if self._area is not None:
            scored &= _burn(np.array([self._area]), [1], box, self._grid.transform) > 0
        rim = (box.x - 1, box.y - 1, box.right + 1, box.bottom + 1)
        near = np.sort(tree.query(shapely.box(*rim)))
        pieces, owners = polygon_parts(shapely.clip_by_rect(tree.geometries[near], *rim))
        found = _burn(pieces, near[owners] + 1, box, self._grid.transform)
        return Strip(found * scored, (planes[0] > 0) & scored, planes[1:] * scored, scored)


def raster_confusion(strips: Iterable[Strip], codes: NDArray[np.intp], size: int) -> NDArray[Any]:
    """Pixels of both dates by found and true class. `codes` are the polygons', and all codes are below `size`."""
    by_polygon = np.vstack([(0, 0), codes])
    confusion = np.zeros(size**2)
    for found, changed, classes, scored in strips:
        either = (found > 0) | changed
        pairs = by_polygon[found[either]].T * size + classes[:, either]
        confusion += np.bincount(pairs.ravel(), minlength=size**2)
        confusion[0] += 2 * (scored.sum() - either.sum())
    return confusion.reshape(size, size)


def raster_overlaps(strips: Iterable[Strip], polygons: int) -> Overlaps:
    """True objects are 8-connected."""
    tallies, links = [], [np.empty((2, 0), np.int64)]
    labelled, last_row = 0, None
    for found, changed, *_ in strips:
        labels, count = ndimage.label(changed, np.ones((3, 3)), output=np.int64)
        labels[changed] += labelled
        labelled += count
        links += [] if last_row is None else _touching(last_row, labels[0])
        last_row = labels[-1].copy()
        either = changed | (found > 0)
        tallies.append(np.unique(labels[either] * (polygons + 1) + found[either], return_counts=True))

    keys, counts = map(np.concatenate, zip(*tallies, strict=True))
    labels, ids = np.divmod(keys, polygons + 1)
    edges = np.concatenate(links, axis=1)
    graph = sparse.coo_array((np.ones(edges.shape[1]), tuple(edges)), shape=(labelled + 1, labelled + 1))
    count, objects = sparse.csgraph.connected_components(graph, directed=False)  # the background stays object 0
    table = sparse.coo_array((counts.astype(float), (ids, objects[labels])), shape=(polygons + 1, count)).tocsr()
    shared, sizes = table[1:, 1:].tocoo(), table.sum(axis=1)[1:]
    return Overlaps(sizes, table.sum(axis=0)[1:], (shared.row, shared.col), shared.data, sizes.sum(), shared.sum())


def _burn(geometries: NDArray[Any], values: Iterable[int], box: Box, transform: Affine) -> NDArray[np.int32]:
    """In map coordinates, so that an edge through a pixel's centre falls as it does in other GDAL programs."""
    shapes, canvas = zip(moved(geometries, transform), values, strict=True), np.zeros((box.height, box.width), np.int32)
    return np.asarray(rasterize(shapes, out=canvas, transform=transform @ Affine.translation(box.x, box.y)))


def _touching(upper: NDArray[np.int64], lower: NDArray[np.int64]) -> list[NDArray[np.int64]]:
    """Pairs of labels that are neighbours across two rows."""
    pairs = (np.stack(pair) for pair in ((upper, lower), (upper[1:], lower[:-1]), (upper[:-1], lower[1:])))
    return [np.unique(pair[:, pair.all(axis=0)], axis=1) for pair in pairs]
