"""Choosing the two dates."""

from __future__ import annotations

from functools import partial

from qgis.core import Qgis, QgsGeometry, QgsRasterLayer
from qgis.gui import QgsDoubleSpinBox, QgsExtentWidget, QgsMapLayerComboBox, QgsMapTool
from qgis.PyQt.QtCore import QSignalBlocker, QUrl, pyqtSignal
from qgis.PyQt.QtGui import QDesktopServices
from qgis.PyQt.QtWidgets import QFileDialog, QFormLayout, QWidget

from ..backend.errors import InputError
from ..backend.inputs import Region, needs_region, suggested_region
from ..session.sources import open_sample, raster_layer
from ..work import marks
from ..workbench import Workbench
from .page import Page
from .widgets import button, column, icon_button, label, narrow, row, rule


class RegionForm(QWidget):
    """The extent and pixel size at which web layers are read."""

    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self.extent = QgsExtentWidget()
        self.extent.setMapCanvas(bench.canvas, False)
        self.pixel_size = QgsDoubleSpinBox()
        self.pixel_size.setDecimals(3)
        self.pixel_size.setRange(0.01, 10_000)
        self.pixel_size.setSuffix(" m")
        self.pixel_size.setShowClearButton(False)
        self.grid_size = label()
        form = QFormLayout()
        form.addRow("Extent", self.extent)
        form.addRow("Pixel size", self.pixel_size)
        self.setLayout(
            column(label("A web layer is fetched for this extent, at this pixel size."), form, self.grid_size)
        )

    def region(self) -> Region:
        return Region(self.extent.outputExtent(), self.extent.outputCrs(), self.pixel_size.value())

    def set_region(self, region: Region) -> None:
        self.extent.setOutputCrs(region.crs)
        self.extent.setOutputExtentFromUser(region.extent, region.crs)
        self.pixel_size.setValue(region.pixel_size)

    def show_size(self, layer: QgsRasterLayer) -> None:
        try:
            grid = self.region().grid(layer)
            self.grid_size.setText(f"That is {grid.columns:,} by {grid.rows:,} pixels.")
        except InputError as error:
            self.grid_size.setText(str(error))


class ImagesPage(Page):
    opened = pyqtSignal()

    def __init__(self, bench: Workbench) -> None:
        super().__init__(bench)
        self.before, self.after = QgsMapLayerComboBox(), QgsMapLayerComboBox()
        form = QFormLayout()
        for name, box in (("Before", self.before), ("After", self.after)):
            narrow(box).setFilters(Qgis.LayerFilter.RasterLayer)
            box.setAllowEmptyLayer(True, "Choose an image")
            box.setLayer(None)
            box.layerChanged.connect(self._chosen)
            browse = icon_button("/mActionFileOpen.svg", partial(self._browse, box), "Open an image file")
            form.addRow(name, row(box, browse))
        self.web = RegionForm(bench)
        self.web.hide()
        self.web.extent.extentChanged.connect(self._resize)
        self.web.pixel_size.valueChanged.connect(self._resize)
        self.start = button("Start clicking", self._start, role="primary")
        self.sample = button("Open the sample", self._open_sample, "A synthetic town on two dates")
        self.kept = QWidget()
        self.clear = button("Start over", self._clear, "Remove all clicks and polygons. Undo brings them back.")
        self.kept.setLayout(
            column(
                rule(),
                label("Your work on these images is saved as you go."),
                row(button("Show its folder", self._show_folder), self.clear),
            )
        )
        self.arrange(
            label("Find what changed between two images", "title"),
            label("Click a few changes of the kind you want. ClickChange finds the rest and draws them as polygons."),
            form,
            self.web,
            self.start,
            row(label("No images at hand?"), self.sample),
            None,
            self.kept,
        )
        bench.session.switched.connect(self._follow_session)

    def tool(self) -> QgsMapTool | None:
        return None

    def refresh(self) -> None:
        idle, pair = not self.bench.activity.busy, self.bench.session.pair
        for widget in (self.before, self.after, self.web, self.sample, self.clear):
            widget.setEnabled(idle)
        self.start.setEnabled(idle and self._layers() is not None)
        self.kept.setVisible(pair is not None)

    def _layers(self) -> tuple[QgsRasterLayer, QgsRasterLayer] | None:
        before, after = self.before.currentLayer(), self.after.currentLayer()
        return None if before is None or after is None else (before, after)

    def _web_layer(self) -> QgsRasterLayer | None:
        return next((layer for layer in self._layers() or () if layer.isValid() and needs_region(layer)), None)

    def _browse(self, box: QgsMapLayerComboBox) -> None:
        path, _ = QFileDialog.getOpenFileName(self, "Open an image")
        if path:
            with self.bench.notices.reporting():
                box.setLayer(raster_layer(path))

    def _chosen(self) -> None:
        pair, layers = self.bench.session.pair, self._layers()
        if pair and layers != (pair.before, pair.after):
            self.bench.session.close()
        self.web.setVisible(self._web_layer() is not None)
        if layers and self._web_layer() is not None and all(layer.isValid() for layer in layers):
            gridded = next((layer for layer in layers if not needs_region(layer)), None)
            canvas = self.bench.canvas
            view = (canvas.extent(), canvas.mapSettings().destinationCrs())
            place = view if gridded is None else (gridded.extent(), gridded.crs())
            self.web.set_region(suggested_region(*layers, *place))
            self._resize()
        self.refresh()

    def _resize(self) -> None:
        if (layer := self._web_layer()) is not None:
            self.web.show_size(layer)

    def _follow_session(self) -> None:
        if pair := self.bench.session.pair:
            for box, layer in ((self.before, pair.before), (self.after, pair.after)):
                with QSignalBlocker(box):
                    box.setLayer(layer)
            self.web.setVisible(pair.region is not None)
            if pair.region:
                self.web.set_region(pair.region)

    def _start(self) -> None:
        layers, session = self._layers(), self.bench.session
        if layers is None:
            return
        region = self.web.region() if self._web_layer() is not None else None
        if session.pair is None or session.pair.region != region:
            session.open(*layers, region)
        if session.pair:
            self._arrive(always_zoom=False)

    def _open_sample(self) -> None:
        with self.bench.notices.reporting():
            open_sample(self.bench.session, self.bench.activity, lambda: self._arrive(always_zoom=True))

    def _arrive(self, always_zoom: bool) -> None:
        canvas, pair = self.bench.canvas, self.bench.session.pair
        if pair:
            with self.bench.notices.reporting():
                ground, view = self.bench.on_map(pair.footprint), QgsGeometry.fromRect(canvas.extent())
                if always_zoom or ground.intersection(view).area() <= 0.1 * view.area():
                    canvas.setExtent(ground.boundingBox())
                    canvas.refresh()
        self.opened.emit()

    def _clear(self) -> None:
        def cleared(anything: bool) -> None:
            if anything:
                self.bench.notices.say("All clicks and polygons were removed.", ("Undo", self.bench.review.undo))

        if pair := self.bench.session.pair:
            pair.long_step("Removing everything", marks.clear, cleared)

    def _show_folder(self) -> None:
        if pair := self.bench.session.pair:
            QDesktopServices.openUrl(QUrl.fromLocalFile(str(pair.work.folder)))
