"""What a job is told of the work: fresh files, so that the user can go on clicking while it runs."""

from __future__ import annotations

from pathlib import Path

from osgeo import ogr
from qgis.core import QgsGeometry

from .classes import NO_CLASSES, Transition, present_names
from .geometry import AreaMeter, RowIndex, mended
from .geopackage import Database, Row, Table, write_file
from .records import unpacked
from .schema import CHANGES, CHECKS, CLICKS, COMPLETE_AREAS, COVERED, IS_REVIEWED, NOT_OBSERVED, OUTLINES, REJECTED
from .store import Work

_UNSEEN = Table(NOT_OBSERVED.name, NOT_OBSERVED.kind, {"area_m2": ogr.OFTReal})
_POINTS = Table("points", ogr.wkbPoint, CLICKS.fields)
_OUTLINES = Table("outlines", ogr.wkbMultiPolygon, CLICKS.fields)
_AREA = Table("area", ogr.wkbMultiPolygon)


def write_clicks(work: Work, folder: Path, retracing: bool = False) -> dict[str, str]:
    """Returns the job's parameters. A job `retracing` the last run is told the classes by the names that it knew."""
    with work.reading() as database:
        points, outlines = _examples(database)
        names = {now: then for then, now in present_names(database).items() if now and retracing}

    def told(row: Row) -> Row:
        change = row.values["change"] != 0
        return (Transition.of(row).renamed(names) if change else NO_CLASSES).onto(row.having(change=int(change)))

    # Given no clicks at all, `trace` would fall back on those of the run.
    parameters = _write(work, folder, _POINTS, [*map(told, points)])
    return parameters | _write(work, folder, _OUTLINES, [*map(told, outlines)]) if outlines else parameters


def write_complete_areas(work: Work, folder: Path) -> dict[str, str]:
    areas = mended(work.rows(COMPLETE_AREAS))
    return _write(work, folder, COMPLETE_AREAS, areas) if areas else {}


def write_area(work: Work, folder: Path, area: QgsGeometry | None) -> dict[str, str]:
    return {} if area is None else _write(work, folder, _AREA, [Row(area)])


def write_result(work: Work, folder: Path, polygons: list[Row]) -> dict[str, str]:
    """These polygons as a result of the backend's. Rejected ones come last, so leaving them out renumbers no other."""
    measure = AreaMeter(work.crs)
    ordered = sorted(mended(polygons), key=lambda row: row.values["status"] == REJECTED)
    changes = [
        row.having(change_id=number, area_m2=row.values["area_m2"] or measure(row.geometry))
        for number, row in enumerate(ordered, 1)
    ]
    unseen = [row.having(area_m2=measure(row.geometry)) for row in work.rows(NOT_OBSERVED)]
    covered = work.rows(COVERED)
    with work.reading() as database:
        result = Table(CHANGES.name, CHANGES.kind, {"change_id": ogr.OFTInteger, **database.table(CHANGES).fields})
    layers = [(result, changes), (_UNSEEN, unseen), *([unpacked(COVERED, covered)] if covered else [])]
    return {"result": write_file(folder / "result.gpkg", work.crs, *layers)}


def write_answers(work: Work, folder: Path) -> dict[str, str]:
    """The accuracy check, for the report alone."""
    checks = work.rows(CHECKS)
    return {"answers": write_file(folder / "answers.gpkg", work.crs, unpacked(CHECKS, checks))} if checks else {}


def _examples(database: Database) -> tuple[list[Row], list[Row]]:
    """Points and outlines. A reviewed polygon is an outline, and supersedes the clicks inside it."""
    reviewed = mended(database.rows(CHANGES, IS_REVIEWED))
    verdicts = [row.having(change=int(row.values["status"] != REJECTED)) for row in reviewed]
    clicks, index = {click.fid: click for click in database.rows(CLICKS)}, RowIndex(verdicts)
    superseded = {
        fid
        for fid, click in clicks.items()
        if any(polygon.values["change"] == click.values["change"] for polygon in index.touching(click.geometry))
    }
    outlines = [
        Transition.of(clicks.get(row.values["click"], row)).onto(row)
        for row in mended(database.rows(OUTLINES))
        if row.values["click"] not in superseded
    ]
    superseded |= {row.values["click"] for row in outlines}
    return [click for fid, click in clicks.items() if fid not in superseded], outlines + verdicts


def _write(work: Work, folder: Path, table: Table, rows: list[Row]) -> dict[str, str]:
    return {table.name: write_file(folder / f"{table.name}.gpkg", work.crs, (table, rows))}
