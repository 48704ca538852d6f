"""Vector files, by extension."""

import warnings
from pathlib import Path

import geopandas
import pyogrio
import shapely

from clickchange.output import geopackage
from clickchange.output.staging import Staging, writing
from clickchange_training.errors import InputError

DRIVERS = {".gpkg": "GPKG", ".shp": "ESRI Shapefile", ".geojson": "GeoJSON"}
SHAPEFILE_BYTES = 2**31 - 1

_SHAPEFILE_SIDECARS = (".dbf", ".shx", ".prj", ".cpg", ".qix", ".sbn", ".sbx", ".qpj")


def files_of(target: Path, layers: tuple[str, ...]) -> list[Path]:
    """A GeoPackage holds all its layers; in other formats each further layer is a file beside the first."""
    further = () if target.suffix.lower() == ".gpkg" else layers[1:]
    return [target, *(target.with_stem(f"{target.stem}_{name}") for name in further)]


def parts_of(file: Path) -> list[Path]:
    """A file, after the sidecars that its format may have."""
    sidecars = _SHAPEFILE_SIDECARS if file.suffix.lower() == ".shp" else ()
    return [*map(file.with_suffix, sidecars), file]


def stage_layers(target: Path, layers: dict[str, geopandas.GeoDataFrame], geometry_type: str, staging: Staging) -> None:
    """Write the layers aside. A further layer that would be a file of its own is left out if it is empty."""
    with writing(target), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "'crs' was not provided")
        if target.suffix.lower() == ".gpkg":
            geopackage.stage(target, layers, geometry_type, staging)
            return
        for file, (name, table) in zip(files_of(target, tuple(layers)), layers.items(), strict=True):
            staged = staging.path(file, _publish)
            if file == target or len(table):
                _write_file(staged, name, table, geometry_type)


def _write_file(file: Path, name: str, table: geopandas.GeoDataFrame, geometry_type: str) -> None:
    driver = DRIVERS[file.suffix.lower()]
    if driver == "GeoJSON":
        options = {"RFC7946": "YES", "COORDINATE_PRECISION": "11"} if table.crs else {}
    else:
        options = {"ENCODING": "UTF-8"}
        _check_shapefile_size(table)
    pyogrio.write_dataframe(table, file, layer=name, driver=driver, geometry_type=geometry_type, layer_options=options)
    if len(pyogrio.read_bounds(file)[0]) != len(table):  # these drivers don't report a write that fails on closing
        raise OSError("the file is incomplete")


def _check_shapefile_size(table: geopandas.GeoDataFrame) -> None:
    geometries = table.geometry.to_numpy()
    rings = len(table) + shapely.get_num_interior_rings(geometries).sum()
    size = 100 + 52 * len(table) + 4 * rings + 16 * int(shapely.get_num_coordinates(geometries).sum())
    if size > SHAPEFILE_BYTES:
        raise InputError(f"The result needs {size / 2**30:.1f} GB and a Shapefile holds 2 GB; write a .gpkg instead.")


def _publish(staged: Path, target: Path) -> None:
    """Parts that the new file lacks, such as an old spatial index, would misdescribe it, so they go."""
    for part, place in zip(parts_of(staged), parts_of(target), strict=True):
        if part.exists():
            part.replace(place)
        else:
            place.unlink(missing_ok=True)
