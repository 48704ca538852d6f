"""The base of the plugin's map tools, and the two simple ones."""

from __future__ import annotations

from qgis.core import Qgis, QgsGeometry, QgsPointXY
from qgis.gui import QgsMapCanvas, QgsMapMouseEvent, QgsMapTool, QgsRubberBand
from qgis.PyQt.QtCore import QPoint, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QKeyEvent
from qgis.PyQt.QtWidgets import QApplication

from ..session.session import Session
from ..session.styles import tint
from ..work.geometry import reproject, valid_polygon

REACH_PIXELS = 9


def rubber_band(canvas: QgsMapCanvas, colour: str, alpha: int) -> QgsRubberBand:
    """A polygon with a dark casing, which shows on any imagery. The caller removes it from the canvas's scene."""
    band = QgsRubberBand(canvas, Qgis.GeometryType.Polygon)
    band.setStrokeColor(QColor(colour))
    band.setSecondaryStrokeColor(tint("black", 110))
    band.setFillColor(tint(colour, alpha))
    band.setWidth(2)
    return band


class Tool(QgsMapTool):
    """Dragging pans the map, so that the user need not change tools; a press that stays put is a click."""

    def __init__(self, canvas: QgsMapCanvas, session: Session) -> None:
        super().__init__(canvas)
        self.session = session
        self._pressed: QPoint | None = None
        self._dragging = False

    def clicked(self, event: QgsMapMouseEvent) -> None:
        """The left button was pressed and released in place."""

    def hovered(self, event: QgsMapMouseEvent) -> None:
        """The cursor moved with no drag."""

    def canvasPressEvent(self, event: QgsMapMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._pressed = event.pixelPoint()

    def canvasMoveEvent(self, event: QgsMapMouseEvent) -> None:
        if self._pressed is None:
            self.hovered(event)
        elif (
            self._dragging or (event.pixelPoint() - self._pressed).manhattanLength() > QApplication.startDragDistance()
        ):
            self._dragging = True
            self.canvas().panAction(event)

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        pressed, dragging, self._pressed, self._dragging = self._pressed, self._dragging, None, False
        if dragging:
            self.canvas().panActionEnd(event.pixelPoint())
        elif pressed is not None:
            with self.session.notices.reporting():
                self.clicked(event)

    def to_work(self, geometry: QgsGeometry) -> QgsGeometry:
        """From the map's CRS to the work's."""
        crs = self.canvas().mapSettings().destinationCrs()
        return reproject(geometry, crs, self.session.pair.crs if self.session.pair else crs)

    def view(self) -> QgsGeometry:
        corners = self.canvas().mapSettings().visiblePolygon()
        return self.to_work(QgsGeometry.fromPolygonXY([[QgsPointXY(corner) for corner in corners]]).densifyByCount(4))

    def place(self, event: QgsMapMouseEvent) -> QgsGeometry:
        return self.to_work(QgsGeometry.fromPointXY(event.mapPoint()))

    def reach(self, point: QgsPointXY) -> float:
        """How near to a point of the map counts as on it, in the work's units."""
        beside = QgsPointXY(point.x() + REACH_PIXELS * self.canvas().mapUnitsPerPixel(), point.y())
        return float(self.to_work(QgsGeometry.fromPolylineXY([point, beside])).length())


class PickTool(Tool):
    picked = pyqtSignal(QgsGeometry)  # a small disc around the click

    def __init__(self, canvas: QgsMapCanvas, session: Session) -> None:
        super().__init__(canvas, session)
        self.setCursor(Qt.CursorShape.OpenHandCursor)

    def clicked(self, event: QgsMapMouseEvent) -> None:
        self.picked.emit(self.place(event).buffer(self.reach(event.mapPoint()) / 2, 4))


class PolygonTool(Tool):
    """Click the corners; a right click, a double click or Enter closes the polygon."""

    drawn = pyqtSignal(QgsGeometry)

    def __init__(self, canvas: QgsMapCanvas, session: Session, colour: str) -> None:
        super().__init__(canvas, session)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self._corners: list[QgsPointXY] = []
        self.band = rubber_band(canvas, colour, 30)

    def clicked(self, event: QgsMapMouseEvent) -> None:
        self._corners.append(event.mapPoint())
        self._show(self._corners)

    def hovered(self, event: QgsMapMouseEvent) -> None:
        self._show([*self._corners, event.mapPoint()])

    def canvasReleaseEvent(self, event: QgsMapMouseEvent) -> None:
        if event.button() == Qt.MouseButton.RightButton:
            self._close()
        super().canvasReleaseEvent(event)

    def canvasDoubleClickEvent(self, event: QgsMapMouseEvent) -> None:
        self._close()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._close()
        elif event.key() in (Qt.Key.Key_Escape, Qt.Key.Key_Backspace):
            self._corners = self._corners[:-1] if event.key() == Qt.Key.Key_Backspace else []
            self._show(self._corners)
            event.ignore()  # which tells the canvas that the key is used up

    def deactivate(self) -> None:
        self._corners = []
        self._show([])
        super().deactivate()

    def _show(self, corners: list[QgsPointXY]) -> None:
        self.band.reset(Qgis.GeometryType.Polygon)
        for corner in corners if self._corners else []:
            self.band.addPoint(corner)

    def _close(self) -> None:
        corners, self._corners = self._corners, []
        self._show([])
        polygon = valid_polygon(QgsGeometry.fromPolygonXY([corners])) if len(corners) > 2 else QgsGeometry()
        if not polygon.isEmpty():
            with self.session.notices.reporting():
                self.drawn.emit(self.to_work(polygon))
