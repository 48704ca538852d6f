"""Writes and reads the rasters of the imagery tests."""

import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import rasterio
from rasterio.errors import NotGeoreferencedWarning
from rasterio.warp import Resampling, calculate_default_transform, reproject

from clickchange.imagery.pair import open_pair
from clickchange.settings import Settings
from clickchange.synthetic.scene import CRS, TRANSFORM
from clickchange_training.source import Box

SIZE = 384


def write(path, bands, transform=TRANSFORM, crs=CRS, *, names=None, colours=None, mask=None, tags=None, **options):
    """A GeoTIFF whose bands have no colour tags, unless `options` or `colours` say otherwise."""
    path.parent.mkdir(parents=True, exist_ok=True)
    count, height, width = bands.shape
    options = options if "driver" in options else {"driver": "GTiff", "photometric": "minisblack", **options}
    place = {"crs": crs, "transform": transform, "width": width, "height": height}
    with (
        warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning),
        rasterio.open(path, "w", count=count, dtype=bands.dtype, **place, **options) as raster,
    ):
        if colours:
            raster.colorinterp = [rasterio.enums.ColorInterp[colour] for colour in colours]
        raster.write(bands)
        if names:
            raster.descriptions = names
        if mask is not None:
            raster.write_mask(mask)
        raster.update_tags(**tags or {})
    return path


def write_jpeg_tiff(path, bands, transform=TRANSFORM, **options):
    tiles = {"tiled": True, "blockxsize": 128, "blockysize": 128}
    return write(path, bands, transform, compress="jpeg", photometric="ycbcr", jpeg_quality=92, **tiles, **options)


def write_vrt(path, size, pieces):
    """A mosaic of three 8-bit bands, from (file, x, y, side) with the town's origin."""
    rectangle = '<{}Rect xOff="{}" yOff="{}" xSize="{side}" ySize="{side}"/>'
    bands = "".join(
        f'<VRTRasterBand dataType="Byte" band="{band}">'
        + "".join(
            f'<SimpleSource><SourceFilename relativeToVRT="0">{file}</SourceFilename><SourceBand>{band}</SourceBand>'
            f"{rectangle.format('Src', 0, 0, side=side)}{rectangle.format('Dst', x, y, side=side)}</SimpleSource>"
            for file, x, y, side in pieces
        )
        + "</VRTRasterBand>"
        for band in (1, 2, 3)
    )
    place = f"<SRS>{CRS}</SRS><GeoTransform>{','.join(map(str, TRANSFORM.to_gdal()))}</GeoTransform>"
    path.write_text(f'<VRTDataset rasterXSize="{size}" rasterYSize="{size}">{place}{bands}</VRTDataset>')
    return path


def warped(bands, transform, shape, crs=CRS):
    """The town's pixels on another grid, by GDAL's warper; 0 outside."""
    out = np.zeros((len(bands), *shape), bands.dtype)
    grids = {"src_transform": TRANSFORM, "src_crs": CRS, "dst_transform": transform, "dst_crs": crs}
    return reproject(bands, out, resampling=Resampling.cubic, **grids)[0]


def write_projected(path, bands, crs):
    bounds = rasterio.transform.array_bounds(*bands.shape[1:], TRANSFORM)
    transform, width, height = calculate_default_transform(CRS, crs, bands.shape[2], bands.shape[1], *bounds)
    return write(path, warped(bands, transform, (height, width), crs), transform, crs)


@dataclass
class Scene:
    """The town's pixels, its clean files, and a folder for variants of them."""

    before: np.ndarray
    after: np.ndarray
    files: dict
    folder: Path

    def write(self, role, bands, *place, suffix=".tif", **options):
        return {role: write(self.folder / f"{role}{suffix}", bands, *place, **options)}

    def write_both(self, change, *place, **options):
        return {
            **self.write("before", change(self.before), *place, **options),
            **self.write("after", change(self.after), *place, **options),
        }

    def open(self, **settings):
        return open_pair(Settings(**self.files | settings))

    def read(self, **settings):
        with self.open(**settings) as pair:
            return whole(pair)


def whole(pair):
    return pair.read(Box(0, 0, pair.shape[1], pair.shape[0]))


def difference(patch, clean, where=None):
    """The mean difference from the clean pair's values on the worse date, over valid ground."""
    where = patch.valid if where is None else where
    bands = len(clean.before)
    return max(np.abs(getattr(patch, d)[:bands] - getattr(clean, d))[:, where].mean() for d in ("before", "after"))
