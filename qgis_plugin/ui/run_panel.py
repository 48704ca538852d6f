"""Where to search, with which model, and how long that will take."""

from __future__ import annotations

from functools import partial
from pathlib import Path

from qgis.core import QgsGeometry
from qgis.PyQt.QtCore import Qt
from qgis.PyQt.QtWidgets import QFileDialog, QFormLayout, QWidget

from ..backend.errors import InputError
from ..session.area import DRAWN, EVERYTHING, SELECTED, VIEW
from ..session.choices import BEST, FAST
from ..session.detection import expect
from ..session.estimate import APPLY, IMPROVE, LEARN, Estimate
from ..session.models import quality_of
from ..session.wording import time_in_words
from ..workbench import Workbench
from .run_options import RunOptions
from .widgets import NETWORK_FILES, button, column, combo, icon_button, label, row

IMPROVE_TIP = "Teach the last model your new clicks and answers. Your verdicts and edits stay."
_PLACES = (
    ("Everything", EVERYTHING),
    ("The current view", VIEW),
    ("A polygon that I draw", DRAWN),
    ("The selected polygons", SELECTED),
)
_LEARN, _SAVED, _BROWSE = range(3)


class RunPanel(QWidget):
    def __init__(self, bench: Workbench) -> None:
        super().__init__()
        self._bench = bench
        self.where = combo(_PLACES, self._choose_place)
        self.model = combo((), self._choose_model)
        self.quality = combo((("Fast", FAST), ("Best", BEST)), self._choose_quality)
        self.quality.setToolTip("Best takes longer, and is trained to ignore light, shadow and weather")
        self.more = icon_button("/mActionOptions.svg", self.refresh, "A starting model, an encoder, a surface model")
        self.more.setCheckable(True)
        self.options = RunOptions(bench.session)
        self.find = button("Find changes", self._find, role="primary")
        self.improve = button("Improve", partial(bench.run, IMPROVE), IMPROVE_TIP, "large")
        self.outlook = label()
        self.outlook.setAlignment(Qt.AlignmentFlag.AlignHCenter)
        form = QFormLayout()
        form.addRow("Search", self.where)
        form.addRow("Model", self.model)
        form.addRow("Quality", row(self.quality, self.more))
        buttons = row(self.find, self.improve)
        buttons.setStretch(0, 1)
        self.setLayout(column(form, self.options, buttons, self.outlook))
        bench.area_tool.drawn.connect(self._take_polygon)
        bench.canvas.extentsChanged.connect(self._show_outlook)
        bench.canvas.selectionChanged.connect(self._show_outlook)

    def refresh(self) -> None:
        pair, idle = self._bench.session.pair, not self._bench.activity.busy
        if pair is None:
            return
        self.where.setCurrentIndex(self.where.findData(pair.choices.where))
        self.model.clear()
        self.model.addItem("Learn from my clicks", _LEARN)
        if pair.choices.saved_model:
            self.model.addItem(Path(pair.choices.saved_model).name, _SAVED)
            self.model.setCurrentIndex(1)
        self.model.addItem("Use a saved model…", _BROWSE)
        self.quality.setCurrentIndex(self.quality.findData(pair.choices.quality))
        self.options.present(pair.choices)
        in_use = any(widget.filePath() for widget in self.options.files.values())  # what takes effect stays in sight
        self.options.setVisible(self.more.isChecked() or in_use)
        self.more.setEnabled(not in_use)
        self.find.setEnabled(idle and (pair.counts.teaches or bool(pair.choices.saved_model)))
        self.improve.setVisible(pair.run is not None)
        self.improve.setEnabled(idle and pair.counts.teaches)
        self._show_outlook()

    def _kind(self) -> str:
        return APPLY if self.model.currentData() == _SAVED else LEARN

    def _find(self) -> None:
        self._bench.run(self._kind())

    def _show_outlook(self) -> None:
        pair = self._bench.session.pair
        if pair is None or not self.isVisible():
            return
        self.outlook.setVisible(not self._bench.activity.busy)
        try:
            expected = expect(pair, self._kind(), self._bench.area())
        except InputError as error:
            self.outlook.setText(str(error))
            return
        for index, quality in enumerate((FAST, BEST)):
            seconds = Estimate(LEARN, quality, expected.megapixels).seconds
            time = f", {time_in_words(seconds)}" if expected.kind == LEARN else ""
            self.quality.setItemText(index, quality.title() + time)
        ready = f"Takes {time_in_words(expected.seconds)} for {expected.megapixels:,.1f} megapixels."
        self.outlook.setText(ready if self.find.isEnabled() else "Click at least one change first.")

    def _choose_quality(self) -> None:
        if pair := self._bench.session.pair:
            pair.choose(quality=self.quality.currentData())

    def _choose_place(self) -> None:
        if pair := self._bench.session.pair:
            pair.choose(where=self.where.currentData())
            self._bench.use(self._bench.area_tool if pair.choices.where == DRAWN else self._bench.click_tool)

    def _take_polygon(self, polygon: QgsGeometry) -> None:
        if pair := self._bench.session.pair:
            pair.choose(polygon=polygon.asWkt())
        self._bench.use(self._bench.click_tool)

    def _choose_model(self) -> None:
        pair, choice = self._bench.session.pair, self.model.currentData()
        if pair and choice == _LEARN:
            pair.choose(saved_model="")
        elif pair and choice == _BROWSE:
            path, _ = QFileDialog.getOpenFileName(self, "Use a saved model", pair.choices.saved_model, NETWORK_FILES)
            if path:
                pair.choose(saved_model=path, quality=quality_of(Path(path)))  # so that Improve continues from it
        self.refresh()
