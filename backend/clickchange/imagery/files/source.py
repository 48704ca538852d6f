"""One date's file or folder, readable from many threads and after pickling."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray
from rasterio import DatasetReader
from rasterio.windows import Window

from clickchange.imagery.files.datasets import check_whole, open_dataset, reading
from clickchange.imagery.files.folders import FEW_FILES, folder_mosaic
from clickchange.imagery.files.jpeg import JpegMosaic
from clickchange.imagery.files.mosaics import pieces_of
from clickchange_training.errors import InputError
from clickchange_training.source import Box

_OPENCV_TYPES = ("uint8", "uint16", "int16", "float32")


class Source:
    """The stored values of one raster. `coverage` is the part of it, in pixels, that any file fills."""

    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise InputError(f"{path} does not exist; check the path.")
        self.path = path
        self._location, self.band_files = folder_mosaic(path) if path.is_dir() else (str(path.absolute()), False)
        self._start()
        with self.dataset() as dataset:
            self.frame = Box(0, 0, dataset.width, dataset.height)
            pieces = pieces_of(dataset)
            locations = list(dict.fromkeys(piece.location for band in pieces for piece in band))
            self.members = [Path(location) for location in locations if Path(location).is_file()]
            self.files = tuple(dict.fromkeys([path, *map(Path, dataset.files), *self.members]))
            self.files = tuple(file for file in self.files if file == path or file.is_file())
            if not path.is_dir():
                self._check_members(locations)
                check_whole(dataset, path)
            targets = {piece.target for band in pieces for piece in band} or {(0, 0, dataset.width, dataset.height)}
            self.coverage = shapely.union_all([shapely.box(x, y, x + w, y + h) for x, y, w, h in targets])
            self.coverage &= shapely.box(0, 0, dataset.width, dataset.height)
            self.pixel_bytes = sum(np.dtype(dtype).itemsize for dtype in dataset.dtypes)
            self._jpeg = JpegMosaic.of(dataset, pieces)
        with open_dataset(locations[0] if locations else self._location, path) as first:
            self.wavelet = first.driver.startswith("JP2")
            self.lossy = (
                self.wavelet or first.driver in ("JPEG", "WEBP") or first.profile.get("compress") in ("jpeg", "webp")
            )
            self.strip_width = first.width if first.block_shapes[0][1] == first.width > first.block_shapes[0][0] else 0

    def _check_members(self, locations: list[str]) -> None:
        present = set(self.members)
        for location in locations:
            if len(locations) <= FEW_FILES or Path(location) not in present:
                if not Path(location).is_file() and ":" not in location[2:] and not location.startswith("/vsi"):
                    raise InputError(f"{self.path} needs {location}, which is missing; restore it or rebuild the VRT.")
                with open_dataset(location, Path(location)) as member:
                    check_whole(member, Path(location))

    def _start(self) -> None:
        self._idle: list[DatasetReader] = []
        self._turn, self._strips = threading.Lock(), threading.Lock()

    @contextmanager
    def dataset(self) -> Iterator[DatasetReader]:
        """A handle that no other thread is using."""
        with self._turn:
            idle = self._idle.pop() if self._idle else None
        dataset = idle or open_dataset(self._location, self.path)
        try:
            with reading(self.path):
                yield dataset
        finally:
            self._idle.append(dataset)

    def holds(self, box: Box) -> bool:
        return bool(self.coverage.intersects(shapely.box(box.x, box.y, box.right, box.bottom)))

    def read(self, numbers: Sequence[int], box: Box, step: int = 1) -> NDArray[Any]:
        """Every `step`th pixel of a box inside the raster, bands first, in a type that OpenCV can resample."""
        if self._jpeg is not None and step == 1:
            return self._jpeg.read(numbers, box)
        with self._reader() as dataset:
            stored = {dataset.dtypes[number - 1] for number in numbers}
            dtype = np.result_type(*stored).name
            shape = len(numbers), box.height // step, box.width // step
            values = np.empty(shape, dtype if dtype in _OPENCV_TYPES else "float32")
            window = Window(box.x, box.y, box.width, box.height)
            if len(stored) == 1:
                return np.asarray(dataset.read(list(numbers), out=values, window=window))
            for number, plane in zip(numbers, values, strict=True):
                dataset.read(number, out=plane, window=window)
            return values

    def read_mask(self, number: int, box: Box, step: int = 1) -> NDArray[np.bool_]:
        """Where the mask band marks the pixels of `read` as valid."""
        with self._reader() as dataset:
            shape = box.height // step, box.width // step
            mask = dataset.read_masks(number, out_shape=shape, window=Window(box.x, box.y, box.width, box.height))
            return np.asarray(mask > 0)

    @contextmanager
    def _reader(self) -> Iterator[DatasetReader]:
        """Threads take turns on strips: GDAL caches by handle, and a strip serves a whole row of windows."""
        with self._strips if self.strip_width else nullcontext(), self.dataset() as dataset:
            yield dataset

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()
        if self._jpeg is not None:
            self._jpeg.close()

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in ("_idle", "_turn", "_strips")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._start()
