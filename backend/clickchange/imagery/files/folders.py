"""A folder as one raster: orthophoto tiles, or one file per band as Sentinel and Landsat are delivered."""

import re
from collections import defaultdict
from pathlib import Path

import numpy as np
import rasterio
import shapely

from clickchange.imagery.files.datasets import check_whole, open_dataset
from clickchange.imagery.files.mosaics import Layer, Tile, mosaic_text
from clickchange.imagery.georeference import crs_of
from clickchange.imagery.spectrum.names import QUALITY, UNUSED, names_from_labels
from clickchange_training.errors import InputError

SUFFIXES = {".tif", ".tiff", ".jp2", ".img", ".png", ".jpg", ".jpeg"}
FEW_FILES = 32  # up to this many are checked to their end in any format; beyond it only TIFFs, where that is quick
_BY_PRODUCT = re.compile(r"^\.|^MSK_|_PVI$|thumb|browse|quick-?look|preview|^logo$", re.IGNORECASE)


def folder_mosaic(folder: Path) -> tuple[str, bool]:
    """The VRT of a folder, and whether each band comes from files of its own."""
    paths = [
        path
        for path in sorted(folder.rglob("*"))
        if path.suffix.lower() in SUFFIXES and not _BY_PRODUCT.search(path.stem)
    ]
    if not paths:
        raise InputError(f"{folder} holds no rasters ({', '.join(sorted(SUFFIXES))}); choose another folder or a file.")
    with rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN="TRUE"):  # or GDAL lists the folder again for every file
        tiles = [_tile(path, check=len(paths) <= FEW_FILES) for path in paths]
    single = [tile for tile in tiles if len(tile.bands) == 1 and not tile.palette]
    stacked = _same_ground(single)
    return mosaic_text(_band_layers(single, folder) if stacked else _tile_layers(tiles, folder), folder), stacked


def _tile(path: Path, check: bool) -> Tile:
    with open_dataset(str(path), path) as dataset:
        if check or dataset.driver == "GTiff":
            check_whole(dataset, path)
        return Tile.of(path, dataset, crs_of(dataset))


def _same_ground(tiles: list[Tile]) -> bool:
    """Whether any two cover nearly the same extent, as bands do and tiles don't."""
    boxes = np.array([shapely.box(*tile.bounds) for tile in tiles], object)
    first, second = shapely.STRtree(boxes).query(shapely.centroid(boxes))
    one, other = boxes[first[first != second]], boxes[second[first != second]]
    return bool((shapely.area(one & other) > 0.9 * shapely.area(one | other)).any())


def _tile_layers(tiles: list[Tile], folder: Path) -> list[Layer]:
    first = tiles[0]
    for tile in tiles:
        if (len(tile.bands), tile.dtype, tile.palette) != (len(first.bands), first.dtype, first.palette):
            raise InputError(
                f"{tile.path} and {first.path.name} differ in bands, data type or palette; "
                f"keep only the tiles of one image in {folder}."
            )
    if _same_ground(tiles) and not first.transform.is_identity:
        raise _several_images(folder)
    return [Layer(tiles, number, *band, first.nodata) for number, band in enumerate(first.bands, 1)]


def _band_layers(tiles: list[Tile], folder: Path) -> list[Layer]:
    names = names_from_labels([tile.path.stem for tile in tiles])
    groups: dict[str, list[Tile]] = defaultdict(list)
    for name, tile in zip(names, tiles, strict=True):
        if name not in (None, UNUSED):
            groups[str(name)].append(tile)
    if not groups.keys() - QUALITY:  # file names that say nothing: the bands are taken in their order
        return [
            Layer([tile], 1, tile.path.stem if name else "", "undefined", tile.nodata)
            for name, tile in zip(names, tiles, strict=True)
        ]
    if "red" in groups:
        groups.pop("pan", None)  # its finer pixels would make every other band four times the work
    layers = []
    for name, group in groups.items():
        finest = [tile for tile in group if tile.transform.a == min(each.transform.a for each in group)]
        if _same_ground(finest):
            raise _several_images(folder)
        undeclared = finest[0].nodata is None and finest[0].dtype == "uint16" and name not in QUALITY
        layers.append(Layer(finest, 1, name, "undefined", 0 if undeclared else finest[0].nodata))
    return layers


def _several_images(folder: Path) -> InputError:
    return InputError(f"{folder} holds several images of the same ground; keep one date in each folder.")
