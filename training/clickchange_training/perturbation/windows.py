"""A bounded number of clean windows from any amount of imagery."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import ceil

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from clickchange_training.errors import InputError
from clickchange_training.fitting.sample import scatter
from clickchange_training.perturbation.weather import Weather
from clickchange_training.progress import Progress, Report
from clickchange_training.source import Box, PixelSource

USUAL_WORKING_PIXEL = 0.75  # metres; about what clicks on houses lead to


@dataclass(frozen=True, eq=False)
class Window:
    """One date of what `source.read(box, scale)` gives."""

    source: PixelSource
    box: Box
    scale: float
    pixels: NDArray[np.float32]
    valid: NDArray[np.bool_]

    def under(self, weather: Weather, device: torch.device) -> Tensor:
        """1 x bands x H x W."""
        return weather(torch.from_numpy(self.pixels[None]).to(device), self.source, [self.box], self.scale)


def usual_scale(source: PixelSource) -> float:
    """The working scale to expect where no click tells the size of what matters."""
    return max(round(2 * USUAL_WORKING_PIXEL / source.pixel_size) / 2, 1) if source.pixel_size else 1


def draw_windows(
    looks: Sequence[tuple[PixelSource, float]], count: int, rng: np.random.Generator, report: Report
) -> list[Window]:
    """About `count` places, shared evenly among the sources at their scales; of each, every date that differs."""
    windows = []
    for done, (source, scale) in enumerate(looks):
        report(Progress("Reading the imagery", done / len(looks)))
        for box, patch in scatter(source, scale, rng, ceil(count / len(looks))):
            dates = (patch.after,) if np.array_equal(patch.before, patch.after) else (patch.before, patch.after)
            windows += [Window(source, box, scale, pixels, patch.valid) for pixels in dates]
    report(Progress("Reading the imagery", 1))
    if not windows:
        raise InputError("The imagery is nearly all nodata; cut it down to the part that shows the ground.")
    return windows
