"""The settings that follow from the size of a pixel."""

from dataclasses import dataclass

import numpy as np

FINEST = 0.85  # metres; finer imagery is averaged to this, at which a house spans one or two of the encoder's patches
COARSE = 10.0  # metres


@dataclass(frozen=True)
class Tuning:
    """In fine imagery, light and season alter every colour, and shapes tell change. In coarse imagery, colours do."""

    scale: float  # native pixels per working pixel
    look: float  # native pixels per pixel of SAM2's
    depth: float  # the share of the encoder's blocks that is run
    spectral: float  # the spectral distance's share in the geometric mean with the feature distance
    spectral_at_peaks: float  # the same for choosing what to outline; bright paving would outrank the roofs beside it
    power: float  # Otsu's cut is made on this power of the distances; a higher one allows for more noise
    smallest: float  # the side of the smallest candidate, in working pixels

    @classmethod
    def of(cls, pixel_size: float | None) -> "Tuning":
        metres = pixel_size or 0.5
        coarseness = float(np.interp(np.log(metres), np.log([FINEST, COARSE]), [0, 1]))
        return cls(
            scale=max(round(FINEST / metres, 2), 1.0),
            look=max(round(0.5 / metres, 2), 0.5),
            depth=(1 / 3) ** coarseness,
            spectral=0.2 + 0.5 * coarseness,
            spectral_at_peaks=0.6 * coarseness,
            power=2 - coarseness**2,
            smallest=9 - 6 * coarseness,
        )
