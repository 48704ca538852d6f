"""Backend processes that outlive one request."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from qgis.PyQt.QtCore import QObject, QTimer, pyqtSignal

from .channel import NOT_INSTALLED, Call, Channel
from .environment import child_environment
from .locate import backend_python


class Worker(QObject):
    """A long-lived backend process. It starts at the first call, and again after a crash or a change of settings."""

    died = pyqtSignal(str)  # the process ended unasked, and the views that it had encoded are gone

    def __init__(self, parent: QObject | None = None) -> None:
        super().__init__(parent)
        self._channel: Channel | None = None

    @property
    def pid(self) -> int | None:
        return self._channel.pid if self._channel else None

    def call(self, method: str, params: Mapping[str, Any] | None = None) -> Call:
        """Send a request. The call emits nothing before control returns to the event loop."""
        if channel := self._connected():
            return channel.call(method, params or {})
        call = Call()
        QTimer.singleShot(0, lambda: call.failed.emit(NOT_INSTALLED))
        return call

    def warm(self) -> None:
        """Load the heavy libraries now, so that a later request need not."""
        self.call("warm")

    def release(self) -> Channel | None:
        """Hand over the process, started if need be; None if there is no backend. The next call starts another."""
        channel, self._channel = self._connected(), None
        if channel:
            channel.broken.disconnect(self.died)
        return channel

    def stop(self) -> None:
        """End the process; open calls are dropped."""
        channel, self._channel = self._channel, None
        if channel:
            channel.close()

    def _connected(self) -> Channel | None:
        python, environment = backend_python(), child_environment()
        if self._channel and not (self._channel.open and self._channel.launch == (python, environment)):
            self.stop()
        if python and not self._channel:
            self._channel = Channel(python, environment)
            self._channel.broken.connect(self.died)
        return self._channel
