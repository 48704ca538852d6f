"""Writes the synthetic town: two georeferenced dates, clicks and the truth."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import get_args

import numpy as np
import rasterio
import shapely
from affine import Affine
from numpy.typing import NDArray
from rasterio.features import rasterize
from rasterio.warp import transform_geom
from shapely.affinity import affine_transform

from clickchange.synthetic.layout import Kind, Layout, plan_town
from clickchange.synthetic.painting import paint

CRS = "EPSG:32633"
TRANSFORM = Affine(0.5, 0, 500_000, 0, -0.5, 5_300_000)
KINDS: tuple[Kind, ...] = get_args(Kind)
DATES = ("2021-10-12", "2024-06-20")
SMALLEST = 256
CLASSES = ("grass", "building", "crop", "bare soil")  # by their codes, from 1
TRANSITIONS = dict(zip(KINDS, (("grass", "building"), ("building", "grass"), ("crop", "bare soil")), strict=True))


@dataclass(frozen=True)
class Town:
    """The files of a generated scene, and its true changes by kind, in `CRS`."""

    before: Path
    after: Path
    clicks: Path
    truth: Path
    size: int
    changes: dict[Kind, list[shapely.Polygon]]

    def truth_mask(self, kinds: Iterable[Kind] = KINDS) -> NDArray[np.bool_]:
        """The pixels that changed in one of these ways."""
        shapes = [shape for kind in kinds for shape in self.changes[kind]]
        return np.asarray(rasterize(shapes, (self.size, self.size), transform=TRANSFORM, dtype="uint8"), bool)

    def write_truth(self, path: Path, kinds: Iterable[Kind] = KINDS) -> Path:
        """A GeoTIFF that is 1 where the ground changed in one of these ways."""
        _write_raster(path, self.truth_mask(kinds).astype(np.uint8)[None])
        return path

    def write_class_truth(self, path: Path) -> Path:
        """A GeoTIFF with each date's code in `CLASSES` where the ground changed, and 0 elsewhere."""
        codes = np.zeros((2, self.size, self.size), np.uint8)
        for kind in KINDS:
            codes[:, self.truth_mask([kind])] = [[CLASSES.index(name) + 1] for name in TRANSITIONS[kind]]
        _write_raster(path, codes)
        return path

    def write_clicks(
        self, path: Path, kinds: Iterable[Kind] = KINDS, per_kind: int | None = None, *, classes: bool = False
    ) -> Path:
        """A GeoJSON file with one point in each of the first `per_kind` changes of each kind, or in all."""
        fields = ("class_from", "class_to") if classes else ()
        features = [
            {
                "type": "Feature",
                "properties": {"change": 1, "kind": kind, **dict(zip(fields, TRANSITIONS[kind], strict=False))},
                "geometry": dict(transform_geom(CRS, "EPSG:4326", shape.point_on_surface())),
            }
            for kind in kinds
            for shape in self.changes[kind][:per_kind]
        ]
        path.write_text(json.dumps({"type": "FeatureCollection", "features": features}), encoding="utf-8")
        return path


def write_town(folder: Path, size: int = 1024, seed: int = 0, *, crop_change: bool = False, per_kind: int = 6) -> Town:
    """Generate a town of `size` pixels square, with `per_kind` clicks on each kind of change."""
    if size < SMALLEST:
        raise ValueError(f"A town needs at least {SMALLEST} pixels.")
    folder.mkdir(parents=True, exist_ok=True)
    rng = np.random.default_rng(seed)
    layout = plan_town(size, rng, crop_change)
    before, after, clicks, truth = (folder / n for n in ("before.tif", "after.tif", "clicks.geojson", "truth.tif"))
    town = Town(before, after, clicks, truth, size, _changes(layout, rng))
    for later, path in ((False, before), (True, after)):
        _write_raster(path, paint(layout, later, seed), ACQUISITION_DATE=DATES[later])
    town.write_clicks(clicks, per_kind=per_kind)
    town.write_truth(truth)
    return town


def _changes(layout: Layout, rng: np.random.Generator) -> dict[Kind, list[shapely.Polygon]]:
    """Each kind's objects in a random order, so that the first few are spread over the scene."""
    image = shapely.box(0, 0, layout.size, layout.size)
    shapes = {kind: [lot.footprint for lot in layout.lots if lot.change == kind] for kind in KINDS}
    shapes["crop"] = [shapely.Polygon(field.ground) & image for field in layout.fields if field.harvested]
    return {
        kind: [affine_transform(found[i], TRANSFORM.to_shapely()) for i in rng.permutation(len(found))]
        for kind, found in shapes.items()
    }


def _write_raster(path: Path, bands: NDArray[np.uint8], **tags: str) -> None:
    count, height, width = bands.shape
    options = {"crs": CRS, "transform": TRANSFORM, "dtype": "uint8", "tiled": True, "compress": "deflate", "zlevel": 1}
    with rasterio.open(path, "w", "GTiff", width, height, count, **options) as raster:
        raster.write(bands)
        raster.update_tags(TIFFTAG_IMAGEDESCRIPTION="Synthetic scene made by ClickChange; not a real place", **tags)
        raster.update_tags(SYNTHETIC="yes")
