"""Writes the files that inputs need, off the main thread."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any, Protocol

from qgis.core import QgsRasterBlockFeedback
from qgis.PyQt.QtCore import QObject, Qt

from ..background import Background, Feedback


class Input(Protocol):
    @property
    def notes(self) -> list[str]:
        """Sentences for the user, complete once `params` has returned."""

    def params(self, feedback: QgsRasterBlockFeedback) -> dict[str, Any]:
        """Write what has to be written and return the job parameters. May be slow; runs once, on any thread."""


class Preparation(Background):
    """Finishes with the parameters of all inputs."""

    def __init__(self, inputs: Sequence[Input], parent: QObject | None = None) -> None:
        super().__init__(partial(_prepare, inputs), parent)
        self._inputs = inputs
        self._feedback.progressChanged.connect(self._copied, Qt.ConnectionType.QueuedConnection)

    @property
    def notes(self) -> list[str]:
        return [note for item in self._inputs for note in item.notes]

    def _copied(self, percent: float) -> None:
        self._report("Copying imagery through QGIS", percent / 100, "")


def _prepare(inputs: Sequence[Input], feedback: Feedback) -> dict[str, Any]:
    params: dict[str, Any] = {}
    for item in inputs:
        if not feedback.isCanceled():
            params |= item.params(feedback)
    return params
