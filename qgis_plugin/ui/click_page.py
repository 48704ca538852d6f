"""Clicking examples, and the button that finds the rest."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from qgis.core import Qgis, QgsGeometry, QgsProject, QgsSymbolLayerUtils, QgsVectorLayer
from qgis.gui import QgsMapTool
from qgis.PyQt.QtCore import QSize, Qt
from qgis.PyQt.QtWidgets import QCheckBox, QFileDialog

from ..canvas.click_tool import CHANGED, ERASE, RELABEL, UNCHANGED
from ..session.estimate import SUGGEST
from ..session.sources import import_marks
from ..session.styles import click_symbol
from ..work.classes import Transition
from ..work.geopackage import Row
from ..work.schema import COMPLETE_AREAS
from ..workbench import Workbench
from .class_picker import ClassPicker
from .page import Page, Shortcuts
from .run_panel import RunPanel
from .widgets import button, key_table, label, menu_text, menu_under, row, rule, toggle

_KEYS = (
    ("F", "Flicker between the dates"),
    ("C", "Next outline"),
    ("Shift+click", "Grow the nearest outline"),
    ("Ctrl+click", "Trim it"),
)
_CORNERS = "Click the corners, then right-click."


class ClickPage(Page):
    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self._tool = bench.click_tool
        self.modes = {
            CHANGED: toggle("", partial(self._set_mode, CHANGED), "Click things that changed (1)", "large"),
            UNCHANGED: toggle("", partial(self._set_mode, UNCHANGED), "Click things that are no change (2)", "large"),
            ERASE: toggle("Erase", partial(self._set_mode, ERASE), "Remove clicks, outlines and areas (3)"),
            RELABEL: toggle("Relabel", partial(self._set_mode, RELABEL), "Give these classes to earlier clicks (5)"),
        }
        for mode in (CHANGED, UNCHANGED):
            self.modes[mode].setIcon(
                QgsSymbolLayerUtils.symbolPreviewIcon(click_symbol(mode == CHANGED), QSize(16, 16))
            )
        self.complete = toggle("", self._draw_complete, "Draw an area in which you have clicked every change (4)")
        self.importer = button("Import…", self._offer_imports, "Use existing points or polygons as clicks")
        tip = "Go through likely changes, found without any clicks. Each one that you accept is a click."
        self.suggest = button("Suggest changes", partial(bench.run, SUGGEST), tip)
        self.naming = toggle("From and to", self._show_tool, "Say what each change was before, and what it is now")
        self.modes[RELABEL].hide()
        self.classes = ClassPicker(bench)
        self.classes.chosen.connect(self._choose_classes)
        self.outlining = QCheckBox("Show the outline under the cursor")
        self.outlining.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.outlining.setToolTip("Without it, clicks are plain points, which the run outlines (O)")
        self.outlining.setChecked(self._tool.outlining)
        self.outlining.toggled.connect(self._tool.set_outlining)
        self.hint, self.status, self.keys = label(), label(role="aside"), key_table(_KEYS)
        self.run = RunPanel(bench)
        self.arrange(
            row(self.modes[CHANGED], self.modes[UNCHANGED]),
            row(self.modes[ERASE], self.complete, self.importer),
            row(self.suggest, self.naming, self.modes[RELABEL]),
            self.classes,
            self.hint,
            self.outlining,
            self.status,
            self.keys,
            None,
            rule(),
            self.run,
        )
        bench.complete_tool.drawn.connect(self._add_complete)
        for signal in (self._tool.changed, bench.preview.changed, bench.canvas.mapToolSet):
            signal.connect(self._show_tool)

    def tool(self) -> QgsMapTool:
        return self._tool

    def shortcuts(self) -> Shortcuts:
        return {
            **{key: widget.click for key, widget in zip("1235", self.modes.values())},
            "4": self._draw_complete,
            "C": self._tool.cycle,
            "O": self.outlining.toggle,
            "Del": self._tool.erase_at_cursor,
        }

    def refresh(self) -> None:
        if pair := self.bench.session.pair:
            counts = pair.counts
            self.modes[CHANGED].setText(f"Changed  {counts.changed:,}")
            self.modes[UNCHANGED].setText(f"Not changed  {counts.unchanged:,}")
            self.complete.setText(f"Complete area  {counts.complete_areas or ''}".strip())
            self.suggest.setEnabled(not self.bench.activity.busy)
            self.classes.present(pair.classes, pair.transition)
            self.bench.detection.warm(pair)
        self.run.refresh()
        self._show_tool()

    def _show_tool(self) -> None:
        pair = self.bench.session.pair
        named = pair is not None and bool(pair.classes)  # then they stay in sight, as every click gets them
        self.naming.setVisible(not named)
        self.classes.setVisible(named or self.naming.isChecked())
        self.modes[RELABEL].setVisible(named)
        self.modes[RELABEL].setEnabled(named)
        for mode, widget in self.modes.items():
            widget.setChecked(self._tool.isActive() and self._tool.mode == mode)
        self.complete.setChecked(self.bench.complete_tool.isActive())
        self.hint.setText(self._advice())
        marking = self._tool.isActive() and self._tool.mode == CHANGED
        for widget in (self.outlining, self.status, self.keys):
            widget.setVisible(marking)
        self.status.setText(self._outline_status() if self._tool.outlining else " ")

    def _advice(self) -> str:
        tool, pair = self._tool, self.bench.session.pair
        if self.bench.complete_tool.isActive():
            return f"Draw an area where you have clicked every change; the rest of it counts as unchanged. {_CORNERS}"
        if self.bench.area_tool.isActive():
            return f"Draw the area to search. {_CORNERS}"
        if pair is None or not tool.isActive():
            return "Press Changed to go on clicking."
        if tool.mode == ERASE:
            return "Click a point, an outline or the edge of an area to remove it."
        if tool.mode == RELABEL:
            return "Click an earlier click, or a polygon, to give it these classes."
        if tool.mode == UNCHANGED:
            return "Click what looks different but is not a change you want: shadows, cars, crops."
        if pair.classes or self.naming.isChecked():
            return "Choose a from and a to, then click changes of that kind: a few of each."
        return "Zoom in and click things that changed. About 20 varied examples are enough."

    def _outline_status(self) -> str:
        tool = self._tool
        if tool.shown:
            return f"Outline {tool.choice + 1} of {len(tool.candidates)}, seen in {tool.shown.date.title()}"
        if tool.candidates:
            return "The point alone, with no outline"
        return "Preparing this view; you can click already" if self.bench.preview.working else " "

    def _set_mode(self, mode: str) -> None:
        self.bench.use(self._tool)
        self._tool.set_mode(mode)

    def _choose_classes(self, transition: Transition) -> None:
        if pair := self.bench.session.pair:
            pair.choose(**transition._asdict())

    def _draw_complete(self) -> None:
        self.bench.use(self.bench.complete_tool)
        self._show_tool()

    def _add_complete(self, polygon: QgsGeometry) -> None:
        if pair := self.bench.session.pair:
            pair.step(lambda edit: edit.add(COMPLETE_AREAS, Row(polygon)))
        self._set_mode(CHANGED)

    def _offer_imports(self) -> None:
        pair = self.bench.session.pair
        with menu_under(self.importer) as menu:
            for layer in QgsProject.instance().mapLayers().values():
                shaped = isinstance(layer, QgsVectorLayer) and layer.geometryType() != Qgis.GeometryType.Line
                if shaped and layer.isSpatial() and pair and not pair.layers.holds(layer):
                    selected = f" ({layer.selectedFeatureCount():,} selected)" if layer.selectedFeatureCount() else ""
                    menu.addAction(menu_text(layer.name()) + selected, partial(self._import, layer))
            menu.addSeparator()
            menu.addAction("From a file…", self._import_file)

    def _import_file(self) -> None:
        path, _ = QFileDialog.getOpenFileName(self, "Import points or polygons")
        if not path:
            return
        layer = QgsVectorLayer(path, Path(path).name, "ogr")
        if layer.isValid() and len(layer.dataProvider().subLayers()) > 1:
            self.bench.notices.complain(f"{layer.name()} has several layers; add one to the project and import that.")
        else:
            self._import(layer)

    def _import(self, layer: QgsVectorLayer) -> None:
        if pair := self.bench.session.pair:
            import_marks(pair, layer, self.bench.notices)
