"""A child process that is started, read and killed without waiting for it."""

from __future__ import annotations

from collections import deque
from collections.abc import Mapping, Sequence
from pathlib import Path

from qgis.PyQt import sip
from qgis.PyQt.QtCore import QCoreApplication, QObject, QProcess, QProcessEnvironment, QThread, QTimer, pyqtSignal


class Child(QObject):
    """Emits each line that the process writes and then `ended`, with the exit code or -1 after a crash.

    Nothing is emitted before control returns to the event loop, or after `kill`.
    """

    output = pyqtSignal(str)
    ended = pyqtSignal(int)

    def __init__(self, program: Path, arguments: Sequence[str], environment: Mapping[str, str]) -> None:
        super().__init__()
        self.tail: deque[str] = deque(maxlen=40)  # the last lines of standard error
        self._running = True
        self._unfinished_log = b""
        self._process = QProcess()
        variables = QProcessEnvironment()
        for name, value in environment.items():
            variables.insert(name, value)
        self._process.setProcessEnvironment(variables)
        self._process.readyReadStandardOutput.connect(self._read_output)
        self._process.readyReadStandardError.connect(self._read_log)
        self._process.finished.connect(self._finished)
        self._process.errorOccurred.connect(self._errored)
        self._process.start(str(program), list(arguments))

    @property
    def pid(self) -> int | None:
        return int(self._process.processId()) if self._running else None

    def write(self, line: str) -> None:
        self._process.write(f"{line}\n".encode())

    def kill(self) -> None:
        if not self._running:
            return
        self._running = False
        self._process.kill()
        if QThread.currentThread() != QCoreApplication.instance().thread():
            self._process.waitForFinished()  # this thread's event loop may not run again
        elif self._process.state() != QProcess.ProcessState.NotRunning:
            # Destroying a QProcess waits for its end, so Qt keeps it until then.
            sip.transferto(self._process, None)
            self._process.finished.connect(self._process.deleteLater)

    def _read_output(self) -> None:
        while self._running and self._process.canReadLine():
            self.output.emit(bytes(self._process.readLine()).decode(errors="replace").rstrip())

    def _read_log(self) -> None:
        if not self._running:
            return
        *lines, self._unfinished_log = (self._unfinished_log + bytes(self._process.readAllStandardError())).split(b"\n")
        for line in lines:
            if text := line.decode(errors="replace").rstrip():
                self.tail.append(text)

    def _errored(self, error: QProcess.ProcessError) -> None:
        if self._running and error == QProcess.ProcessError.FailedToStart:
            self.tail.append(f"{self._process.program()} can't be started: {self._process.errorString()}")
            QTimer.singleShot(0, lambda: self._end(-1))  # on Windows this comes from inside `start`

    def _finished(self, code: int, status: QProcess.ExitStatus) -> None:
        self._read_output()
        self._read_log()
        self._end(code if status == QProcess.ExitStatus.NormalExit else -1)

    def _end(self, code: int) -> None:
        if self._running:
            self._running = False
            self.ended.emit(code)
