"""Overlaps with a truth raster, at its pixel centres, read in strips."""

import math
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np
import shapely
from affine import Affine
from numpy.typing import NDArray
from rasterio.enums import ColorInterp
from rasterio.features import rasterize
from rasterio.windows import Window
from scipy import ndimage, sparse

from clickchange.evaluation.scores import Overlaps
from clickchange.vectors.grid import moved, polygon_parts
from clickchange_training.errors import InputError
from clickchange_training.progress import Progress, Report
from clickchange_training.source import Box

STRIP_PIXELS = 2**23


class Strip(NamedTuple):
    """The number of the polygon on each pixel, counted from 1, and the truth's bands. Both are 0 unless `scored`."""

    found: NDArray[np.int32]
    true: NDArray[Any]
    scored: NDArray[np.bool_]


def holds_classes(raster: Any) -> bool:
    """Two bands are the class codes of the two dates."""
    return raster.count == 2 and ColorInterp.alpha not in raster.colorinterp


def read_strips(polygons: NDArray[Any], raster: Any, area: shapely.Geometry | None, report: Report) -> Iterator[Strip]:
    """Geometries are in the raster's pixels. Nodata other than 0 is not scored."""
    extent = Box(0, 0, raster.width, raster.height)
    if area is not None:
        left, top, right, bottom = map(math.floor, area.bounds)
        extent = Box(left, top, right - left + 1, bottom - top + 1).clipped(extent)
    rows = max(STRIP_PIXELS // extent.width, 1)
    tree = shapely.STRtree(polygons)
    for y in range(extent.y, extent.bottom, rows):
        yield _read_strip(Box(extent.x, y, extent.width, rows).clipped(extent), tree, raster, area)
        report(Progress("Scoring", min((y + rows - extent.y) / extent.height, 1)))


def raster_confusion(strips: Iterable[Strip], codes: NDArray[np.intp], recoded: NDArray[np.intp]) -> NDArray[Any]:
    """Pixels of both dates by found and true class. `codes` are the polygons'; `recoded` has one for each true code."""
    size = recoded.max() + 1
    by_polygon = np.vstack([(0, 0), codes])
    confusion = np.zeros(size**2)
    for found, true, scored in strips:
        if not np.isin(true, np.arange(len(recoded))).all():
            raise InputError(f"The truth holds other codes than 0 to {len(recoded) - 1}; name them all with --classes.")
        either = (found > 0) | true.any(axis=0)
        pairs = by_polygon[found[either]].T * size + recoded[true[:, either].astype(np.intp)]
        confusion += np.bincount(pairs.ravel(), minlength=size**2)
        confusion[0] += 2 * (scored.sum() - either.sum())
    return confusion.reshape(size, size)


def raster_overlaps(strips: Iterable[Strip], polygons: int) -> Overlaps:
    """True objects are 8-connected."""
    tallies, links = [], [np.empty((2, 0), np.int64)]
    labelled, last_row = 0, None
    for found, true, _ in strips:
        changed = (np.abs(true) > 0).any(axis=0)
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


def _read_strip(box: Box, tree: shapely.STRtree, raster: Any, area: shapely.Geometry | None) -> Strip:
    bands = [1, 2] if holds_classes(raster) else [1]
    values = raster.read(bands, window=Window(box.x, box.y, box.width, box.height), masked=raster.nodata != 0)
    scored = np.asarray(~np.ma.getmaskarray(values).any(axis=0))
    if area is not None:
        scored &= _burn(np.array([area]), [1], box, raster.transform) > 0
    rim = (box.x - 1, box.y - 1, box.right + 1, box.bottom + 1)
    near = np.sort(tree.query(shapely.box(*rim)))
    pieces, owners = polygon_parts(shapely.clip_by_rect(tree.geometries[near], *rim))
    found = _burn(pieces, near[owners] + 1, box, raster.transform)
    return Strip(found * scored, np.where(scored, np.nan_to_num(np.ma.getdata(values)), 0), scored)


def _burn(geometries: NDArray[Any], values: Iterable[int], box: Box, transform: Affine) -> NDArray[np.int32]:
    """In map coordinates, so that an edge through a pixel's centre falls as it does in other GDAL programs."""
    shapes = list(zip(moved(geometries, transform), values, strict=True))
    canvas = np.zeros((box.height, box.width), np.int32)
    return rasterize(shapes, out=canvas, transform=transform @ Affine.translation(box.x, box.y)) if shapes else canvas


def _touching(upper: NDArray[np.int64], lower: NDArray[np.int64]) -> list[NDArray[np.int64]]:
    """Pairs of labels that are neighbours across two rows."""
    pairs = (np.stack(pair) for pair in ((upper, lower), (upper[1:], lower[:-1]), (upper[:-1], lower[1:])))
    return [np.unique(pair[:, pair.all(axis=0)], axis=1) for pair in pairs]
