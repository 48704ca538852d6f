"""Writing the result to a file of the user's."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable
from pathlib import Path

from osgeo import ogr

from ..backend.errors import InputError
from .geometry import AreaMeter, mended
from .geopackage import Database, Row, Table, connect
from .schema import CHANGES, CLICKS, FACTS, IS_ACCEPTED, IS_KEPT, NOT_OBSERVED
from .store import Work

RESULT = Table(CHANGES.name, CHANGES.kind, {"change_id": ogr.OFTInteger, **CHANGES.fields})
EXPORTED_LAYERS = (RESULT.name, NOT_OBSERVED.name)
SHAPEFILE_BYTES = 2**31 - 1
_SHAPEFILE_INDEXES = (".qix", ".sbn", ".sbx")


def would_replace(path: Path) -> bool:
    """Whether exporting to `path` replaces an earlier result, rather than adding a file or a layer."""
    if not path.exists() or path.suffix.lower() != ".gpkg":
        return path.exists()
    with connect(path) as database:
        return database.has(RESULT) or database.has(NOT_OBSERVED)


def check_target(path: Path, inputs: Iterable[Path]) -> None:
    if path.suffix.lower() not in (".gpkg", ".shp"):
        raise InputError(f"{path.name} is neither a GeoPackage nor a Shapefile; end its name with .gpkg or .shp.")
    if not path.exists():
        return
    if any(source.exists() and path.samefile(source) for source in inputs) or _is_work_file(path):
        raise InputError(f"{path.name} is one of the inputs and is never overwritten; export to another file.")


def export(work: Work, path: Path, only_accepted: bool) -> int:
    """Write the polygons, whole or not at all, and return their number."""
    measure = AreaMeter(work.crs)
    polygons = [
        Row(
            row.geometry, {**row.values, "change_id": number, "area_m2": row.values["area_m2"] or measure(row.geometry)}
        )
        for number, row in enumerate(mended(work.rows(CHANGES, IS_ACCEPTED if only_accepted else IS_KEPT)), 1)
    ]
    try:
        if path.suffix.lower() == ".shp":
            _write_shapefile(work, path, polygons)
        elif path.exists():
            with connect(path, "u") as database:
                _write_layers(database, work, polygons)
        else:
            with tempfile.TemporaryDirectory(dir=path.parent) as folder:
                draft = Path(folder, "draft.gpkg")
                with connect(draft, "c") as database:
                    _write_layers(database, work, polygons)
                draft.replace(path)
    except OSError as error:
        raise InputError(f"{path} can't be written ({error.strerror}); export to another place.") from error
    return len(polygons)


def _is_work_file(path: Path) -> bool:
    if path.suffix.lower() != ".gpkg":
        return False
    with connect(path) as database:
        return database.has(FACTS) and database.has(CLICKS)


def _write_layers(database: Database, work: Work, polygons: list[Row]) -> None:
    """In place and in one transaction, which keeps the file's other layers and works while QGIS has it open."""
    unseen = [Row(row.geometry) for row in work.rows(NOT_OBSERVED)]
    with database.transaction():
        for table, rows in ((RESULT, polygons), (NOT_OBSERVED, unseen)):
            database.create(table, work.crs, "OVERWRITE=YES")
            for row in rows:
                database.put(table, row)


def _write_shapefile(work: Work, path: Path, polygons: list[Row]) -> None:
    if sum(row.geometry.wkbSize() + 56 for row in polygons) > SHAPEFILE_BYTES:
        raise InputError("These polygons exceed a Shapefile's 2 GB; export to a GeoPackage.")
    table = Table("draft", RESULT.kind, RESULT.fields)
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        with connect(Path(folder, "draft.shp"), "c") as database:
            database.create(table, work.crs, "ENCODING=UTF-8")
            for row in polygons:
                database.put(table, row)
        parts = {part.suffix: part for part in Path(folder).iterdir()}
        earlier = [path.with_suffix(suffix) for suffix in {*parts, ".prj", *_SHAPEFILE_INDEXES}]
        moves = [(old, Path(folder, "earlier" + old.suffix)) for old in earlier if old.exists()]
        _move_all(moves + [(part, path.with_suffix(suffix)) for suffix, part in parts.items()])


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """Windows refuses to move a file that is open; then those already moved go back."""
    for number, (source, target) in enumerate(moves):
        try:
            source.replace(target)
        except OSError:
            for origin, moved in reversed(moves[:number]):
                moved.replace(origin)
            raise
