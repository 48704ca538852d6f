"""Runs uv, and turns its failures into sentences."""

import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from qgis.core import QgsFeedback
from qgis.PyQt.QtCore import QTimer

from ..backend.background import wait_for
from ..backend.errors import InputError
from ..backend.process import Child
from .network import without_logins

# The first words found in uv's output choose the remedy.
_REMEDIES = {
    "hash mismatch": "a download is not the file that was pinned; try again, or choose another index under Options",
    "certificate": "a certificate is not trusted; import your company's authority in QGIS's Authentication options",
    "no space left": "the disk is full; make room and try again",
    "not enough space": "the disk is full; make room and try again",
    "no solution found": "the index lacks a pinned package for this computer; choose another index under Options",
    "failed to fetch": "a server can't be reached; check the connection, QGIS's proxy and the indexes under Options",
    "failed to download": "a download failed; check the connection, QGIS's proxy and the addresses under Options",
}


@dataclass(frozen=True)
class Uv:
    program: Path
    environment: Mapping[str, str]
    log: Path
    feedback: QgsFeedback

    def run(self, title: str, *arguments: object, index: str = "", grown: Callable[[float], None]) -> None:
        """Run to the end. Twice a second `grown` is told how many bytes the disk has filled by."""
        # In a variable, an index's password stays out of the list of processes.
        environment = {**self.environment, **({"UV_DEFAULT_INDEX": index} if index else {})}
        child = Child(self.program, [*map(str, arguments), "--no-config", "--color", "never"], environment)
        free = shutil.disk_usage(self.program).free
        ticker = QTimer()
        ticker.timeout.connect(lambda: grown(max(free - shutil.disk_usage(self.program).free, 0)))
        ticker.start(500)
        outcome = wait_for(self.feedback, ended=child.ended)
        ticker.stop()
        child.kill()
        said = without_logins("\n".join(child.tail))
        with self.log.open("a", encoding="utf-8") as log:
            log.write(f"# {title}\n{said}\n")
        if outcome != ("ended", 0):
            unknown = "press Copy diagnostics to see why, and try again"
            remedy = next((remedy for words, remedy in _REMEDIES.items() if words in said.lower()), unknown)
            raise InputError(f"{title} failed: {remedy}.")
