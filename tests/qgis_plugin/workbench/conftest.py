"""A small QGIS window with the plugin in it, and an analyst who works it with mouse and keyboard events."""

import shutil
import threading
import time
from pathlib import Path

import pytest
from clickchange_qgis import classFactory
from clickchange_qgis.session.sources import raster_layer
from clickchange_qgis.work.geometry import reproject
from qgis.core import QgsCoordinateReferenceSystem, QgsProject, QgsSettings, QgsVectorLayer
from qgis.gui import QgsLayerTreeMapCanvasBridge, QgsMapCanvas
from qgis.PyQt import sip
from qgis.PyQt.QtCore import QEvent, QPoint, QPointF, Qt, QTimer
from qgis.PyQt.QtGui import QMouseEvent
from qgis.PyQt.QtTest import QTest
from qgis.PyQt.QtWidgets import QAction, QApplication, QFileDialog, QInputDialog, QMainWindow

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


class Window(QMainWindow):
    """The part of QgisInterface that the plugin uses."""

    def __init__(self):
        super().__init__()
        self.canvas = QgsMapCanvas()
        self.canvas.setProject(QgsProject.instance())
        self.setCentralWidget(self.canvas)
        self.bridge = QgsLayerTreeMapCanvasBridge(QgsProject.instance().layerTreeRoot(), self.canvas, self)
        self.bridge.setAutoSetupOnFirstLayer(False)
        self.canvas.setDestinationCrs(QgsCoordinateReferenceSystem("EPSG:3857"))  # that of no layer in these tests
        self.menu, self.toolbar = self.menuBar().addMenu("Raster"), self.addToolBar("Plugins")
        self.addToolBarIcon, self.removeToolBarIcon = self.toolbar.addAction, self.toolbar.removeAction
        self.pan, self.active = QAction(), None
        self.resize(1100, 700)
        self.show()

    def mainWindow(self):
        return self

    def mapCanvas(self):
        return self.canvas

    def rasterMenu(self):
        return self.menu

    def actionPan(self):
        return self.pan

    def activeLayer(self):
        return self.active


class StallMeter:
    """The longest gap between the ticks of a timer, less the time for which the machine kept this process waiting.

    Computing and blocking on the main thread both count; other programs' load does not.
    """

    def __init__(self):
        self.worst = 0.0
        self._last = time.monotonic(), self._waits()
        self.timer = QTimer()
        self.timer.timeout.connect(self.tick)
        self.timer.start(5)

    def _waits(self):
        """Seconds spent waiting for a core, by Python thread: the main one waits for the others through the GIL."""
        waits = {}
        for thread in threading.enumerate():
            try:
                text = Path(f"/proc/self/task/{thread.native_id}/schedstat").read_text()
                waits[thread.native_id] = int(text.split()[1]) / 1e9
            except OSError:  # the thread has just ended
                continue
        return waits

    def tick(self):
        (then, before), self._last = self._last, (time.monotonic(), self._waits())
        now, after = self._last
        self.worst = max(self.worst, now - then - sum(wait - before.get(key, 0) for key, wait in after.items()))


class Analyst:
    """Places are geometries in the work's CRS."""

    def __init__(self, window, wait_until):
        self.window, self.canvas, self.wait = window, window.canvas, wait_until
        self.plugin = classFactory(window)
        self.load()

    def load(self):
        self.plugin.initGui()
        self.dock, self.bench = self.plugin.dock, self.plugin.dock.bench
        self.wait(self.dock.isUserVisible)

    @property
    def pair(self):
        return self.bench.session.pair

    @property
    def notice(self):
        return self.dock.notice.notice.text if self.dock.notice.notice else ""

    def choose(self, before, after):
        self.turn_to(self.dock.images)
        for box, source in ((self.dock.images.before, before), (self.dock.images.after, after)):
            box.setLayer(raster_layer(source) if isinstance(source, Path) else source)

    def open(self, before, after):
        self.choose(before, after)
        self.press(self.dock.images.start)
        self.wait(lambda: self.pair is None or self.pair.after in self.canvas.layers())

    def turn_to(self, page):
        bar = self.dock.tabs.tabBar()
        QTest.mouseClick(bar, LEFT, PLAIN, bar.tabRect(self.dock.pages.index(page)).center())
        assert self.dock.page is page

    def press(self, widget):
        assert widget.isVisible() and widget.isEnabled()
        QTest.mouseClick(widget, LEFT, PLAIN, QPoint(8, widget.height() // 2))

    def select(self, box, text):
        assert box.isVisible() and box.isEnabled()
        box.setCurrentIndex(next(index for index in range(box.count()) if box.itemText(index).startswith(text)))
        box.activated.emit(box.currentIndex())

    def key(self, key, modifiers=PLAIN):
        QTest.keyClick(self.canvas, key, modifiers)

    def pixel(self, place):
        point = self.canvas.getCoordinateTransform().transform(self.bench.on_map(place).asPoint())
        return QPoint(round(point.x()), round(point.y()))

    def move(self, widget, position, buttons=Qt.MouseButton.NoButton):
        event = QMouseEvent(QEvent.Type.MouseMove, QPointF(position), Qt.MouseButton.NoButton, buttons, PLAIN)
        QApplication.sendEvent(widget, event)

    def hover(self, place):
        self.move(self.canvas.viewport(), self.pixel(place))

    def click(self, place, modifiers=PLAIN, button=LEFT):
        QTest.mouseClick(self.canvas.viewport(), button, modifiers, self.pixel(place))

    def drag(self, widget, start, offset):
        QTest.mousePress(widget, LEFT, PLAIN, start)
        self.move(widget, start + offset, LEFT)
        QTest.mouseRelease(widget, LEFT, PLAIN, start + offset)

    def wait_idle(self):
        self.wait(lambda: not (self.bench.activity.busy or (self.pair and self.pair.locked)), 900)
        assert not (self.dock.notice.notice and self.dock.notice.notice.problem), self.notice

    def longest_stall(self, action, *arguments):
        """In seconds, from the action until all that it started is done."""
        meter = StallMeter()
        action(*arguments)
        self.wait_idle()
        meter.tick()
        meter.timer.stop()
        return meter.worst


@pytest.fixture
def analyst(wait_until):
    """Without the outline under the cursor, which a test that wants it switches on."""
    QgsSettings().setValue("clickchange/steps", 20)
    window = Window()
    analyst = Analyst(window, wait_until)
    analyst.dock.clicks.outlining.setChecked(False)
    yield analyst
    analyst.plugin.unload()
    QgsProject.instance().clear()
    sip.delete(window)


@pytest.fixture
def reply(monkeypatch):
    """`reply(dialog, *answers)` stands in for one of Qt's ready-made dialogs, each answer once and in turn."""

    def patch(dialog, *answers):
        if dialog.endswith("FileName"):
            owner, replies = QFileDialog, [(str(path), "") for path in answers]
        else:
            owner, replies = QInputDialog, [(value, True) for value in answers]
        monkeypatch.setattr(owner, dialog, lambda *_, **__: replies.pop(0))

    return patch


@pytest.fixture
def images(town, folder):
    """Copies of the town's two dates, under an awkward path."""
    return tuple(Path(shutil.copy(path, folder)) for path in (town.before, town.after))


@pytest.fixture
def houses(town):
    """A point on each of some houses that changed."""
    layer, crs = QgsVectorLayer(str(town.clicks)), QgsCoordinateReferenceSystem("EPSG:32633")
    return [reproject(feature.geometry(), layer.crs(), crs) for feature in layer.getFeatures()]
