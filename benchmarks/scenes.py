"""Real scenes with truth, and their independent scorer.

A folder of scenes holds one folder per scene, with before.tif, after.tif, truth.tif and clicks-NAME.geojson.
The scorer, score.py, lies beside that folder.
"""

import runpy
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

import geopandas
import numpy as np
import rasterio
from rasterio.features import rasterize
from rasterio.windows import Window


@cache
def _scorer(scenes: Path):
    return runpy.run_path(str(scenes.parent / "score.py"))["score"]


@dataclass(frozen=True)
class Scene:
    folder: Path
    cut_from: Path | None = None  # the folder of the scene that this is a crop of

    @property
    def pair(self) -> tuple[Path, Path]:
        return self.folder / "before.tif", self.folder / "after.tif"

    @cached_property
    def grid(self):
        with rasterio.open(self.folder / "truth.tif") as grid:
            return grid

    @cached_property
    def truth(self) -> np.ndarray:
        with rasterio.open(self.folder / "truth.tif") as grid:
            return grid.read(1) > 0

    def clicks(self, name: str) -> Path:
        return self.folder / f"clicks-{name}.geojson"

    def score(self, result: Path, clicks: Path | None = None) -> dict[str, float]:
        return _scorer((self.cut_from or self.folder).resolve().parent)(self.folder, result, clicks)

    def crop(self, window: Window, folder: Path) -> "Scene":
        """The rasters of a window as a scene, written to `folder` unless they are there."""
        folder.mkdir(parents=True, exist_ok=True)
        for path in (*self.pair, self.folder / "truth.tif"):
            if not (folder / path.name).exists():
                with rasterio.open(path) as raster:
                    place = {
                        "transform": raster.window_transform(window),
                        "width": window.width,
                        "height": window.height,
                    }
                    with rasterio.open(folder / path.name, "w", **raster.meta | place) as copy:
                        copy.write(raster.read(window=window))
        return Scene(folder, self.folder)

    def burn(self, polygons: geopandas.GeoDataFrame) -> np.ndarray:
        """Each polygon's number, from 1, on the truth's grid."""
        numbered = list(zip(polygons.to_crs(self.grid.crs).geometry, range(1, len(polygons) + 1), strict=True))
        return rasterize(numbered, self.truth.shape, transform=self.grid.transform, dtype="int32")

    def answers(self, pixels: np.ndarray) -> geopandas.GeoDataFrame:
        """Points at N x 2 (row, column) pixels, which say what the truth says there."""
        rows, columns = np.asarray(pixels, int).reshape(-1, 2).T
        points = geopandas.points_from_xy(*(self.grid.transform * (columns + 0.5, rows + 0.5)), crs=self.grid.crs)
        return geopandas.GeoDataFrame({"change": self.truth[rows, columns].astype(int)}, geometry=points)
