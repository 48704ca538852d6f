"""Which layer of a vector file is meant, and its features."""

import warnings
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyogrio
import shapely
from numpy.typing import NDArray
from pyogrio.errors import DataLayerError, DataSourceError
from pyogrio.util import vsi_path
from pyproj import CRS

from clickchange_training.errors import InputError

Kind = Literal["points", "polygons"]

RESULT_LAYERS = ("changes", "not_observed", "covered")
SUGGESTIONS, SPOTCHECK, WINDOWS = "suggestions", "spotcheck", "windows"

_LAYER_MARK = "|layername="  # as QGIS writes it
_USUAL_NAMES = {"points": ("points", "clicks"), "polygons": ("changes",)}
_BY_PRODUCTS = (*RESULT_LAYERS[1:], SUGGESTIONS, SPOTCHECK, WINDOWS)
_CSV_OPTIONS = {
    "X_POSSIBLE_NAMES": "x,lon,long,lng,longitude*,east,easting*,x_coord*,xcoord,point_x",
    "Y_POSSIBLE_NAMES": "y,lat,latitude*,north,northing*,y_coord*,ycoord,point_y",
    "GEOM_POSSIBLE_NAMES": "geometry,geom,the_geom,wkt_geom",
    "HEADERS": "YES",
    "encoding": "latin-1",  # takes any bytes, so that only the columns that are read need be UTF-8
}


@dataclass(frozen=True)
class Features:
    """Flat geometries, None where a row has none, and the wanted fields by lower-case name."""

    geometries: NDArray[Any]
    fields: dict[str, NDArray[Any]]
    crs: CRS | None


def split_layer(source: Path) -> tuple[Path, str | None]:
    """The file and the layer of `file|layername=name`."""
    file, _, layer = str(source).partition(_LAYER_MARK)
    return Path(file), layer or None


def check_name(file: Path) -> None:
    """pyogrio takes a path for a URL, and would read or write another file than one with these signs."""
    if not vsi_path(file).endswith(str(file)):
        raise InputError(f"The path {file} has a '!' or a ';', which vector files can't have; rename or move the file.")


def layer_types(file: Path) -> dict[str, str | None]:
    """The geometry type of each layer; empty if GDAL finds no vector data in the file."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return dict(pyogrio.list_layers(file).tolist())
    except (DataSourceError, DataLayerError, UnicodeError):
        return {}


def choose_layers(source: Path, kind: Kind) -> list[str]:
    """The named layer, the only one of that kind or the one with the usual name. All of a KML file's folders."""
    file, named = split_layer(source)
    if not file.exists():
        raise InputError(f"{file} does not exist; check the path.")
    check_name(file)
    types = layer_types(file)
    if not types:
        raise InputError(f"{file} is damaged or not a vector file; save the {kind} as GeoPackage, GeoJSON or CSV.")
    if named is not None:
        if named not in types:
            raise InputError(f"{file} has no layer {named!r}; name one of {', '.join(types)}.")
        return [named]
    if len(types) == 1 or file.suffix.lower() in (".kml", ".kmz"):
        return list(types)
    word = "Point" if kind == "points" else "Polygon"
    fitting = [name for name, type_ in types.items() if type_ and (word in type_ or type_ == "Unknown")]
    fitting = [name for name in fitting if name not in _BY_PRODUCTS] or fitting
    fitting = [name for name in fitting if name.lower() in _USUAL_NAMES[kind]] or fitting
    if not fitting:
        raise InputError(f"{file} has no layer of {kind}; choose a file that has one.")
    if len(fitting) > 1:
        raise InputError(
            f"{file} has several layers of {kind} ({', '.join(fitting)}); name one, as in "
            f'"{file}{_LAYER_MARK}{fitting[0]}".'
        )
    return fitting


def read_layers(source: Path, kind: Kind, fields: tuple[str, ...]) -> Features:
    """The features of the layers that `choose_layers` picks. A missing field is all None."""
    file = split_layer(source)[0]
    try:
        with warnings.catch_warnings(action="ignore"):  # rows that GDAL can't parse have no geometry, and are counted
            layers = [_read(file, name, fields) for name in choose_layers(source, kind)]
    except UnicodeError as error:
        raise InputError(f"{file} is not UTF-8 text; save it as UTF-8.") from error
    except (DataSourceError, DataLayerError) as error:
        raise InputError(f"{file} is damaged ({error}); export it again.") from error
    return Features(
        np.concatenate([layer.geometries for layer in layers]),
        {name: np.concatenate([layer.fields[name] for layer in layers]) for name in fields},
        layers[0].crs,
    )


def _field_key(name: str) -> str:
    """A heading such as "Class From" names the field class_from."""
    return "_".join(name.lower().replace("-", " ").split())


def _as_utf8(value: object) -> object:
    return value.encode(_CSV_OPTIONS["encoding"]).decode() if isinstance(value, str) else value


def _read(file: Path, layer: str, fields: tuple[str, ...]) -> Features:
    options = _CSV_OPTIONS if file.suffix.lower() in (".csv", ".tsv") else {}
    present = pyogrio.read_info(file, layer=layer, **options)["fields"]
    wanted = [name for name in present if _field_key(name) in fields]
    if len({_field_key(name) for name in wanted}) < len(wanted):
        raise InputError(f"{file} has the same column twice ({', '.join(wanted)}); remove one.")
    meta, _, wkb, columns = pyogrio.raw.read(file, layer=layer, columns=wanted, force_2d=True, **options)
    if wkb is None:
        raise InputError(
            f"{file} has no coordinates; its first line must name the columns x and y, lon and lat, or WKT."
        )
    if options and len(wkb) and not any(wkb):
        raise InputError(f"{file} has no readable coordinates; write plain numbers, without units or thousands marks.")
    if options:
        columns = [np.array([_as_utf8(value) for value in column], object) for column in columns]
    found = {_field_key(name): column.astype(object) for name, column in zip(meta["fields"], columns, strict=True)}
    crs = CRS.from_user_input(meta["crs"]).to_2d() if meta["crs"] else None
    return Features(
        shapely.from_wkb(wkb, on_invalid="fix"),
        {name: found.get(name, np.full(len(wkb), None)) for name in fields},
        crs if crs is not None and crs.geodetic_crs is not None and "undefined" not in crs.name.lower() else None,
    )
