"""The inputs of the speed benchmark, all made from one scene and only when a row asks for them."""

import math
import shutil
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from xml.etree import ElementTree

import geopandas
import numpy as np
import pandas as pd
import rasterio
import rasterio.shutil
import shapely
from rasterio.vrt import WarpedVRT

from clickchange.synthetic.scene import write_town

DATES = ("before", "after")


@dataclass(frozen=True)
class Scene:
    """A pair with its clicks and its truth."""

    before: Path
    after: Path
    points: Path
    truth: Path

    @property
    def pair(self) -> dict[str, Path]:
        return {"before": self.before, "after": self.after}

    @property
    def megapixels(self) -> float:
        with rasterio.open(self.after) as raster:
            return raster.width * raster.height / 1e6


class Inputs:
    """Files are kept in `folder`, so that later calls of the benchmark reuse them."""

    def __init__(self, folder: Path, source: Path | None, clicks: str, size: int) -> None:
        self.folder = folder
        if source is None:
            source, clicks = folder / "town", "clicks.geojson"
            if not (source / "truth.tif").exists():
                write_town(source, size, per_kind=10)
        source = source.resolve()
        self.small = Scene(source / "before.tif", source / "after.tif", source / clicks, source / "truth.tif")

    def mosaic(self, copies: int) -> Scene:
        """A square VRT of separate copies of the scene, so that no cache serves one from another."""
        before, after, truth = (self._mosaic(getattr(self.small, name), copies) for name in (*DATES, "truth"))
        return Scene(before, after, self.small.points, truth)

    def striped(self, copies: int) -> Scene:
        """The mosaic as two compressed TIFFs whose blocks are whole rows."""
        scene = self.mosaic(copies)
        files = {name: _converted(file, f"striped-{file.stem}.tif") for name, file in scene.pair.items()}
        return replace(scene, **files)

    def reprojected(self, copies: int) -> Scene:
        """The mosaic with BEFORE stored in Web Mercator."""
        scene = self.mosaic(copies)
        return replace(scene, before=_converted(scene.before, f"mercator-{scene.before.stem}.tif", "EPSG:3857"))

    def first_run(self) -> dict[str, Path]:
        """The model of an untimed `run` on the scene, and the cache that it left."""
        model, cache = self.folder / "model.safetensors", self.folder / "warm-cache"
        if not model.exists():
            code = "import os, sys, clickchange; os.environ['CLICKCHANGE_CACHE'] = sys.argv[5];"
            code += "clickchange.train(*sys.argv[1:3], points=sys.argv[3], output=sys.argv[4])"
            subprocess.run(
                [sys.executable, "-c", code, *self.small.pair.values(), self.small.points, model, cache], check=True
            )
        return {"model": model, "cache": cache}

    def corrections(self) -> Path:
        """The scene's clicks and ten more: five on true changes and five on unchanged ground."""
        file = self.folder / "corrections.gpkg"
        with rasterio.open(self.small.truth) as raster:
            changed, rng = raster.read(1) > 0, np.random.default_rng(0)
            picks = np.concatenate([rng.choice(np.flatnonzero(changed == wanted), 5) for wanted in (True, False)])
            points = shapely.points(*raster.xy(*np.divmod(picks, raster.width)))
            more = geopandas.GeoDataFrame({"change": [1] * 5 + [0] * 5}, geometry=points, crs=raster.crs)
        pd.concat([geopandas.read_file(self.small.points).to_crs(more.crs)[list(more)], more]).to_file(file)
        return file

    def views(self, count: int, side: int = 1024) -> geopandas.GeoSeries:
        """Map views of `side` pixels around the first clicks."""
        with rasterio.open(self.small.after) as raster:
            clicks = geopandas.read_file(self.small.points).to_crs(raster.crs).geometry[:count]
            return geopandas.GeoSeries(
                shapely.buffer(clicks.array, side * raster.res[0] / 2, cap_style="square"), crs=raster.crs
            )

    def _mosaic(self, source: Path, copies: int) -> Path:
        file, across = self.folder / f"mosaic-{copies}-{source.stem}.vrt", math.isqrt(copies)
        rasterio.shutil.copy(source, file, "VRT")
        root = ElementTree.parse(file).getroot()
        width, height = (int(root.attrib[name]) for name in ("rasterXSize", "rasterYSize"))
        root.attrib.update(rasterXSize=str(width * across), rasterYSize=str(height * across))
        parts = [self.folder / f"copy-{index}-{source.name}" for index in range(across**2)]
        for part in parts:
            if not part.exists():
                shutil.copyfile(source, part)
        size = {"xSize": str(width), "ySize": str(height)}
        for band in root.iter("VRTRasterBand"):
            for old in [child for child in band if child.tag.endswith("Source")]:
                band.remove(old)
            for index, part in enumerate(parts):
                element = ElementTree.SubElement(band, "SimpleSource")
                ElementTree.SubElement(element, "SourceFilename", relativeToVRT="1").text = part.name
                ElementTree.SubElement(element, "SourceBand").text = band.attrib["band"]
                ElementTree.SubElement(element, "SrcRect", size, xOff="0", yOff="0")
                row, column = divmod(index, across)
                ElementTree.SubElement(element, "DstRect", size, xOff=str(column * width), yOff=str(row * height))
        ElementTree.ElementTree(root).write(file)
        return file


def _converted(source: Path, name: str, crs: str | None = None) -> Path:
    """Made in a process of its own, because the peak memory of this one is a floor under every row's."""
    file = source.with_name(name)
    if not file.exists():
        with ProcessPoolExecutor(1) as pool:
            pool.submit(_convert, source, file.with_suffix(".partial"), crs).result()
        file.with_suffix(".partial").rename(file)
    return file


def _convert(source: Path, target: Path, crs: str | None) -> None:
    with rasterio.open(source) as raster:
        pixels = WarpedVRT(raster, crs=crs) if crs else raster
        rasterio.shutil.copy(pixels, target, "GTiff", compress="deflate", zlevel=1, tiled=bool(crs), bigtiff="yes")
