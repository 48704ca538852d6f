"""JSON-RPC with one backend process."""

from __future__ import annotations

import itertools
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from qgis.core import Qgis, QgsMessageLog
from qgis.PyQt.QtCore import QObject, pyqtSignal

from .locate import plugin_version
from .process import Child

PROTOCOL = 1
NOT_INSTALLED = "The ClickChange backend is not installed: open Raster > ClickChange and press Install."
_SUPERSEDED = 2  # the error code of a request that a newer one made pointless


class Call(QObject):
    """One request. It ends in exactly one of `finished`, `failed` and `dropped`."""

    progress = pyqtSignal(str, float, str)  # stage, fraction of the stage, message
    finished = pyqtSignal(dict)
    failed = pyqtSignal(str)
    dropped = pyqtSignal()  # superseded by a newer request, or the process was stopped on purpose


class Channel(QObject):
    """Starts `clickchange worker`, checks its version, and matches its answers to calls."""

    broken = pyqtSignal(str)  # the process ended unasked, or is of another version; open calls have failed

    def __init__(self, python: Path, environment: Mapping[str, str]) -> None:
        super().__init__()
        self.launch = (python, dict(environment))
        self.open = True
        self._greeted = False
        self._ids = itertools.count(1)
        self._calls: dict[int, Call] = {}
        self._child = Child(python, ["-m", "clickchange", "worker"], environment)
        self._child.output.connect(self._receive)
        self._child.ended.connect(self._ended)
        self.call("hello", {}).finished.connect(self._check_version)

    @property
    def pid(self) -> int | None:
        return self._child.pid

    def call(self, method: str, params: Mapping[str, Any]) -> Call:
        number = next(self._ids)
        self._calls[number] = call = Call()
        request = {"jsonrpc": "2.0", "id": number, "method": method, "params": dict(params)}
        self._child.write(json.dumps(request, default=os.fspath))
        return call

    def close(self) -> None:
        for call in self._shut():
            call.dropped.emit()

    def _shut(self) -> list[Call]:
        self.open = False
        self._child.kill()
        calls, self._calls = self._calls, {}
        return list(calls.values())

    def _break(self, message: str) -> None:
        for call in self._shut():
            call.failed.emit(message)
        self.broken.emit(message)

    def _check_version(self, hello: dict[str, Any]) -> None:
        self._greeted = True
        if (hello["protocol"], hello["version"]) != (PROTOCOL, plugin_version()):
            self._break(
                f"The backend in {self.launch[0]} is version {hello['version']} and the plugin is "
                f"{plugin_version()}: update the backend in the ClickChange settings."
            )

    def _receive(self, line: str) -> None:
        if not line.startswith('{"jsonrpc"'):  # printed while Python started, before the worker took the pipe
            return
        message = json.loads(line)
        if message.get("method") == "progress":
            event = message["params"]
            if call := self._calls.get(event["id"]):
                call.progress.emit(event["stage"], float(event["fraction"]), event["message"])
        elif call := self._calls.pop(message["id"], None):
            if "result" in message:
                call.finished.emit(message["result"])
            elif message["error"]["code"] == _SUPERSEDED:
                call.dropped.emit()
            else:
                if details := message["error"].get("data"):
                    _log(details)
                call.failed.emit(message["error"]["message"])

    def _ended(self, code: int) -> None:
        _log("\n".join([f"The backend ended with code {code}.", *self._child.tail]))
        if self._greeted or not self._child.tail:
            self._break(
                "The backend stopped unexpectedly, perhaps for lack of memory: try again, "
                "and see ClickChange in the Log Messages panel if it recurs."
            )
        else:
            self._break(
                f"The backend did not start ({self._child.tail[-1]}): "
                "install it again, or name another Python, in the ClickChange settings."
            )


def _log(text: str) -> None:
    QgsMessageLog.logMessage(text, "ClickChange", Qgis.MessageLevel.Warning, notifyUser=False)
