"""The user's surface model, and the weather that a job's settings ask for."""

from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyproj
from numpy.typing import NDArray
from rasterio import DatasetReader

from clickchange.imagery.files.source import Source
from clickchange.imagery.georeference import Georeference
from clickchange.imagery.overlays import laid_over, touches
from clickchange.imagery.pair import AlignedPair
from clickchange.imagery.placement import Placement
from clickchange.imagery.resampling import Pixels, read_padded
from clickchange.settings import Settings
from clickchange.vectors.grid import Grid
from clickchange_training.errors import InputError
from clickchange_training.perturbation.kinds import kinds_named
from clickchange_training.perturbation.pipelines import find_pipeline
from clickchange_training.source import Box, PixelSource

if TYPE_CHECKING:
    from clickchange_training.perturbation.weather import Weather

LOWEST, HIGHEST = -500, 9000  # metres; values beyond are nodata that the file does not declare
FOOT = 0.3048


class SurfaceModel:
    """A `Surface` for the pairs that it lies under: one band of heights, in any CRS and at any resolution."""

    def __init__(self, path: Path, pairs: Sequence[PixelSource]) -> None:
        self._source = Source(path)
        self.files = self._source.files
        with self._source.dataset() as dataset:
            if dataset.count != 1:
                raise InputError(f"The surface model {path} has {dataset.count} bands; give one band of heights.")
            place, unit = Georeference.of(dataset, path), _unit(dataset)
            self._gain, self._offset = unit * dataset.scales[0], unit * dataset.offsets[0]
        self._placements = {}
        for pair in pairs:
            if isinstance(pair, AlignedPair):
                grid = Grid(pair.transform, pair.crs, pair.shape)
                if touches(under := laid_over(place, pair.later_place, f"The surface model {path}"), grid):
                    self._placements[pair.fingerprint] = Placement(grid, under)
        if not self._placements:
            raise InputError(f"The surface model {path} lies under none of the imagery; check its CRS and extent.")

    def __repr__(self) -> str:
        return repr([(str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in self.files])

    def _read(self, box: Box, step: int) -> Pixels:
        metres = self._source.read([1], box, step).astype(np.float32) * self._gain + self._offset
        valid = self._source.read_mask(1, box, step) & (metres[0] > LOWEST) & (metres[0] < HIGHEST)
        return Pixels(np.where(valid, metres, 0), valid)

    def heights(self, source: PixelSource, box: Box, scale: float) -> NDArray[np.float32] | None:
        placement = self._placements.get(source.fingerprint)
        pixels = placement and placement.read(partial(read_padded, self._read, frame=self._source.frame), box, scale)
        return np.where(pixels.mask, pixels.values[0], np.nan) if pixels and pixels.mask.any() else None

    def close(self) -> None:
        self._source.close()


def _unit(dataset: DatasetReader) -> float:
    """In metres: the band's own unit, or else that of the CRS's heights, or else that of its map."""
    if named := dataset.units[0]:
        return FOOT if any(word in named.lower() for word in ("ft", "foot", "feet")) else 1.0
    axes = pyproj.CRS.from_user_input(dataset.crs).axis_info if dataset.crs else []
    return axes[-1].unit_conversion_factor if axes and "foot" in axes[-1].unit_name else 1.0


@contextmanager
def weather_for(settings: Settings, *pairs: PixelSource) -> Iterator["Weather"]:
    """The weather for training on these pairs. Its settings are checked before torch is loaded."""
    kinds = kinds_named(settings.perturbations)
    if settings.surface and "relight" not in kinds:
        raise InputError("--surface serves only relighting; add `relight` to --perturbations, or leave it out.")
    if settings.editor:
        find_pipeline(settings.editor)
    with closing(SurfaceModel(settings.surface, pairs)) if settings.surface else nullcontext() as surface:
        from clickchange_training.perturbation.weather import Weather

        yield Weather(kinds, surface, settings.editor)
