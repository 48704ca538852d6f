from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
import rasterio
from backend.fields import read_changes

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


@pytest.fixture(scope="session")
def strip(town, model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("strip")
    for date in (town.before, town.after):
        with rasterio.open(date) as source:
            pixels = np.tile(source.read()[:, :256], 32)
            profile = source.profile | {"height": pixels.shape[1], "width": pixels.shape[2]}
        with rasterio.open(folder / date.name, "w", **profile) as target:
            target.write(pixels)
    files = folder / "before.tif", folder / "after.tif", model
    assert Strip(*files).detect(folder / "expected.gpkg").polygons >= 32
    return Strip(*files, read_changes(folder / "expected.gpkg"))
