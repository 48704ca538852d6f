"""From traced polygons to the rows of a result."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from clickchange.polygons.changes import Change, clipped, separated
from clickchange.polygons.corrections import Rules, corrected
from clickchange.polygons.naming import named
from clickchange.polygons.squaring import squared
from clickchange.polygons.tracing import Traced
from clickchange.vectors.grid import Grid, polygon_parts
from clickchange.vectors.verdicts import Verdict


@dataclass(frozen=True)
class Scene:
    """All that shapes a result, beside the probability. Geometries are in native pixels.

    `footprint` is the ground that either date covers; `min_area` is in the units of `grid.areas`.
    `classes` are the model's; `origin` says what made the probability, in fields of the layer `covered`.
    """

    grid: Grid
    scale: float
    threshold: float
    min_area: float
    square: bool
    area: shapely.Geometry | None
    footprint: shapely.Geometry
    dates: tuple[str | None, str | None]
    verdicts: list[Verdict]
    classes: tuple[str, ...] = ()
    origin: dict[str, str] = field(default_factory=dict)


def finish_changes(traced: Traced, scene: Scene) -> list[Change]:
    """Square, split by transition, correct and clip. Drawn outlines that touch the area stay whole."""

    def shaped(polygon: shapely.Polygon) -> shapely.Polygon:
        return squared(polygon, scene.grid.ground_axes, scene.scale) if scene.square else polygon

    found = [
        Change(shaped(polygon), float(traced.confidences[index]))
        for polygon, index in zip(*polygon_parts(traced.changes), strict=True)
    ]
    rules = Rules(scene.scale, scene.min_area / abs(scene.grid.ground_axes.determinant), shaped, traced.unseen)
    changes = traced.zones.split(separated(found), scene.classes, rules.least)
    changes = named(corrected(changes, scene.verdicts, rules), scene.verdicts, rules.least)
    region = scene.grid.frame if scene.area is None else scene.grid.frame & scene.area
    drawn = [change for change in changes if change.drawn and region.intersects(change.polygon)]
    return clipped([change for change in changes if not change.drawn], region) + drawn


def finish_unseen(traced: Traced, scene: Scene) -> NDArray[Any]:
    """Nodata, cloud, and the ground outside the overlap, within the area."""
    outside = polygon_parts(scene.footprint - scene.grid.frame)[0]
    outside = outside[shapely.area(outside) > shapely.length(outside) / 2]  # not the slivers that rounding leaves
    polygons = polygon_parts(np.concatenate([traced.unseen, outside]))[0]
    return polygons if scene.area is None else polygon_parts(shapely.intersection(polygons, scene.area))[0]
