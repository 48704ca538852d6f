"""Small geometry operations that the work shares."""

from __future__ import annotations

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsCsException,
    QgsDistanceArea,
    QgsGeometry,
    QgsProject,
    QgsSpatialIndex,
)

from ..backend.errors import InputError
from .geopackage import Row


def reproject(
    geometry: QgsGeometry, source: QgsCoordinateReferenceSystem, target: QgsCoordinateReferenceSystem
) -> QgsGeometry:
    """A copy in the target CRS; unchanged if either CRS is unknown, as on QGIS's map."""
    moved = QgsGeometry(geometry)
    try:
        moved.transform(QgsCoordinateTransform(source, target, QgsProject.instance()))
    except QgsCsException as error:
        raise InputError("That place lies outside the images' coordinate system; zoom to the images.") from error
    return moved


def polygon_parts(geometry: QgsGeometry) -> list[QgsGeometry]:
    """The valid single polygons of any geometry."""
    valid = geometry.makeValid()
    valid.convertGeometryCollectionToSubclass(Qgis.GeometryType.Polygon)
    return [part for part in valid.asGeometryCollection() if part.area() > 0]


def valid_polygon(geometry: QgsGeometry) -> QgsGeometry:
    """Empty if the geometry has no area."""
    return QgsGeometry.collectGeometry(polygon_parts(geometry))


def mended(rows: list[Row]) -> list[Row]:
    """The rows that have an area, with valid polygons: hand edits may cross themselves."""
    valid = (Row(valid_polygon(row.geometry), row.values, row.fid) for row in rows)
    return [row for row in valid if not row.geometry.isEmpty()]


class RowIndex:
    """Finds rows by place."""

    def __init__(self, rows: list[Row]) -> None:
        self._rows = rows
        self._index = QgsSpatialIndex()
        for number, row in enumerate(rows):
            self._index.addFeature(number, row.geometry.boundingBox())

    def touching(self, geometry: QgsGeometry) -> list[Row]:
        near = (self._rows[number] for number in self._index.intersects(geometry.boundingBox()))
        return [row for row in near if geometry.intersects(row.geometry)]


class AreaMeter:
    """True square metres in any CRS, and None in pixel coordinates."""

    def __init__(self, crs: QgsCoordinateReferenceSystem) -> None:
        self._known = crs.isValid()
        self._meter = QgsDistanceArea()
        self._meter.setSourceCrs(crs, QgsCoordinateTransformContext())
        self._meter.setEllipsoid("EPSG:7030")

    def __call__(self, geometry: QgsGeometry) -> float | None:
        return round(self._meter.measureArea(geometry), 2) if self._known else None
