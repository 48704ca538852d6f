"""One long job in a process of its own, which Cancel kills."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from qgis.PyQt.QtCore import QObject, pyqtSignal

from .channel import NOT_INSTALLED, Channel
from .inputs import Input, Preparation
from .options import Options
from .worker import Worker


class Job(QObject):
    """Prepares `inputs` off the main thread, then runs `verb` on their parameters and `params`.

    It ends in exactly one of `finished`, `failed` and `cancelled`. With a `spare` on which `warm` was called, the job
    takes over that process and does not wait for torch to load.
    """

    progress = pyqtSignal(str, float, str)  # stage, fraction of the stage, message
    finished = pyqtSignal(dict)  # the backend's summary
    failed = pyqtSignal(str)
    cancelled = pyqtSignal()

    def __init__(
        self,
        verb: str,
        params: Mapping[str, Any],
        parent: QObject | None = None,
        *,
        inputs: Sequence[Input] = (),
        spare: Worker | None = None,
    ) -> None:
        super().__init__(parent)
        self.verb = verb
        self.running = False
        self._params = dict(params)
        applies_a_model = verb == "run" or (verb == "detect" and "model" in params)
        if applies_a_model and (scheduler := Options.load().scheduler):
            self._params.setdefault("scheduler", scheduler)
        self._spare = spare or Worker()
        self._channel: Channel | None = None
        self._preparation = Preparation(inputs)
        self._preparation.progress.connect(self.progress)
        self._preparation.finished.connect(self._send)
        self._preparation.failed.connect(self._fail)

    @property
    def pid(self) -> int | None:
        return self._channel.pid if self._channel else None

    def start(self) -> None:
        self.running = True
        self._channel = self._spare.release()
        if self._channel:
            self._channel.broken.connect(self._fail)
        self._preparation.start()

    def cancel(self) -> None:
        """Kill the job; `cancelled` is emitted at once. Does nothing to a job that has ended."""
        if self._end():
            self.cancelled.emit()

    def shutdown(self) -> None:
        """Cancel, and wait until no thread of the job is in QGIS's code."""
        self.cancel()
        self._preparation.shutdown()

    def _send(self, prepared: dict[str, Any]) -> None:
        if not self._channel:
            self._fail(NOT_INSTALLED)
            return
        call = self._channel.call(self.verb, prepared | self._params)
        call.progress.connect(self.progress)
        call.finished.connect(self._finish)
        call.failed.connect(self._fail)

    def _finish(self, summary: dict[str, Any]) -> None:
        if self._end():
            self.finished.emit(summary | {"notes": self._preparation.notes + summary["notes"]})

    def _fail(self, message: str) -> None:
        if self._end():
            self.failed.emit(message)

    def _end(self) -> bool:
        was_running, self.running = self.running, False
        self._preparation.cancel()
        if self._channel:
            self._channel.close()
        return was_running
