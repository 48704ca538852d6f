"""The overview map, and the largest changes before and after."""

import time
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
import shapely

from clickchange.reporting.ground import Ground, box_around, strips
from clickchange.reporting.page.view import BLANK, Image, View, data_url
from clickchange.vectors.grid import moved, polygon_parts
from clickchange_training.progress import Progress, Report
from clickchange_training.source import Box, PixelSource

LARGEST = 6
HIDDEN_COLOURS = {"not observed": "#4b5563", "not examined": "#c4c9d1"}
BACKDROP_SECONDS = 60  # a raster without overviews may have to be read whole
MAP_SIDE, PICTURE_SIDE = 1400, 480
_NARROWEST, _WIDEST = 48, 4096  # native pixels across the picture of a change


@dataclass(frozen=True)
class Overview:
    """`backdrop` is None if reading the imagery would take too long."""

    view: View
    backdrop: str | None
    overlay: str


@dataclass(frozen=True)
class Example:
    """`change` is its row of `Ground.changes`; `place` is in shares of the overview's width and height."""

    change: Any
    place: tuple[float, float]
    view: View
    pictures: list[str]
    whole: bool


def overview(pair: PixelSource, ground: Ground, colours: dict[str, Any], report: Report) -> Overview:
    """Of the ground that was examined. `colours` gives the polygons to paint in each colour."""
    view = View(ground.grid, ground.extent, MAP_SIDE)
    overlay = np.zeros((*view.size[::-1], 4), np.uint8)
    hatching = np.add.outer(*map(np.arange, overlay.shape[:2])) % 14 < 4
    unseen = view.mask(ground.unseen)
    overlay[view.mask(ground.unexamined)] = _bgra(HIDDEN_COLOURS["not examined"])
    overlay[unseen] = _bgra("#9ca3af")
    overlay[unseen & hatching] = _bgra(HIDDEN_COLOURS["not observed"])
    overlay[~view.mask(ground.scope, touched=True)] = _bgra("#ffffff")
    for colour, polygons in colours.items():
        overlay[view.mask(polygons, touched=True)] = _bgra(colour)
    return Overview(view, _backdrop(pair, view, report), data_url(overlay, "png"))


def examples(pair: PixelSource, ground: Ground, map_view: View, report: Report) -> list[Example]:
    found = []
    for change in ground.changes.head(LARGEST).itertuples():
        shape = shapely.multipolygons(ground.polygons[ground.rows == change.Index])
        box, inside = box_around(shape), shape.point_on_surface()
        side = max(round(1.5 * max(box.width, box.height)), _NARROWEST)
        x, y = (box.x + box.width / 2, box.y + box.height / 2) if side <= _WIDEST else (inside.x, inside.y)
        extent = Box.around(x, y, min(side, _WIDEST)).clipped(map_view.extent.grown(_NARROWEST))
        view = View(ground.grid, extent, PICTURE_SIDE)
        pictures = [data_url(_outlined(view.fitted(date), shape, view), "jpeg") for date in view.read(pair, view.box)]
        across, down = np.divide(map_view.to_picture @ (inside.x, inside.y), map_view.size)
        found.append(Example(change, (across, down), view, pictures, box.clipped(extent) == box))
        report(Progress("Drawing the changes", len(found) / min(LARGEST, len(ground.changes))))
    return found


def _backdrop(pair: PixelSource, view: View, report: Report) -> str | None:
    """AFTER in pale grey, on which the changes' colours stand out."""
    rows, started = [], time.monotonic()
    for strip in strips(view.box):
        if time.monotonic() - started > BACKDROP_SECONDS:
            return None
        rows.append(view.read(pair, strip)[1])
        report(Progress("Drawing the map", (strip.bottom - view.box.y) / view.box.height))
    grey = view.fitted(np.concatenate(rows)).mean(axis=2)
    return data_url((0.7 * grey + 0.3 * BLANK).astype(np.uint8), "jpeg")


def _outlined(image: Image, shape: shapely.Geometry, view: View) -> Image:
    rings = shapely.get_rings(polygon_parts(moved(shape, view.to_picture))[0])
    lines = [np.round(16 * (shapely.get_coordinates(ring) - 0.5)).astype(np.int32) for ring in rings]
    for colour, width in (((0, 0, 0), 4), ((0, 230, 255), 2)):
        cv2.polylines(image, lines, True, colour, width, cv2.LINE_AA, 4)
    return image


def _bgra(colour: str) -> tuple[int, ...]:
    return (*bytes.fromhex(colour[1:])[::-1], 255)
