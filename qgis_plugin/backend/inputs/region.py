"""The extent and pixel size at which a layer is copied."""

import math
from dataclasses import dataclass

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsCoordinateTransform,
    QgsCoordinateTransformContext,
    QgsCsException,
    QgsDistanceArea,
    QgsPointXY,
    QgsRasterLayer,
    QgsRectangle,
)

from ..errors import InputError

WEB_PIXEL_SIZE = 0.5  # metres; suggested where neither layer has a grid of its own


@dataclass(frozen=True)
class Grid:
    extent: QgsRectangle
    columns: int
    rows: int


@dataclass(frozen=True)
class Region:
    """A rectangle in `crs`, and a pixel size in metres on the ground."""

    extent: QgsRectangle
    crs: QgsCoordinateReferenceSystem
    pixel_size: float

    def grid(self, layer: QgsRasterLayer) -> Grid:
        """The region's part of `layer`, in the layer's CRS. A layer with a grid of its own is never upsampled."""
        extent = _transformed(self.extent, self.crs, layer.crs()).intersect(layer.extent())
        if extent.isEmpty():
            raise InputError(f"The layer “{layer.name()}” does not reach the chosen extent: choose one that it covers.")
        across, down = (self.pixel_size / metres for metres in _metres_per_unit(extent.center(), layer.crs()))
        if not needs_region(layer):
            across, down = max(across, layer.rasterUnitsPerPixelX()), max(down, layer.rasterUnitsPerPixelY())
        elif not layer.crs().isGeographic():
            down = across
        # Whole pixels from the layer's corner, so that a copy at the native size is not resampled.
        left, top = layer.extent().xMinimum(), layer.extent().yMaximum()
        first_column, columns = _span(extent.xMinimum() - left, extent.xMaximum() - left, across)
        first_row, rows = _span(top - extent.yMaximum(), top - extent.yMinimum(), down)
        left, top = left + first_column * across, top - first_row * down
        return Grid(QgsRectangle(left, top - rows * down, left + columns * across, top), columns, rows)


def needs_region(layer: QgsRasterLayer) -> bool:
    """Whether the layer has no pixel grid of its own, like XYZ, WMS and WMTS."""
    return layer.dataProvider().xSize() <= 0 or layer.providerType() == "wms"


def suggested_region(
    before: QgsRasterLayer, after: QgsRasterLayer, extent: QgsRectangle, crs: QgsCoordinateReferenceSystem
) -> Region:
    """`extent` at the pixel size of whichever layer has one."""
    for layer in (after, before):
        if not needs_region(layer):
            across, _ = _metres_per_unit(layer.extent().center(), layer.crs())
            return Region(extent, crs, layer.rasterUnitsPerPixelX() * across)
    return Region(extent, crs, WEB_PIXEL_SIZE)


def _span(start: float, end: float, step: float) -> tuple[int, int]:
    """The first cell and the number of cells that cover a range; rounding noise adds none."""
    first = math.floor(start / step + 0.01)
    return first, max(math.ceil(end / step - 0.01) - first, 1)


def _transformed(
    extent: QgsRectangle, source: QgsCoordinateReferenceSystem, target: QgsCoordinateReferenceSystem
) -> QgsRectangle:
    try:
        return QgsCoordinateTransform(source, target, QgsCoordinateTransformContext()).transformBoundingBox(extent)
    except QgsCsException as error:
        raise InputError("The chosen extent lies outside the imagery's CRS: choose one on the imagery.") from error


def _metres_per_unit(point: QgsPointXY, crs: QgsCoordinateReferenceSystem) -> tuple[float, float]:
    """The ground length of one map unit eastwards and northwards; 1 without a CRS."""
    if not crs.isValid():
        return 1.0, 1.0
    ruler = QgsDistanceArea()
    ruler.setSourceCrs(crs, QgsCoordinateTransformContext())
    ruler.setEllipsoid("EPSG:7030")
    step = 1e-4 if crs.mapUnits() == Qgis.DistanceUnit.Degrees else 10.0
    east, north = QgsPointXY(point.x() + step, point.y()), QgsPointXY(point.x(), point.y() + step)
    return ruler.measureLine(point, east) / step, ruler.measureLine(point, north) / step
