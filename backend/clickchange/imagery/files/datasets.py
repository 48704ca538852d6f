"""Opens GDAL datasets, and refuses those that are no rasters or are cut short."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import rasterio
from rasterio import DatasetReader
from rasterio.errors import NotGeoreferencedWarning, RasterioIOError
from rasterio.windows import Window

from clickchange_training.errors import InputError


def open_dataset(location: str, name: Path) -> DatasetReader:
    """Open `location`, which messages call `name`."""
    if name.suffix.lower() == ".hdr":
        raise InputError(f"{name} is only a raster's header; give the data file that lies beside it.")
    try:
        with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
            dataset = rasterio.open(location)
    except RasterioIOError as error:
        raise InputError(
            f"{name} is damaged or is not a raster that GDAL reads; copy it again, or save it as a GeoTIFF."
        ) from error
    if not dataset.count:
        raise InputError(f"{name} holds several rasters rather than one; save the one you want as a GeoTIFF.")
    if any("complex" in dtype for dtype in dataset.dtypes):
        raise InputError(f"{name} holds complex numbers; convert it to amplitude or backscatter first.")
    return dataset


@contextmanager
def reading(name: Path) -> Iterator[None]:
    """Turns a failed read into a message."""
    try:
        yield
    except RasterioIOError as error:
        raise damaged(name) from error


def damaged(name: Path) -> InputError:
    return InputError(f"{name} is cut short or damaged; copy or download it again.")


def check_whole(dataset: DatasetReader, name: Path) -> None:
    """Refuse a file whose end is missing, without reading all of it."""
    if dataset.driver == "ENVI":  # GDAL pads a short ENVI file with zeros
        size = dataset.width * dataset.height * dataset.count * np.dtype(dataset.dtypes[0]).itemsize
        compressed = dataset.tags(ns="ENVI").get("file_compression") == "1"
        if not compressed and Path(dataset.files[0]).stat().st_size < size:
            raise damaged(name)
    with reading(name):
        dataset.read(dataset.count, window=Window(dataset.width - 1, dataset.height - 1, 1, 1))
