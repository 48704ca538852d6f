"""The aligned pair: two dates on one grid, normalised, read by windows."""

import hashlib
import math
from functools import partial
from pathlib import Path
from typing import Any, Self

import numpy as np
import shapely

from clickchange.imagery import registration
from clickchange.imagery.dates import date_taken, order_notes
from clickchange.imagery.files.cache import hold_strips, limit_cache
from clickchange.imagery.files.source import Source
from clickchange.imagery.georeference import Georeference, common_grid
from clickchange.imagery.masks import Mask, open_mask
from clickchange.imagery.placement import Placement
from clickchange.imagery.raster import Raster, sample_band
from clickchange.imagery.resampling import MOST_AVERAGED, covering
from clickchange.imagery.spectrum.bands import Bands, describe_bands, shared_bands
from clickchange.imagery.spectrum.names import RGB
from clickchange.imagery.survey import Date, Survey
from clickchange.settings import Settings
from clickchange.vectors.grid import Grid
from clickchange_training.errors import InputError
from clickchange_training.source import Box, Patch

READER_VERSION = 1  # part of the fingerprint; raise it when the same files would give other pixels
READ_BYTES = 96 << 20  # of stored values at a time; a larger window is read in bands of rows


class AlignedPair:
    """A `PixelSource` on the grid of AFTER. It can be pickled, and then reopens its files."""

    def __init__(self, before: Date, after: Date, grid: Grid, mask: Mask | None, notes: list[str]) -> None:
        self.transform, self.crs, self.shape = grid.transform, grid.crs, grid.shape
        self.pixel_size = math.sqrt(abs(grid.ground_axes.determinant)) if grid.crs else None
        self.bands = after.raster.bands.names
        self.rgb = _display_bands(self.bands)
        self.later_place = after.place
        self._dates, self._mask = (before, after), mask
        self._sources = before.raster.source, after.raster.source
        self.dates = date_taken(self._sources[0]), date_taken(self._sources[1])
        self.files = (*self._sources[0].files, *self._sources[1].files, *(mask.files if mask else ()))

        survey = Survey(before, after, grid, mask)
        self.shift = survey.shift()
        self._placements = Placement(grid, before.place, self.shift), Placement(grid, after.place)
        self._stretches = survey.stretches(self._placements[0])
        self.notes = notes + ([registration.describe(self.shift, self.pixel_size)] if self.shift else [])
        self.fingerprint = self._digest()
        self._cache_limit = limit_cache()

    def _digest(self) -> str:
        files = [(str(path.resolve()), path.stat().st_size, path.stat().st_mtime_ns) for path in self.files]
        dates = [(str(date.raster.bands), date.raster.nodata, date.place.grid) for date in self._dates]
        stretches = [(one.gain.tolist(), one.offset.tolist()) for one in self._stretches]
        mask = [self._mask.content] if self._mask else []
        return hashlib.sha256(repr((READER_VERSION, files, dates, stretches, self.shift, *mask)).encode()).hexdigest()

    def read(self, box: Box, scale: float = 1.0) -> Patch:
        """Read `box` from the grid whose pixels are `scale` native pixels wide and whose origin is the native one."""
        before, after = (np.zeros((len(self.bands), box.height, box.width), np.float32) for _ in range(2))
        patch = Patch(before, after, np.zeros((box.height, box.width), bool))
        part = box.clipped(covering(Box(0, 0, self.shape[1], self.shape[0]), scale))
        if part.empty:
            return patch
        scales = scale * self._placements[0].fineness, scale  # in each date's stored pixels
        hold_strips((source, part.height * own) for source, own in zip(self._sources, scales, strict=True))
        averaged = min(max(*scales, 1), MOST_AVERAGED) ** 2
        rows = math.ceil(READ_BYTES / (part.width * averaged * max(source.pixel_bytes for source in self._sources)))
        for y in range(part.y, part.bottom, rows):
            band = Box(part.x, y, part.width, rows).clipped(part)
            at = (..., *band.within(box))
            self._fill(Patch(before[at], after[at], patch.valid[at]), band, scale)
        return patch

    def _fill(self, patch: Patch, box: Box, scale: float) -> None:
        """Leaves the patch as it is, all zeros, where either date shows nothing."""
        after = self._placements[1].read(self._dates[1].raster.read, box, scale)
        before = after and self._placements[0].read(self._dates[0].raster.read, box, scale)
        if before is None or after is None:
            return
        valid = before.mask & after.mask
        if self._mask is not None:
            valid &= ~self._mask.hidden(box, scale)
        patch.valid[:] = valid
        for pixels, stretch, out in zip((before, after), self._stretches, (patch.before, patch.after), strict=True):
            stretch.apply(pixels.values, out)
            if not valid.all():
                np.copyto(out, 0, where=~valid)

    def footprint(self) -> shapely.Geometry:
        """The union of both dates' extents, in `crs`."""
        return shapely.union_all([date.place.outline(self.later_place.grid.map_crs) for date in self._dates])

    def close(self) -> None:
        for opened in (*self._sources, *([self._mask] if self._mask else [])):
            opened.close()
        limit_cache(self._cache_limit)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._cache_limit = limit_cache()


def _display_bands(bands: tuple[str, ...]) -> tuple[int, int, int]:
    """Red, green and blue come first where there are such; colour infrared is shown as it usually is."""
    if set(RGB) - set(bands) == {"blue"} and "nir" in bands:
        return bands.index("nir"), 0, 1
    return (0, 1, 2) if len(bands) >= len(RGB) else (0, len(bands) - 1, 0)


def open_pair(settings: Settings) -> AlignedPair:
    """Check both dates, align them and fit their normalisation, all from a sample."""
    if settings.before is None or settings.after is None:
        raise InputError("Two rasters are needed; give BEFORE and AFTER.")
    first, second = Source(settings.before), Source(settings.after)
    places = _place(first, settings.before_crs), _place(second, settings.after_crs)
    grid = common_grid(*places)
    *bands, notes = shared_bands(
        _bands(first, settings.before_bands or settings.bands, "BEFORE"),
        _bands(second, settings.after_bands or settings.bands, "AFTER"),
    )
    before = Date(Raster(first, bands[0], settings.before_nodata), places[0])
    after = Date(Raster(second, bands[1], settings.after_nodata), places[1])
    mask = open_mask(settings.mask, grid, places[1]) if settings.mask else None
    if mask and not mask.on_grid:
        notes.append(f"The mask {settings.mask} hides none of the imagery.")
    if not grid.crs:
        units = "pixel coordinates" if places[1].plain else "the coordinates of their world files"
        notes.append(f"The images have no CRS, so results are in {units} and have no area in square metres.")
    return AlignedPair(before, after, grid, mask, notes + order_notes(first, second))


def _place(source: Source, crs: str | None) -> Georeference:
    with source.dataset() as dataset:
        return Georeference.of(dataset, source.path, crs)


def _bands(source: Source, chosen: tuple[int, ...] | None, role: str) -> Bands:
    with source.dataset() as dataset:
        return describe_bands(dataset, chosen, partial(sample_band, source), role)


def open_single(path: Path, bands: tuple[int, ...] | None) -> AlignedPair:
    """One raster as a pair that shows it on both dates, so that it is read and normalised as any date is."""
    source = Source(path)
    date = Date(Raster(source, _bands(source, bands, str(path)), None), _place(source, None))
    return AlignedPair(date, date, common_grid(date.place, date.place), None, [])
