"""What clicks and verdicts do to the work. Where two of them contradict each other, the later one wins."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from qgis.core import QgsGeometry, QgsPointXY

from .geometry import RowIndex, valid_polygon
from .geopackage import Row
from .history import Edit
from .schema import (
    CHANGES,
    CLICKS,
    COMPLETE_AREAS,
    EDITED,
    ERASED,
    IS_REJECTED,
    NOT_OBSERVED,
    OUTLINES,
    REJECTED,
    SUGGESTIONS,
    UNREVIEWED,
)
from .store import write_facts


@dataclass(frozen=True)
class Mark:
    """A click, with the outline that the user accepted for it, if any."""

    point: QgsGeometry
    change: bool
    outline: QgsGeometry | None = None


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
    click = edit.add(CLICKS, Row(mark.point, {"change": int(mark.change)}))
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


def judge(edit: Edit, polygons: Iterable[Row], status: str) -> int:
    """Accept or reject polygons, and withdraw the clicks inside them that say the opposite; returns how many."""
    contrary = RowIndex(edit.rows(CLICKS, "change IS NOT 0" if status == REJECTED else "change = 0"))
    overruled: dict[int | None, Row] = {}
    for polygon in polygons:
        if polygon.values["status"] != EDITED or status == REJECTED:
            edit.replace(CHANGES, polygon, polygon.having(status=status))
        overruled |= {click.fid: click for click in contrary.touching(polygon.geometry)}
    for click in overruled.values():
        _remove_click(edit, click)
    return len(overruled)


def answer(edit: Edit, suggestion: Row, change: bool) -> None:
    """An answered suggestion becomes a click."""
    edit.remove(SUGGESTIONS, suggestion)
    add_mark(edit, Mark(suggestion.geometry, change))


def clear(edit: Edit) -> bool:
    """Remove every feature, and forget the last run for good. Returns whether there was anything to remove."""
    write_facts(edit.database, run=None)
    for table in (CLICKS, OUTLINES, COMPLETE_AREAS, CHANGES, NOT_OBSERVED, SUGGESTIONS, ERASED):
        edit.remove(table, *edit.rows(table))
    return bool(edit.log)


def _remove_click(edit: Edit, click: Row) -> None:
    edit.remove(OUTLINES, *edit.rows(OUTLINES, f"click = {click.fid}"))
    edit.remove(CLICKS, click)
