"""Slow work on a thread of its own, and how such work waits for Qt's signals."""

from __future__ import annotations

import traceback
from collections.abc import Callable
from concurrent import futures
from typing import Any

from qgis.core import Qgis, QgsFeedback, QgsMessageLog, QgsRasterBlockFeedback
from qgis.PyQt.QtCore import QCoreApplication, QEventLoop, QObject, Qt, pyqtBoundSignal, pyqtSignal

from .errors import InputError

_LAST_WAIT_SECONDS = 5


class Feedback(QgsRasterBlockFeedback):
    """What the work and its owner share."""

    report = pyqtSignal(str, float, str)  # stage, fraction, message
    done = pyqtSignal()


class Background(QObject):
    """Runs `work` once. Ends in `finished` with its result, or in `failed`; after `cancel` it emits only `stopped`."""

    progress = pyqtSignal(str, float, str)
    finished = pyqtSignal(dict)
    failed = pyqtSignal(str)
    stopped = pyqtSignal()  # cancelled work has let go of its files

    def __init__(self, work: Callable[[Feedback], dict[str, Any]], parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._work = work
        self._future: futures.Future[dict[str, Any]] | None = None
        self._feedback = Feedback()
        self._feedback.report.connect(self._report, Qt.ConnectionType.QueuedConnection)
        self._feedback.done.connect(self._conclude, Qt.ConnectionType.QueuedConnection)

    def start(self) -> None:
        feedback = self._feedback  # the thread must not touch `self`, which its parent may delete meanwhile
        # Making an event loop gives the thread the dispatcher without which Qt's timers and processes stay silent.
        pool = futures.ThreadPoolExecutor(1, "clickchange", initializer=QEventLoop)
        self._future = pool.submit(self._work, feedback)
        self._future.add_done_callback(lambda _: feedback.done.emit())
        pool.shutdown(wait=False)
        QCoreApplication.instance().aboutToQuit.connect(self.shutdown, Qt.ConnectionType.DirectConnection)

    def cancel(self) -> None:
        self._feedback.cancel()

    def shutdown(self) -> None:
        """Cancel, and wait until the thread is out of QGIS's code."""
        self.cancel()
        if self._future:
            futures.wait([self._future], _LAST_WAIT_SECONDS)

    def _report(self, stage: str, fraction: float, message: str) -> None:
        if not self._feedback.isCanceled():
            self.progress.emit(stage, fraction, message)

    def _conclude(self) -> None:
        QCoreApplication.instance().aboutToQuit.disconnect(self.shutdown)
        if self._feedback.isCanceled() or not self._future:
            self.stopped.emit()
        elif (error := self._future.exception()) is None:
            self.finished.emit(self._future.result())
        elif isinstance(error, InputError):
            self.failed.emit(str(error))
        elif isinstance(error, OSError):
            self.failed.emit(f"A file can't be written ({error}): check that its folder is writable and has room.")
        else:
            details = "".join(traceback.format_exception(type(error), error, error.__traceback__))
            QgsMessageLog.logMessage(details, "ClickChange", Qgis.MessageLevel.Critical)
            self.failed.emit(f"ClickChange failed unexpectedly ({error}): see the Log Messages panel.")


def wait_for(feedback: QgsFeedback, **signals: pyqtBoundSignal) -> tuple[str, Any]:
    """Run this thread's events until one of `signals` comes; returns its name and value, or ("cancelled", None)."""
    loop = QEventLoop()
    came: list[tuple[str, Any]] = []
    for name, signal in signals.items():
        signal.connect(lambda value, name=name: came.append((name, value)))
        signal.connect(loop.quit)
    feedback.canceled.connect(loop.quit)
    if not feedback.isCanceled():
        loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
    return came[0] if came else ("cancelled", None)
