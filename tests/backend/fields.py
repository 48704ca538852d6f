"""Made-up probability fields, taken to polygons without any network."""

import geopandas
import numpy as np
import shapely
from affine import Affine
from rasterio.features import rasterize
from scipy import ndimage, special

from clickchange.detection.levels import on_core, to_levels, with_classes
from clickchange.detection.tiles import plan_tiles
from clickchange.output.probability import keep_probability
from clickchange.output.staging import Staging
from clickchange.polygons.finishing import Scene
from clickchange.polygons.tracing import trace_tiles
from clickchange.vectors.grid import Grid
from clickchange_training.progress import silent

UTM = "EPSG:32633"
TRANSFORM = Affine(0.5, 0, 500_000, 0, -0.5, 5_300_000)


def grid_of(shape):
    return Grid(TRANSFORM, UTM, shape)


def blobs(shape, seed, size=3.0):
    """Smooth noise between 0 and 1, about half of it above 0.5."""
    noise = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), size)
    return special.expit(2 * noise / max(noise.std(), 1e-9)).astype(np.float32)


def painted(shapes, shape, scale=1, blur=0.7):
    """What a good network would say of shapes given in native pixels: their coverage of each working pixel, blurred."""
    fine = rasterize(shapes, (shape[0] * 4 // scale, shape[1] * 4 // scale), transform=Affine.scale(scale / 4))
    coverage = fine.reshape(shape[0] // scale, 4, -1, 4).mean(axis=(1, 3))
    return ndimage.gaussian_filter(coverage, blur).astype(np.float32)


def tiles_of(probability, tiling, planes=None):
    """NaN is nodata. `planes` hold the index of each date's class."""
    for tile in tiling.tiles:
        part = probability[tile.wanted.within(tiling.image)]
        levels = to_levels(part, np.isfinite(part))
        if planes is not None:
            levels = with_classes(levels, planes[:, *tile.wanted.within(tiling.image)].astype(np.uint8))
        yield tile, on_core(levels, tile)


def traced(probability, side=64, scale=1, threshold=0.5, area=None, min_area=0.0, planes=None):
    shape = (round(probability.shape[0] * scale), round(probability.shape[1] * scale))
    tiling = plan_tiles(shape, scale, side, area)
    tiles = tiles_of(probability, tiling, planes)
    return trace_tiles(tiles, tiling, grid_of(shape), threshold, min_area, "", silent)


def scene_on(grid, scale=1, **changed):
    usual = {"threshold": 0.5, "min_area": 0.0, "square": False, "area": None, "dates": (None, None), "verdicts": []}
    return Scene(grid=grid, scale=scale, **{"footprint": grid.frame, **usual, **changed})


def write_probability(path, probability, grid=None, scale=1, planes=None, **changed):
    """A raster as `detect --probability` keeps it."""
    grid = grid or grid_of((probability.shape[0] * scale, probability.shape[1] * scale))
    scene = scene_on(grid, scale, **changed)
    tiling = plan_tiles(grid.shape, scale, 64, scene.area)
    with Staging() as staging:
        list(keep_probability(tiles_of(probability, tiling, planes), path, tiling, scene, staging))
    return path


def write_features(path, pixels, layer=None, **fields):
    """A vector file of geometries that are given in pixels of the usual grid."""
    geopandas.GeoDataFrame(fields, geometry=grid_of((1, 1)).to_map(pixels), crs=UTM).to_file(path, layer=layer)
    return path


def read_changes(path):
    return geopandas.read_file(path, layer="changes" if path.suffix == ".gpkg" else None)


def iou(one, other):
    one, other = shapely.union_all(one), shapely.union_all(other)
    return (one & other).area / (one | other).area
