"""The order in which polygons and other places are reviewed."""

from __future__ import annotations

from dataclasses import dataclass

from qgis.core import QgsGeometry

from .geopackage import Row, Table
from .schema import CANDIDATES, CHANGES, CHECKS, IS_UNREVIEWED, SUGGESTIONS
from .store import Work

LEAST_SURE, MOST_SURE = "confidence", "confidence DESC"
LARGEST, SMALLEST = "ST_Area(geom) DESC", "ST_Area(geom)"


@dataclass(frozen=True)
class Selection:
    """Which places to go through. `status` is one of the schema's conditions; only the result's polygons have one."""

    table: Table = CHANGES
    status: str = IS_UNREVIEWED
    order: str = LEAST_SURE
    confidence: tuple[float, float] = (0.0, 1.0)
    min_area: float = 0.0

    @property
    def condition(self) -> str:
        if self.table is not CHANGES:
            return "1"
        low, high = self.confidence
        return (
            f"{self.status} AND ROUND(IFNULL(confidence, 1), 2) BETWEEN {low:f} AND {high:f} "
            f"AND IFNULL(area_m2, {self.min_area:f}) >= {self.min_area:f}"
        )


UNREVIEWED_LIST = Selection()
SUGGESTION_LIST = Selection(SUGGESTIONS, order="fid")
CANDIDATE_LIST = Selection(CANDIDATES, order=MOST_SURE)
CHECK_LIST = Selection(CHECKS, order="fid")  # as drawn, which is at random


class Queue:
    """A list fixed when it is made, so that stepping back shows what was just judged."""

    def __init__(self, work: Work, selection: Selection) -> None:
        self._work = work
        self.selection = selection
        self.position = 0
        self.fids = self._listed(selection.condition, selection.order)
        self.pass_answered()

    def upcoming(self, count: int) -> list[Row]:
        """The present place and those after it."""
        fids = self.fids[self.position : self.position + count]
        return self._work.rows(self.selection.table, f"fid IN ({','.join(map(str, fids))})")

    def pass_answered(self) -> None:
        """The accuracy check goes on at its next open point."""
        if self.selection.table is CHECKS:
            self._pass_all_but("answer IS NULL")

    def current(self) -> Row | None:
        """None once the end is passed. Places that no longer exist, such as answered suggestions, are passed over."""
        rows = self.upcoming(1)
        if not rows and self.position < len(self.fids):
            self._pass_all_but("geom IS NOT NULL")
            rows = self.upcoming(1)
        return rows[0] if rows else None

    def forward(self) -> None:
        self.position = min(self.position + 1, len(self.fids))

    def back(self) -> None:
        existing = self._meeting("geom IS NOT NULL")
        self.position = next((place for place in reversed(range(self.position)) if self.fids[place] in existing), 0)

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

    def _pass_all_but(self, condition: str) -> None:
        wanted, end = self._meeting(condition), len(self.fids)
        self.position = next((place for place in range(self.position, end) if self.fids[place] in wanted), end)

    def _meeting(self, condition: str) -> set[int]:
        return set(self._listed(condition, "fid"))

    def _listed(self, condition: str, order: str) -> list[int]:
        # Built from this module's constants and numbers alone. One string is far quicker to fetch than many rows.
        ordered = f"SELECT fid FROM {self.selection.table.name} WHERE {condition} ORDER BY {order}"  # nosec B608
        with self._work.reading() as database:
            ((fids,),) = database.query(f"SELECT GROUP_CONCAT(fid) FROM ({ordered})")  # nosec B608
        return [int(fid) for fid in str(fids).split(",")] if fids else []
