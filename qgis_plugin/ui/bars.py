"""The strips above and below the pages: compare and undo, notices, progress."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtWidgets import QFrame, QProgressBar, QWidget

from ..canvas.compare import AFTER, BEFORE, SWIPE
from ..session.activity import Activity
from ..session.notices import Notice, Notices
from ..session.wording import time_in_words
from ..workbench import Workbench
from .widgets import button, column, icon_button, label, row, toggle

_MODES = (
    (BEFORE, "Before", "Show the earlier image. F flickers between the two."),
    (SWIPE, "Swipe", "Show both, with a handle to drag (W)"),
    (AFTER, "After", "Show the later image. F flickers between the two."),
)


class TopBar(QWidget):
    def __init__(self, bench: Workbench, open_settings: Callable[[], None]) -> None:
        super().__init__()
        self._bench = bench
        self.modes = {mode: toggle(text, partial(bench.comparison.show, mode), tip) for mode, text, tip in _MODES}
        self.undo = icon_button("/mActionUndo.svg", bench.review.undo, "Undo (Ctrl+Z)")
        self.redo = icon_button("/mActionRedo.svg", bench.review.redo, "Redo (Ctrl+Y)")
        self.settings = icon_button("/mActionOptions.svg", open_settings, "Settings and diagnostics")
        self.setLayout(row(*self.modes.values(), None, self.undo, self.redo, self.settings))
        self.layout().setSpacing(3)
        bench.comparison.changed.connect(self.refresh)

    def refresh(self) -> None:
        pair = self._bench.session.pair
        for mode, widget in self.modes.items():
            widget.setEnabled(pair is not None)
            widget.setChecked(pair is not None and mode == self._bench.comparison.mode)
        self.undo.setEnabled(pair is not None and bool(pair.history.done))
        self.redo.setEnabled(pair is not None and bool(pair.history.undone))


class NoticeBar(QFrame):
    def __init__(self, notices: Notices) -> None:
        super().__init__()
        self.setObjectName("notice")
        self.notice: Notice | None = None
        self.text = label()
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.text.setMinimumWidth(1)  # a long path must not widen the dock
        self.offer = button("", self._take_offer)
        dismiss = icon_button("/mIconClose.svg", notices.clear, "Dismiss")
        layout = row(column(self.text, row(self.offer, None)), column(dismiss, None))
        layout.setContentsMargins(8, 6, 2, 6)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        notices.posted.connect(self._show)
        self.hide()

    def _show(self, notice: Notice | None) -> None:
        self.notice = notice
        self.setVisible(notice is not None)
        if notice:
            colour = "230, 110, 30" if notice.problem else "47, 125, 225"
            self.setStyleSheet(
                f"#notice {{ background: rgba({colour}, 40); border-left: 3px solid rgb({colour}) }}"
                "QLabel, QToolButton { background: transparent; border: none }"
            )
            self.text.setText(notice.text)
            self.offer.setVisible(notice.offer is not None)
            self.offer.setText(notice.offer[0] if notice.offer else "")

    def _take_offer(self) -> None:
        if self.notice and self.notice.offer:
            self.notice.offer[1]()


class ProgressBar(QWidget):
    def __init__(self, activity: Activity) -> None:
        super().__init__()
        self._activity = activity
        self.stage, self.time = label(role="title"), label()
        self.time.setWordWrap(False)
        self.bar = QProgressBar()
        self.bar.setTextVisible(False)
        self.bar.setFixedHeight(8)
        self.cancel = button("Cancel", activity.cancel)
        layout = row(column(self.stage, self.bar, self.time), self.cancel)
        layout.setStretch(0, 1)
        self.setLayout(layout)
        self._clock = QTimer(self)
        self._clock.setInterval(1000)
        self._clock.timeout.connect(self._tick)
        activity.changed.connect(self._switch)
        activity.progress.connect(self._advance)
        self.hide()

    def _switch(self) -> None:
        self.setVisible(self._activity.busy)
        self._clock.stop()
        if self._activity.busy:
            self.stage.setText(f"{self._activity.title}…")
            self.bar.setRange(0, 0)
            self.cancel.setEnabled(self._activity.cancellable)
            self._clock.start()
            self._tick()

    def _advance(self, stage: str, fraction: float, message: str) -> None:
        self.stage.setText(f"{stage}: {message}…" if message else f"{stage}…")
        self.bar.setRange(0, 1000)
        self.bar.setValue(round(1000 * fraction))

    def _tick(self) -> None:
        seconds, expected = int(self._activity.seconds), self._activity.expected_seconds
        outlook = "" if expected is None or seconds > 1.5 * expected else f" of {time_in_words(expected)}"
        self.time.setText(f"{seconds // 60}:{seconds % 60:02d}{outlook}")
