"""Work that has to be done on the main thread, in pieces short enough to go unnoticed."""

from __future__ import annotations

from collections.abc import Callable, Iterable

from qgis.PyQt.QtCore import QObject, QTimer, pyqtSignal

from ..backend.errors import InputError

_PAUSE_MS = 15


class Steps(QObject):
    """Calls each function in a turn of the event loop of its own. It has the signals of a `Background`.

    Nothing happens, not even `finished`, until `ready` is true.
    """

    progress = pyqtSignal(str, float, str)
    finished = pyqtSignal(dict)
    failed = pyqtSignal(str)

    def __init__(self, steps: Iterable[Callable[[], None]], ready: Callable[[], bool] = lambda: True) -> None:
        super().__init__()
        self._steps, self._ready = list(steps), ready
        self._timer = QTimer(self)
        self._timer.setSingleShot(True)
        self._timer.timeout.connect(self._next)

    def start(self) -> None:
        self._timer.start(_PAUSE_MS)

    def shutdown(self) -> None:
        self._timer.stop()

    def _next(self) -> None:
        if not self._ready():
            self.start()
            return
        if not self._steps:
            self.finished.emit({})
            return
        try:
            self._steps.pop(0)()
        except InputError as error:
            self.failed.emit(str(error))
        else:
            self.start()
