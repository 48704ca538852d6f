"""What the plugin has to tell the user."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from qgis.PyQt.QtCore import QObject, pyqtSignal

from ..backend.errors import InputError


@dataclass(frozen=True)
class Notice:
    """Plain text, with at most one thing to do about it."""

    text: str
    problem: bool = False
    offer: tuple[str, Callable[[], None]] | None = None


class Notices(QObject):
    posted = pyqtSignal(object)  # a Notice, which replaces the last, or None

    def say(self, text: str, offer: tuple[str, Callable[[], None]] | None = None) -> None:
        self.posted.emit(Notice(text, offer=offer))

    def complain(self, text: str) -> None:
        self.posted.emit(Notice(text, problem=True))

    def clear(self) -> None:
        self.posted.emit(None)

    @contextmanager
    def reporting(self) -> Iterator[None]:
        """Show bad input, rather than raise it into QGIS."""
        try:
            yield
        except InputError as error:
            self.complain(str(error))
