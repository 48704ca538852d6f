"""The demo's before / after / result picture."""

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np
import rasterio
import shapely
from numpy.typing import NDArray
from rasterio.features import rasterize

from clickchange.synthetic.scene import TRANSFORM, Town

RESULT_COLOUR, CLICK_COLOUR, WHITE = (255, 40, 90), (255, 235, 60), (255, 255, 255)
TITLE_HEIGHT, GAP = 44, 6


def draw_picture(town: Town, polygons: Iterable[shapely.Geometry], clicks: Iterable[shapely.Point], path: Path) -> None:
    """Write a PNG of both dates, and of the result and the clicks over the later one. Shapes are in the town's CRS."""
    before, after = _pixels(town.before), _pixels(town.after)
    found = rasterize(list(polygons), after.shape[:2], transform=TRANSFORM, dtype="uint8")
    result = np.where(found[..., None], after * 0.65 + np.array(RESULT_COLOUR) * 0.35, after * 0.75).astype(np.uint8)
    cv2.drawContours(result, cv2.findContours(found, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0], -1, RESULT_COLOUR, 2)
    for click in clicks:
        x, y = ~TRANSFORM @ (click.x, click.y)
        cv2.circle(result, (int(x), int(y)), 4, CLICK_COLOUR, cv2.FILLED, cv2.LINE_AA)
    titles = ("Before (synthetic)", "After (synthetic)", "Clicks and result")
    picture = np.hstack([_titled(*panel) for panel in zip((before, after, result), titles, strict=True)])
    path.write_bytes(cv2.imencode(".png", picture[..., ::-1])[1].tobytes())


def _pixels(path: Path) -> NDArray[np.uint8]:
    with rasterio.open(path) as raster:
        return np.ascontiguousarray(raster.read().transpose(1, 2, 0))


def _titled(image: NDArray[np.uint8], title: str) -> NDArray[np.uint8]:
    panel = cv2.copyMakeBorder(image, TITLE_HEIGHT, GAP, GAP, GAP, cv2.BORDER_CONSTANT, value=WHITE)
    cv2.putText(panel, title, (GAP, TITLE_HEIGHT - 14), cv2.FONT_HERSHEY_SIMPLEX, 0.8, (30, 30, 30), 1, cv2.LINE_AA)
    return np.asarray(panel, np.uint8)
