"""The swipe's handle, and the labels that name the date on each side."""

from __future__ import annotations

from qgis.gui import QgsMapCanvas
from qgis.PyQt.QtCore import QEvent, QObject, QPointF, Qt, pyqtSignal
from qgis.PyQt.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPolygonF, QRegion
from qgis.PyQt.QtWidgets import QLabel, QWidget

_KNOB = 15  # radius
_KNOB_Y = 60  # clear of the middle, where Review puts the place to look at
_LABEL_STYLE = "background: rgba(20, 24, 28, 200); color: white; border-radius: 4px; padding: 3px 8px; font-weight: 600"


def date_label(text: str, canvas: QgsMapCanvas) -> QLabel:
    label = QLabel(text, canvas)
    label.setStyleSheet(_LABEL_STYLE)
    label.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
    label.adjustSize()
    return label


class Divider(QWidget):
    """A widget over the canvas, so that it can be dragged whichever map tool is in use."""

    moved = pyqtSignal()

    def __init__(self, canvas: QgsMapCanvas) -> None:
        super().__init__(canvas)
        self.share = 0.5
        self._canvas = canvas
        self._labels = (date_label("Before", canvas), date_label("After", canvas))
        self.setCursor(Qt.CursorShape.SplitHCursor)
        canvas.installEventFilter(self)
        self.present(before=False, after=False)

    def present(self, before: bool, after: bool) -> None:
        self.setVisible(before and after)
        for label, shown in zip(self._labels, (before, after)):
            label.setVisible(shown)
        self._place()

    def remove(self) -> None:
        self._canvas.removeEventFilter(self)
        for widget in (*self._labels, self):
            widget.hide()
            widget.deleteLater()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False

    def mousePressEvent(self, event: QMouseEvent) -> None:
        event.accept()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self.share = min(max(self.mapToParent(event.pos()).x() / self._canvas.width(), 0.01), 0.99)
        self.moved.emit()

    def paintEvent(self, event: QPaintEvent) -> None:
        painter = QPainter(self)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        x, y = self.width() / 2, _KNOB_Y
        painter.setPen(QPen(QColor("white"), 2))
        painter.drawLine(QPointF(x, 0), QPointF(x, self.height()))
        painter.setPen(QPen(QColor(0, 0, 0, 90), 1))
        painter.setBrush(QColor("white"))
        painter.drawEllipse(QPointF(x, y), _KNOB - 1, _KNOB - 1)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor("#30363c"))
        for side in (-1, 1):
            corners = ((3, -5), (3, 5), (9, 0))
            painter.drawPolygon(QPolygonF([QPointF(x + side * across, y + down) for across, down in corners]))

    def _place(self) -> None:
        width, height = self._canvas.width(), self._canvas.height()
        x = round(self.share * width)
        self.setGeometry(x - _KNOB, 0, 2 * _KNOB, height)
        line = QRegion(_KNOB - 3, 0, 6, height)
        self.setMask(line.united(QRegion(0, _KNOB_Y - _KNOB, 2 * _KNOB, 2 * _KNOB)))
        before, after = self._labels
        if self.isHidden():
            for label in self._labels:
                label.move((width - label.width()) // 2, 10)
        else:
            before.move(x - before.width() - 8, 10)
            after.move(x + 8, 10)
