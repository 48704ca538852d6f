"""Existing points or polygons, or the work on another pair, as clicks."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from qgis.core import Qgis, QgsCoordinateReferenceSystem, QgsGeometry, QgsVariantUtils, QgsVectorLayer

from ..backend.errors import InputError
from .geometry import polygon_parts, reproject
from .geopackage import Row, Table
from .history import Edit
from .marks import Mark, add_mark
from .schema import CHANGES, CLICKS, COMPLETE_AREAS, IS_REVIEWED, OUTLINES
from .store import Work

_WORDS = {"1": True, "1.0": True, "true": True, "yes": True, "0": False, "0.0": False, "false": False, "no": False}


@dataclass(frozen=True)
class Imported:
    marks: list[Mark]
    left_out: int  # features that are empty or off the images


def read_marks(layer: QgsVectorLayer, crs: QgsCoordinateReferenceSystem, footprint: QgsGeometry) -> Imported:
    """The layer's selected features, or else all, as the layer shows them: with its filter and unsaved edits."""
    if not layer.isValid() or layer.geometryType() not in (Qgis.GeometryType.Point, Qgis.GeometryType.Polygon):
        raise InputError(f"“{layer.name()}” has no points or polygons; choose a layer that has.")
    column = layer.fields().lookupField("change")
    marks, left_out = [], 0
    for feature in layer.getSelectedFeatures() if layer.selectedFeatureCount() else layer.getFeatures():
        change = True if column < 0 else _is_change(feature[column], layer.name())
        try:
            geometry = reproject(feature.geometry(), layer.crs(), crs)
        except InputError:
            geometry = QgsGeometry()
        on_images = [mark for mark in _marks(geometry, change) if footprint.intersects(mark.point)]
        marks += on_images
        left_out += not on_images
    if not marks:
        raise InputError(f"Nothing in “{layer.name()}” lies on the images; check that layer's coordinate system.")
    return Imported(marks, left_out)


def carry_over(edit: Edit, source: Work, crs: QgsCoordinateReferenceSystem, footprint: QgsGeometry) -> None:
    """Copy the clicks, complete areas and verdicts of another work that lie on these images."""

    def on_images(table: Table, where: str | None = None) -> list[Row]:
        rows = source.rows(table, where, reproject(footprint, crs, source.crs))
        return [Row(reproject(row.geometry, source.crs, crs), row.values, row.fid) for row in rows]

    outlines = {row.values["click"]: row.geometry for row in on_images(OUTLINES)}
    for click in on_images(CLICKS):
        add_mark(edit, Mark(click.geometry, click.values["change"] != 0, outlines.get(click.fid)))
    for table, where in ((COMPLETE_AREAS, None), (CHANGES, IS_REVIEWED)):
        for row in on_images(table, where):
            edit.add(table, Row(row.geometry, row.values))


def _marks(geometry: QgsGeometry, change: bool) -> list[Mark]:
    if geometry.isEmpty():
        return []
    if geometry.type() == Qgis.GeometryType.Point:
        return [Mark(QgsGeometry.fromPointXY(part.asPoint()), change) for part in geometry.asGeometryCollection()]
    geometry.get().dropZValue()
    geometry.get().dropMValue()
    return [Mark(part.pointOnSurface(), change, part) for part in polygon_parts(geometry)]


def _is_change(value: Any, layer_name: str) -> bool:
    word = "" if value is None or QgsVariantUtils.isNull(value) else str(value).strip().lower()
    if word and word not in _WORDS:
        raise InputError(f"The field “change” of “{layer_name}” holds “{value}”; use 1 or 0, true or false, yes or no.")
    return _WORDS.get(word, True)
