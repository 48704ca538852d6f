"""Existing points or polygons, or the work on another pair, as clicks."""

from __future__ import annotations

from dataclasses import dataclass, replace

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFeature,
    QgsFeatureRequest,
    QgsGeometry,
    QgsVariantUtils,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
)

from ..backend.errors import InputError
from .classes import Transition, add_classes, class_names
from .geometry import polygon_parts, reproject
from .geopackage import Row, Table
from .history import Edit
from .marks import Mark, add_mark
from .schema import CHANGES, CHECKS, CLICKS, COMPLETE_AREAS, ERASED, IS_REVIEWED, OUTLINES, REJECTED
from .store import Work

_YES, _NO = ("", "1", "1.0", "true", "t", "yes", "y"), ("0", "0.0", "false", "f", "no", "n")


@dataclass(frozen=True)
class Imported:
    marks: list[Mark]
    left_out: int  # features that are empty or off the images

    def add_to(self, edit: Edit) -> None:
        names = add_classes(edit, (name for mark in self.marks if mark.change for name in mark.transition))
        for mark in self.marks:
            add_mark(edit, replace(mark, transition=mark.transition.renamed(names)))


class MarkSource:
    """A layer's selected features, or else all, with its filter and unsaved edits. `read` runs on any thread."""

    def __init__(self, layer: QgsVectorLayer) -> None:
        self._name, self._crs, self._fields = layer.name(), layer.crs(), layer.fields()
        if not layer.isValid() or layer.geometryType() not in (Qgis.GeometryType.Point, Qgis.GeometryType.Polygon):
            raise InputError(f"“{self._name}” has no points or polygons; choose a layer that has.")
        if self._fields.lookupField(CHECKS.name) >= 0:
            raise InputError(f"“{self._name}” is an accuracy sample, which must teach no model; choose another layer.")
        self._features, self._request = QgsVectorLayerFeatureSource(layer), QgsFeatureRequest()
        if layer.selectedFeatureCount():
            self._request.setFilterFids(layer.selectedFeatureIds())

    def read(self, crs: QgsCoordinateReferenceSystem, footprint: QgsGeometry) -> Imported:
        marks, left_out = [], 0
        for feature in self._features.getFeatures(self._request):
            change = self._is_change(feature)
            transition = Transition(*(self._text(feature, field) or None for field in Transition._fields))
            try:
                geometry = reproject(feature.geometry(), self._crs, crs)
            except InputError:
                geometry = QgsGeometry()
            places = [(point, outline) for point, outline in _places(geometry) if footprint.intersects(point)]
            marks += [Mark(point, change, outline, transition) for point, outline in places]
            left_out += not places
        if not marks:
            raise InputError(f"Nothing in “{self._name}” lies on the images; check that layer's coordinate system.")
        return Imported(marks, left_out)

    def _text(self, feature: QgsFeature, field: str) -> str:
        column = self._fields.lookupField(field)
        value = None if column < 0 else feature[column]
        return "" if value is None or QgsVariantUtils.isNull(value) else str(value).strip()

    def _is_change(self, feature: QgsFeature) -> bool:
        word = self._text(feature, "change")
        if word.lower() not in _YES + _NO:
            raise InputError(
                f"The field “change” of “{self._name}” holds “{word}”; use 1 or 0, true or false, yes or no."
            )
        return word.lower() in _YES and self._text(feature, "status").lower() != REJECTED


def carry_over(edit: Edit, source: Work, crs: QgsCoordinateReferenceSystem, footprint: QgsGeometry) -> None:
    """Copy the classes of another work, and all that the user said or drew there that lies on these images."""

    def on_images(table: Table, where: str | None = None) -> list[Row]:
        rows = source.rows(table, where, reproject(footprint, crs, source.crs))
        moved = (replace(row, geometry=reproject(row.geometry, source.crs, crs)) for row in rows)
        return [Transition.of(row).renamed(names).onto(row) for row in moved]

    with source.reading() as database:
        names = add_classes(edit, class_names(database))
    copies = {
        click.fid: add_mark(edit, Mark(click.geometry, click.values["change"] != 0, None, Transition.of(click))).fid
        for click in on_images(CLICKS)
    }
    for outline in on_images(OUTLINES):
        edit.add(OUTLINES, Row(outline.geometry, outline.values).having(click=copies.get(outline.values["click"])))
    for table, where in ((COMPLETE_AREAS, None), (ERASED, None), (CHANGES, IS_REVIEWED)):
        for row in on_images(table, where):
            undated = row.having(date_from=None, date_to=None)  # those were the other images' dates
            edit.add(table, Row(undated.geometry, undated.values))


def _places(geometry: QgsGeometry) -> list[tuple[QgsGeometry, QgsGeometry | None]]:
    """A point, and for a polygon also the outline, of each part."""
    if geometry.isEmpty():
        return []
    if geometry.type() == Qgis.GeometryType.Point:
        return [(QgsGeometry.fromPointXY(part.asPoint()), None) for part in geometry.asGeometryCollection()]
    geometry.get().dropZValue()
    geometry.get().dropMValue()
    return [(part.pointOnSurface(), part) for part in polygon_parts(geometry)]
