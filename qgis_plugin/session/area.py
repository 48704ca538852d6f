"""Where a run looks for changes."""

from __future__ import annotations

from qgis.core import Qgis, QgsGeometry, QgsMapLayer, QgsVectorLayer

from ..backend.errors import InputError
from ..work.geometry import reproject, valid_polygon
from .pair import Pair

EVERYTHING, VIEW, DRAWN, SELECTED = "everything", "view", "drawn", "selected"


def chosen_area(pair: Pair, view: QgsGeometry, active_layer: QgsMapLayer | None) -> QgsGeometry | None:
    """In the work's CRS, as `view` is; None for everything."""
    where = pair.choices.where
    if where == EVERYTHING:
        return None
    if where == VIEW:
        area = view
    elif where == DRAWN:
        if not pair.choices.polygon:
            raise InputError("No area is drawn yet; draw one on the map, or search everything.")
        area = QgsGeometry.fromWkt(pair.choices.polygon)
    else:
        area = _selected_polygons(pair, active_layer)
    area = valid_polygon(area)
    if area.intersection(pair.footprint).area() <= 0:
        raise InputError("The chosen area lies outside the images; choose another, or search everything.")
    return area


def _selected_polygons(pair: Pair, layer: QgsMapLayer | None) -> QgsGeometry:
    polygonal = isinstance(layer, QgsVectorLayer) and layer.geometryType() == Qgis.GeometryType.Polygon
    if layer is None or not polygonal or not layer.selectedFeatureCount():
        raise InputError("No polygon is selected; select some in the active layer, or search everything.")
    polygons = [feature.geometry().makeValid() for feature in layer.getSelectedFeatures()]
    return reproject(QgsGeometry.unaryUnion(polygons), layer.crs(), pair.crs)
