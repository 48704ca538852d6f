"""The plugin's own slow steps, kept off the main thread."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from qgis.core import QgsRasterBlockFeedback


@dataclass(frozen=True)
class Chore:
    """A function in the shape of an input, for a `Job` to call before it asks the backend."""

    action: Callable[[], dict[str, Any] | None]
    notes: list[str] = field(default_factory=list)

    def params(self, feedback: QgsRasterBlockFeedback) -> dict[str, Any]:
        return self.action() or {}
