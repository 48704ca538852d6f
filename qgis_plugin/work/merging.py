"""A new result replaces the unreviewed polygons within the area that it searched, and nothing else."""

from __future__ import annotations

from collections.abc import Iterator

from qgis.core import QgsGeometry

from .geometry import AreaMeter, RowIndex, mended, polygon_parts, valid_polygon
from .geopackage import Database, Row
from .schema import CHANGES, COVERED, ERASED, IS_REVIEWED, IS_UNREVIEWED, NOT_OBSERVED, UNREVIEWED

# Of a new polygon that overlaps reviewed ones, a piece is kept if it is at least this share of the smallest of them,
# and not a mere rim around them.
SMALLEST_PIECE = 0.5
_ROUNDING = 1e-6  # of an area: what is left of it after a run on the same area


def merge_changes(database: Database, found: list[Row], area: QgsGeometry | None, measure: AreaMeter) -> None:
    if area is None:
        database.query("DELETE FROM changes WHERE status = 'unreviewed'")
    else:
        found_index = RowIndex(found)
        for old in database.rows(CHANGES, IS_UNREVIEWED, area):
            database.delete(CHANGES, old)
            for piece in _pieces_outside(old, area, found_index):
                database.put(CHANGES, Row(piece, {**old.values, "area_m2": measure(piece)}))
    standing = database.rows(CHANGES, IS_REVIEWED if area is None else None) + database.rows(ERASED)
    claims = RowIndex(mended(standing))
    for row in found:
        near = (claim.geometry for claim in claims.touching(row.geometry))
        overlapping = [claim for claim in near if claim.intersection(row.geometry).area() > 0]
        if not overlapping:
            database.put(CHANGES, row.having(status=UNREVIEWED))
            continue
        for piece in _unclaimed(row.geometry, overlapping):
            database.put(CHANGES, Row(piece, {**row.values, "status": UNREVIEWED, "area_m2": measure(piece)}))


def _pieces_outside(old: Row, area: QgsGeometry, found: RowIndex) -> Iterator[QgsGeometry]:
    """What a run on `area` has not looked at of an earlier polygon that crosses the area's edge."""
    if not area.contains(old.geometry):
        again = [row.geometry for row in found.touching(old.geometry)]
        inside = old.geometry.intersection(area)
        yield from _unclaimed(old.geometry, [valid_polygon(inside), *again])


def _unclaimed(polygon: QgsGeometry, claims: list[QgsGeometry]) -> list[QgsGeometry]:
    smallest = min(claim.area() for claim in claims)
    rim = 0.15 * smallest**0.5
    rest = polygon.difference(QgsGeometry.unaryUnion(claims))
    return [
        piece
        for piece in polygon_parts(rest)
        if piece.area() >= SMALLEST_PIECE * smallest and not piece.buffer(-rim, 2).isEmpty()
    ]


def merge_unseen(database: Database, unseen: list[Row], area: QgsGeometry | None) -> None:
    earlier = [] if area is None else database.rows(NOT_OBSERVED)
    database.query("DELETE FROM not_observed")
    elsewhere = [row.geometry.difference(area) for row in earlier]
    for piece in polygon_parts(QgsGeometry.unaryUnion([*elsewhere, *(row.geometry for row in unseen)])):
        database.put(NOT_OBSERVED, Row(piece))


def merge_covered(database: Database, covered: list[Row], area: QgsGeometry | None) -> None:
    earlier = [] if area is None else database.rows(COVERED)
    database.query("DELETE FROM covered")
    for row in earlier:
        rest = valid_polygon(row.geometry.difference(area))
        if rest.area() > _ROUNDING * row.geometry.area():
            database.put(COVERED, Row(rest, row.values))
    for row in covered:
        database.put(COVERED, row)
