"""The imagery's ground, divided without overlap: changed, unchanged, not observed and not examined."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, cast

import numpy as np
import pandas as pd
import shapely
from affine import Affine
from numpy.typing import NDArray
from rasterio.features import shapes

from clickchange.detection.limits import check_size
from clickchange.imagery.pair import AlignedPair, open_pair
from clickchange.imagery.resampling import covering
from clickchange.output.checks import check_crs, check_outputs
from clickchange.polygons.changes import Change, clipped, polygons_of, separated
from clickchange.reporting.result import Result, read_result
from clickchange.settings import Settings
from clickchange.vectors.grid import Geometries, Grid, mended, polygon_parts
from clickchange.vectors.reading import read_area
from clickchange_training.errors import InputError
from clickchange_training.progress import Progress, Report
from clickchange_training.source import Box

_NODATA_SIDE = 4096  # cells across the grid on which nodata is traced
_STRIP_ROWS = 32


@dataclass(frozen=True, slots=True)
class Piece(Change):
    """A part of the feature `row`."""

    row: int = 0


@dataclass(frozen=True)
class Ground:
    """Geometries are in native pixels, areas in the units of `grid.areas`.

    `scope` is the ground that is asked about. Of it, a job saw `observed`, found `unseen` hidden, and never looked
    at `unexamined`. `pieces` are the changes that are not rejected; one drawn by hand may lie on any of the three.
    """

    result: Result
    scope: shapely.Geometry
    observed: shapely.Geometry
    unseen: shapely.Geometry
    unexamined: shapely.Geometry
    pieces: list[Change]

    @property
    def grid(self) -> Grid:
        return self.result.grid

    @cached_property
    def polygons(self) -> NDArray[Any]:
        return polygons_of(self.pieces)

    @cached_property
    def rows(self) -> NDArray[np.intp]:
        """The feature that each piece belongs to."""
        return np.array([cast(Piece, piece).row for piece in self.pieces], np.intp)

    @cached_property
    def changes(self) -> pd.DataFrame:
        """The features that count, largest first, with the `area` that each adds to the total."""
        areas = pd.Series(self.grid.areas(self.polygons)).groupby(self.rows).sum()
        return self.result.features.loc[areas.index].assign(area=areas).sort_values("area", ascending=False)

    @cached_property
    def mapped(self) -> NDArray[Any]:
        """The changes on observed ground."""
        return polygons_of(clipped(self.pieces, self.observed))

    @cached_property
    def totals(self) -> dict[str, float]:
        rests = {"unchanged": self.observed, "not observed": self.unseen, "not examined": self.unexamined}
        return {"changed": float(self.changes["area"].sum()), **{key: self._rest(each) for key, each in rests.items()}}

    @property
    def extent(self) -> Box:
        """Around all that the result says anything about."""
        return box_around(np.array([self.observed, self.unseen, *self.polygons]))

    def area(self, geometries: Geometries) -> float:
        return float(self.grid.areas(np.atleast_1d(geometries)).sum())

    def _rest(self, region: shapely.Geometry) -> float:
        return max(self.area(region) - self.area(polygons_of(clipped(self.pieces, region))), 0.0)


@contextmanager
def open_ground(
    verb: str, settings: Settings, report: Report, beside: tuple[Path, ...] = ()
) -> Iterator[tuple[AlignedPair, Ground]]:
    """For the verbs that read a result with its pair. The outputs, and the files `beside` them, are checked first."""
    check_outputs(verb, settings, beside=beside)
    source = cast(Path, settings.result)
    with open_pair(settings) as pair:
        grid = Grid(pair.transform, pair.crs, pair.shape)
        check_crs(check_outputs(verb, settings, pair.files), grid)
        report(Progress("Reading", 0))
        scope = grid.frame | solid(grid.to_pixels(pair.footprint()) - grid.frame)
        if settings.area:
            scope = solid(scope & read_area(settings.area, grid))
        result = read_result(source, grid)
        examined = scope if result.covered is None else solid(scope & result.covered)
        found = result.features["shape"].to_numpy()
        if len(found) and not shapely.intersects(grid.frame, found).any():
            raise InputError(f"No polygon of {source} lies on the imagery; give the pair that it was made from.")
        if examined.is_empty:
            raise InputError(f"{source} does not cover {settings.area or 'this imagery'}; detect there first.")
        hidden = [] if result.unseen is None else [result.unseen]
        if settings.mask or (result.unseen is None and result.covered is None):
            check_size(grid, examined)
            hidden.append(_nodata(pair, examined & grid.frame, report))
        ground = divide(result, scope, examined, shapely.union_all(hidden))
        report(Progress("Reading", 1))
        yield pair, ground


def divide(result: Result, scope: shapely.Geometry, examined: shapely.Geometry, hidden: shapely.Geometry) -> Ground:
    frame, kept = result.grid.frame, result.kept
    observed = solid(solid(examined & frame) - solid(hidden, slivers=True))
    polygons, owners = polygon_parts(kept["shape"].to_numpy())
    pieces: list[Change] = [Piece(each, 1.0, row=row) for each, row in zip(polygons, kept.index[owners], strict=True)]
    pieces = separated(clipped(pieces, scope)) if pieces else []
    return Ground(result, scope, observed, solid(examined - observed), solid(scope - examined), pieces)


def solid(geometry: shapely.Geometry, slivers: bool = False) -> shapely.MultiPolygon:
    """The polygons in a geometry; unless `slivers`, without those that rounding leaves between equal edges."""
    parts = polygon_parts(geometry)[0]
    return shapely.MultiPolygon(list(parts if slivers else parts[shapely.area(parts) > shapely.length(parts) / 100]))


def box_around(geometries: Geometries) -> Box:
    left, top, right, bottom = shapely.total_bounds(geometries)
    x, y = math.floor(left + 1e-3), math.floor(top + 1e-3)
    return Box(x, y, max(math.ceil(right - 1e-3) - x, 1), max(math.ceil(bottom - 1e-3) - y, 1))


def strips(box: Box) -> list[Box]:
    return [Box(box.x, y, box.width, _STRIP_ROWS).clipped(box) for y in range(box.y, box.bottom, _STRIP_ROWS)]


def _nodata(pair: AlignedPair, region: shapely.Geometry, report: Report) -> shapely.Geometry:
    """Where the imagery itself shows nothing, for a result that does not say."""
    if region.is_empty:
        return region
    extent = box_around(region)
    scale = math.ceil(max(extent.width, extent.height) / _NODATA_SIDE)
    box, masks = covering(extent, scale), []
    for strip in strips(box):
        masks.append(~pair.read(strip, scale).valid)
        report(Progress("Reading", (strip.bottom - box.y) / box.height))
    hidden = np.concatenate(masks)
    traced = shapes(hidden.view(np.uint8), hidden, transform=Affine.scale(scale) @ Affine.translation(box.x, box.y))
    return shapely.disjoint_subset_union_all(mended(np.array([shapely.geometry.shape(one) for one, _ in traced], "O")))
