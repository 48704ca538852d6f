"""Whether a job may write where it was told to. Nothing here changes a file."""

import os
import tempfile
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from clickchange.output import geopackage
from clickchange.output.layers import DRIVERS, files_of, parts_of
from clickchange.settings import Settings, option_name
from clickchange.vectors.grid import Grid
from clickchange.vectors.layers import (
    RESULT_LAYERS,
    SPOTCHECK,
    SUGGESTIONS,
    WINDOWS,
    Kind,
    check_name,
    choose_layers,
    layer_types,
    split_layer,
)
from clickchange.verbs import VERBS
from clickchange_training.errors import InputError

_VECTOR_INPUTS: dict[str, Kind] = {
    "points": "points",
    "outlines": "polygons",
    "complete_areas": "polygons",
    "area": "polygons",
    "mask": "polygons",
    "result": "polygons",
    "answers": "points",
}
_FILE_INPUTS = ("before", "after", "model", "from_model", "probability", "masks", "captions", "encoder", "surface")
_WORK_TABLES = {"facts", "clicks", "changes"}  # of the plugin's work GeoPackage
_MODEL_VERBS = ("train", "distill", "pretrain")


def check_outputs(
    verb: str, settings: Settings, imagery: Iterable[Path] = (), beside: Iterable[Path] = ()
) -> dict[str, Path]:
    """The files that the job will write, by setting.

    `imagery` are the files that the pair reads; `beside` are further files that the job will write.
    """
    writes = VERBS[verb].writes
    outputs = {name: getattr(settings, name) for name in writes if getattr(settings, name) is not None}
    named = (getattr(settings, name) for name in _FILE_INPUTS if name not in writes)
    inputs = [Path(each) for each in (*imagery, *named, *(settings.rasters or ())) if each is not None]
    claimed: dict[Path, str] = {}
    for name, target in outputs.items():
        suffixes, layers = _format(verb, name, settings)
        if target.suffix.lower() not in suffixes:
            raise InputError(
                f"{option_name(name)} can't be written as {target.name}; end it in {' or '.join(suffixes)}."
            )
        if layers:
            check_name(target.resolve())
        check_folder(folder := target.resolve().parent)
        if name == "probability" and any(date and _same(folder, date) for date in (settings.before, settings.after)):
            raise InputError(f"{target} would become part of the imagery in {folder}; choose another folder.")
        for file in chain.from_iterable(map(parts_of, files_of(target, layers))):
            if claimed.setdefault(file.resolve(), name) != name:
                other = option_name(claimed[file.resolve()])
                raise InputError(f"{other} and {option_name(name)} both name {file}; give each its own file.")
            if file.exists():
                _check_existing(file, layers, settings, inputs)
    for file in filter(Path.exists, beside):
        _check_existing(file, (), settings, inputs)
    return outputs


def check_crs(outputs: dict[str, Path], grid: Grid) -> None:
    """GeoJSON needs a way from the imagery's CRS to WGS 84."""
    for file in outputs.values():
        if file.suffix.lower() == ".geojson" and grid.map_crs is not None and not grid.on_earth:
            raise InputError(f"{file} would be in WGS 84, and the imagery's CRS has no link to that; write a .gpkg.")


def check_folder(folder: Path) -> None:
    """The folder exists and takes new files."""
    if not folder.is_dir():
        raise InputError(f"The folder {folder} does not exist; create it or choose another.")
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError as error:
        raise InputError(f"The folder {folder} can't be written ({error.strerror}); choose another.") from error


def _format(verb: str, name: str, settings: Settings) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The extensions that an output may have, and the layers that it holds."""
    if name == "save_model" or (name == "output" and verb in _MODEL_VERBS):
        return (".safetensors",), ()
    if name == "probability":
        return (".tif", ".tiff"), ()
    if verb == "report":
        return (".html", ".htm"), ()
    if name == "suggestions":
        return tuple(DRIVERS), (SUGGESTIONS,)
    if verb == "spotcheck":
        return tuple(DRIVERS), (SPOTCHECK,)
    return tuple(DRIVERS), (WINDOWS,) if settings.window else RESULT_LAYERS


def _check_existing(file: Path, layers: tuple[str, ...], settings: Settings, inputs: list[Path]) -> None:
    if file.is_dir():
        raise InputError(f"{file} is a folder; name a file to write.")
    shared = geopackage.is_geopackage(file)  # other layers of the file stay as they are
    is_input = any(_same(file, each) for each in inputs)
    for name, kind in _VECTOR_INPUTS.items():
        source = getattr(settings, name)
        if source is not None and _same(file, split_layer(source)[0]):
            is_input |= not shared or any(layer.lower() in layers for layer in choose_layers(source, kind))
    if is_input:
        raise InputError(f"{file} is an input of this job and is never overwritten; choose another name.")
    if not os.access(file, os.W_OK):
        raise InputError(f"{file} is read-only; choose another name.")
    if file.suffix.lower() == ".gpkg" and not shared and file.stat().st_size:
        raise InputError(f"{file} exists but is damaged or not a GeoPackage; remove it or choose another name.")
    present = {name.lower() for name in layer_types(file)} if shared else set()
    if present >= _WORK_TABLES and present.intersection(layers):
        raise InputError(f"{file} holds the plugin's work, whose verdicts this would replace; choose another name.")
    if not settings.overwrite and (not shared or present.intersection(layers)):
        what = f"The layer {layers[0]} of {file}" if shared else file
        raise InputError(f"{what} exists; add --overwrite to replace it, or choose another name.")


def _same(file: Path, other: Path) -> bool:
    return other.exists() and file.samefile(other)
