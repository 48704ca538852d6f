"""Clicking examples, and the button that finds the rest."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from qgis.core import Qgis, QgsGeometry, QgsProject, QgsSymbolLayerUtils, QgsVectorLayer
from qgis.gui import QgsMapTool
from qgis.PyQt.QtCore import QSize, Qt
from qgis.PyQt.QtWidgets import QCheckBox, QFileDialog, QMenu

from ..canvas.click_tool import CHANGED, ERASE, UNCHANGED
from ..session.sources import import_marks
from ..session.styles import click_symbol
from ..work.geopackage import Row
from ..work.schema import COMPLETE_AREAS
from ..workbench import Workbench
from .page import Page, Shortcuts
from .run_panel import RunPanel
from .widgets import button, key_table, label, row, rule, toggle

_CLICKS_BEFORE_WARMING = 5  # by then a run is likely enough to load its libraries ahead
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
        }
        for mode in (CHANGED, UNCHANGED):
            self.modes[mode].setIcon(
                QgsSymbolLayerUtils.symbolPreviewIcon(click_symbol(mode == CHANGED), QSize(16, 16))
            )
        self.complete = toggle("", self._draw_complete, "Draw an area in which you have clicked every change (4)")
        self.importer = button("Import…", self._offer_imports, "Use existing points or polygons as clicks")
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
            **{str(number): partial(self._set_mode, mode) for number, mode in enumerate(self.modes, 1)},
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
            if counts.changed >= _CLICKS_BEFORE_WARMING:
                self.bench.detection.warm()
        self.run.refresh()
        self._show_tool()

    def _show_tool(self) -> None:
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
        if tool.mode == UNCHANGED:
            return "Click what looks different but is not a change you want: shadows, cars, crops."
        return "Click things that changed. About 20 varied examples are enough."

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

    def _draw_complete(self) -> None:
        self.bench.use(self.bench.complete_tool)
        self._show_tool()

    def _add_complete(self, polygon: QgsGeometry) -> None:
        if pair := self.bench.session.pair:
            pair.step(lambda edit: edit.add(COMPLETE_AREAS, Row(polygon)))
        self._set_mode(CHANGED)

    def _offer_imports(self) -> None:
        menu = QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        pair = self.bench.session.pair
        for layer in QgsProject.instance().mapLayers().values():
            shaped = isinstance(layer, QgsVectorLayer) and layer.geometryType() != Qgis.GeometryType.Line
            if shaped and layer.isSpatial() and pair and not pair.layers.holds(layer):
                selected = f" ({layer.selectedFeatureCount():,} selected)" if layer.selectedFeatureCount() else ""
                menu.addAction(layer.name().replace("&", "&&") + selected, partial(self._import, layer))
        menu.addSeparator()
        menu.addAction("From a file…", self._import_file)
        menu.popup(self.importer.mapToGlobal(self.importer.rect().bottomLeft()))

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
