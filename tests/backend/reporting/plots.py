"""A small pair with half-metre pixels, and results on it that are drawn by hand."""

import geopandas
import numpy as np
import pandas as pd
import shapely
from backend.fields import TRANSFORM, UTM, blobs
from backend.imagery.rasters import write

from clickchange.vectors.grid import Grid

SIDE = 200
HECTARES = 0.25 / 0.9996**2 / 10_000  # of a pixel on the ellipsoid
FRAME = shapely.box(0, 0, SIDE, SIDE)


def write_pair(folder, transform=TRANSFORM, crs=UTM, seed=0):
    pixels = np.stack([10 + 230 * blobs((SIDE, SIDE), seed + band) for band in range(3)]).astype(np.uint8)
    return {name: write(folder / f"{name}.tif", pixels, transform, crs) for name in ("before", "after")}


def write_result(path, changes, unseen=(), covered=(FRAME,), transform=TRANSFORM, crs=UTM, **fields):
    grid = Grid(transform, crs, (SIDE, SIDE))
    layers = {"changes": (changes, fields), "not_observed": (unseen, {}), "covered": (covered, {"format": 1})}
    for name, (pixels, columns) in layers.items():
        table = geopandas.GeoDataFrame(geometry=grid.to_map(np.array(pixels, object)), crs=crs)
        table.assign(**columns).to_file(path, layer=name)
    return path


def table(summary, name):
    return pd.read_csv(summary.files[name], encoding="utf-8-sig", index_col=0, keep_default_na=False)
