"""Writes the files that inputs need, off the main thread."""

import traceback
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Protocol

from qgis.core import Qgis, QgsMessageLog, QgsRasterBlockFeedback
from qgis.PyQt.QtCore import QObject, Qt, pyqtSignal

from ..errors import InputError


class Input(Protocol):
    @property
    def notes(self) -> list[str]:
        """Sentences for the user, complete once `params` has returned."""

    def params(self, feedback: QgsRasterBlockFeedback) -> dict[str, Any]:
        """Write what has to be written and return the job parameters. May be slow; runs once, on any thread."""


class Preparation(QObject):
    """Ends in `finished`, with the parameters of all inputs, or in `failed`; after `cancel` it emits nothing."""

    progress = pyqtSignal(str, float, str)
    finished = pyqtSignal(dict)
    failed = pyqtSignal(str)

    def __init__(self, inputs: Sequence[Input], parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._inputs = list(inputs)
        self._feedback = _Feedback()
        self._feedback.progressChanged.connect(self._report, Qt.ConnectionType.QueuedConnection)
        self._feedback.done.connect(self._conclude, Qt.ConnectionType.QueuedConnection)

    @property
    def notes(self) -> list[str]:
        return [note for item in self._inputs for note in item.notes]

    def start(self) -> None:
        feedback = self._feedback  # the thread must not touch `self`, which its parent may delete meanwhile
        pool = ThreadPoolExecutor(1, "clickchange-inputs")
        self._future: Future[dict[str, Any]] = pool.submit(_prepare, self._inputs, feedback)
        self._future.add_done_callback(lambda _: feedback.done.emit())
        pool.shutdown(wait=False)

    def cancel(self) -> None:
        self._feedback.cancel()

    def _report(self, percent: float) -> None:
        if not self._feedback.isCanceled():
            self.progress.emit("copy", percent / 100, "Copying imagery through QGIS")

    def _conclude(self) -> None:
        if self._feedback.isCanceled():
            return
        error = self._future.exception()
        if error is None:
            self.finished.emit(self._future.result())
        elif isinstance(error, InputError):
            self.failed.emit(str(error))
        else:
            details = "".join(traceback.format_exception(type(error), error, error.__traceback__))
            QgsMessageLog.logMessage(details, "ClickChange", Qgis.MessageLevel.Critical)
            self.failed.emit(f"The layers could not be handed to the backend: {error}")


class _Feedback(QgsRasterBlockFeedback):
    done = pyqtSignal()


def _prepare(inputs: Sequence[Input], feedback: QgsRasterBlockFeedback) -> dict[str, Any]:
    params: dict[str, Any] = {}
    for item in inputs:
        if not feedback.isCanceled():
            params |= item.params(feedback)
    return params
