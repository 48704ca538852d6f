"""Short-lived connections to a GeoPackage, safe to use from any thread."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from osgeo import gdal, ogr, osr
from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry

from ..backend.errors import InputError


@dataclass(frozen=True)
class Row:
    """A feature as a plain value. `fid` is None until it is stored."""

    geometry: QgsGeometry
    values: Mapping[str, Any] = field(default_factory=dict)
    fid: int | None = None

    def having(self, **values: Any) -> Row:
        return replace(self, values={**self.values, **values})


@dataclass(frozen=True)
class Table:
    name: str
    kind: int  # an OGR geometry type
    fields: Mapping[str, int] = field(default_factory=dict)  # OGR field types by name


class Database:
    """Raises RuntimeError on failure whether or not QGIS has switched GDAL's exceptions on."""

    def __init__(self, dataset: gdal.Dataset) -> None:
        self.dataset = dataset

    def create(self, table: Table, crs: QgsCoordinateReferenceSystem, *options: str) -> None:
        reference = osr.SpatialReference(crs.toWkt(crs.WktVariant.WKT_PREFERRED_GDAL)) if crs.isValid() else None
        layer = _present(self.dataset.CreateLayer(table.name, reference, table.kind, list(options)))
        for name, kind in table.fields.items():
            _succeed(layer.CreateField(ogr.FieldDefn(name, kind)))
        _succeed(layer.SyncToDisk())

    def write(self, table: Table, crs: QgsCoordinateReferenceSystem, rows: Iterable[Row], *options: str) -> None:
        """A new table with copies of these rows."""
        self.create(table, crs, *options)
        names = dict(zip(self.table(table).fields, table.fields))  # a Shapefile shortens them
        for row in rows:
            self.put(table, Row(row.geometry, {stored: row.values.get(name) for stored, name in names.items()}))

    def drop(self, table: Table) -> None:
        self.query(f"DROP TABLE {table.name}")

    def has(self, table: Table) -> bool:
        layers = (self.dataset.GetLayer(index) for index in range(self.dataset.GetLayerCount()))
        return any(layer.GetName().lower() == table.name for layer in layers)

    def table(self, table: Table) -> Table:
        """With the fields that it has in this file."""
        fields = {field.GetName(): field.GetType() for field in self._layer(table).schema}
        return replace(table, fields=fields)

    def crs(self, table: Table) -> QgsCoordinateReferenceSystem:
        """Invalid for pixel coordinates."""
        reference = self._layer(table).GetSpatialRef()
        if reference is None or reference.IsLocal() or reference.GetName().startswith("Undefined"):
            return QgsCoordinateReferenceSystem()
        return QgsCoordinateReferenceSystem.fromWkt(reference.ExportToWkt(["FORMAT=WKT2"]))

    def rows(self, table: Table, where: str | None = None, touching: QgsGeometry | None = None) -> list[Row]:
        """The features that meet the SQL condition `where` and intersect `touching`, less those that lack a shape."""
        shapeless = table.kind == ogr.wkbNone
        features = self._filtered(table, where, touching)
        return [_to_row(feature) for feature in features if shapeless or feature.GetGeometryRef() is not None]

    def count(self, table: Table, where: str | None = None, touching: QgsGeometry | None = None) -> int:
        return int(self._filtered(table, where, touching).GetFeatureCount())

    def put(self, table: Table, row: Row) -> Row:
        """Add the row, under its own fid if it has one, and return it as stored. Fields that the user added count."""
        layer = self._layer(table)
        feature = ogr.Feature(layer.GetLayerDefn())
        if table.kind != ogr.wkbNone:
            feature.SetGeometry(ogr.ForceTo(_to_ogr(row.geometry), table.kind))
        for name, value in row.values.items():
            if value is not None and (column := feature.GetFieldIndex(name)) >= 0:
                feature[column] = value
        if row.fid is not None:
            feature.SetFID(row.fid)
        _succeed(layer.CreateFeature(feature))
        return replace(row, fid=feature.GetFID())

    def delete(self, table: Table, row: Row) -> None:
        """A row that is already gone is no failure."""
        self.query(f"DELETE FROM {table.name} WHERE fid = {row.fid:d}")  # nosec B608

    def query(self, statement: str) -> list[tuple[Any, ...]]:
        """Run SQL that the plugin itself wrote; users' text goes through `put`."""
        gdal.ErrorReset()
        result = self.dataset.ExecuteSQL(statement)
        if result is None:
            _succeed(gdal.GetLastErrorType() >= gdal.CE_Failure)
            return []
        records = [tuple(feature.GetField(i) for i in range(feature.GetFieldCount())) for feature in result]
        self.dataset.ReleaseResultSet(result)
        return records

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing."""
        _succeed(self.dataset.StartTransaction())
        try:
            yield
        except BaseException:
            self.dataset.RollbackTransaction()  # the error's traceback may keep the connection, and so its lock, alive
            raise
        _succeed(self.dataset.CommitTransaction())

    def close(self) -> None:
        self.dataset = None

    def _layer(self, table: Table) -> ogr.Layer:
        return _present(self.dataset.GetLayerByName(table.name))

    def _filtered(self, table: Table, where: str | None, touching: QgsGeometry | None) -> ogr.Layer:
        layer = self._layer(table)
        _succeed(layer.SetAttributeFilter(where))
        if table.kind != ogr.wkbNone:
            layer.SetSpatialFilter(None if touching is None else _to_ogr(touching))
        return layer


@contextmanager
def connect(path: Path, mode: str = "r") -> Iterator[Database]:
    """Open to read ("r") or update ("u"), or create ("c") in the format that the extension names."""
    database = Database(None)
    try:
        if mode == "c":
            driver = gdal.GetDriverByName("ESRI Shapefile" if path.suffix == ".shp" else "GPKG")
            database.dataset = _present(driver.Create(str(path), 0, 0, 0, gdal.GDT_Unknown))
        else:
            flags = gdal.OF_VECTOR | gdal.OF_RASTER | gdal.OF_VERBOSE_ERROR | (gdal.OF_UPDATE if mode == "u" else 0)
            database.dataset = _present(gdal.OpenEx(str(path), flags, ["GPKG"]))
        yield database
    except RuntimeError as error:
        verb = "read" if mode == "r" else "written"
        raise InputError(
            f"{path} could not be {verb} ({error}); check that it is a whole GeoPackage that no other program is "
            "editing, and that its folder can be written and has room."
        ) from error
    finally:
        database.close()


def write_file(path: Path, crs: QgsCoordinateReferenceSystem, *layers: tuple[Table, Iterable[Row]]) -> str:
    """A new GeoPackage for a job to read once."""
    with connect(path, "c") as database, database.transaction():
        for table, rows in layers:
            database.write(table, crs, rows, "SPATIAL_INDEX=NO")
    return str(path)


def _present(value: Any) -> Any:
    _succeed(value is None)
    return value


def _succeed(code: int) -> None:
    if code:
        raise RuntimeError(gdal.GetLastErrorMsg())


def _to_ogr(geometry: QgsGeometry) -> ogr.Geometry:
    return ogr.CreateGeometryFromWkb(bytes(geometry.asWkb()))


def _to_row(feature: ogr.Feature) -> Row:
    geometry = QgsGeometry()
    if (shape := feature.GetGeometryRef()) is not None:
        geometry.fromWkb(bytes(shape.ExportToIsoWkb()))
    return Row(geometry, feature.items(), feature.GetFID())
