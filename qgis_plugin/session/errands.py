"""What the dock's jobs share: a folder of their own, and slow steps of the plugin's kept off the main thread."""

from __future__ import annotations

import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from qgis.core import QgsRasterBlockFeedback

from ..backend.errors import InputError
from .activity import Activity
from .pair import Pair
from .steps import Steps


@dataclass(frozen=True)
class Chore:
    """A function in the shape of an input, for a `Job` to call before it asks the backend."""

    action: Callable[[], dict[str, Any] | None]
    notes: list[str] = field(default_factory=list)

    def params(self, feedback: QgsRasterBlockFeedback) -> dict[str, Any]:
        return self.action() or {}


def new_folder(pair: Pair) -> Path:
    """Under the work's `runs`, so that a job that fails leaves the last result whole. Unsaved edits are saved first."""
    pair.prepare_to_write()
    folder = pair.work.folder / "runs" / str(time.time_ns())
    try:
        folder.mkdir(parents=True)
    except OSError as error:
        raise InputError(f"{pair.work.folder} can't be written ({error.strerror}); make room or allow it.") from error
    return folder


def remove_folder(folder: Path) -> None:
    """What Windows still holds open goes after the next run."""
    shutil.rmtree(folder, ignore_errors=True)


def when_unlocked(pair: Pair, activity: Activity, action: Callable[[], None]) -> None:
    """A job's outcome waits for a long step of the user's, rather than being refused."""
    activity.start(Steps([], lambda: not pair.locked), "Storing the result", lambda _: action())
