"""What the run found, and the settings that redraw it without running the network again."""

from __future__ import annotations

from functools import partial
from typing import Any

from qgis.gui import QgsDoubleSpinBox
from qgis.PyQt.QtCore import QSignalBlocker, Qt, QTimer, pyqtSignal
from qgis.PyQt.QtWidgets import QCheckBox, QFormLayout, QLabel, QSizePolicy, QSlider

from ..session.detection import TRACING
from ..session.wording import area_in_words, counted
from ..work.queue import SUGGESTION_LIST, UNREVIEWED_LIST
from ..workbench import Workbench
from .page import Page
from .widgets import button, label, row, rule

_SETTLE_MS = 400


class ResultPage(Page):
    review_asked = pyqtSignal(object)  # a Selection

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.headline, self.totals, self.notes = label(role="figure"), label(), label()
        self.notes.setMinimumWidth(1)
        self.threshold = QSlider(Qt.Orientation.Horizontal)
        self.threshold.setRange(1, 99)
        self.threshold.setToolTip("Lower finds more; higher keeps only the surest")
        self.threshold.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.threshold_text = QLabel()
        self.min_area = QgsDoubleSpinBox()
        self.min_area.setRange(0, 1e9)
        self.min_area.setDecimals(1)
        self.min_area.setStepType(QgsDoubleSpinBox.StepType.AdaptiveDecimalStepType)  # for houses and for floods
        self.min_area.setShowClearButton(False)
        self.min_area.setKeyboardTracking(False)
        self.min_area.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.square = QCheckBox("Square the outlines, for buildings")
        self.square.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.reset = button("Reset", self._reset, "Go back to the model's own threshold and smallest area")
        smallest = row(self.min_area, self.reset)
        smallest.setStretch(0, 1)
        form = QFormLayout()
        form.addRow("Threshold", row(self.threshold, self.threshold_text))
        form.addRow("Smallest area", smallest)
        self.review = button("Review them", partial(self.review_asked.emit, UNREVIEWED_LIST), role="primary")
        tip = "The places where an answer teaches the model most"
        self.suggestions = button("", partial(self.review_asked.emit, SUGGESTION_LIST), tip, "large")
        self.arrange(
            self.headline,
            self.totals,
            self.notes,
            rule(),
            form,
            self.square,
            label("These need no new run.", "aside"),
            None,
            self.suggestions,
            self.review,
        )
        self._settle = QTimer(self)
        self._settle.setSingleShot(True)
        self._settle.setInterval(_SETTLE_MS)
        self._settle.timeout.connect(self._trace)
        self.threshold.valueChanged.connect(lambda value: self._adjust(threshold=value / 100))
        self.min_area.valueChanged.connect(lambda value: self._adjust(min_area=value))
        self.square.toggled.connect(lambda on: self._adjust(square=on))
        bench.session.closing.connect(self._settle.stop)

    def refresh(self) -> None:
        pair, activity = self.bench.session.pair, self.bench.activity
        if pair is None:
            return
        counts, run, choices = pair.counts, pair.run, pair.choices
        self.headline.setText(counted(counts.kept, "change") if counts.kept else "No changes found")
        lines = [f"{area_in_words(counts.changed_m2)} in all."] if counts.changed_m2 else []
        if not counts.kept:
            lines.append("Lower the threshold, or click more examples.")
        if run and run.not_observed_m2:
            lines.append(f"{area_in_words(run.not_observed_m2)} could not be seen on both dates (hatched).")
        self.totals.setText(" ".join(lines))
        self.notes.setText("\n".join(f"• {note}" for note in run.notes) if run else "")
        self.notes.setVisible(bool(self.notes.text()))
        self.review.setEnabled(counts.unreviewed > 0)
        self.suggestions.setText(f"Answer {counted(counts.suggestions, 'question')}")
        self.suggestions.setVisible(counts.suggestions > 0)
        adjustable = run is not None and (not activity.busy or activity.title == TRACING or pair.locked)
        for widget in (self.threshold, self.min_area, self.square):
            widget.setEnabled(adjustable)
        self.reset.setEnabled(adjustable and (choices.threshold, choices.min_area) != (None, None))
        if run:
            threshold = choices.threshold or run.threshold or 0.5
            min_area = (run.min_area or 0) if choices.min_area is None else choices.min_area
            with QSignalBlocker(self.threshold), QSignalBlocker(self.min_area), QSignalBlocker(self.square):
                self.threshold.setValue(round(100 * threshold))
                self.min_area.setSuffix(" m²" if pair.crs.isValid() else " pixels")
                self.min_area.setValue(min_area)
                self.square.setChecked(choices.square)
            self.threshold_text.setText(f"{threshold:.2f}")

    def _reset(self) -> None:
        self._adjust(threshold=None, min_area=None)

    def _adjust(self, **values: Any) -> None:
        if pair := self.bench.session.pair:
            pair.choose(**values)
            self._settle.start()

    def _trace(self) -> None:
        pair, activity = self.bench.session.pair, self.bench.activity
        if (activity.busy and activity.title != TRACING) or (pair and pair.locked):
            self._settle.start()
        elif pair and pair.run:
            with self.bench.notices.reporting():
                self.bench.detection.trace(pair, pair.run)
