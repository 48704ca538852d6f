"""Taking a job's result into the work: it replaces unreviewed polygons and nothing else."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry

from .geometry import AreaMeter, RowIndex, mended, polygon_parts, reproject, valid_polygon
from .geopackage import Database, Row, Table, connect
from .schema import CHANGES, ERASED, IS_REVIEWED, IS_UNREVIEWED, NOT_OBSERVED, SUGGESTIONS, UNREVIEWED
from .store import Work, write_facts

# Of a new polygon that overlaps reviewed ones, a piece is kept if it is at least this share of the smallest of them,
# and not a mere rim around them.
SMALLEST_PIECE = 0.5


def take_result(
    work: Work, result: Path, suggestions: Path | None, area: QgsGeometry | None, run: dict[str, Any]
) -> None:
    """Merge one result and record its `run`. What earlier runs found outside `area` stays."""
    with connect(result) as database:
        found = _read(database, CHANGES, work.crs)
        unseen = _read(database, NOT_OBSERVED, work.crs) if database.has(NOT_OBSERVED) else []
    questions = None
    if suggestions is not None:
        with connect(suggestions) as database:
            table = Table(database.dataset.GetLayer(0).GetName(), SUGGESTIONS.kind)
            questions = _read(database, table, work.crs)
    with work.writing() as database:
        _merge_changes(database, found, area, AreaMeter(work.crs))
        _merge_unseen(database, unseen, area)
        if questions is not None:
            database.query("DELETE FROM suggestions")
            for row in questions:
                database.put(SUGGESTIONS, row)
        write_facts(database, run=run)


def measure_hand_edits(work: Work) -> None:
    """Give polygons that were drawn or reshaped by hand their new area."""
    unmeasured = work.rows(CHANGES, "area_m2 IS NULL") if work.crs.isValid() else []
    if unmeasured:
        measure = AreaMeter(work.crs)
        with work.writing() as database:
            for row in unmeasured:
                database.delete(CHANGES, row)
                database.put(CHANGES, row.having(area_m2=measure(row.geometry)))


def _read(database: Database, table: Table, crs: QgsCoordinateReferenceSystem) -> list[Row]:
    source = database.crs(table)
    rows = database.rows(table)
    if source == crs:
        return [Row(row.geometry, row.values) for row in rows]
    return [Row(reproject(row.geometry, source, crs), row.values) for row in rows]


def _merge_changes(database: Database, found: list[Row], area: QgsGeometry | None, measure: AreaMeter) -> None:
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


def _merge_unseen(database: Database, unseen: list[Row], area: QgsGeometry | None) -> None:
    earlier = [] if area is None else database.rows(NOT_OBSERVED)
    database.query("DELETE FROM not_observed")
    elsewhere = [row.geometry.difference(area) for row in earlier]
    for piece in polygon_parts(QgsGeometry.unaryUnion([*elsewhere, *(row.geometry for row in unseen)])):
        database.put(NOT_OBSERVED, Row(piece))
