"""A label raster's values: one plane of change, or one of class codes for each date."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rasterio.enums import ColorInterp

from clickchange.imagery.files.source import Source
from clickchange.imagery.georeference import Georeference
from clickchange.imagery.raster import LOWEST
from clickchange.vectors.classes import MOST_CLASSES
from clickchange_training.errors import InputError
from clickchange_training.source import Box

SECOND_COLOURS = {  # the palette of the SECOND data set, in the order of its usual codes
    "unchanged": (255, 255, 255),
    "water": (0, 0, 255),
    "ground": (128, 128, 128),
    "low vegetation": (0, 128, 0),
    "tree": (0, 255, 0),
    "building": (128, 0, 0),
    "sports field": (255, 0, 0),
}
_LARGE = 128  # stands for all values past a byte, which are ids and neither noise nor "ignore"


class Labels:
    """One file, or one for each date. `coloured` says whether SECOND's colours were met in what was read."""

    def __init__(self, paths: Sequence[Path], coded: bool) -> None:
        """If `coded`, the user has named the codes, so a paletted file's indices are the codes."""
        self.paths, self.coloured = paths, False
        self._files = [_File(path) for path in paths]
        self._coded = coded
        self.place = self._files[0].place
        self.shapes = [file.place.grid.shape for file in self._files]
        self.dates = 2 if len(paths) == 2 or len(self._files[0].bands) == 2 else 1

    def read(self, box: Box) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
        """One plane, or two, and where they are known."""
        values, known = zip(*(file.read(box) for file in self._files), strict=True)
        if len(self._files) == 2:
            planes = np.stack([self._codes(*each) for each in zip(self._files, values, known, strict=True)])
        elif self.dates == 2:
            planes = values[0]
        else:
            planes, palette = values[0].max(axis=0, keepdims=True), self._files[0].palette
            if palette is not None and not np.ptp(palette, axis=0).any():  # greys, which may be in any order
                planes = palette[0][planes]
        return planes, np.logical_and.reduce(known)

    def _codes(self, file: "_File", values: NDArray[np.uint8], known: NDArray[np.bool_]) -> NDArray[np.uint8]:
        if file.palette is not None and not self._coded:
            values = file.palette[:, values[0]]
        if len(values) < 3 or values.max() <= MOST_CLASSES:
            return values[0]
        self.coloured = True
        codes, matched = np.zeros_like(values[0]), ~known
        for code, colour in enumerate(SECOND_COLOURS.values()):
            same = (values[0] == colour[0]) & (values[1] == colour[1]) & (values[2] == colour[2])
            codes[same] = code
            matched |= same
        if not matched.all():
            stray = ", ".join(map(str, values[:3, ~matched][:, 0]))
            raise InputError(
                f"{file.source.path} has the colour {stray}, which is not in SECOND's palette; "
                "save the labels as class codes, and name those with --classes."
            )
        return codes

    def close(self) -> None:
        """Reading again reopens the files."""
        for file in self._files:
            file.source.close()


class _File:
    def __init__(self, path: Path) -> None:
        self.source = Source(path)
        self.palette: NDArray[np.uint8] | None = None
        with self.source.dataset() as dataset:
            self.place, self._nodata = Georeference.of(dataset, path), dataset.nodata
            kinds = dataset.colorinterp
            self.bands = [number for number, kind in enumerate(kinds, 1) if kind != ColorInterp.alpha]
            if kinds[0] == ColorInterp.palette:
                colours = dataset.colormap(1)
                self.palette = np.array([colours.get(index, (0, 0, 0))[:3] for index in range(256)], np.uint8).T

    def read(self, box: Box) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
        """Bytes, and where they are not nodata. Many programs declare 0 as nodata where it means "unchanged"."""
        values: Any = self.source.read(self.bands, box)
        known = (values != self._nodata).any(axis=0) if self._nodata else np.ones(values.shape[1:], bool)
        if values.dtype != np.uint8:
            values = values.astype(np.float32)
            known &= (values > LOWEST).all(axis=0)  # false for NaN too
            sizes = np.rint(np.abs(np.where(known, values, 0)))
            values = np.where(sizes > 255, _LARGE, sizes).astype(np.uint8)
        return values * known, known
