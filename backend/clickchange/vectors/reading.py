"""A user's points and polygons, in the pixels of a grid."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from affine import Affine
from numpy.typing import NDArray
from pyproj import CRS

from clickchange.vectors.grid import WGS84, Grid, mended, moved, polygon_parts
from clickchange.vectors.layers import Features, Kind, read_layers
from clickchange_training.errors import InputError

_STRAIGHT_DEGREES = 0.01  # a longer edge is divided before it is projected, because it bends
_SPAN = 4096  # pixels across a grid that is laid over polygons


@dataclass(frozen=True)
class Placed:
    """The single points or polygons of a file that touch the image, and how many of its features were left out."""

    geometries: NDArray[Any]
    fields: dict[str, NDArray[Any]]
    rows: NDArray[np.intp]  # the file's row that each came from
    off_image: int
    unusable: int  # no geometry, or one of another kind


def read_placed(source: Path, kind: Kind, grid: Grid, fields: tuple[str, ...] = (), everywhere: bool = False) -> Placed:
    """Read a vector file in any CRS; with `everywhere`, also what lies off the image. Polygons are made valid."""
    features = read_layers(source, kind, fields)
    parts, rows = single_parts(features, kind, source)
    pixels, on_image = _place(parts, features.crs, grid, source)
    if everywhere:
        on_image = _finite(pixels)
    return Placed(
        mended(pixels[on_image]),
        {name: column[rows[on_image]] for name, column in features.fields.items()},
        rows=rows[on_image],
        off_image=int((~on_image).sum()),
        unusable=len(features.geometries) - len(set(rows)),
    )


def read_area(source: Path, grid: Grid, required: bool = True) -> shapely.Geometry:
    """All polygons of a file as one geometry. If `required`, it must touch the image."""
    area = shapely.union_all(read_placed(source, "polygons", grid).geometries)
    if required and not area.intersection(grid.frame).area:
        raise InputError(f"No polygon of {source} lies on the imagery; check the file and its CRS.")
    return area


def grid_around(source: Path) -> Grid | None:
    """A grid over a file's polygons, if it has any."""
    features = read_layers(source, "polygons", ())
    parts = single_parts(features, "polygons", source)[0]
    if not len(parts):
        return None
    left, bottom, right, top = shapely.total_bounds(parts)
    size = max(right - left, top - bottom) / _SPAN
    lawful = features.crs is None or not features.crs.is_geographic or max(abs(bottom), abs(top)) <= 90
    return Grid(Affine(size, 0, left, 0, -size, top), features.crs if lawful else None, (_SPAN, _SPAN))


def single_parts(features: Features, kind: Kind, source: Path) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The single points or valid polygons among the features, and the row of each."""
    if kind == "polygons":
        parts, rows = polygon_parts(mended(features.geometries))
    else:
        parts, rows = shapely.get_parts(features.geometries, return_index=True)
        points = (shapely.get_type_id(parts) == shapely.GeometryType.POINT) & ~shapely.is_empty(parts)
        parts, rows = parts[points], rows[points]
    others = [each.geom_type for each in features.geometries if each] if not len(parts) else []
    if others:
        raise InputError(f"{source} holds {others[0]} features and no usable {kind}; choose a layer of {kind}.")
    return parts, rows


def _place(parts: NDArray[Any], crs: CRS | None, grid: Grid, source: Path) -> tuple[NDArray[Any], NDArray[np.bool_]]:
    """Of the readings that the file allows, the one that puts features on the image."""
    readings = [(pixels, _on_image(pixels, grid)) for pixels in _readings(parts, crs, grid)]
    landing = [reading for reading in readings if reading[1].any()]
    if len(landing) > 1 and grid.map_crs is not None:
        raise InputError(
            f"{source} names no CRS, and fits the imagery both in degrees and in the imagery's CRS; save it with a CRS."
        )
    if not landing and grid.map_crs is not None and len(parts):
        swapped = moved(parts, Affine(0, 1, 0, 1, 0, 0))
        if any(_on_image(pixels, grid).any() for pixels in _readings(swapped, crs, grid)):
            raise InputError(f"{source} fits the imagery only with x and y exchanged; swap its coordinate columns.")
    return max(readings, key=lambda reading: reading[1].sum())


def _readings(parts: NDArray[Any], crs: CRS | None, grid: Grid) -> list[NDArray[Any]]:
    if grid.map_crs is None:  # rows count downwards; QGIS shows them as negative
        return [grid.to_pixels(parts), grid.to_pixels(moved(parts, Affine.scale(1, -1)))]
    if not grid.on_earth:
        return [grid.to_pixels(parts)]
    like_degrees = (np.abs(shapely.bounds(parts)) <= (360, 90, 360, 90)).all(axis=1)
    if crs is not None and not crs.is_geographic:
        return [grid.to_pixels(parts, crs)]
    if not like_degrees.any():  # GeoJSON is reported as WGS 84 whatever it holds
        return [grid.to_pixels(parts)]
    if crs is None and grid.map_crs.is_geographic:
        return [grid.to_pixels(parts)]
    divided = parts.copy()
    divided[like_degrees] = shapely.segmentize(parts[like_degrees], _STRAIGHT_DEGREES)
    if crs is not None:
        return [grid.to_pixels(divided, crs)]
    return [grid.to_pixels(parts), grid.to_pixels(divided, WGS84)]


def _finite(pixels: NDArray[Any]) -> NDArray[np.bool_]:
    coordinates, owners = shapely.get_coordinates(pixels, return_index=True)
    return ~np.isin(np.arange(len(pixels)), owners[~np.isfinite(coordinates).all(axis=1)])


def _on_image(pixels: NDArray[Any], grid: Grid) -> NDArray[np.bool_]:
    on_image = _finite(pixels)
    placed = pixels[on_image]
    inside = shapely.intersects(grid.frame, placed)
    inside &= (shapely.get_dimensions(placed) == 0) | ~shapely.touches(grid.frame, shapely.envelope(placed))
    on_image[on_image] = inside
    return on_image
