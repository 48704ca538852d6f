"""Which places to review, and in what order."""

from __future__ import annotations

from dataclasses import replace

from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QFormLayout, QLabel, QSpinBox, QWidget

from ..work import queue, schema
from ..work.queue import Selection
from .widgets import column, combo, icon_button, row

_LISTS = (
    ("Unreviewed", queue.UNREVIEWED_LIST),
    ("Accepted", Selection(status=schema.IS_ACCEPTED)),
    ("Rejected", Selection(status=schema.IS_REJECTED)),
    ("All polygons", Selection(status="1")),
    ("Questions", queue.SUGGESTION_LIST),
    ("Suggested changes", queue.CANDIDATE_LIST),
    ("Accuracy check", queue.CHECK_LIST),
)
_ORDERS = (
    ("Least sure", queue.LEAST_SURE),
    ("Most sure", queue.MOST_SURE),
    ("Largest", queue.LARGEST),
    ("Smallest", queue.SMALLEST),
)


class ReviewFilter(QWidget):
    changed = pyqtSignal(object)  # a Selection

    def __init__(self) -> None:
        super().__init__()
        self.list, self.order = combo(_LISTS, self._emit), combo(_ORDERS, self._emit)
        self.list.setToolTip("Questions are the places where an answer teaches the model most")
        self.order.setToolTip("Which come first")
        self.funnel = icon_button("/mActionFilter2.svg", self._emit, "Filter by confidence and area")
        self.funnel.setCheckable(True)
        self.lowest, self.highest = self._number(0, 100, " %"), self._number(100, 100, " %")
        self.min_area = self._number(0, 10**9, " m²")
        self.limits = QWidget()
        form = QFormLayout(self.limits)
        form.setContentsMargins(0, 0, 0, 0)
        form.addRow("Confidence", row(self.lowest, QLabel("to"), self.highest))
        form.addRow("At least", self.min_area)
        self.limits.hide()
        self.setLayout(column(row(self.list, self.order, self.funnel), self.limits))

    def show_list(self, selection: Selection) -> None:
        self.list.setCurrentIndex([value for _, value in _LISTS].index(selection))
        self._emit()

    def _number(self, value: int, maximum: int, suffix: str) -> QSpinBox:
        box = QSpinBox()
        box.setRange(0, maximum)
        box.setValue(value)
        box.setSingleStep(5)
        box.setSuffix(suffix)
        box.setKeyboardTracking(False)
        box.valueChanged.connect(self._emit)
        return box

    def _emit(self) -> None:
        """A filter counts only while it is showing."""
        selection = self.list.currentData()
        polygons = selection.table is schema.CHANGES
        filtering = polygons and self.funnel.isChecked()
        for widget in (self.order, self.funnel):
            widget.setVisible(polygons)
        self.limits.setVisible(filtering)
        if polygons:
            selection = replace(selection, order=self.order.currentData())
        if filtering:
            confidence = (self.lowest.value() / 100, self.highest.value() / 100)
            selection = replace(selection, confidence=confidence, min_area=self.min_area.value())
        self.changed.emit(selection)
