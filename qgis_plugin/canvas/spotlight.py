"""Points out the place under review on the main map."""

from __future__ import annotations

from qgis.core import QgsGeometry

from ..work.geometry import reproject
from .tools import Tool, rubber_band


class Spotlight:
    """Places are in the work's CRS."""

    def __init__(self, tool: Tool) -> None:
        self._tool, self._canvas = tool, tool.canvas()
        self._place: QgsGeometry | None = None
        self.band = rubber_band(self._canvas, "white", 0)

    def show(self, place: QgsGeometry | None) -> None:
        """A ring around it, a few screen pixels clear."""
        self._place, pair = place, self._tool.session.pair
        if place is None or pair is None:
            self.band.setToGeometry(QgsGeometry())
        else:
            gap = self._tool.reach(self._canvas.center()) * (0.6 if place.area() else 1.4)
            self.band.setToGeometry(place.buffer(gap, 6), pair.crs)

    def bring_into_view(self, place: QgsGeometry) -> None:
        """The map stands still unless the place is out of sight, or the images are too far off to make it out."""
        canvas, pair = self._canvas, self._tool.session.pair
        if pair is None:
            return
        around = place.centroid().buffer(pair.pixel_size * canvas.height() / 2, 4)
        crs, view = canvas.mapSettings().destinationCrs(), canvas.extent()
        box, sharp = (reproject(shape, pair.crs, crs).boundingBox() for shape in (place, around))
        speck = max(box.width(), box.height()) < view.height() / 100 and view.height() > 3 * sharp.height()
        if speck or box.width() > view.width() or box.height() > view.height():
            sharp.combineExtentWith(box.scaled(1.2))
            canvas.setExtent(sharp)
        elif not view.scaled(0.9).contains(box):
            canvas.setCenter(box.center())
        else:
            return
        self.show(self._place)
        canvas.refresh()
