"""One date on its own grid: its spectral bands, and where they show the ground."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rasterio.enums import MaskFlags

from clickchange.imagery import collars
from clickchange.imagery.files.source import Source
from clickchange.imagery.resampling import Pixels, read_padded
from clickchange.imagery.sampling import sample_boxes
from clickchange.imagery.spectrum.bands import Bands
from clickchange_training.source import Box

LOWEST, HIGHEST = -9999, 1e30  # no image has values out here, and undeclared nodata often has
SCL_HIDDEN = (0, 1, 3, 8, 9, 10)  # nodata, defective, cloud shadow, cloud of two probabilities, cirrus
QA_PIXEL_HIDDEN = 0b11111  # fill, cloud's rim, cirrus, cloud, cloud shadow
FAINTEST_ECHO = 1e-5  # -50 dB


class Raster:
    """`nodata` is a further value that the user has named."""

    def __init__(self, source: Source, bands: Bands, nodata: float | None) -> None:
        self.source, self.bands, self.nodata = source, bands, nodata
        self._numbers = list(bands.numbers.values())
        self._stored = [1] if bands.palette is not None else self._numbers
        with source.dataset() as dataset:
            declared = [dataset.nodatavals[number - 1] for number in self._stored]
            masking = dataset.mask_flag_enums[self._stored[0] - 1]
        self._mask_band = MaskFlags.per_dataset in masking and MaskFlags.alpha not in masking
        self._nodata = [np.array(each, float) for each in (declared, [nodata] * len(declared)) if _any_number(each)]
        self._fills = [collars.Fill(0, source.lossy)]
        if white := self._white_fill():
            self._fills.append(white)

    def _white_fill(self) -> collars.Fill | None:
        """Only a raster with a flat, bright corner is worth probing."""
        if not any(corner.min() >= 254 and np.ptp(corner) <= self.source.lossy for corner in self._lattice(2, 2)):
            return None
        probes = np.concatenate(self._lattice(collars.PROBES, 1), axis=1)
        return collars.white_fill(probes.reshape(-1, collars.PROBES, collars.PROBES), self.source.lossy)

    def _lattice(self, count: int, side: int) -> list[NDArray[Any]]:
        """Small squares from corner to corner of the raster, row by row."""
        frame = self.source.frame
        xs, ys = (np.linspace(0, length - side, count).astype(int).tolist() for length in (frame.width, frame.height))
        boxes = [Box(x, y, side, side).clipped(frame) for y in ys for x in xs]
        return [np.nan_to_num(self._colours(self.source.read(self._stored, box))) for box in boxes]

    def _colours(self, stored: NDArray[Any]) -> NDArray[Any]:
        if self.bands.palette is None:
            return stored
        return self.bands.palette[[number - 1 for number in self._numbers]].take(stored[0], axis=1, mode="clip")

    def read(self, window: Box, step: int) -> Pixels | None:
        """A `resampling.Reader`."""
        return read_padded(self._read, window, step, self.source.frame, collars.REACH)

    def _read(self, box: Box, step: int) -> Pixels | None:
        if not self.source.holds(box):
            return None
        stored = self.source.read(self._stored, box, step)
        values = self._colours(stored)
        fills = (fill.find(values, box, self.source.frame) for fill in self._fills)
        hidden = [mask for mask in (*self._declared(stored, box, step), *fills) if mask is not None and mask.any()]
        valid = ~np.logical_or.reduce(hidden) if hidden else None
        if valid is not None:
            if not valid.any():
                return None
            np.copyto(values, 0, where=~valid)
        if self.bands.linear_radar:
            values = 10 * np.log10(np.maximum(values, FAINTEST_ECHO, dtype=np.float32))
        if self.bands.averaged:
            values = values.mean(axis=0, keepdims=True, dtype=np.float32)
        return Pixels(values, valid)

    def _declared(self, stored: NDArray[Any], box: Box, step: int) -> Iterator[NDArray[Any]]:
        """Masks of what the file itself marks as not seen."""
        if stored.dtype.kind != "u":
            yield np.logical_not(_plausible(stored).all(axis=0))
        for nodata in self._nodata:
            with np.errstate(over="ignore", invalid="ignore"):
                fits = np.array_equal(nodata.astype(stored.dtype), nodata)
                typed = nodata.astype(stored.dtype) if fits or stored.dtype.kind == "f" else nodata
            equal = stored == typed[:, None, None]
            # One band at 0 or 255 is ordinary in shadow, water and glare.
            ordinary = stored.dtype == np.uint8 or not (nodata.any() or self.source.band_files)
            yield equal.all(axis=0) if ordinary else equal.any(axis=0)
        if self._mask_band:
            yield ~self.source.read_mask(self._stored[0], box, step)
        if self.bands.alpha is not None:
            yield self.source.read([self.bands.alpha], box, step)[0] == 0
        if self.bands.palette is not None:
            yield self.bands.palette[3].take(stored[0], mode="clip") == 0
        for name, number in self.bands.quality:
            flags = np.nan_to_num(self.source.read([number], box, step)[0], nan=1).astype(np.int32)
            yield np.isin(flags, SCL_HIDDEN) if name == "scl" else flags & QA_PIXEL_HIDDEN > 0


def _any_number(values: Sequence[float | None]) -> bool:
    return any(value is not None and not np.isnan(value) for value in values)


def _plausible(values: NDArray[Any]) -> NDArray[np.bool_]:
    return (values > LOWEST) & (values < HIGHEST) if values.dtype.kind == "f" else values > LOWEST


def sample_band(source: Source, number: int) -> NDArray[Any]:
    """Some values of one band that are neither 0 nor nodata."""
    with source.dataset() as dataset:
        nodata = dataset.nodatavals[number - 1]

    def read(box: Box) -> NDArray[Any] | None:
        values = source.read([number], box.clipped(source.frame))
        kept = values[_plausible(values) & (values != 0) & (values != nodata)]
        return kept if kept.size else None

    return np.concatenate([np.empty(0), *sample_boxes(source.coverage, 48, 16, read).values()])
