"""The one long thing that runs at a time."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any

from qgis.PyQt.QtCore import QObject, pyqtSignal

from ..backend.background import Background
from ..backend.job import Job
from .notices import Notices
from .steps import Steps


class Activity(QObject):
    changed = pyqtSignal()  # something has started or ended
    progress = pyqtSignal(str, float, str)

    def __init__(self, notices: Notices) -> None:
        super().__init__()
        self._notices = notices
        self.task: Job | Background | Steps | None = None
        self.title = ""
        self.expected_seconds: float | None = None
        self._started = 0.0
        self._done: Callable[[dict[str, Any]], None]
        self._abandoned: Callable[[], None] | None = None

    @property
    def busy(self) -> bool:
        return self.task is not None

    @property
    def cancellable(self) -> bool:
        """The plugin's own writes are short, and are seen through."""
        return isinstance(self.task, Job)

    @property
    def seconds(self) -> float:
        return time.monotonic() - self._started

    def start(
        self,
        task: Job | Background | Steps,
        title: str,
        done: Callable[[dict[str, Any]], None],
        abandoned: Callable[[], None] | None = None,
        expected_seconds: float | None = None,
    ) -> None:
        """Exactly one of `done` and `abandoned` is called. Whatever was running is cancelled."""
        self.cancel()
        self.task, self.title, self.expected_seconds = task, title, expected_seconds
        self._done, self._abandoned, self._started = done, abandoned, time.monotonic()
        task.progress.connect(self.progress)
        task.finished.connect(self._finish)
        task.failed.connect(self._fail)
        task.start()
        self.changed.emit()

    def cancel(self) -> None:
        task, self.task = self.task, None
        if task:
            stop = task.cancel if isinstance(task, Job) else task.shutdown
            stop()
            if self._abandoned:
                self._abandoned()
            self.changed.emit()

    def shut_down(self) -> None:
        """Cancel, and wait until no thread is left in the plugin's code."""
        task = self.task
        self.cancel()
        if task:
            task.shutdown()

    def _finish(self, outcome: dict[str, Any]) -> None:
        task, self.task = self.task, None
        with self._notices.reporting():
            self._done(outcome)
        self.changed.emit()
        del task  # only now: it is the sender

    def _fail(self, message: str) -> None:
        self.cancel()
        self._notices.complain(message)
