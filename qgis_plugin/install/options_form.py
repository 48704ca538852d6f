"""The form for `Options`. Every edit is saved at once."""

from __future__ import annotations

from qgis.gui import QgsFileWidget
from qgis.PyQt.QtCore import pyqtSignal
from qgis.PyQt.QtWidgets import QCheckBox, QFileDialog, QFormLayout, QLineEdit, QWidget

from ..backend.options import Options
from .machine import Machine


class OptionsForm(QWidget):
    changed = pyqtSignal()

    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        options = Options.load()
        self._form = QFormLayout(self)
        self._form.setContentsMargins(0, 0, 0, 0)
        self._form.setRowWrapPolicy(QFormLayout.RowWrapPolicy.WrapAllRows)
        self.gpu = self._tick("Use the NVIDIA GPU (a larger download)", options.gpu)
        self.gpu.setVisible(Machine.detect().nvidia)
        self.cluster = self._tick("Extra: detect on a Dask cluster", options.cluster)
        self.editing = self._tick("Extra: weather by InstructPix2Pix", options.editing)
        self.scheduler = self._text("Dask scheduler", options.scheduler, "None: detect on this computer")
        self.index = self._text("Package index", options.index, Options.index)
        self.torch_index = self._text("PyTorch index", options.torch_index, "PyTorch's own, to suit this computer")
        self.python_mirror = self._text("Mirror of uv's Pythons", options.python_mirror, "uv's own source")
        self.python = self._path("Existing Python that has the backend", options.python, "None: install one")
        self.weights = self._path("Folder of model weights", options.weights, "None: download them")
        self.weights.setStorageMode(QgsFileWidget.StorageMode.GetDirectory)

    def _tick(self, label: str, value: bool) -> QCheckBox:
        box = QCheckBox(label)
        box.setChecked(value)
        box.toggled.connect(self._save)
        self._form.addRow(box)
        return box

    def _text(self, label: str, value: str, default: str) -> QLineEdit:
        edit = QLineEdit(value)
        edit.setPlaceholderText(default)
        edit.textChanged.connect(self._save)
        self._form.addRow(label, edit)
        return edit

    def _path(self, label: str, value: str, default: str) -> QgsFileWidget:
        chooser = QgsFileWidget()
        chooser.setFilePath(value)
        chooser.setDialogTitle(label)
        chooser.setOptions(chooser.options() | QFileDialog.Option.DontResolveSymlinks)  # a venv's Python is a link
        chooser.lineEdit().setPlaceholderText(default)
        chooser.fileChanged.connect(self._save)
        self._form.addRow(label, chooser)
        return chooser

    def _save(self) -> None:
        Options(
            python=self.python.filePath().strip().strip('"'),
            weights=self.weights.filePath().strip().strip('"'),
            scheduler=self.scheduler.text().strip(),
            index=self.index.text().strip() or Options.index,
            torch_index=self.torch_index.text().strip(),
            python_mirror=self.python_mirror.text().strip(),
            gpu=self.gpu.isChecked(),
            cluster=self.cluster.isChecked(),
            editing=self.editing.isChecked(),
        ).save()
        self.changed.emit()
