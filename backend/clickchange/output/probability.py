"""The probability raster: a GeoTIFF on the working grid that also holds all that `trace` needs."""

import json
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import rasterio
import shapely
from affine import Affine
from numpy.typing import NDArray
from rasterio.errors import NotGeoreferencedWarning, RasterioError
from rasterio.windows import Window

from clickchange.detection.levels import (
    PROBABILITIES,
    Levels,
    LevelTiles,
    on_core,
    pack,
    to_levels,
    unpack,
    with_classes,
)
from clickchange.detection.tiles import Tiling, plan_tiles
from clickchange.imagery.files.cache import LEAST_BYTES
from clickchange.output.staging import Staging, writing
from clickchange.polygons.finishing import Scene
from clickchange.vectors.classes import CLASS_FIELDS
from clickchange.vectors.grid import Grid
from clickchange.vectors.verdicts import Verdict
from clickchange_training.errors import InputError
from clickchange_training.source import Box

FORMAT = 1
_DOMAIN = "CLICKCHANGE"
_OPTIONS = {
    "nodata": np.nan,
    "tiled": True,
    "interleave": "band",
    "compress": "deflate",
    "zlevel": 1,
    "num_threads": "all_cpus",  # nothing else runs by then
    "sparse_ok": True,
    "bigtiff": "if_safer",
}


def keep_probability(tiles: LevelTiles, target: Path, tiling: Tiling, scene: Scene, staging: Staging) -> LevelTiles:
    """Pass the tiles on. The raster is written after the last, or it would crowd the imagery out of GDAL's cache."""
    staged = staging.path(target, _publish)
    spool, sizes = staged.with_suffix(".tiles"), []
    for tile, levels in tiles:
        with writing(target), spool.open("ab") as file:
            sizes.append(file.write(pack(levels[..., *tile.wanted.within(tile.core)])))
        yield tile, levels
    with writing(target), spool.open("rb") as file:
        _write(staged, map(file.read, sizes), tiling, scene)


def _write(path: Path, packed_tiles: Iterator[bytes], tiling: Tiling, scene: Scene) -> None:
    extent = tiling.extent
    transform = scene.grid.transform @ Affine.scale(tiling.scale) @ Affine.translation(extent.x, extent.y)
    bands = _bands(scene)
    profile = {"width": extent.width, "height": extent.height, "count": len(bands), "dtype": "float32"}
    with _open(path, "w", driver="GTiff", crs=scene.grid.crs, transform=transform, **profile, **_OPTIONS) as raster:
        raster.descriptions = bands
        for tile, packed in zip(tiling.tiles, packed_tiles, strict=True):
            raster.write(_values(unpack(packed, tile.wanted)), window=_window(tile.wanted, extent))
    # GDAL does not report a write that fails on closing. The record is written last, so if it is there, all is.
    with _open(path, "r+") as raster:
        raster.update_tags(ns=_DOMAIN, scene=json.dumps(_record(scene, tiling.side)))
    with _open(path) as raster:
        if not raster.tags(ns=_DOMAIN):
            raise OSError("the file is incomplete")


def _bands(scene: Scene) -> tuple[str, ...]:
    return ("probability of change", *(CLASS_FIELDS if scene.classes else ()))


def _values(levels: Levels) -> NDArray[np.float32]:
    """The raster's bands. Classes count from 1, and are NaN where there is no chance of change."""
    if levels.ndim == 2:
        return PROBABILITIES[levels][None]
    probability = PROBABILITIES[levels[:1]]
    return np.concatenate([probability, np.where(probability > 0, levels[1:] + np.float32(1), np.nan)])


class KeptProbability:
    """An open probability raster, and the scene as the job that wrote it saw it."""

    def __init__(self, path: Path, raster: Any) -> None:
        self._path, self._raster = path, raster
        try:
            record = json.loads(raster.tags(ns=_DOMAIN)["scene"])
            if record["format"] > FORMAT:
                raise InputError(f"{path} was written by a newer ClickChange; update ClickChange to trace it.")
            self.scene, self._side = _scene(record), record["side"]
        except (KeyError, TypeError, ValueError, shapely.errors.ShapelyError) as error:
            raise _not_ours(path) from error
        self._extent = self.plan(self.scene.area).extent
        if (raster.count, *raster.shape) != (len(_bands(self.scene)), self._extent.height, self._extent.width):
            raise _not_ours(path)

    def plan(self, area: shapely.Geometry | None) -> Tiling:
        return plan_tiles(self.scene.grid.shape, self.scene.scale, self._side, area)

    def observed(self, x: float, y: float) -> bool:
        """Whether a native position has data; true outside the ground that the raster covers."""
        if self.scene.area is not None and not shapely.intersects_xy(self.scene.area, x, y):
            return True
        extent, scale = self._extent, self.scene.scale
        pixel = Box(min(int(x / scale), extent.right - 1), min(int(y / scale), extent.bottom - 1), 1, 1)
        return bool(np.isfinite(self._read(pixel)[0]).all())

    def tiles(self, tiling: Tiling) -> LevelTiles:
        for tile in tiling.tiles:
            values = self._read(tile.wanted)
            levels = to_levels(values[0], np.isfinite(values[0]))
            if self.scene.classes:
                codes = np.clip(np.nan_to_num(values[1:]), 1, len(self.scene.classes))
                levels = with_classes(levels, codes.astype(np.uint8) - 1)
            yield tile, on_core(levels, tile)

    def _read(self, box: Box) -> Any:
        values, inside = np.zeros((self._raster.count, box.height, box.width), np.float32), box.clipped(self._extent)
        try:
            if not inside.empty:
                values[:, *inside.within(box)] = self._raster.read(window=_window(inside, self._extent))
        except RasterioError as error:
            raise _not_ours(self._path) from error
        return values


@contextmanager
def open_probability(path: Path) -> Iterator[KeptProbability]:
    if not path.exists():
        raise InputError(f"{path} does not exist; check the path.")
    try:
        raster = _open(path)
    except RasterioError as error:
        raise _not_ours(path) from error
    with rasterio.Env(GDAL_CACHEMAX=LEAST_BYTES), raster:
        yield KeptProbability(path, raster)


def _not_ours(path: Path) -> InputError:
    return InputError(f"{path} is damaged or not ClickChange's probability raster; write one with --probability.")


def _open(path: Path, mode: str = "r", **options: object) -> Any:
    with warnings.catch_warnings(action="ignore", category=NotGeoreferencedWarning):
        return rasterio.open(path, mode, **options)


def _publish(staged: Path, target: Path) -> None:
    staged.replace(target)
    for suffix in (".aux.xml", ".ovr"):  # statistics and overviews of the raster that was replaced
        target.with_name(target.name + suffix).unlink(missing_ok=True)


def _window(box: Box, extent: Box) -> Window:
    return Window.from_slices(*box.within(extent))


def _record(scene: Scene, side: int) -> dict[str, object]:
    grid = scene.grid
    return {
        **vars(scene),
        "format": FORMAT,
        "side": side,
        "grid": {"transform": grid.transform[:6], "crs": grid.map_crs and grid.map_crs.to_wkt(), "shape": grid.shape},
        "area": shapely.to_wkb(scene.area, hex=True),
        "footprint": shapely.to_wkb(scene.footprint, hex=True),
        "verdicts": [{**vars(each), "shape": shapely.to_wkb(each.shape, hex=True)} for each in scene.verdicts],
    }


def _scene(record: dict[str, Any]) -> Scene:
    grid = record["grid"]
    return Scene(
        grid=Grid(Affine(*grid["transform"]), grid["crs"], tuple(grid["shape"])),
        scale=record["scale"],
        threshold=record["threshold"],
        min_area=record["min_area"],
        square=record["square"],
        area=shapely.from_wkb(record["area"]),
        footprint=shapely.from_wkb(record["footprint"]),
        dates=tuple(record["dates"]),
        verdicts=[replace(Verdict(**each), shape=shapely.from_wkb(each["shape"])) for each in record["verdicts"]],
        classes=tuple(record["classes"]),
        origin=record["origin"],
    )
