"""Everything behind the dock's pages, put together and taken apart in one place."""

from __future__ import annotations

from qgis.core import QgsGeometry
from qgis.gui import QgisInterface, QgsMapTool
from qgis.PyQt import sip

from .canvas.click_tool import ClickTool
from .canvas.compare import Comparison
from .canvas.spotlight import Spotlight
from .canvas.tools import PickTool, PolygonTool, rubber_band
from .session import styles
from .session.activity import Activity
from .session.area import DRAWN, SELECTED, chosen_area
from .session.captions import Captions
from .session.detection import Detection
from .session.estimate import SUGGEST
from .session.outputs import protect_input
from .session.preview import Preview
from .session.review import Review
from .session.session import Session
from .work.geometry import reproject


class Workbench:
    def __init__(self, iface: QgisInterface) -> None:
        self.iface = iface
        self.canvas = canvas = iface.mapCanvas()
        self.session = session = Session()
        self.notices = session.notices
        self.activity = Activity(session.notices)
        self.detection = Detection(self.activity, session.notices)
        self.preview = Preview(session)
        self.review = Review(session)
        self.captions = Captions(session)
        self.comparison = Comparison(canvas, session)
        self.click_tool = ClickTool(canvas, session, self.preview)
        self.complete_tool = PolygonTool(canvas, session, styles.COMPLETE)
        self.area_tool = PolygonTool(canvas, session, styles.RUN_AREA)
        self.pick_tool = PickTool(canvas, session)
        self.area_band = rubber_band(canvas, styles.RUN_AREA, 0)
        self.spotlight = Spotlight(self.pick_tool)
        self.tools = (self.click_tool, self.complete_tool, self.area_tool, self.pick_tool)
        session.closing.connect(self.activity.cancel)
        session.closing.connect(self.detection.stop)
        session.changed.connect(self._show_area)
        self.detection.redrawn.connect(self.captions.forget)  # they say where in the searched ground a polygon lies
        self.detection.redrawn.connect(self.review.restart)

    @property
    def has_the_map(self) -> bool:
        return self.canvas.mapTool() in self.tools

    def use(self, tool: QgsMapTool | None) -> None:
        """None gives the map back to QGIS."""
        if tool is not None:
            self.canvas.setMapTool(tool)
        elif self.has_the_map:
            self.canvas.unsetMapTool(self.canvas.mapTool())
            self.iface.actionPan().trigger()

    def area(self) -> QgsGeometry | None:
        pair = self.session.pair
        return chosen_area(pair, self.pick_tool.view(), self.iface.activeLayer()) if pair else None

    def run(self, kind: str) -> None:
        pair = self.session.pair
        if pair and not self.activity.busy:
            self.notices.clear()
            with self.notices.reporting():
                pair.prepare_to_write()
                area = self.area()
                if pair.choices.where == SELECTED:
                    protect_input(pair, self.iface.activeLayer())
                if kind == SUGGEST:
                    self.detection.suggest(pair, area)
                else:
                    self.detection.run(pair, kind, area)

    def on_map(self, geometry: QgsGeometry) -> QgsGeometry:
        """From the work's CRS to the map's."""
        crs = self.canvas.mapSettings().destinationCrs()
        return reproject(geometry, self.session.pair.crs if self.session.pair else crs, crs)

    def shut_down(self) -> None:
        self.use(None)
        self.activity.shut_down()
        self.preview.shut_down()
        self.session.shut_down()
        self.comparison.shut_down()
        bands = [owner.band for owner in (self.click_tool, self.complete_tool, self.area_tool, self.spotlight)]
        for item in (*self.tools, *bands, self.area_band):
            sip.delete(item)

    def _show_area(self) -> None:
        pair = self.session.pair
        if pair and pair.choices.where == DRAWN:
            self.area_band.setToGeometry(QgsGeometry.fromWkt(pair.choices.polygon), pair.crs)
        else:
            self.area_band.setToGeometry(QgsGeometry())
