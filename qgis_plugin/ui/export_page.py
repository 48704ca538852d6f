"""Saving the polygons, the report and the model."""

from __future__ import annotations

from pathlib import Path

from qgis.PyQt.QtWidgets import QFileDialog, QFormLayout, QRadioButton

from ..session.choices import LEARNED, MEASURED, NO_CAPTIONS
from ..session.models import copy_model
from ..session.outputs import check_export, start_export
from ..work.export import replaced_by_export
from ..workbench import Workbench
from .page import Page
from .report_panel import ReportPanel
from .saving import confirm, save_path
from .widgets import NETWORK_FILES, button, combo, label, rule

_FORMATS = {"GeoPackage (*.gpkg)": ".gpkg", "Shapefile (*.shp)": ".shp"}
_CAPTIONS = (("Measured facts", MEASURED), ("From a captioner…", LEARNED), ("None", NO_CAPTIONS))


class ExportPage(Page):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.kept, self.accepted = QRadioButton(), QRadioButton()
        for choice in (self.kept, self.accepted):
            choice.clicked.connect(self._choose)
        self.captions = combo(_CAPTIONS, self._choose_captions)
        self.captions.setToolTip("A sentence for each polygon, shown in Review and exported as the field “caption”")
        form = QFormLayout()
        form.addRow("Captions", self.captions)
        tip = "To a GeoPackage, whose other layers are kept, or to a Shapefile"
        self.export = button("Export…", self._export, tip, "primary")
        self.report = ReportPanel(bench)
        self.save_model = button("Save the model…", self._save_model)
        self.arrange(
            *(label("Polygons", "title"), self.kept, self.accepted, form, self.export, rule()),
            *(self.report, rule(), label("Model", "title")),
            label("A saved model finds the same kind of change in other images, without new clicks."),
            self.save_model,
            None,
        )

    def refresh(self) -> None:
        if pair := self.bench.session.pair:
            choices = pair.choices
            self.kept.setText(f"All but the rejected ({pair.counts.kept:,})")
            self.accepted.setText(f"Only the accepted and edited ({pair.counts.accepted:,})")
            (self.accepted if choices.only_accepted else self.kept).setChecked(True)
            self.captions.setItemText(
                1, Path(choices.captioner).name if choices.captions == LEARNED else _CAPTIONS[1][0]
            )
            self.captions.setCurrentIndex(self.captions.findData(choices.captions))
            self.export.setEnabled(not self.bench.activity.busy)
            self.save_model.setEnabled(pair.run is not None and not pair.locked)
            self.report.refresh()

    def _choose(self) -> None:
        if pair := self.bench.session.pair:
            pair.choose(only_accepted=self.accepted.isChecked())

    def _choose_captions(self) -> None:
        pair, kind = self.bench.session.pair, self.captions.currentData()
        if pair and kind != LEARNED:
            pair.choose(captions=kind)
        elif pair and (
            path := QFileDialog.getOpenFileName(self, "Captioner", pair.choices.captioner, NETWORK_FILES)[0]
        ):
            pair.choose(captions=kind, captioner=path)
        self.refresh()

    def _export(self) -> None:
        last = self.bench.session.pair.choices.export_path if self.bench.session.pair else ""
        path, pair = save_path(self, "Export", last or "changes.gpkg", _FORMATS), self.bench.session.pair
        if path is None or pair is None:
            return
        with self.bench.notices.reporting():
            check_export(pair, path)
            replaced = replaced_by_export(path)
            if not replaced or confirm(self, f"Replace {replaced}?"):
                start_export(pair, path, self.bench.activity, self.bench.notices)

    def _save_model(self) -> None:
        path = save_path(self, "Save the model", "model.safetensors", {NETWORK_FILES: ".safetensors"})
        if path is None or (path.exists() and not confirm(self, f"Replace {path.name}?")):
            return
        if (pair := self.bench.session.pair) and pair.run:
            with self.bench.notices.reporting():
                copy_model(pair.work.folder / pair.run.model, path)
                self.bench.notices.say(f"Saved the model as {path.name}.")
