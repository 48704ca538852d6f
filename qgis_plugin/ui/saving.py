"""Asking where a file goes."""

from __future__ import annotations

import html
from pathlib import Path

from qgis.core import QgsProject
from qgis.PyQt.QtWidgets import QFileDialog, QMessageBox, QWidget


def save_path(parent: QWidget, title: str, start: str, formats: dict[str, str]) -> Path | None:
    """With one of the suffixes that `formats` gives by filter. The caller confirms what would be replaced."""
    start = str(Path(QgsProject.instance().homePath() or Path.home(), start))
    preferred = next((name for name, suffix in formats.items() if start.endswith(suffix)), next(iter(formats)))
    options = QFileDialog.Option.DontConfirmOverwrite
    name, kind = QFileDialog.getSaveFileName(parent, title, start, ";;".join(formats), preferred, options)
    if not name:
        return None
    return Path(name if Path(name).suffix.lower() in formats.values() else name + formats.get(kind, formats[preferred]))


def confirm(parent: QWidget, question: str) -> bool:
    text = f"<p>{html.escape(question)}</p>"  # a file's name stays text
    return QMessageBox.question(parent, "ClickChange", text) == QMessageBox.StandardButton.Yes
