"""The page with the one button. It is also where the plugin's settings are."""

from __future__ import annotations

from typing import Any

from qgis.core import QgsApplication
from qgis.gui import QgsCollapsibleGroupBoxBasic
from qgis.PyQt.QtCore import Qt, pyqtSignal
from qgis.PyQt.QtWidgets import QApplication, QHBoxLayout, QLabel, QProgressBar, QPushButton, QVBoxLayout, QWidget

from ..backend.background import Background
from ..backend.locate import Receipt, backend_python, plugin_version
from ..backend.worker import Worker
from .diagnostics import diagnostics
from .options_form import OptionsForm
from .recipe import Recipe
from .steps import Installation

_DEVICES = {"cpu": "the processor", "cuda": "the NVIDIA GPU", "mps": "the Apple GPU"}


class InstallPanel(QWidget):
    ready = pyqtSignal()  # a backend has just passed its check

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self._installation: Background | None = None
        self._doctor = Worker(self)
        self.heading, self.explanation, self.status = _label(), _label(), _label()
        font = self.heading.font()
        font.setBold(True)
        self.heading.setFont(font)
        self.status.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._status_icon = QLabel()
        self.button, self.copy_button = QPushButton(), QPushButton("Copy diagnostics")
        self.button.setMinimumHeight(2 * self.fontMetrics().height() + 4)
        self.bar = QProgressBar()
        self.bar.setRange(0, 1000)
        self.form = OptionsForm()
        self.options_box = QgsCollapsibleGroupBoxBasic("Options")
        QVBoxLayout(self.options_box).addWidget(self.form)
        self.options_box.setCollapsed(backend_python() is None)

        status = QHBoxLayout()
        status.addWidget(self._status_icon, 0, Qt.AlignmentFlag.AlignTop)
        status.addWidget(self.status, 1)
        layout = QVBoxLayout(self)
        for widget in (self.heading, self.explanation, self.button, self.bar):
            layout.addWidget(widget)
        layout.addLayout(status)
        layout.addWidget(self.options_box)
        layout.addWidget(self.copy_button, 0, Qt.AlignmentFlag.AlignLeft)
        layout.addStretch()

        self.button.clicked.connect(self._pressed)
        self.copy_button.clicked.connect(self._diagnose)
        self.form.changed.connect(self._offer)
        self._rest("")

    @property
    def busy(self) -> bool:
        return self._installation is not None

    def shutdown(self) -> None:
        """End whatever is running; for unloading the plugin."""
        self._doctor.stop()
        if self._installation:
            self._installation.shutdown()

    def _offer(self) -> None:
        heading, explanation, action = _offer(Recipe.current())
        self.heading.setText(heading)
        self.explanation.setText(explanation)
        self.button.setText(action)

    def _pressed(self) -> None:
        if self._installation:
            self.button.setEnabled(False)
            self._say("Cancelling…")
            self._installation.cancel()
            return
        recipe = Recipe.current()
        self._installation = Background(lambda feedback: Installation(recipe, feedback).run())
        self._installation.progress.connect(self._advance)
        self._installation.finished.connect(self._succeed)
        self._installation.failed.connect(self._fail)
        self._installation.stopped.connect(self._stop)
        self._installation.start()
        self.button.setText("Cancel")
        self.form.setEnabled(False)
        self.bar.setValue(0)
        self.bar.show()

    def _advance(self, title: str, fraction: float, amount: str) -> None:
        self.bar.setValue(max(self.bar.value(), round(1000 * fraction)))
        self._say(f"{title}…\n{amount}".strip())

    def _succeed(self, checked: dict[str, Any]) -> None:
        text = " ".join([f"The backend works, on {_DEVICES[checked['device']]}.", *checked["notes"]])
        self._rest(text, "mIconWarning.svg" if checked["notes"] else "mIconSuccess.svg")
        self.ready.emit()

    def _fail(self, message: str) -> None:
        self._rest(message, "mIconCritical.svg")
        self.button.setText("Try again")

    def _stop(self) -> None:
        self._rest("Cancelled. Finished downloads are kept for the next attempt.")

    def _rest(self, text: str, icon: str = "") -> None:
        self._installation = None
        self.bar.hide()
        self.button.setEnabled(True)
        self.form.setEnabled(True)
        self._offer()
        self._say(text, icon)

    def _say(self, text: str, icon: str = "") -> None:
        self.status.setText(text)
        self.status.setVisible(bool(text))
        self._status_icon.setVisible(bool(icon))
        if icon:
            self._status_icon.setPixmap(QgsApplication.getThemeIcon(icon).pixmap(self.fontMetrics().height()))

    def _diagnose(self) -> None:
        self.copy_button.setEnabled(False)
        self.copy_button.setText("Asking the backend…")
        call = self._doctor.call("doctor")
        call.finished.connect(lambda answer: self._copy(answer["text"]))
        call.failed.connect(self._copy)

    def _copy(self, doctor: str) -> None:
        self._doctor.stop()
        QApplication.clipboard().setText(diagnostics(doctor))
        self.copy_button.setEnabled(True)
        self.copy_button.setText("Copy diagnostics (copied)")


def _label() -> QLabel:
    label = QLabel()
    label.setWordWrap(True)
    label.setTextFormat(Qt.TextFormat.PlainText)
    return label


def _offer(recipe: Recipe) -> tuple[str, str, str]:
    """The heading, the explanation and the button's text that fit what is installed."""
    if recipe.options.python:
        return (
            "The backend is in a Python of your own",
            f"Nothing is installed for you. That Python needs the package in {recipe.source}.",
            "Check this Python",
        )
    receipt = Receipt.load()
    if backend_python():
        return "The backend is installed", "Install it again to apply new options or to repair it.", "Install again"
    if receipt and receipt.version != plugin_version():
        explanation = f"The backend is version {receipt.version} and the plugin is {plugin_version()}."
        return "The backend needs an update", explanation, "Update"
    explanation = (
        f"It needs PyTorch{' for your NVIDIA GPU' if recipe.cuda else ''} and three pretrained models. They go into a "
        "private folder: QGIS and other plugins are not touched, and your imagery never leaves this computer."
    )
    return "One step before ClickChange can run", explanation, f"Install (about {recipe.size / 1e9:.1f} GB on disk)"
