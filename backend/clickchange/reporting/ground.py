"""The imagery's ground, divided without overlap: changed, unchanged, not observed and not examined."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd
import shapely
from affine import Affine
from numpy.typing import NDArray
from rasterio.features import shapes

from clickchange.detection.limits import check_size
from clickchange.imagery.pair import AlignedPair
from clickchange.imagery.resampling import covering
from clickchange.polygons.changes import Change, clipped, polygons_of, separated
from clickchange.reporting.result import Result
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


def divide_ground(result: Result, pair: AlignedPair, settings: Settings, report: Report) -> Ground:
    """Within the settings' area. A result that does not record its ground is taken to cover all of that."""
    grid, kept = result.grid, result.kept
    scope = grid.frame | solid(grid.to_pixels(pair.footprint()) - grid.frame, thinnest=1)
    if settings.area:
        scope = solid(scope & read_area(settings.area, grid))
    examined = scope if result.covered is None else solid(scope & result.covered)
    if examined.is_empty:
        raise InputError(f"{settings.result} does not cover {settings.area or 'this imagery'}; detect there first.")
    observed = solid(solid(examined & grid.frame) - result.unseen)
    if (settings.mask or (result.covered is None and result.unseen.is_empty)) and not observed.is_empty:
        check_size(grid, examined)
        observed = solid(observed - _nodata(pair, box_around(observed), report))
    polygons, owners = polygon_parts(kept["shape"].to_numpy())
    pieces: list[Change] = [Piece(each, 1.0, row=row) for each, row in zip(polygons, kept.index[owners], strict=True)]
    pieces = separated(clipped(pieces, scope))
    return Ground(result, scope, observed, solid(examined - observed), solid(scope - examined), pieces)


def solid(geometries: Geometries, thinnest: float = 0.02) -> shapely.MultiPolygon:
    """The polygons in any geometries, without the slivers, `thinnest` pixels wide, that rounding leaves."""
    parts = polygon_parts(geometries)[0]
    return shapely.MultiPolygon(list(parts[shapely.area(parts) > thinnest * shapely.length(parts) / 2]))


def box_around(geometries: Geometries) -> Box:
    left, top, right, bottom = shapely.total_bounds(geometries)
    x, y = math.floor(left + 1e-3), math.floor(top + 1e-3)
    return Box(x, y, max(math.ceil(right - 1e-3) - x, 1), max(math.ceil(bottom - 1e-3) - y, 1))


def strips(box: Box) -> list[Box]:
    return [Box(box.x, y, box.width, _STRIP_ROWS).clipped(box) for y in range(box.y, box.bottom, _STRIP_ROWS)]


def _nodata(pair: AlignedPair, extent: Box, report: Report) -> shapely.Geometry:
    """Where the imagery itself shows nothing, for a result that does not say."""
    scale = math.ceil(max(extent.width, extent.height) / _NODATA_SIDE)
    box, masks = covering(extent, scale), []
    for strip in strips(box):
        masks.append(~pair.read(strip, scale).valid)
        report(Progress("Reading", (strip.bottom - box.y) / box.height))
    hidden = np.concatenate(masks)
    traced = shapes(hidden.view(np.uint8), hidden, transform=Affine.scale(scale) @ Affine.translation(box.x, box.y))
    return solid(
        shapely.disjoint_subset_union_all(mended(np.array([shapely.geometry.shape(one) for one, _ in traced], "O")))
    )
