"""Everything behind the dock's pages, put together and taken apart in one place."""

from __future__ import annotations

from qgis.core import QgsGeometry
from qgis.gui import QgisInterface, QgsMapTool
from qgis.PyQt import sip

from .canvas.click_tool import ClickTool
from .canvas.compare import Comparison
from .canvas.tools import PickTool, PolygonTool, rubber_band
from .session import styles
from .session.activity import Activity
from .session.area import DRAWN, SELECTED, chosen_area
from .session.detection import Detection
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
        self.detection = Detection(self.activity)
        self.preview = Preview(session)
        self.review = Review(session)
        self.comparison = Comparison(canvas, session)
        self.click_tool = ClickTool(canvas, session, self.preview)
        self.complete_tool = PolygonTool(canvas, session, styles.COMPLETE)
        self.area_tool = PolygonTool(canvas, session, styles.RUN_AREA)
        self.pick_tool = PickTool(canvas, session)
        self.area_band = rubber_band(canvas, styles.RUN_AREA, 0)
        self.review_band = rubber_band(canvas, "white", 0)
        self.tools = (self.click_tool, self.complete_tool, self.area_tool, self.pick_tool)
        session.closing.connect(self.activity.cancel)
        session.closing.connect(self.detection.stop)
        session.changed.connect(self._show_area)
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
                area = self.area()
                if pair.choices.where == SELECTED:
                    protect_input(pair, self.iface.activeLayer())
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
        bands = (self.click_tool.band, self.complete_tool.band, self.area_tool.band, self.area_band, self.review_band)
        for item in (*self.tools, *bands):
            sip.delete(item)

    def _show_area(self) -> None:
        pair = self.session.pair
        if pair and pair.choices.where == DRAWN:
            self.area_band.setToGeometry(QgsGeometry.fromWkt(pair.choices.polygon), pair.crs)
        else:
            self.area_band.setToGeometry(QgsGeometry())
