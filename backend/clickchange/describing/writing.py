"""Captions into files: a copy of the result with the field `caption`, or a layer of windows."""

import sqlite3
import warnings
from contextlib import closing
from pathlib import Path

import geopandas
import numpy as np
import pandas as pd
import pyogrio
import shapely

from clickchange.describing.windows import Window
from clickchange.output.geopackage import is_geopackage
from clickchange.output.layers import stage_layers
from clickchange.output.staging import Staging, writing
from clickchange.reporting.result import companion
from clickchange.vectors.grid import Grid
from clickchange.vectors.layers import RESULT_LAYERS, WINDOWS, choose_layers, layer_types, split_layer

CAPTION = "caption"
_SHAPEFILE_TEXT = 254  # bytes
_INDEX_FUNCTIONS = ("ST_IsEmpty", "ST_MinX", "ST_MaxX", "ST_MinY", "ST_MaxY")


def stage_captioned(target: Path, source: Path, captions: pd.Series, staging: Staging) -> list[str]:
    """`captions` are indexed by the features' places in the layer. Returns notes."""
    file = split_layer(source)[0]
    if is_geopackage(file) and target.suffix.lower() == ".gpkg" and not target.exists():
        with writing(target):
            _copy_with_captions(file, choose_layers(source, "polygons")[0], captions, staging.path(target))
        return []
    changes = _read_whole(source)
    changes = changes.drop(columns=[name for name in changes if name.lower() == CAPTION])
    changes[CAPTION] = captions.reindex(changes.index)
    layers = {RESULT_LAYERS[0]: changes}
    for name in RESULT_LAYERS[1:]:
        other = companion(source, name)
        layers[name] = _read_whole(other) if other else changes[["geometry"]].iloc[:0]
    held = {*choose_layers(source, "polygons"), *layers, *layer_types(target)}
    others = ", ".join(name for name, kind in layer_types(file).items() if kind and name not in held)
    notes = [f"Only a new .gpkg takes over the further layers of {file}: {others}."] if others else []
    return notes + _stage(target, layers, staging)


def stage_windows(target: Path, windows: list[Window], grid: Grid, staging: Staging) -> list[str]:
    """Returns notes."""
    boxes = np.array([shapely.box(w.box.x, w.box.y, w.box.right, w.box.bottom) for w in windows], object)
    fields = {
        "window_id": np.arange(1, len(windows) + 1, dtype=np.int32),
        "changes": np.array([window.changes for window in windows], np.int32),
        "area_m2": np.array([window.area if grid.map_crs else np.nan for window in windows]).round(4),
        "observed": np.array([window.seen for window in windows]).round(4),
        CAPTION: pd.Series([window.caption for window in windows], dtype=object),
    }
    table = geopandas.GeoDataFrame(fields, geometry=grid.to_map(boxes), crs=grid.map_crs)
    return _stage(target, {WINDOWS: table}, staging)


def _stage(target: Path, layers: dict[str, geopandas.GeoDataFrame], staging: Staging) -> list[str]:
    table, notes = next(iter(layers.values())), []
    if target.suffix.lower() == ".shp":
        long = table[CAPTION].fillna("").map(lambda caption: len(caption.encode()) > _SHAPEFILE_TEXT).astype(bool)
        if long.any():
            table.loc[long, CAPTION] = table.loc[long, CAPTION].map(_shortened)
            notes.append(f"Captions shortened to a Shapefile's 254 bytes: {long.sum():,}; a .gpkg holds them whole.")
    several = any((layer.geom_type == "MultiPolygon").any() for layer in layers.values())
    stage_layers(target, layers, "MultiPolygon" if several else "Polygon", staging)
    return notes


def _shortened(caption: str) -> str:
    """At the end of a word, so that no number or letter is cut in two."""
    return caption.encode()[: _SHAPEFILE_TEXT - len("…".encode())].decode(errors="ignore").rsplit(" ", 1)[0] + "…"


def _read_whole(source: Path) -> geopandas.GeoDataFrame:
    """With every field. Whole numbers stay whole in a column with gaps."""
    file, tables = split_layer(source)[0], []
    with warnings.catch_warnings(action="ignore"):
        for layer in choose_layers(source, "polygons"):
            info = pyogrio.read_info(file, layer=layer)
            kinds = dict(zip(info["fields"], info["dtypes"], strict=True))
            whole = {name: kind.capitalize() for name, kind in kinds.items() if kind.startswith("int")}
            table = pyogrio.read_dataframe(file, layer=layer, datetime_as_string=True, on_invalid="fix")
            tables.append(table.astype(whole))
    return pd.concat(tables, ignore_index=True)


def _copy_with_captions(file: Path, layer: str, captions: pd.Series, copy: Path) -> None:
    """In SQL, which leaves every other layer, field, style and feature id exactly as it is."""
    fids = pyogrio.read_bounds(file, layer=layer)[0].tolist()
    table = '"' + layer.replace('"', '""') + '"'
    with closing(sqlite3.connect(file)) as original, closing(sqlite3.connect(copy)) as database:
        original.backup(database)
        for name in _INDEX_FUNCTIONS:  # the spatial index's triggers name them, but do not fire
            database.create_function(name, 1, lambda geometry: None)
        if CAPTION not in (
            name.lower() for (name,) in database.execute("SELECT name FROM pragma_table_info(?)", [layer])
        ):
            database.execute(f"ALTER TABLE {table} ADD COLUMN {CAPTION} TEXT")
        database.executemany(
            f"UPDATE {table} SET {CAPTION} = ? WHERE rowid = ?",  # nosec B608 # the table's name is quoted
            [(captions.get(row), fid) for row, fid in enumerate(fids)],
        )
        database.commit()
