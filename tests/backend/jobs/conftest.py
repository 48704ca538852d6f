import shutil

import numpy as np
import pytest
import rasterio
from backend.fields import read_changes
from backend.imagery.rasters import write
from backend.jobs.strips import Strip, write_strip


@pytest.fixture(scope="session")
def strip(town, model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("strip")
    files = *write_strip(town, folder, 32), model
    assert Strip(*files).detect(folder / "expected.gpkg").polygons >= 32
    return Strip(*files, read_changes(folder / "expected.gpkg"))


@pytest.fixture(scope="session")
def singles(town, tmp_path_factory):
    """A folder of small rasters of one date."""
    folder = tmp_path_factory.mktemp("singles")
    with rasterio.open(town.after) as after:
        pixels = after.read()[:, :160, :160]
    shutil.copy(write(folder / "corner.tif", pixels), folder / "corner.safetensors")
    write(folder / "grey.tif", pixels[:1])
    write(folder / "dsm.tif", pixels[:1].astype("float32") / 20)
    write(folder / "void.tif", np.zeros_like(pixels))
    return folder
