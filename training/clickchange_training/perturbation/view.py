"""What a perturbation knows about a batch of images besides their values."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from torch import Tensor

from clickchange_training.source import Box, PixelSource

USUAL_PIXEL = 0.5  # metres, for pictures without a georeference


class Surface(Protocol):
    """A model of the ground with all that stands on it. Its `repr` changes whenever its heights could."""

    def heights(self, source: PixelSource, box: Box, scale: float) -> NDArray[np.float32] | None:
        """Metres above any one level, for what `source.read` shows; NaN where unknown, and None if all are."""


@dataclass(frozen=True, eq=False)
class View:
    """Image i shows `boxes[i]` of the source's grid at `scale`."""

    source: PixelSource
    boxes: Sequence[Box]
    scale: float
    surface: Surface | None

    @property
    def metres(self) -> float:
        """The side of a pixel."""
        return (self.source.pixel_size or USUAL_PIXEL) * self.scale

    def pixels(self, metres: float, least: float) -> float:
        """A length on the ground, but no fewer pixels than `least`."""
        return max(metres / self.metres, least)

    def grey(self, images: Tensor) -> Tensor:
        return images[:, list(self.source.rgb)].mean(1, keepdim=True)

    def by_band(self, like: Tensor, values: Mapping[str, float], otherwise: float) -> Tensor:
        """One value for each band, by the start of its name, shaped to multiply images."""
        chosen = [
            next((value for name, value in values.items() if band.startswith(name)), otherwise)
            for band in self.source.bands
        ]
        return like.new_tensor(chosen).view(1, -1, 1, 1)
