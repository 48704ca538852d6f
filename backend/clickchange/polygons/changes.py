"""A result's rows, and what is done to all of them alike."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import shapely

from clickchange.vectors.classes import UNCLASSED, Transition, completed, contradict
from clickchange.vectors.grid import polygon_parts
from clickchange.vectors.verdicts import Verdict

SAME_OBJECT = 0.25  # two shapes show one object if they share this much of one of them


@dataclass(frozen=True, slots=True)
class Change:
    """One polygon, in native pixels."""

    polygon: shapely.Polygon
    confidence: float
    status: str = "unreviewed"
    classes: Transition = UNCLASSED

    @property
    def drawn(self) -> bool:
        """Whether the outline is the user's own."""
        return self.status != "unreviewed"

    def reshaped(self, geometry: shapely.Geometry) -> list["Change"]:
        """A row like this one for each polygon in `geometry`."""
        return [replace(self, polygon=part) for part in polygon_parts(geometry)[0]]


def accepted(verdicts: list[Verdict]) -> list[Change]:
    """The changes that the user has drawn, with one row for all outlines of one object and no ground in two."""
    drawn = [Change(each.shape, 1.0, each.status, each.classes) for each in verdicts if each.change and each.drawn]
    return separated(united(drawn))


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


def united(changes: list[Change]) -> list[Change]:
    """One row for each object that was outlined several times."""
    return merged(changes, lambda one, other: same_object(one.polygon, other.polygon))


def merged(changes: list[Change], together: Callable[[Change, Change], bool]) -> list[Change]:
    """One row, with the best confidence, for touching rows that belong `together` and whose classes allow it."""
    rows = dict(enumerate(changes))
    homes = list(rows)
    polygons = polygons_of(changes)
    for one, other in shapely.STRtree(polygons).query(polygons, "intersects").T:
        kept, gone = homes[one], homes[other]
        first, second = rows[kept], rows[gone]
        if kept != gone and not contradict(first.classes, second.classes) and together(changes[one], changes[other]):
            del rows[gone]
            confidence, classes = max(first.confidence, second.confidence), completed(first.classes, second.classes)
            status = first.status if first.status == second.status else "edited"
            rows[kept] = Change(first.polygon | second.polygon, confidence, status, classes)
            homes = [kept if home == gone else home for home in homes]
    return list(rows.values())


def same_object(one: shapely.Geometry, other: shapely.Geometry) -> bool:
    """Whether two shapes overlap by more than neighbours do."""
    return (one & other).area >= SAME_OBJECT * min(one.area, other.area)
