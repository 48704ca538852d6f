"""The order in which polygons or suggestions are reviewed."""

from __future__ import annotations

from dataclasses import dataclass

from qgis.core import QgsGeometry

from .geopackage import Row, Table
from .schema import CHANGES, IS_UNREVIEWED, SUGGESTIONS
from .store import Work

LEAST_SURE, MOST_SURE = "confidence", "confidence DESC"
LARGEST, SMALLEST = "ST_Area(geom) DESC", "ST_Area(geom)"


@dataclass(frozen=True)
class Selection:
    """Which places to go through. `status` is one of the schema's conditions, or None for the suggestions."""

    status: str | None = IS_UNREVIEWED
    order: str = LEAST_SURE
    confidence: tuple[float, float] = (0.0, 1.0)
    min_area: float = 0.0

    @property
    def table(self) -> Table:
        return SUGGESTIONS if self.status is None else CHANGES

    @property
    def condition(self) -> str:
        if self.status is None:
            return "1"
        low, high = self.confidence
        return (
            f"{self.status} AND ROUND(IFNULL(confidence, 1), 2) BETWEEN {low:f} AND {high:f} "
            f"AND IFNULL(area_m2, {self.min_area:f}) >= {self.min_area:f}"
        )


class Queue:
    """A list fixed when it is made, so that stepping back shows what was just judged."""

    def __init__(self, work: Work, selection: Selection) -> None:
        self._work = work
        self.selection = selection
        self.position = 0
        order = "fid" if selection.status is None else selection.order
        # Built from this module's constants and numbers alone. One string is far quicker to fetch than many rows.
        ordered = f"SELECT fid FROM {selection.table.name} WHERE {selection.condition} ORDER BY {order}"  # nosec B608
        with work.reading() as database:
            ((fids,),) = database.query(f"SELECT GROUP_CONCAT(fid) FROM ({ordered})")  # nosec B608
        self.fids = [int(fid) for fid in str(fids).split(",")] if fids else []

    def current(self) -> Row | None:
        """None once the end is passed. Places that no longer exist, such as answered suggestions, are passed over."""
        while self.position < len(self.fids):
            if rows := self._work.rows(self.selection.table, f"fid = {self.fids[self.position]}"):
                return rows[0]
            self.position += 1
        return None

    def forward(self) -> None:
        self.position = min(self.position + 1, len(self.fids))

    def back(self) -> None:
        self.position = max(self.position - 1, 0)
        while self.position and not self._work.rows(self.selection.table, f"fid = {self.fids[self.position]}"):
            self.position -= 1

    def go_to(self, fid: int) -> None:
        """A place that is not in the list joins it here."""
        if fid not in self.fids:
            self.fids.insert(self.position, fid)
        self.position = self.fids.index(fid)

    def pick(self, around: QgsGeometry) -> bool:
        rows = self._work.rows(self.selection.table, touching=around)
        if rows:
            self.go_to(min(rows, key=lambda row: row.geometry.area()).fid or 0)
        return bool(rows)
