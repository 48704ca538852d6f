"""What clicks and verdicts do to the work. Where two of them contradict each other, the later one wins."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from qgis.core import QgsGeometry, QgsPointXY, QgsRectangle

from .classes import NO_CLASSES, Transition
from .geometry import RowIndex, valid_polygon
from .geopackage import Row, Table
from .history import Edit
from .schema import (
    ACCEPTED,
    CANDIDATES,
    CHANGES,
    CLICKS,
    COMPLETE_AREAS,
    EDITED,
    ERASED,
    FEATURES,
    IS_ACCEPTED,
    IS_KEPT,
    IS_REJECTED,
    OUTLINES,
    REJECTED,
    UNREVIEWED,
)
from .store import write_facts


@dataclass(frozen=True)
class Mark:
    """A click, with the outline that the user accepted for it, if any."""

    point: QgsGeometry
    change: bool
    outline: QgsGeometry | None = None
    transition: Transition = NO_CLASSES  # only a change has one


def add_mark(edit: Edit, mark: Mark) -> Row:
    """Returns the click."""
    contrary = "change = 0" if mark.change else "change IS NOT 0"
    for outline in edit.rows(OUTLINES, contrary, mark.point):
        edit.remove(OUTLINES, outline)  # its click stays, and is outlined anew by the next run
    for twin in edit.rows(CLICKS, touching=mark.point):
        _remove_click(edit, twin)
    if mark.change:
        edit.remove(ERASED, *edit.rows(ERASED, touching=mark.point))
    for polygon in edit.rows(CHANGES, IS_REJECTED if mark.change else "status = 'accepted'", mark.point):
        edit.replace(CHANGES, polygon, polygon.having(status=UNREVIEWED))
    edit.remove(CANDIDATES, *edit.rows(CANDIDATES, touching=mark.point))
    transition = mark.transition if mark.change else NO_CLASSES
    click = edit.add(CLICKS, transition.onto(Row(mark.point, {"change": int(mark.change)})))
    if any(transition):
        _class_polygons_at(edit, click)
    if mark.outline is not None:
        set_outline(edit, click, mark.outline)
    return click


def set_outline(edit: Edit, click: Row, outline: QgsGeometry) -> Row:
    edit.remove(OUTLINES, *edit.rows(OUTLINES, f"click = {click.fid}"))
    return edit.add(OUTLINES, Row(outline, {"change": click.values["change"], "click": click.fid}))


def closest_fit(
    old: QgsGeometry, shapes: Iterable[QgsGeometry], prompts: Sequence[tuple[QgsPointXY, bool]]
) -> QgsGeometry | None:
    """The outline nearest to `old` that obeys every prompt. Growing only ever adds ground, and trimming removes it."""
    growing = prompts[-1][1]
    reshaped = (valid_polygon(old.combine(shape) if growing else old.intersection(shape)) for shape in shapes)
    fitting = [shape for shape in reshaped if all(shape.contains(point) == include for point, include in prompts)]
    return min(fitting, key=lambda shape: abs(shape.area() - old.area()), default=None)


def erase(edit: Edit, point: QgsGeometry, reach: float) -> None:
    """Remove the nearest click within `reach`, or else the outline under the point, or else a complete area's edge."""
    around = point.buffer(reach, 4)
    if clicks := edit.rows(CLICKS, touching=around):
        _remove_click(edit, min(clicks, key=lambda click: click.geometry.distance(point)))
    elif outlines := edit.rows(OUTLINES, touching=point):
        smallest = min(outlines, key=lambda outline: outline.geometry.area())
        edit.remove(OUTLINES, smallest)
        for click in edit.rows(CLICKS, f"fid = {smallest.values['click'] or 0}"):
            _remove_click(edit, click)
    else:
        areas = [area for area in edit.rows(COMPLETE_AREAS, touching=around) if not area.geometry.contains(around)]
        edit.remove(COMPLETE_AREAS, *areas[:1])


def relabel(edit: Edit, point: QgsGeometry, reach: float, transition: Transition) -> bool:
    """Give classes to the click within `reach`, or else to the outline or polygon under the point, if there is one."""
    outlines = edit.rows(OUTLINES, "change = 1 AND click IS NOT NULL", point)
    clicks = edit.rows(CLICKS, "change = 1", point.buffer(reach, 4)) or [
        click for outline in outlines for click in edit.rows(CLICKS, f"fid = {outline.values['click']}")
    ]
    if clicks:
        click = min(clicks, key=lambda click: click.geometry.distance(point))
        edit.replace(CLICKS, click, transition.onto(click))
        _class_polygons_at(edit, transition.onto(click))
    elif polygons := edit.rows(CHANGES, IS_KEPT, point):
        classify(edit, polygons[0], transition)
    return bool(edit.log)


def classify(edit: Edit, polygon: Row, transition: Transition) -> int:
    """Saying what a polygon changed from and to also accepts it, so that it lasts. Returns what `judge` does."""
    for click in edit.rows(CLICKS, "change = 1", polygon.geometry):
        edit.replace(CLICKS, click, transition.onto(click))
    edit.replace(CHANGES, polygon, transition.onto(polygon))
    return judge(edit, [transition.onto(polygon)], ACCEPTED)


def judge(edit: Edit, polygons: Iterable[Row], status: str) -> int:
    """Accept or reject polygons, and withdraw the clicks inside them that say the opposite; returns how many.

    An accepted polygon stands in for the clicks inside it, so it takes their classes rather than the model's guess.
    """
    polygons, extent = list(polygons), QgsRectangle()
    for polygon in polygons:
        extent.combineExtentWith(polygon.geometry.boundingBox())
    clicks = RowIndex(edit.rows(CLICKS, touching=QgsGeometry.fromRect(extent)) if polygons else [])
    overruled: dict[int | None, Row] = {}
    for polygon in polygons:
        inside = clicks.touching(polygon.geometry)
        said = {transition for transition in map(Transition.of, inside) if any(transition)}
        judged = said.pop().onto(polygon) if len(said) == 1 else polygon
        stays_edited = polygon.values["status"] == EDITED and status == ACCEPTED
        edit.replace(CHANGES, polygon, judged if stays_edited else judged.having(status=status))
        overruled |= {click.fid: click for click in inside if bool(click.values["change"]) == (status == REJECTED)}
    for click in overruled.values():
        _remove_click(edit, click)
    return len(overruled)


def answer(edit: Edit, table: Table, place: Row, change: bool, transition: Transition) -> None:
    """An answered suggestion becomes a click, and an answered candidate a click with its outline."""
    edit.remove(table, place)
    outline = place.geometry if table is CANDIDATES else None
    add_mark(edit, Mark(place.geometry.pointOnSurface(), change, outline, transition))


def clear(edit: Edit) -> bool:
    """Remove every feature, and forget the last run for good. Returns whether there was anything to remove."""
    write_facts(edit.database, run=None)
    for table in FEATURES:
        edit.remove(table, *edit.rows(table))
    return bool(edit.log)


def _class_polygons_at(edit: Edit, click: Row) -> None:
    for polygon in edit.rows(CHANGES, IS_ACCEPTED, click.geometry):
        edit.replace(CHANGES, polygon, Transition.of(click).onto(polygon))


def _remove_click(edit: Edit, click: Row) -> None:
    edit.remove(OUTLINES, *edit.rows(OUTLINES, f"click = {click.fid}"))
    edit.remove(CLICKS, click)
