"""A raster's grid: map coordinates to pixels and back, and true areas."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from typing import Any

import numpy as np
import shapely
from affine import Affine
from numpy.typing import NDArray
from pyproj import CRS, Transformer
from pyproj.exceptions import ProjError

from clickchange_training.errors import InputError

WGS84 = CRS.from_epsg(4326)
Geometries = Any  # one shapely geometry, or an array of them
_BATCH = 4096  # rings measured at a time, to bound the copies
STRAIGHT_PIXELS = 256  # a longer edge is divided before it is projected, because it bends


def moved(geometries: Geometries, transform: Affine) -> Geometries:
    """Apply an affine transform."""
    return shapely.transform(geometries, lambda x, y: transform @ (x, y), interleaved=False)


@lru_cache(16)
def transformer(source: CRS, target: CRS) -> Transformer:
    """With x first. It is kept, since finding one takes PROJ tens of milliseconds."""
    return Transformer.from_crs(source, target, always_xy=True)


def projected(geometries: Geometries, source: CRS, target: CRS) -> Geometries:
    """Change the CRS. Coordinates that have no place in the target become infinite."""
    if source.equals(target, ignore_axis_order=True):
        return geometries
    return shapely.transform(geometries, transformer(source, target).transform, interleaved=False)


def polygon_parts(geometries: Geometries) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """The single polygons in any geometries, and the index of the geometry that each came from."""
    parts = np.atleast_1d(np.asarray(geometries, object))
    owners = np.arange(len(parts))
    while (shapely.get_type_id(parts) >= shapely.GeometryType.MULTIPOINT).any():  # splitting copies, so only if need be
        parts, inner = shapely.get_parts(parts, return_index=True)
        owners = owners[inner]
    kept = (shapely.get_type_id(parts) == shapely.GeometryType.POLYGON) & ~shapely.is_empty(parts)
    return parts[kept], owners[kept]


def mended(geometries: NDArray[Any]) -> NDArray[Any]:
    """Valid polygons as they are, and the others repaired."""
    result = geometries.copy()
    broken = ~shapely.is_valid(result)
    result[broken] = shapely.make_valid(result[broken], method="structure", keep_collapsed=False)
    return result


@dataclass(frozen=True)
class Grid:
    """`crs` is anything that pyproj accepts, or None for a plain picture. `shape` is height and width."""

    transform: Affine
    crs: Any
    shape: tuple[int, int]

    @cached_property
    def map_crs(self) -> CRS | None:
        return CRS.from_user_input(self.crs).to_2d() if self.crs else None

    @cached_property
    def on_earth(self) -> bool:
        """False for a plain picture, a site grid or another planet."""
        if self.map_crs is None:
            return False
        try:
            transformer(self.map_crs, WGS84)
        except ProjError:
            return False
        return True

    @property
    def frame(self) -> shapely.Polygon:
        """The whole image, in pixels."""
        return shapely.box(0, 0, self.shape[1], self.shape[0])

    def to_pixels(self, geometries: Geometries, crs: CRS | None = None) -> Geometries:
        """From coordinates in `crs`, by default the grid's own."""
        if crs is not None and self.map_crs is not None:
            geometries = projected(geometries, crs, self.map_crs)
        with np.errstate(invalid="ignore"):
            return moved(geometries, ~self.transform)

    def to_map(self, geometries: Geometries) -> Geometries:
        return moved(geometries, self.transform)

    def areas(self, geometries: NDArray[Any]) -> NDArray[np.float64]:
        """Square metres on the ellipsoid of geometries given in pixels; square pixels for a plain picture."""
        parts, owners = polygon_parts(geometries)
        rings, ring_parts = shapely.get_rings(parts, return_index=True)  # dividing a polygon's edges would validate it
        batches = np.array_split(rings, len(rings) // _BATCH + 1)
        on_ground = (self._on_ground(shapely.segmentize(batch, STRAIGHT_PIXELS)) for batch in batches)
        sizes = np.concatenate([shapely.area(shapely.polygons(batch)) for batch in on_ground if len(batch)] or [[]])
        is_shell = np.diff(ring_parts, prepend=-1) > 0
        return np.bincount(owners[ring_parts], np.where(is_shell, sizes, -sizes), len(geometries)).astype(np.float64)

    @cached_property
    def ground_axes(self) -> Affine:
        """From pixel offsets to metres on the ground, at the middle of the image."""
        steps = np.array([(0, 0), (1, 0), (0, 1)]) + np.array(self.shape[::-1]) / 2
        origin, right, down = shapely.get_coordinates(self._on_ground(shapely.points(steps)))
        (a, d), (b, e) = right - origin, down - origin
        return Affine(a, b, 0, d, e, 0)

    def _on_ground(self, geometries: Geometries) -> Geometries:
        if self.map_crs is None:
            return geometries
        if self._equal_area is None:
            metres = self.map_crs.axis_info[0].unit_conversion_factor
            return moved(self.to_map(geometries), Affine.scale(metres))
        return shapely.transform(self.to_map(geometries), self._equal_area, interleaved=False)

    @cached_property
    def _equal_area(self) -> Callable[[Any, Any], tuple[Any, Any]] | None:
        """To an equal-area projection around the image; None for a site grid, which has no place on the globe."""
        if self.map_crs is None or (globe := self.map_crs.geodetic_crs) is None or (figure := globe.ellipsoid) is None:
            return None
        to_globe, degrees = transformer(self.map_crs, globe), np.degrees(globe.axis_info[0].unit_conversion_factor)
        lon, lat = degrees * np.array(to_globe.transform(*self.to_map(self.frame.centroid).coords[0]))
        if not abs(lat) <= 90:
            raise InputError(
                f"A raster's coordinates lie off the globe in its CRS '{self.map_crs.name}'; give it the right CRS."
            )
        axes = f"+a={figure.semi_major_metre} +b={figure.semi_minor_metre}"
        flatten = Transformer.from_pipeline(f"+proj=laea +lon_0={lon} +lat_0={lat} {axes}")
        return partial(_through, to_globe, degrees, flatten)


def _through(to_globe: Transformer, degrees: float, flatten: Transformer, x: Any, y: Any) -> tuple[Any, Any]:
    lon, lat = to_globe.transform(x, y)
    return flatten.transform(lon * degrees, lat * degrees)
