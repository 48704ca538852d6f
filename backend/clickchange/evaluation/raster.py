"""Overlaps with a truth raster, at its pixel centres, read in strips."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
import shapely
from affine import Affine
from numpy.typing import NDArray
from rasterio.features import rasterize
from rasterio.windows import Window
from scipy import ndimage, sparse

from clickchange.evaluation.scores import Overlaps
from clickchange.vectors.grid import moved, polygon_parts
from clickchange_training.progress import Progress, Report
from clickchange_training.source import Box

STRIP_PIXELS = 2**23


def raster_overlaps(polygons: NDArray[Any], raster: Any, area: shapely.Geometry | None, report: Report) -> Overlaps:
    """Geometries are in the raster's pixels. True objects are 8-connected; nodata other than 0 is not scored."""
    extent = Box(0, 0, raster.width, raster.height)
    if area is not None:
        left, top, right, bottom = map(math.floor, area.bounds)
        extent = Box(left, top, right - left + 1, bottom - top + 1).clipped(extent)
    rows = max(STRIP_PIXELS // extent.width, 1)
    tree = shapely.STRtree(polygons)
    tallies, links = [], [np.empty((2, 0), np.int64)]
    labelled, last_row = 0, np.zeros(extent.width, np.int64)
    for y in range(extent.y, extent.bottom, rows):
        found, changed = _read_strip(Box(extent.x, y, extent.width, rows).clipped(extent), tree, raster, area)
        labels, count = ndimage.label(changed, np.ones((3, 3)), output=np.int64)
        labels[changed] += labelled
        labelled += count
        links += _touching(last_row, labels[0])
        last_row = labels[-1].copy()
        either = changed | (found > 0)
        tallies.append(np.unique(labels[either] * (len(polygons) + 1) + found[either], return_counts=True))
        report(Progress("Scoring", min((y + rows - extent.y) / extent.height, 1)))

    keys, counts = map(np.concatenate, zip(*tallies, strict=True))
    labels, ids = np.divmod(keys, len(polygons) + 1)
    edges = np.concatenate(links, axis=1)
    graph = sparse.coo_array((np.ones(edges.shape[1]), tuple(edges)), shape=(labelled + 1, labelled + 1))
    count, objects = sparse.csgraph.connected_components(graph, directed=False)  # the background stays object 0
    table = sparse.coo_array((counts.astype(float), (ids, objects[labels])), shape=(len(polygons) + 1, count)).tocsr()
    shared, sizes = table[1:, 1:].tocoo(), table.sum(axis=1)[1:]
    return Overlaps(sizes, table.sum(axis=0)[1:], (shared.row, shared.col), shared.data, sizes.sum(), shared.sum())


def _read_strip(
    box: Box, tree: shapely.STRtree, raster: Any, area: shapely.Geometry | None
) -> tuple[NDArray[np.int32], NDArray[np.bool_]]:
    """The number of the polygon on each pixel, counted from 1, and where the truth says change."""
    values = raster.read(1, window=Window(box.x, box.y, box.width, box.height), masked=raster.nodata != 0)
    scored = ~np.ma.getmaskarray(values)
    if area is not None:
        scored &= _burn(np.array([area]), [1], box, raster.transform) > 0
    rim = (box.x - 1, box.y - 1, box.right + 1, box.bottom + 1)
    near = np.sort(tree.query(shapely.box(*rim)))
    pieces, owners = polygon_parts(shapely.clip_by_rect(tree.geometries[near], *rim))
    found = _burn(pieces, near[owners] + 1, box, raster.transform)
    return found * scored, (np.abs(np.ma.getdata(values)) > 0) & scored


def _burn(geometries: NDArray[Any], values: Iterable[int], box: Box, transform: Affine) -> NDArray[np.int32]:
    """In map coordinates, so that an edge through a pixel's centre falls as it does in other GDAL programs."""
    shapes = list(zip(moved(geometries, transform), values, strict=True))
    canvas = np.zeros((box.height, box.width), np.int32)
    return rasterize(shapes, out=canvas, transform=transform @ Affine.translation(box.x, box.y)) if shapes else canvas


def _touching(upper: NDArray[np.int64], lower: NDArray[np.int64]) -> list[NDArray[np.int64]]:
    """Pairs of labels that are neighbours across two rows."""
    pairs = (np.stack(pair) for pair in ((upper, lower), (upper[1:], lower[:-1]), (upper[:-1], lower[1:])))
    return [np.unique(pair[:, pair.all(axis=0)], axis=1) for pair in pairs]
