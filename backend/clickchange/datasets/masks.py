"""A full mask as the outlines that a user would have drawn, and the ground in which they are complete."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, cast

import numpy as np
import shapely
from affine import Affine

from clickchange.datasets.labels import Labels
from clickchange.datasets.legends import Legend, legend_of
from clickchange.detection.levels import on_core
from clickchange.detection.limits import check_size
from clickchange.detection.tiles import plan_tiles
from clickchange.imagery.files.source import Source
from clickchange.imagery.georeference import Georeference, Mapping
from clickchange.polygons.changes import Change, clipped
from clickchange.polygons.dividing import Least
from clickchange.polygons.tracing import trace_tiles
from clickchange.settings import Settings
from clickchange.vectors.grid import STRAIGHT_PIXELS, Grid, mended, polygon_parts
from clickchange.vectors.verdicts import Verdict
from clickchange_training.errors import InputError
from clickchange_training.progress import silent

_TILE = 1024


class PlacedMask:
    """Labels on a pair's grid. They are traced on their own grid, so no code is ever interpolated."""

    def __init__(self, labels: Labels, settings: Settings, grid: Grid) -> None:
        """`settings` name the pair."""
        self.labels, self._grid = labels, grid
        place, pair = _place(labels, settings, grid), Georeference(grid)
        self._own = Grid(Affine.identity(), None, place.grid.shape)
        self._onto = Mapping(place, pair)
        self._region = Mapping(pair, place).shape(grid.frame) & self._own.frame
        if not self._region.area:
            raise InputError(f"{labels.paths[0]} does not lie on the imagery; check the file and its CRS.")
        check_size(self._own, self._region)
        self._tiling = plan_tiles(self._own.shape, 1, _TILE, self._region)
        self.boxes = [tile.wanted for tile in self._tiling.tiles]

    def outlines(self, legend: Legend) -> tuple[list[Verdict], shapely.Geometry]:
        """The changes and the labelled ground, in the pair's pixels."""
        tiles = ((tile, on_core(legend.read(self.labels, tile.wanted), tile)) for tile in self._tiling.tiles)
        with closing(self.labels):
            traced = trace_tiles(tiles, self._tiling, self._own, 0.5, 0, "", silent)
        changes = [Change(polygon, 1.0) for polygon in polygon_parts(traced.changes)[0]]
        changes = clipped(traced.zones.split(changes, legend.classes, Least(0, 1)), self._region)
        shapes, rows = polygon_parts(self._placed([change.polygon for change in changes]))
        verdicts = [
            Verdict(inside.x, inside.y, True, shape, True, "accepted", *changes[row].classes)
            for shape, inside, row in zip(shapes, shapely.point_on_surface(shapes), rows, strict=True)
        ]
        (labelled,) = self._placed([self._region - shapely.union_all(traced.unseen)])
        return verdicts, labelled & self._grid.frame

    def _placed(self, geometries: list[shapely.Geometry]) -> Any:
        divided = shapely.segmentize(np.array(geometries, object), STRAIGHT_PIXELS)
        return mended(shapely.transform(divided, self._onto))


def _place(labels: Labels, settings: Settings, grid: Grid) -> Georeference:
    """A mask with no georeference is taken to cover AFTER, if it has its size."""
    with closing(Source(cast(Path, settings.after))) as source, source.dataset() as dataset:
        after = Georeference.of(dataset, source.path, settings.after_crs)
    if not labels.place.plain and labels.place.grid.crs and grid.crs:
        return labels.place
    if not labels.place.plain and not after.plain:  # a world file without a CRS, on either side
        return Georeference(Grid(labels.place.grid.transform, grid.crs, labels.place.grid.shape))
    if labels.place.grid.shape != after.grid.shape:
        sizes = (f"{width} x {height}" for height, width in (labels.place.grid.shape, after.grid.shape))
        raise InputError(
            f"{labels.paths[0]} has {next(sizes)} pixels and {source.path} has {next(sizes)}; "
            "cut them alike, or georeference both."
        )
    return after


def read_masks(
    settings: Settings, grid: Grid, notes: list[str], known: Sequence[str] = ()
) -> tuple[list[Verdict], shapely.Geometry]:
    """The outlines and the complete area of --masks. Classes are spelt as in `known`, a model's, if there."""
    path = cast(Path, settings.masks)
    with closing(Labels([path], bool(settings.classes))) as labels:
        mask = PlacedMask(labels, settings, grid)
        legend = legend_of([(labels, mask.boxes)], path, settings.classes, known)
        notes += legend.notes
        return mask.outlines(legend)
