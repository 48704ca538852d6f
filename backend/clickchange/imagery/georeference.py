"""Where a raster's pixels lie, and the grid on which two dates are compared."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyproj
import shapely
from affine import Affine
from numpy.typing import NDArray
from rasterio import DatasetReader
from rasterio.control import GroundControlPoint
from rasterio.crs import CRS
from rasterio.errors import CRSError
from rasterio.transform import GCPTransformer, from_gcps

from clickchange.vectors.grid import Grid, projected, transformer
from clickchange_training.errors import InputError

Points = NDArray[np.float64]  # rows of x and y
MOST_OBLONG = 1.3  # pixels whose sides on the ground differ by more are made square
SMALLEST_OVERLAP = 8  # pixels


def crs_of(dataset: DatasetReader) -> CRS | None:
    """The raster's own CRS, or that of a .prj file beside it, which GDAL does not read for pictures."""
    sidecar = Path(dataset.name).with_suffix(".prj") if dataset.driver != "VRT" else None
    crs = dataset.crs or dataset.gcps[1]
    if not crs and sidecar and sidecar.is_file():
        return _parsed(sidecar.read_text(encoding="utf-8-sig", errors="replace"), str(sidecar))
    return crs or None


def _parsed(text: str, origin: str) -> CRS:
    try:
        return CRS.from_user_input(text.strip())
    except (CRSError, ValueError) as error:
        raise InputError(f"{origin} does not name a CRS; give one such as EPSG:32633.") from error


@dataclass(frozen=True)
class Georeference:
    """With control points, `grid` holds only the affine transform that fits them best."""

    grid: Grid
    control_points: tuple[GroundControlPoint, ...] = ()

    @classmethod
    def of(cls, dataset: DatasetReader, name: Path, crs: str | None = None) -> "Georeference":
        """`crs` overrides the file's."""
        points = tuple(dataset.gcps[0]) if dataset.transform.is_identity else ()
        transform = from_gcps(points) if len(points) >= 3 else dataset.transform
        if transform.is_degenerate or (transform.is_identity and (points or dataset.rpcs)):
            raise InputError(f"{name} has no usable georeference; orthorectify or georeference it first.")
        known = _parsed(crs, f"'{crs}'") if crs else crs_of(dataset)
        return cls(Grid(transform, None if transform.is_identity else known, dataset.shape), points)

    @property
    def plain(self) -> bool:
        return bool(self.grid.transform.is_identity)

    def to_map(self, pixels: Points) -> Points:
        if not self.control_points:
            return np.column_stack(self.grid.transform @ tuple(pixels.T))
        with GCPTransformer(list(self.control_points)) as polynomial:
            return np.column_stack(polynomial.xy(pixels[:, 1], pixels[:, 0], offset="ul"))

    def to_pixels(self, places: Points) -> Points:
        if not self.control_points:
            return np.column_stack(~self.grid.transform @ tuple(places.T))
        with GCPTransformer(list(self.control_points)) as polynomial:
            return np.column_stack(polynomial.rowcol(places[:, 0], places[:, 1], op=np.positive)[::-1])

    def outline(self, crs: pyproj.CRS | None) -> shapely.Geometry:
        """The raster's extent in `crs`, less what has no place there."""
        ring = shapely.transform(divided(self.grid.frame), self.to_map)
        if crs is not None and self.grid.map_crs is not None:
            ring = projected(ring, self.grid.map_crs, crs)
        return _finite(ring)


def divided(shape: shapely.Geometry) -> shapely.Geometry:
    """With enough corners that it keeps its form when its edges bend."""
    return shape.segmentize(shape.length / 128) if shape.length else shape


def _finite(polygon: shapely.Geometry) -> shapely.Geometry:
    corners = shapely.get_coordinates(polygon)
    corners = corners[np.isfinite(corners).all(axis=1)]
    return shapely.Polygon(corners).buffer(0) if len(corners) > 3 else shapely.Polygon()


class Mapping:
    """From the pixels of one raster to those of another."""

    def __init__(self, source: Georeference, target: Georeference) -> None:
        self._source, self._target = source, target
        first, second = source.grid.map_crs, target.grid.map_crs
        self._projection = None
        if first is not None and second is not None and not first.equals(second, ignore_axis_order=True):
            try:
                self._projection = transformer(first, second)
            except pyproj.exceptions.ProjError as error:
                raise InputError(
                    f"There is no way from the CRS '{first.name}' to '{second.name}'; give the rasters one CRS."
                ) from error

    def __call__(self, pixels: Points) -> Points:
        places = self._source.to_map(pixels)
        if self._projection is not None:
            places = np.column_stack(self._projection.transform(*places.T))
        with np.errstate(invalid="ignore"):
            return self._target.to_pixels(places)

    def shape(self, polygons: shapely.Geometry) -> shapely.Geometry:
        """The outer rings of polygons, mapped."""
        rings = [shapely.Polygon(part.exterior) for part in shapely.get_parts(polygons) if part.area]
        return shapely.union_all([_finite(shapely.transform(divided(ring), self)) for ring in rings])


def common_grid(before: Georeference, after: Georeference) -> Grid:
    """The grid of AFTER over the overlap; made north-up and square if it is not."""
    _check_comparable(before, after)
    whole = after if _keeps_its_grid(before, after) else _upright(after)
    overlap = whole.grid.frame & _seen_from(whole, before) & _seen_from(whole, after)
    left, top, right, bottom = (round(edge) for edge in overlap.bounds) if overlap.area else (0, 0, 0, 0)
    if min(right - left, bottom - top) < min(SMALLEST_OVERLAP, *whole.grid.shape):
        raise InputError("BEFORE and AFTER do not overlap; choose two images of one place, and check their CRS.")
    return Grid(whole.grid.transform @ Affine.translation(left, top), whole.grid.crs, (bottom - top, right - left))


def _check_comparable(before: Georeference, after: Georeference) -> None:
    for role, one, other in (("BEFORE", before, after), ("AFTER", after, before)):
        if one.plain and not other.plain:
            raise InputError(f"{role} has no CRS or georeference and the other date has; georeference it first.")
        if other.grid.crs and not one.grid.crs:
            raise InputError(f"{role} has no CRS and the other date has one; name it with --{role.lower()}-crs.")
    if after.plain and before.grid.shape != after.grid.shape:
        raise InputError(
            "BEFORE and AFTER have no georeference and differ in size; georeference them, or cut them alike."
        )


def _keeps_its_grid(before: Georeference, after: Georeference) -> bool:
    transform, axes = after.grid.transform, after.grid.ground_axes
    sides = np.hypot(axes.a, axes.d), np.hypot(axes.b, axes.e)
    if after.control_points or max(sides) > MOST_OBLONG * min(sides):
        return False
    north_up = not transform.b and not transform.d and transform.a > 0 > transform.e
    return north_up or after.plain or (transform.determinant < 0 and transform == before.grid.transform)


def _upright(after: Georeference) -> Georeference:
    """A north-up grid around a raster, with pixels that are square on the ground and as fine as its finer side."""
    left, bottom, right, top = after.outline(after.grid.map_crs).bounds
    unit = abs(after.grid.transform.determinant) ** 0.5
    steps = np.array([unit, unit])
    if after.grid.crs:
        own = after.grid.ground_axes
        trial = Grid(Affine(unit, 0, (left + right) / 2, 0, -unit, (bottom + top) / 2), after.grid.crs, (0, 0))
        axes = trial.ground_axes
        finest = min(np.hypot(own.a, own.d), np.hypot(own.b, own.e))
        factors = finest / np.array([np.hypot(axes.a, axes.d), np.hypot(axes.b, axes.e)])
        steps *= np.where(abs(factors - 1) < 0.02, 1, factors)
    shape = round((top - bottom) / steps[1]), round((right - left) / steps[0])
    return Georeference(Grid(Affine(steps[0], 0, left, 0, -steps[1], top), after.grid.crs, shape))


def _seen_from(viewer: Georeference, raster: Georeference) -> shapely.Geometry:
    """A raster's extent in the viewer's pixels. A far larger one is cut first, or it may not survive projection."""
    extent = raster.grid.frame
    if viewer.grid.crs and _ground_area(raster) > 4 * _ground_area(viewer):
        extent &= Mapping(viewer, raster).shape(viewer.grid.frame.buffer(2, join_style="mitre"))
    return Mapping(raster, viewer).shape(extent)


def _ground_area(raster: Georeference) -> float:
    return float(abs(raster.grid.ground_axes.determinant) * raster.grid.frame.area)
