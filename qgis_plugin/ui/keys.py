"""Single-key shortcuts that hold only while the user works with ClickChange."""

from __future__ import annotations

from collections.abc import Callable

from qgis.PyQt.QtCore import QEvent, QObject, Qt
from qgis.PyQt.QtGui import QKeyEvent, QKeySequence
from qgis.PyQt.QtWidgets import QWidget

from .page import Shortcuts

_MODIFIERS = ((Qt.KeyboardModifier.ControlModifier, "Ctrl+"), (Qt.KeyboardModifier.AltModifier, "Alt+"))
_REPEATING = ("Left", "Right", "Ctrl+Z", "Ctrl+Y", "Ctrl+Shift+Z")  # a held key must not hand out verdicts


class Keys(QObject):
    """Takes keys that reach `widget` ahead of QGIS's own shortcuts, which a QShortcut would merely clash with."""

    def __init__(self, widget: QWidget, shortcuts: Callable[[], Shortcuts], parent: QObject) -> None:
        super().__init__(parent)
        self._shortcuts = shortcuts
        widget.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() not in (QEvent.Type.ShortcutOverride, QEvent.Type.KeyPress):
            return False
        name = _name(event)
        action = self._shortcuts().get(name)
        if action is None:
            return False
        event.accept()
        if event.type() == QEvent.Type.KeyPress and (name in _REPEATING or not event.isAutoRepeat()):
            action()
        return True


def _name(event: QKeyEvent) -> str:
    """Shift counts only beside Ctrl, as some keyboards need it for digits."""
    prefix = "".join(word for modifier, word in _MODIFIERS if event.modifiers() & modifier)
    if prefix and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
        prefix += "Shift+"
    return prefix + str(QKeySequence(event.key()).toString())
