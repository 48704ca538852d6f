"""Shows Before, After, or both with a swipe, over the map and whatever the order of its layers."""

from __future__ import annotations

from qgis.core import (
    QgsMapLayer,
    QgsMapRendererCache,
    QgsMapRendererParallelJob,
    QgsMapSettings,
    QgsProject,
    QgsVectorLayer,
)
from qgis.gui import QgsMapCanvas, QgsMapCanvasItem
from qgis.PyQt.QtCore import QObject, QRectF, pyqtSignal
from qgis.PyQt.QtGui import QImage, QPainter, QTransform

from ..session.session import Session
from .divider import Divider

BEFORE, SWIPE, AFTER = "before", "swipe", "after"


class _Side(QgsMapCanvasItem):
    """The map as it would be with only one of the two dates. It is empty where the canvas shows just that."""

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__(canvas)
        self.setZValue(-5)  # above the map, below rubber bands
        self.span = (0.0, 0.0)  # the part of the canvas's width to cover
        self.opaque = False  # hides the map beneath, also where it comes into view while being dragged
        self._canvas = canvas
        self._cache = QgsMapRendererCache()
        self._picture: tuple[QImage, QTransform] | None = None  # with the way from its pixels to the map
        self._job: QgsMapRendererParallelJob | None = None
        self._ending: list[QgsMapRendererParallelJob] = []

    def render(self, layers: list[QgsMapLayer] | None) -> None:
        self._ending = [job for job in self._ending if job.isActive()]
        if self._job:
            self._job.cancelWithoutBlocking()
            self._ending.append(self._job)
            self._job = None
        if layers is None:
            self._picture = None
            self.update()
            return
        settings = QgsMapSettings(self._canvas.mapSettings())
        settings.setLayers(layers)
        self._job = QgsMapRendererParallelJob(settings)
        self._job.setCache(self._cache)
        self._job.finished.connect(self._rendered)
        self._job.start()

    def halt(self) -> None:
        """Wait until no layer is in use."""
        jobs, self._job, self._ending = [self._job, *self._ending], None, []
        for job in jobs:
            if job:
                job.cancel()

    def _rendered(self) -> None:
        if self._job and not self._job.isActive():
            to_map, _ = self._job.mapSettings().mapToPixel().transform().inverted()
            self._picture = (self._job.renderedImage(), to_map)
            self.update()

    def updatePosition(self) -> None:
        self.prepareGeometryChange()

    def boundingRect(self) -> QRectF:
        width, height = (self._canvas.width(), self._canvas.height()) if self.opaque else (0, 0)
        return QRectF(self._canvas.rect()).adjusted(-width, -height, width, height)

    def paint(self, painter: QPainter, *_: object) -> None:
        if self.opaque:
            painter.fillRect(self.boundingRect(), self._canvas.canvasColor())
        if self._picture:
            image, to_map = self._picture
            left, right = (share * self._canvas.width() for share in self.span)
            shift = self._canvas.sceneRect().left()  # not zero while the map is dragged
            painter.setClipRect(QRectF(left + shift, 0, right - left, self._canvas.height()))
            painter.setTransform(to_map * self._canvas.getCoordinateTransform().transform(), True)
            painter.drawImage(0, 0, image)


class Comparison(QObject):
    changed = pyqtSignal()

    def __init__(self, canvas: QgsMapCanvas, session: Session) -> None:
        super().__init__()
        self.mode = SWIPE
        self._canvas, self._session = canvas, session
        self._enabled = self._blind = False
        self._sides = (_Side(canvas), _Side(canvas))
        self.divider = Divider(canvas)
        self.divider.moved.connect(self._arrange)
        canvas.renderStarting.connect(self._render)
        QgsProject.instance().layersWillBeRemoved.connect(self._halt)
        session.switched.connect(self._restart)

    def shut_down(self) -> None:
        self._canvas.renderStarting.disconnect(self._render)
        QgsProject.instance().layersWillBeRemoved.disconnect(self._halt)
        self._halt()
        for side in self._sides:
            self._canvas.scene().removeItem(side)
        self.divider.remove()

    def set_enabled(self, enabled: bool) -> None:
        if enabled != self._enabled:
            self._enabled = enabled
            self._restart()

    def set_blind(self, blind: bool) -> None:
        """Show the two images and no other layer, without touching the project."""
        if blind != self._blind:
            self._blind = blind
            self._restart()

    def show(self, mode: str) -> None:
        self.mode = mode
        self._arrange()
        self.changed.emit()

    def flicker(self) -> None:
        self.show(AFTER if self.mode == BEFORE else BEFORE)

    def toggle_swipe(self) -> None:
        self.show(AFTER if self.mode == SWIPE else SWIPE)

    def _restart(self) -> None:
        self._sides[0].updatePosition()
        self._sides[0].opaque = self._blind and self._enabled and self._session.pair is not None
        for side in self._sides:
            side.render(None)
        self._render()
        self._arrange()

    def _arrange(self) -> None:
        split = {BEFORE: 1.0, SWIPE: self.divider.share, AFTER: 0.0}[self.mode]
        for side, span in zip(self._sides, ((0.0, split), (split, 1.0))):
            side.span = span
            side.update()
        on = self._enabled and self._session.pair is not None
        self.divider.present(before=on and self.mode != AFTER, after=on and self.mode != BEFORE)

    def _render(self) -> None:
        pair = self._session.pair
        if not (self._enabled and pair):
            return
        dates, layers = (pair.before, pair.after), [] if self._blind else self._canvas.layers()
        top = next((index for index, layer in enumerate(layers) if layer in dates), None)
        others = [layer for layer in layers if layer not in dates]
        place = top if top is not None else sum(isinstance(layer, QgsVectorLayer) for layer in others)
        for side, date in zip(self._sides, dates):
            already_shown = [layer for layer in layers if layer in dates] == [date]
            side.render(None if already_shown else [*others[:place], date, *others[place:]])

    def _halt(self) -> None:
        for side in self._sides:
            side.halt()
