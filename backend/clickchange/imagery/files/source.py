"""One date's file or folder, readable from many threads and after pickling."""

import re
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
_NO_PLAIN_PATH = re.compile(r"^/vsi|\w\w:")  # such as /vsizip/... or NETCDF:"file":band


class Source:
    """The stored values of one raster. `coverage` is the part of it, in pixels, that any file fills.

    `members` are the files of a mosaic, and `striped` says that they are stored in strips.
    """

    def __init__(self, path: Path) -> None:
        if not path.exists():
            raise InputError(f"{path} does not exist; check the path.")
        self.path = path
        self._location, self.band_files = folder_mosaic(path) if path.is_dir() else (str(path.absolute()), False)
        self._start()
        with self.dataset() as dataset:
            self.frame = Box(0, 0, dataset.width, dataset.height)
            self.pixel_bytes = sum(np.dtype(dtype).itemsize for dtype in dataset.dtypes)
            pieces = pieces_of(dataset)
            locations = dict.fromkeys(piece.location for band in pieces for piece in band)
            self.members = [Path(location) for location in locations if not _NO_PLAIN_PATH.search(location)]
            if not path.is_dir():
                self._check_members()
                check_whole(dataset, path)
            sidecars = [Path(file) for file in dataset.files if Path(file).is_file()]
            self.files = tuple(dict.fromkeys([path.absolute(), *sidecars, *self.members]))
            whole = shapely.box(0, 0, dataset.width, dataset.height)
            targets = {piece.target for band in pieces for piece in band}
            filled = [shapely.box(x, y, x + width, y + height) for x, y, width, height in targets]
            self.coverage = whole & shapely.union_all(filled) if filled else whole
            self._jpeg = JpegMosaic.of(dataset, pieces)
        with open_dataset(str(self.members[0]), path) if self.members else self.dataset() as stored:
            self.wavelet = stored.driver.startswith("JP2")
            self.lossy = self.wavelet or bool(
                {stored.driver.lower(), stored.profile.get("compress")} & {"jpeg", "webp"}
            )
            rows, columns = stored.block_shapes[0]
            self.striped = rows < columns == stored.width

    def _check_members(self) -> None:
        for member in self.members:
            if not member.exists():
                raise InputError(f"{self.path} needs {member}, which is missing; restore it or rebuild the VRT.")
            if len(self.members) <= FEW_FILES:
                with open_dataset(str(member), member) as dataset:
                    check_whole(dataset, member)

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
        with self._strips if self.striped else nullcontext(), self.dataset() as dataset:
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
