"""The files that a run may start from, which most users never need."""

from __future__ import annotations

from functools import partial

from qgis.gui import QgsFileWidget
from qgis.PyQt.QtCore import QSignalBlocker
from qgis.PyQt.QtWidgets import QFormLayout, QWidget

from ..session.choices import BEST, Choices
from ..session.session import Session
from .widgets import NETWORK_FILES

# The choice, its title, its files, what holds without it, and what it is.
_FILES = (
    ("starting_model", "Start from", NETWORK_FILES, "Nothing", "A model from Pretrain, or any saved model"),
    (
        "encoder",
        "Encoder",
        NETWORK_FILES,
        "The default",
        "One from Distill; without it, Best distils its own",
    ),
    ("surface", "Surface", "", "Estimated heights", "A raster of heights in metres, from which Best casts shadows"),
)


class RunOptions(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.files: dict[str, QgsFileWidget] = {}
        form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        for choice, title, kinds, default, tip in _FILES:
            self.files[choice] = widget = QgsFileWidget()
            widget.setFilter(kinds)
            widget.setDialogTitle(tip)
            widget.setToolTip(tip)
            widget.lineEdit().setPlaceholderText(default)
            widget.fileChanged.connect(partial(self._choose, choice))
            form.addRow(title, widget)

    def present(self, choices: Choices) -> None:
        for choice, widget in self.files.items():
            if _path(widget.filePath()) != getattr(choices, choice):
                with QSignalBlocker(widget):
                    widget.setFilePath(getattr(choices, choice))
        self.files["surface"].setEnabled(choices.quality == BEST)

    def _choose(self, choice: str, text: str) -> None:
        if pair := self._session.pair:
            pair.choose(**{choice: _path(text)})


def _path(text: str) -> str:
    return text.strip().strip('"')
