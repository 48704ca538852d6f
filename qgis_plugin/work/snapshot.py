"""What a job is told of the work: fresh files, so that the user can go on clicking while it runs."""

from __future__ import annotations

from pathlib import Path

from osgeo import ogr
from qgis.core import QgsGeometry

from .geometry import RowIndex, mended
from .geopackage import Row, Table, connect
from .schema import CHANGES, CLICKS, COMPLETE_AREAS, IS_REVIEWED, OUTLINES, REJECTED
from .store import Work

_CHANGE = {"change": ogr.OFTInteger}


def write_snapshot(work: Work, folder: Path, area: QgsGeometry | None, teaching: bool) -> dict[str, str]:
    """Returns the job's parameters. A reviewed polygon is an outline, and supersedes the clicks inside it.

    Complete areas concern only a job that is `teaching` a model.
    """
    with work.reading() as database:
        verdicts = [
            row.having(change=int(row.values["status"] != REJECTED)) for row in database.rows(CHANGES, IS_REVIEWED)
        ]
        clicks, index = database.rows(CLICKS), RowIndex(mended(verdicts))
        superseded = {
            click.fid
            for click in clicks
            if any(polygon.values["change"] == click.values["change"] for polygon in index.touching(click.geometry))
        }
        outlines = [row for row in database.rows(OUTLINES) if row.values["click"] not in superseded]
        superseded |= {row.values["click"] for row in outlines}
        points = [row for row in clicks if row.fid not in superseded]
        complete_areas = database.rows(COMPLETE_AREAS) if teaching else []
    contents = [
        (Table("points", ogr.wkbPoint, _CHANGE), points),
        (Table("outlines", ogr.wkbMultiPolygon, _CHANGE), mended(outlines + verdicts)),
        (COMPLETE_AREAS, mended(complete_areas)),
        (Table("area", ogr.wkbMultiPolygon), [] if area is None else [Row(area)]),
    ]
    parameters = {}
    for table, rows in contents:
        if rows or table.name == "points":  # given no clicks at all, `trace` would fall back on those of the run
            path = folder / f"{table.name}.gpkg"
            with connect(path, "c") as database, database.transaction():
                database.create(table, work.crs, "SPATIAL_INDEX=NO")
                for row in rows:
                    database.put(table, Row(row.geometry, {"change": int(row.values.get("change") != 0)}))
            parameters[table.name] = str(path)
    return parameters
