"""Pairs that are many tiles long, and little else."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import rasterio

import clickchange


@dataclass(frozen=True)
class Strip:
    """A pair that is many tiles long, a model, and the polygons of an undisturbed detection."""

    before: Path
    after: Path
    model: Path
    expected: object = None

    def detect(self, output, **settings):
        return clickchange.detect(self.before, self.after, model=self.model, device="cpu", output=output, **settings)

    def arguments(self, output):
        return ["detect", self.before, self.after, "--model", self.model, "--device", "cpu", "-o", output]


def write_strip(town, folder, copies):
    """Both dates of the town's first rows, side by side that many times."""
    for date in (town.before, town.after):
        with rasterio.open(date) as source:
            pixels = np.tile(source.read()[:, :128], copies)
            profile = source.profile | {"height": pixels.shape[1], "width": pixels.shape[2]}
        with rasterio.open(folder / date.name, "w", **profile) as target:
            target.write(pixels)
    return folder / town.before.name, folder / town.after.name
