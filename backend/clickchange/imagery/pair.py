"""The aligned pair: two dates on one grid, normalised, read by windows."""

import hashlib
import threading
from datetime import date
from pathlib import Path
from typing import Any, Self

import cv2
import numpy as np
import rasterio
import shapely
from affine import Affine
from rasterio.errors import RasterioIOError
from rasterio.vrt import WarpedVRT
from rasterio.warp import transform_bounds
from rasterio.windows import Window

from clickchange.settings import Settings
from clickchange_training.errors import InputError
from clickchange_training.source import Box, Patch


class AlignedPair:
    """Two dates on the grid of AFTER."""

    def __init__(self, before: Path, after: Path) -> None:
        self.files = (before, after)
        self.notes: list[str] = []
        self.dates: tuple[date | None, date | None] = (None, None)
        self._local = threading.local()
        with rasterio.open(before) as first, rasterio.open(after) as second:
            if bool(first.crs) != bool(second.crs):
                raise InputError("Only one date has a CRS; name the other's with --before-crs or --after-crs.")
            self.crs, self.transform, self.shape = second.crs, second.transform, second.shape
            count = min(first.count, second.count)
            bounds = transform_bounds(first.crs, second.crs, *first.bounds) if self.crs else first.bounds
            self._extents = shapely.box(*bounds), shapely.box(*second.bounds)
        if not self._extents[0].intersects(self._extents[1]):
            raise InputError("The two rasters do not overlap; choose two dates of the same place.")
        self.bands = tuple(["red", "green", "blue", "nir", *(f"band {i}" for i in range(5, count + 1))][:count])
        self.rgb = (0, 1, 2) if count >= 3 else (0, count - 1, 0)
        self.pixel_size = abs(self.transform.a) * (1e5 if self.crs.is_geographic else 1) if self.crs else None
        self.fingerprint = hashlib.sha256(repr([(f, f.stat().st_mtime_ns) for f in self.files]).encode()).hexdigest()
        samples = [d.read(list(range(1, count + 1)), out_shape=(256, 256)) for d in self._datasets()]
        self._ranges = [np.percentile(s, (2, 98), axis=(1, 2)).astype(np.float32)[..., None, None] for s in samples]

    def _datasets(self) -> list[Any]:
        if not hasattr(self._local, "datasets"):
            before, after = map(rasterio.open, self.files)
            if (before.crs, before.transform, before.shape) != (self.crs, self.transform, self.shape):
                height, width = self.shape
                before = WarpedVRT(before, crs=self.crs, transform=self.transform, width=width, height=height)
            self._local.datasets = [before, after]
        return list(self._local.datasets)

    def read(self, box: Box, scale: float = 1.0) -> Patch:
        """Read `box` from the grid whose pixels are `scale` native pixels wide."""
        dates = np.zeros((2, len(self.bands), box.height, box.width), np.float32)
        valid = np.zeros((box.height, box.width), bool)
        part = box.clipped(Box(0, 0, int(self.shape[1] / scale), int(self.shape[0] / scale)))
        if not part.empty:
            rows, columns = part.within(box)
            window = Window(*(round(v * scale) for v in (part.x, part.y, part.width, part.height)))
            method = cv2.INTER_AREA if scale > 1 else cv2.INTER_LINEAR
            for out, dataset, (low, high) in zip(dates, self._datasets(), self._ranges, strict=True):
                raw = dataset.read(list(range(1, len(self.bands) + 1)), window=window)
                small = np.stack([cv2.resize(b, (part.width, part.height), interpolation=method) for b in raw])
                out[:, rows, columns] = (small - low) / np.maximum(high - low, 1e-6)
            valid[rows, columns] = True
        return Patch(dates[0], dates[1], valid)

    def footprint(self) -> shapely.Geometry:
        """The union of both dates' extents, in `crs`."""
        return shapely.union_all(self._extents)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_local"}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _local=threading.local())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._local = threading.local()


def open_pair(settings: Settings) -> AlignedPair:
    """Check the two dates and align them."""
    if settings.before is None or settings.after is None:
        raise InputError("Two rasters are needed; give BEFORE and AFTER.")
    try:
        return AlignedPair(settings.before, settings.after)
    except RasterioIOError as error:
        raise InputError(f"A date can't be read as a raster ({error}); check the file.") from error
