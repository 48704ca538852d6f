"""A part of the pair as a picture of bounded size, in the ground's own proportions."""

import base64
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np
import shapely
from affine import Affine
from numpy.typing import NDArray
from rasterio.features import rasterize

from clickchange.imagery.resampling import covering
from clickchange.reporting.units import Units
from clickchange.vectors.grid import Grid, moved, polygon_parts
from clickchange_training.source import Box, PixelSource

Image = NDArray[np.uint8]
BLANK = 232  # the grey of ground without imagery


@dataclass(frozen=True)
class View:
    """`extent` is in native pixels; the picture's longer side has `side` pixels."""

    grid: Grid
    extent: Box
    side: int

    @cached_property
    def scale(self) -> float:
        """The scale at which the pair is read. Whole ones read fastest."""
        return max(max(self.extent.width, self.extent.height) // self.side, 1)

    @cached_property
    def box(self) -> Box:
        return covering(self.extent, self.scale)

    @cached_property
    def lengths(self) -> tuple[float, float]:
        """Width and height on the ground."""
        a, b, _, d, e, _ = self.grid.ground_axes[:6]
        return math.hypot(a, d) * self.box.width * self.scale, math.hypot(b, e) * self.box.height * self.scale

    @cached_property
    def size(self) -> tuple[int, int]:
        width, height = (max(round(self.side * length / max(self.lengths)), 1) for length in self.lengths)
        return width, height

    @cached_property
    def mirrored(self) -> bool:
        """Whether the raster's rows run upwards."""
        return self.grid.map_crs is not None and self.grid.ground_axes.determinant > 0

    @cached_property
    def to_picture(self) -> Affine:
        (width, height), box = self.size, self.box
        fitted = Affine.scale(width / box.width, height / box.height) @ Affine.translation(-box.x, -box.y)
        turned = Affine(1, 0, 0, 0, -1, height) if self.mirrored else Affine.identity()
        return turned @ fitted @ Affine.scale(1 / self.scale)

    @property
    def north(self) -> float | None:
        """Degrees clockwise from the picture's top."""
        if not self.grid.on_earth:
            return None
        turned = self.to_picture @ ~self.grid.ground_axes
        return math.degrees(math.atan2(turned.b, -turned.e))

    def scale_bar(self) -> tuple[float, str]:
        """A round length: its share of the picture's width, and its label."""
        most = self.lengths[0] / 4
        power = 10 ** math.floor(math.log10(most))
        length = next(step * power for step in (5, 2, 1) if step * power <= most * (1 + 1e-9))
        return length / self.lengths[0], Units.of(self.grid).length(length)

    def read(self, pair: PixelSource, box: Box) -> list[Image]:
        """Both dates of a part of `self.box`, in OpenCV's order of colours."""
        patch = pair.read(box, self.scale)
        dates = (np.clip(date[list(pair.rgb)[::-1]], 0, 1) * 255 for date in (patch.before, patch.after))
        return [np.where(patch.valid, date, BLANK).astype(np.uint8).transpose(1, 2, 0) for date in dates]

    def fitted(self, image: Image) -> Image:
        """From all of `self.box` to the picture."""
        how = cv2.INTER_AREA if image.shape[1] > self.size[0] else cv2.INTER_CUBIC
        return np.asarray(cv2.resize(image[::-1] if self.mirrored else image, self.size, interpolation=how), np.uint8)

    def mask(self, geometries: Any, touched: bool = False) -> NDArray[np.bool_]:
        """The picture's pixels in the polygons; if `touched`, also those that they only touch."""
        parts = shapely.simplify(moved(polygon_parts(geometries)[0], self.to_picture), 0.25)
        canvas = np.zeros(self.size[::-1], np.uint8)
        return (rasterize(parts, out=canvas, all_touched=touched) if len(parts) else canvas) > 0


def data_url(image: Image, kind: str) -> str:
    """`kind` is jpeg or png."""
    options = [cv2.IMWRITE_JPEG_QUALITY, 82] if kind == "jpeg" else [cv2.IMWRITE_PNG_COMPRESSION, 6]
    return (
        f"data:image/{kind};base64,{base64.b64encode(cv2.imencode(f'.{kind}', image, options)[1].tobytes()).decode()}"
    )
