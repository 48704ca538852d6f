"""What is learnt about a pair from a sample of it: the shift between the dates, and their stretches."""

from dataclasses import dataclass

import numpy as np

from clickchange.imagery import registration
from clickchange.imagery.georeference import Georeference, Mapping
from clickchange.imagery.masks import Mask
from clickchange.imagery.placement import Placement
from clickchange.imagery.raster import Raster
from clickchange.imagery.resampling import Pixels, covering
from clickchange.imagery.sampling import sample_boxes
from clickchange.imagery.shifts import Points, Shift, fit_shift
from clickchange.imagery.stretch import Stretch, fit_stretches
from clickchange.vectors.grid import Grid
from clickchange_training.errors import InputError
from clickchange_training.source import Box

BOX_SIDE = 128
BOXES, SLOW_BOXES = 64, 16  # fewer in a large JPEG 2000 file, where each costs the decoding of a big tile
LARGE = 4096  # pixels a side
STRETCH_SCALE = 2  # halves noise and what is left of any shift


@dataclass(frozen=True)
class Date:
    """A raster and where it lies."""

    raster: Raster
    place: Georeference


class Survey:
    """The same boxes serve both purposes, so that each stored block is decoded once."""

    def __init__(self, before: Date, after: Date, grid: Grid, mask: Mask | None) -> None:
        self._before, self._after, self._grid, self._mask = before, after, grid, mask
        self._earlier, self._later = Placement(grid, before.place), Placement(grid, after.place)
        sources = before.raster.source, after.raster.source
        region = grid.frame
        for date in (before, after):
            if not date.raster.source.coverage.equals(date.place.grid.frame):
                region &= Mapping(date.place, Georeference(grid)).shape(date.raster.source.coverage)
        slow = max(grid.shape) > LARGE and any(source.wavelet for source in sources)
        self._boxes = sample_boxes(region, BOX_SIDE, SLOW_BOXES if slow else BOXES, self._look)
        if not self._boxes:
            raise self._nothing_seen()

    def _read(self, box: Box, scale: float, earlier: Placement, margin: int = 0) -> tuple[Pixels, Pixels] | None:
        """BEFORE with a margin, and AFTER; None unless some pixel is valid in both."""
        after = self._later.read(self._after.raster.read, box, scale)
        before = after and earlier.read(self._before.raster.read, box.grown(margin), scale)
        if before is None or after is None:
            return None
        if self._mask is not None:
            after = after.only(~self._mask.hidden(box, scale))
        return (before, after) if (before.mask[box.within(box.grown(margin))] & after.mask).any() else None

    def _look(self, box: Box) -> tuple[Pixels, Pixels] | None:
        return self._read(box, 1, self._earlier, registration.SEARCH)

    def shift(self) -> Shift | None:
        """None if the dates are aligned, or too unlike to tell."""
        if self._before is self._after:
            return None
        shift = self._fit({box: registration.measure(*pixels) for box, pixels in self._boxes.items()})
        if shift is None or shift.centres is None:
            return shift
        # A varying shift smears the matches, so they are measured again with most of it taken out.
        corrected = Placement(self._grid, self._before.place, shift)
        again = {box: self._read(box, 1, corrected, registration.SEARCH) for box in self._boxes}
        left = {box: registration.measure(*pixels) for box, pixels in again.items() if pixels}
        return self._fit({box: rest + shift(_centre(box) + rest)[0] for box, rest in left.items() if rest is not None})

    def _fit(self, measured: dict[Box, Points | None]) -> Shift | None:
        found = {box: shift for box, shift in measured.items() if shift is not None}
        if len(found) < min(3, len(self._boxes)):
            return None
        places = np.vstack([_centre(box) for box in found])
        coarseness = max(1 / self._earlier.fineness, 1)
        return fit_shift(places, np.array(list(found.values())), max(self._grid.shape), coarseness)

    def stretches(self, earlier: Placement) -> tuple[Stretch, Stretch]:
        """`earlier` places BEFORE with its shift corrected."""
        for scale in (STRETCH_SCALE, 1):
            if samples := [
                pixels for box in self._boxes if (pixels := self._read(covering(box, scale), scale, earlier))
            ]:
                return fit_stretches(samples)
        raise self._nothing_seen()

    def _nothing_seen(self) -> InputError:
        if self._before is self._after:
            return InputError(f"{self._after.raster.source.path} shows no ground, only nodata or cloud; leave it out.")
        return InputError(
            "No ground was found that both dates show, only nodata, cloud or mask; "
            "check the nodata values, or cut the rasters down to the part that holds imagery."
        )


def _centre(box: Box) -> Points:
    return np.array([[box.x + box.width / 2, box.y + box.height / 2]])
