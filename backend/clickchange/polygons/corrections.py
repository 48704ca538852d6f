"""The user's word wins: what she clicked or drew is in the result, and what she rejected is not."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import shapely

from clickchange.polygons.changes import SAME_OBJECT, Change, accepted, polygons_of, same_object
from clickchange.polygons.dividing import Least
from clickchange.vectors.classes import completed, contradict
from clickchange.vectors.grid import polygon_parts
from clickchange.vectors.verdicts import Verdict

_SPOT_RADIUS = 4.0  # working pixels around a click that has no outline
_OBJECT_PIXELS = 4096  # working pixels; without an outline, a "no" removes a polygon up to this size whole


@dataclass(frozen=True)
class Rules:
    """`scale` is native pixels per working pixel; `min_pixels` is the smallest leftover, in native pixels."""

    scale: float
    min_pixels: float
    finish: Callable[[shapely.Polygon], shapely.Polygon]  # shapes an added outline like the detected ones
    unseen: Iterable[shapely.Polygon] = ()  # an added outline stays off this ground

    @property
    def least(self) -> Least:
        return Least(self.min_pixels, self.scale)


def corrected(changes: list[Change], verdicts: list[Verdict], rules: Rules) -> list[Change]:
    """Where verdicts disagree, a drawn "yes" beats all, and a click beats a drawn "no" and any found outline."""
    if not verdicts:
        return changes
    yes = [verdict for verdict in verdicts if verdict.change and not verdict.drawn]
    no = [verdict for verdict in verdicts if not verdict.change and not verdict.drawn]
    rejected = [verdict.shape for verdict in verdicts if not verdict.change and verdict.drawn]
    drawn = accepted(verdicts)
    yes_points, no_points = (shapely.STRtree([verdict.point for verdict in each]) for each in (yes, no))

    changes = _without(changes, rejected, yes_points, rules)
    changes = _without_clicked(changes, no, yes_points, rules)
    changes = _with_clicked(changes, yes, no_points, shapely.STRtree([*rejected, *rules.unseen]), rules)
    return _without(changes, list(polygons_of(drawn)), yes_points, rules) + drawn


def _without(changes: list[Change], shapes: list[shapely.Geometry], yes: shapely.STRtree, rules: Rules) -> list[Change]:
    cuts: dict[int, list[shapely.Geometry]] = {}
    for index, shape in shapely.STRtree(shapes).query(polygons_of(changes), "intersects").T:
        cuts.setdefault(index, []).append(shapes[shape])
    return _cut(changes, cuts, yes, rules)


def _without_clicked(changes: list[Change], no: list[Verdict], yes: shapely.STRtree, rules: Rules) -> list[Change]:
    """A found outline may take in far more than was meant, so it only cuts polygons that are its object."""
    tree = shapely.STRtree(polygons_of(changes))
    cuts: dict[int, list[shapely.Geometry]] = {}
    for click in no:
        shape = object_at(click, rules.scale * _SPOT_RADIUS)
        if len(yes.query(shape, "intersects")):  # the outline is known to be wrong, so it is trusted only near by
            shape &= click.point.buffer(rules.scale * math.sqrt(_OBJECT_PIXELS / math.pi))
        for index in tree.query(shape, "intersects"):
            polygon = changes[index].polygon
            under = polygon.intersects(click.point)
            if under and click.shape is None and polygon.area <= _OBJECT_PIXELS * rules.scale**2:
                cuts.setdefault(index, []).append(_own_side(polygon.envelope, click, yes))
            elif under or (polygon & shape).area >= SAME_OBJECT * shape.area:
                cuts.setdefault(index, []).append(_own_side(shape, click, yes))
    return _cut(changes, cuts, yes, rules)


def _cut(
    changes: list[Change], cuts: dict[int, list[shapely.Geometry]], yes: shapely.STRtree, rules: Rules
) -> list[Change]:
    """A polygon that loses most of itself goes altogether, as do crumbs; a part that holds a "yes" always stays."""
    result = []
    for index, change in enumerate(changes):
        if index not in cuts:
            result.append(change)
            continue
        rest = change.polygon - shapely.union_all(cuts[index])
        survives = rest.area > change.polygon.area / 2
        for part in change.reshaped(rest):
            solid = rules.least.reached(part.polygon.area, part.polygon.length)
            major = part.polygon.area > change.polygon.area / 2
            if major or (survives and solid) or len(yes.query(part.polygon, "intersects")):
                result.append(part)
    return result


def _with_clicked(
    changes: list[Change], yes: list[Verdict], no: shapely.STRtree, barred: shapely.STRtree, rules: Rules
) -> list[Change]:
    """Add the outline of each click that no polygon covers, united with the polygons that are part of its object."""
    rows: dict[int, Change] = dict(enumerate(changes))
    tree = shapely.STRtree(polygons_of(changes))
    added: list[int] = []
    radius = max(rules.scale * _SPOT_RADIUS, math.sqrt(rules.min_pixels / math.pi))
    for key, click in enumerate(yes, len(changes)):
        shape = object_at(click, radius if click.shape is None else rules.scale)
        finished = rules.finish(shape)
        shape = finished if finished.intersects(click.point) else shape
        near = [
            index for index in (*tree.query(shape), *added) if index in rows and rows[index].polygon.intersects(shape)
        ]
        if any(rows[index].polygon.intersects(click.point) for index in near):
            continue
        refused = [each for each in barred.geometries[barred.query(shape)] if not each.intersects(click.point)]
        shape = _part_at(_own_side(shape, click, no) - shapely.union_all(refused), click)
        same, classes = [], click.classes
        for index in sorted(near, key=lambda index: -rows[index].polygon.area):
            if same_object(rows[index].polygon, shape) and not contradict(classes, rows[index].classes):
                same.append(index)
                classes = completed(classes, rows[index].classes)
        shape = _part_at(shape - shapely.union_all([rows[index].polygon for index in near if index not in same]), click)
        united = shapely.union_all([shape, *(rows.pop(index).polygon for index in same)])
        rows[key] = Change(united, 1.0, classes=classes)
        added.append(key)
    return [part for key, row in rows.items() for part in (row.reshaped(row.polygon) if key in added else [row])]


def object_at(click: Verdict, radius: float) -> shapely.Polygon:
    """The click's outline, made to hold the click; a disc of `radius` if there is none."""
    spot = click.point.buffer(radius, quad_segs=4)
    if click.shape is None:
        return spot
    return _part_at(click.shape if click.shape.contains(click.point) else click.shape | spot, click)


def _part_at(geometry: shapely.Geometry, click: Verdict) -> shapely.Polygon:
    parts = polygon_parts(geometry)[0]
    return parts[shapely.distance(parts, click.point).argmin()]


def _own_side(shape: shapely.Geometry, click: Verdict, opposed: shapely.STRtree) -> shapely.Geometry:
    """The part of `shape` that is nearer to the click than to any opposed click inside it."""
    rivals = opposed.geometries[opposed.query(shape, "intersects")]
    if not len(rivals):
        return shape
    cells = shapely.voronoi_polygons(shapely.multipoints(np.append(rivals, click.point)), extend_to=shape)
    return shape & _part_at(cells, click)
