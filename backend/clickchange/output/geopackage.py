"""Layers into a GeoPackage that may hold others, and may be open in another program."""

import sqlite3
import zlib
from contextlib import closing
from pathlib import Path

import geopandas
import pandas as pd
import pyogrio

from clickchange.output.staging import Staging
from clickchange.output.styles import style_of
from clickchange_training.errors import InputError

_STYLES = "layer_styles"  # where QGIS looks for a layer's default style
_OPTIONS = {
    "dataset_options": {"VERSION": "1.3"},  # older GDAL releases warn about 1.4
    "layer_options": {"OVERWRITE": "YES"},  # pyogrio by itself replaces no layer whose name differs in case
}
_BUSY_SECONDS = 10


def is_geopackage(file: Path) -> bool:
    if file.suffix.lower() != ".gpkg" or not file.is_file():  # connecting would create it
        return False
    try:
        with closing(sqlite3.connect(file, timeout=_BUSY_SECONDS)) as database:
            database.execute("SELECT count(*) FROM gpkg_contents")
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise _locked(file) from error
        return False
    return True


def stage(target: Path, layers: dict[str, geopandas.GeoDataFrame], geometry_type: str, staging: Staging) -> None:
    """Write the layers into a copy of `target`; the copy goes back in one transaction."""
    if is_geopackage(target):
        live = staging.hold(closing(sqlite3.connect(target, timeout=_BUSY_SECONDS)))
        version = live.execute("PRAGMA data_version").fetchone()
        staged = staging.path(target, lambda staged, target: _copy_back(staged, target, live, version))
        with closing(sqlite3.connect(staged)) as copy:
            live.backup(copy)
    else:
        staged = staging.path(target)
    for name, table in layers.items():
        pyogrio.write_dataframe(table, staged, layer=name, driver="GPKG", geometry_type=geometry_type, **_OPTIONS)
    _add_styles(staged, {name: style for name, table in layers.items() if (style := style_of(name, table))})


def _copy_back(staged: Path, target: Path, live: sqlite3.Connection, version: tuple[int]) -> None:
    def refuse_if_busy(status: int, remaining: int, total: int) -> None:
        if status in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED):
            raise _locked(target)

    if live.execute("PRAGMA data_version").fetchone() != version:
        raise InputError(f"Another program changed {target} while the result was being written; run this again.")
    with closing(sqlite3.connect(staged)) as copy:
        copy.backup(live, progress=refuse_if_busy)


def _locked(file: Path) -> InputError:
    return InputError(f"Another program has locked {file}; close it there and run this again.")


def _signature(style: str | None) -> str:
    """The description of a style as it was written here. It no longer fits one that the user has changed."""
    return f"ClickChange {zlib.crc32(str(style).encode()):08x}"


def _users_styles(file: Path, layers: list[str]) -> set[str]:
    """Remove the layers' styles from an earlier job, and return the layers that still have one."""
    with closing(sqlite3.connect(file)) as database, database:
        database.create_function("signature", 1, _signature)
        database.executemany(
            "DELETE FROM layer_styles WHERE f_table_name = ? AND description = signature(styleQML)", zip(layers)
        )
        return {name for (name,) in database.execute("SELECT f_table_name FROM layer_styles")}


def _add_styles(file: Path, styles: dict[str, str]) -> None:
    """A style that the user has saved for a layer stays."""
    exists = _STYLES in pyogrio.list_layers(file)[:, 0]
    styled = _users_styles(file, list(styles)) if exists else set()
    rows = [
        {
            "f_table_catalog": "",
            "f_table_schema": "",
            "f_table_name": name,
            "f_geometry_column": "geom",
            "styleName": name,
            "styleQML": style,
            "styleSLD": "",
            "useAsDefault": True,
            "description": _signature(style),
            "owner": "",
            "ui": "",
            "update_time": pd.Timestamp.now("UTC").floor("s"),
        }
        for name, style in styles.items()
        if name not in styled
    ]
    if rows:
        pyogrio.write_dataframe(pd.DataFrame(rows), file, layer=_STYLES, driver="GPKG", append=exists)
