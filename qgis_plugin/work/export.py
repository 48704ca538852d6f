"""Writing the result to a file of the user's."""

from __future__ import annotations

import tempfile
from collections.abc import Iterable
from pathlib import Path

from qgis.core import QgsCoordinateReferenceSystem

from ..backend.errors import InputError
from .geopackage import Database, Row, Table, connect
from .schema import CHANGES, CLICKS, COVERED, FACTS, NOT_OBSERVED

EXPORTED = (CHANGES, NOT_OBSERVED, COVERED)
Layer = tuple[Table, list[Row]]
SHAPEFILE_BYTES = 2**31 - 1
_SHAPEFILE_INDEXES = (".qix", ".sbn", ".sbx")


def replaced_by_export(path: Path) -> str:
    """In words, what exporting to `path` replaces. Empty if it only adds a file, or layers to one."""
    if not path.exists() or path.suffix.lower() != ".gpkg":
        return path.name if path.exists() else ""
    with connect(path) as database:
        layers = [f"“{table.name}”" for table in EXPORTED if database.has(table)]
    return f"{', '.join(layers)} in {path.name}" if layers else ""


def check_target(path: Path, inputs: Iterable[Path]) -> None:
    if path.suffix.lower() not in (".gpkg", ".shp"):
        raise InputError(f"{path.name} is neither a GeoPackage nor a Shapefile; end its name with .gpkg or .shp.")
    if not path.exists():
        return
    if any(source.exists() and path.samefile(source) for source in inputs) or _is_work_file(path):
        raise InputError(f"{path.name} is one of the inputs and is never overwritten; export to another file.")


def export(result: Path, crs: QgsCoordinateReferenceSystem, path: Path) -> int:
    """Copy a snapshot of the result, whole or not at all, and return the number of its polygons."""
    with connect(result) as database:
        layers = [(database.table(table), database.rows(table)) for table in EXPORTED if database.has(table)]
    try:
        if path.suffix.lower() == ".shp":
            _write_shapefile(path, crs, *layers[0])
        elif path.exists():
            with connect(path, "u") as database:
                _write_layers(database, crs, layers)
        else:
            with tempfile.TemporaryDirectory(dir=path.parent) as folder:
                draft = Path(folder, "draft.gpkg")
                with connect(draft, "c") as database:
                    _write_layers(database, crs, layers)
                draft.replace(path)
    except OSError as error:
        raise InputError(f"{path} can't be written ({error.strerror}); export to another place.") from error
    return len(layers[0][1])


def _is_work_file(path: Path) -> bool:
    if path.suffix.lower() != ".gpkg":
        return False
    with connect(path) as database:
        return database.has(FACTS) and database.has(CLICKS)


def _write_layers(database: Database, crs: QgsCoordinateReferenceSystem, layers: list[Layer]) -> None:
    """In place and in one transaction, which keeps the file's other layers and works while QGIS has it open."""
    with database.transaction():
        for earlier in filter(database.has, EXPORTED):
            database.drop(earlier)
        for table, rows in layers:
            database.write(table, crs, rows)


def _write_shapefile(path: Path, crs: QgsCoordinateReferenceSystem, table: Table, polygons: list[Row]) -> None:
    if sum(row.geometry.wkbSize() + 56 for row in polygons) > SHAPEFILE_BYTES:
        raise InputError("These polygons exceed a Shapefile's 2 GB; export to a GeoPackage.")
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        with connect(Path(folder, "draft.shp"), "c") as database:
            database.write(Table("draft", table.kind, table.fields), crs, polygons, "ENCODING=UTF-8")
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
