"""A result's rows, and what is done to all of them alike."""

from dataclasses import dataclass, replace

import numpy as np
import shapely

from clickchange.vectors.grid import polygon_parts

SAME_OBJECT = 0.25  # two shapes show one object if they share this much of one of them


@dataclass(frozen=True, slots=True)
class Change:
    """One polygon, in native pixels."""

    polygon: shapely.Polygon
    confidence: float
    status: str = "unreviewed"

    def reshaped(self, geometry: shapely.Geometry) -> list["Change"]:
        """A row like this one for each polygon in `geometry`."""
        return [replace(self, polygon=part) for part in polygon_parts(geometry)[0]]


def polygons_of(changes: list[Change]) -> np.ndarray:
    return np.array([change.polygon for change in changes], object)


def clipped(changes: list[Change], region: shapely.Geometry) -> list[Change]:
    """The parts that lie in `region`."""
    shapely.prepare(region)
    polygons = polygons_of(changes)
    inside, touching = shapely.covers(region, polygons), shapely.intersects(region, polygons)
    result = []
    for change, is_inside, touches in zip(changes, inside, touching, strict=True):
        if touches:
            result += [change] if is_inside else change.reshaped(change.polygon & region)
    return result


def separated(changes: list[Change]) -> list[Change]:
    """No ground counted twice: where two polygons overlap, the smaller keeps the overlap."""
    polygons = polygons_of(changes)
    areas = shapely.area(polygons)
    losers, winners = shapely.STRtree(polygons).query(polygons)
    ordered = (areas[losers] > areas[winners]) | ((areas[losers] == areas[winners]) & (losers > winners))
    losers, winners = losers[ordered], winners[ordered]
    shapely.prepare(polygons[losers])
    touching = shapely.intersects(polygons[losers], polygons[winners])
    shapely.destroy_prepared(polygons)
    cuts: dict[int, list[shapely.Polygon]] = {}
    for loser, winner in zip(losers[touching], winners[touching], strict=True):
        cuts.setdefault(loser, []).append(polygons[winner])
    result = []
    for index, change in enumerate(changes):
        result += change.reshaped(change.polygon - shapely.union_all(cuts[index])) if index in cuts else [change]
    return result


def merged(changes: list[Change]) -> list[Change]:
    """One row for outlines of the same object, as several clicks on it give. It keeps the best confidence."""
    rows = dict(enumerate(changes))
    homes = list(rows)
    polygons = polygons_of(changes)
    for one, other in shapely.STRtree(polygons).query(polygons, "intersects").T:
        kept, gone = homes[one], homes[other]
        if kept != gone and same_object(polygons[one], polygons[other]):
            first, second = rows[kept], rows.pop(gone)
            rows[kept] = Change(first.polygon | second.polygon, max(first.confidence, second.confidence))
            homes = [kept if home == gone else home for home in homes]
    return list(rows.values())


def same_object(one: shapely.Geometry, other: shapely.Geometry) -> bool:
    """Whether two shapes overlap by more than neighbours do."""
    return (one & other).area >= SAME_OBJECT * min(one.area, other.area)
