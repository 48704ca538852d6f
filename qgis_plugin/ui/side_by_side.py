"""One place on both dates."""

from __future__ import annotations

from qgis.core import Qgis, QgsGeometry, QgsPointXY, QgsRectangle
from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtGui import QColor, QResizeEvent
from qgis.PyQt.QtWidgets import QFrame, QSizePolicy, QWidget

from ..canvas.divider import date_label
from ..canvas.tools import rubber_band
from ..session.pair import Pair
from .widgets import row

_CONTEXT = 2.2  # the view is this many times as wide as the polygon,
_LEAST_PIXELS = 56  # and at least this many of the image's pixels
_TALLEST = 0.7  # of the width of both views


class _View(QgsMapCanvas):
    def __init__(self, date: str) -> None:
        super().__init__()
        self.setFrameShape(QFrame.Shape.NoFrame)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setCanvasColor(QColor("#55595e"))
        self.setParallelRenderingEnabled(True)
        self.enableAntiAliasing(True)
        self.band = rubber_band(self, "white", 0)
        date_label(date, self).move(4, 4)


class SideBySide(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.views = (_View("Before"), _View("After"))
        self._shown: object = None
        self.setLayout(row(*self.views))
        self.layout().setSpacing(3)
        self.setMinimumHeight(120)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self.setMaximumHeight(max(self.minimumHeight(), round(_TALLEST * self.width())))

    def show_place(self, pair: Pair, place: QgsGeometry, colour: str) -> None:
        shown, self._shown = self._shown, (place.asWkb(), colour)
        if shown == self._shown:
            return
        box = place.boundingBox()
        side = max(_CONTEXT * box.width(), _CONTEXT * box.height(), _LEAST_PIXELS * pair.pixel_size)
        outline = _cross(box.center(), side) if place.type() == Qgis.GeometryType.Point else place
        for view, layer in zip(self.views, (pair.before, pair.after)):
            view.setDestinationCrs(pair.crs)
            view.setLayers([layer])
            view.setExtent(QgsRectangle.fromCenterAndSize(box.center(), side, side))
            view.band.setStrokeColor(QColor(colour))
            view.band.setToGeometry(outline, pair.crs)
            view.refresh()

    def clear(self) -> None:
        self._shown = None
        for view in self.views:
            view.stopRendering()
            view.setLayers([])
            view.band.setToGeometry(QgsGeometry())


def _cross(centre: QgsPointXY, side: float) -> QgsGeometry:
    """Four arms that leave the spot itself to be seen."""
    arms = (
        QgsGeometry.fromPolylineXY([centre.project(side / 28, bearing), centre.project(side / 7, bearing)])
        for bearing in (0, 90, 180, 270)
    )
    return QgsGeometry.collectGeometry([arm.buffer(side / 2000, 1) for arm in arms])
