"""Rows of the backend's that the work keeps without reading them, and hands back with all their fields."""

from __future__ import annotations

import json

from osgeo import ogr

from .geopackage import Row, Table

_KINDS = {str: ogr.OFTString, bool: ogr.OFTInteger, int: ogr.OFTInteger64, float: ogr.OFTReal}


def packed(row: Row) -> Row:
    return Row(row.geometry, {"record": json.dumps(dict(row.values))})


def unpacked(table: Table, rows: list[Row]) -> tuple[Table, list[Row]]:
    """The backend's layer again. The table's own fields, such as an answer, replace those of the record."""
    own = {name: kind for name, kind in table.fields.items() if name != "record"}
    rows = [
        Row(row.geometry, json.loads(row.values["record"]) | {name: row.values[name] for name in own}) for row in rows
    ]
    fields = {name: ogr.OFTString for row in rows for name in row.values}
    fields |= {name: _KINDS[type(value)] for row in rows for name, value in row.values.items() if value is not None}
    return Table(table.name, table.kind, fields | own), rows
