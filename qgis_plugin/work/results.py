"""Taking what jobs and hand edits have made into the work."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry

from .classes import Transition, adopt_classes, present_names
from .geometry import AreaMeter, RowIndex, mended, reproject
from .geopackage import Row, Table, connect
from .history import Edit
from .merging import merge_changes, merge_covered, merge_unseen
from .records import packed
from .schema import (
    CANDIDATES,
    CHANGES,
    CHECKS,
    CLICKS,
    COVERED,
    IS_REVIEWED,
    NOT_OBSERVED,
    SUGGESTIONS,
)
from .store import Work, write_facts


def take_result(
    work: Work, result: Path, area: QgsGeometry | None, run: dict[str, Any], images: dict[str, str], retraced: bool
) -> None:
    """Merge one result and record its `run`. What earlier runs found outside `area` stays.

    `images` names "before" and "after" as the user knows them; the backend may have read copies.
    """
    found, unseen, covered = (read_layer(result, table, work.crs) for table in (CHANGES, NOT_OBSERVED, COVERED))
    suggestions = result.with_name("suggestions.gpkg")
    with work.writing() as database:
        if retraced:
            names = present_names(database)
            found = [Transition.of(row).renamed(names).onto(row) for row in found]
        else:
            database.query("DELETE FROM candidates")
            database.query("DELETE FROM suggestions")
            for row in read_layer(suggestions, SUGGESTIONS, work.crs) if suggestions.is_file() else []:
                database.put(SUGGESTIONS, row)
        merge_changes(database, found, area, AreaMeter(work.crs))
        merge_unseen(database, unseen, area)
        merge_covered(database, [packed(row.having(**images)) for row in covered], area)
        adopt_classes(database, new_model=not retraced)
        write_facts(database, run=run)


def take_candidates(edit: Edit, result: Path, crs: QgsCoordinateReferenceSystem) -> int:
    """They replace the earlier ones, and are kept apart from the result. Returns how many are not yet answered."""
    answered = RowIndex(edit.rows(CLICKS) + mended(edit.rows(CHANGES, IS_REVIEWED)))
    fresh = [row for row in read_layer(result, CHANGES, crs) if not answered.touching(row.geometry)]
    edit.remove(CANDIDATES, *edit.rows(CANDIDATES))
    for row in fresh:
        edit.add(CANDIDATES, row)
    return len(fresh)


def take_sample(edit: Edit, sample: Path, crs: QgsCoordinateReferenceSystem) -> None:
    """The accuracy check's points, in place of any earlier ones."""
    edit.remove(CHECKS, *edit.rows(CHECKS))
    for row in sorted(read_layer(sample, CHECKS, crs), key=lambda row: row.values["sample_id"]):
        edit.add(CHECKS, packed(row))


def take_hand_edits(work: Work) -> None:
    """Give polygons that were drawn or reshaped by hand their new area, and typed classes their one spelling."""
    measure = AreaMeter(work.crs)
    with work.writing() as database:
        for row in database.rows(CHANGES, "area_m2 IS NULL") if work.crs.isValid() else []:
            database.delete(CHANGES, row)
            database.put(CHANGES, row.having(area_m2=measure(row.geometry)))
        adopt_classes(database, new_model=False)


def read_layer(path: Path, table: Table, crs: QgsCoordinateReferenceSystem) -> list[Row]:
    """A layer of a job's output, as new rows in `crs`."""
    with connect(path) as database:
        if not database.has(table):
            return []
        source, rows = database.crs(table), database.rows(table)
    return [Row(row.geometry if source == crs else reproject(row.geometry, source, crs), row.values) for row in rows]
