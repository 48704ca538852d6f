"""Saving the polygons and the model."""

from __future__ import annotations

from pathlib import Path

from qgis.core import QgsProject
from qgis.PyQt.QtWidgets import QFileDialog, QMessageBox, QRadioButton

from ..session.outputs import check_export, copy_model, start_export
from ..work.export import would_replace
from ..workbench import Workbench
from .page import Page
from .run_panel import MODEL_FILES
from .widgets import button, label, rule

_FORMATS = {"GeoPackage (*.gpkg)": ".gpkg", "Shapefile (*.shp)": ".shp"}


class ExportPage(Page):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.kept, self.accepted = QRadioButton(), QRadioButton()
        for choice in (self.kept, self.accepted):
            choice.clicked.connect(self._choose)
        self.export = button("Export…", self._export, role="primary")
        self.save_model = button("Save the model…", self._save_model)
        self.arrange(
            label("Polygons", "title"),
            self.kept,
            self.accepted,
            label("To a GeoPackage, whose other layers are kept, or to a Shapefile."),
            self.export,
            rule(),
            label("Model", "title"),
            label("A saved model finds the same kind of change in other images, without new clicks."),
            self.save_model,
            None,
        )

    def refresh(self) -> None:
        if pair := self.bench.session.pair:
            self.kept.setText(f"All but the rejected ({pair.counts.kept:,})")
            self.accepted.setText(f"Only the accepted and edited ({pair.counts.accepted:,})")
            (self.accepted if pair.choices.only_accepted else self.kept).setChecked(True)
            self.export.setEnabled(not self.bench.activity.busy)
            self.save_model.setEnabled(pair.run is not None and not pair.locked)

    def _choose(self) -> None:
        if pair := self.bench.session.pair:
            pair.choose(only_accepted=self.accepted.isChecked())

    def _export(self) -> None:
        pair = self.bench.session.pair
        if pair is None:
            return
        start = pair.choices.export_path or str(_home() / "changes.gpkg")
        preferred = next((name for name, suffix in _FORMATS.items() if start.endswith(suffix)), "")
        options = QFileDialog.Option.DontConfirmOverwrite  # a GeoPackage is added to, not overwritten
        name, kind = QFileDialog.getSaveFileName(self, "Export", start, ";;".join(_FORMATS), preferred, options)
        if not name:
            return
        path = Path(name if Path(name).suffix.lower() in _FORMATS.values() else name + _FORMATS.get(kind, ".gpkg"))
        with self.bench.notices.reporting():
            check_export(pair, path)
            if not would_replace(path) or self._confirm(path):
                start_export(pair, path, self.bench.activity, self.bench.notices)

    def _confirm(self, path: Path) -> bool:
        layers = "the layers “changes” and “not_observed” in " if path.suffix.lower() == ".gpkg" else ""
        return QMessageBox.question(self, "Replace", f"Replace {layers}{path.name}?") == QMessageBox.StandardButton.Yes

    def _save_model(self) -> None:
        name, _ = QFileDialog.getSaveFileName(self, "Save the model", str(_home() / "model.safetensors"), MODEL_FILES)
        pair = self.bench.session.pair
        if not (name and pair and pair.run):
            return
        path = Path(name if name.endswith(".safetensors") else f"{name}.safetensors")
        if path == Path(name) or not path.exists() or self._confirm(path):
            with self.bench.notices.reporting():
                copy_model(pair.work.folder / pair.run.model, path)
                self.bench.notices.say(f"Saved the model as {path.name}.")


def _home() -> Path:
    return Path(QgsProject.instance().homePath() or Path.home())
