"""Hover previews: a map view is encoded once, and then outlines come quickly."""

import math
import threading
import uuid
from collections import OrderedDict
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import shapely
from affine import Affine
from pydantic import BaseModel, PositiveFloat
from pyproj import Transformer
from pyproj.exceptions import ProjError

from clickchange.imagery.pair import AlignedPair, open_pair
from clickchange.settings import Settings, parse_settings
from clickchange.vectors.shapes import from_shape
from clickchange_training.errors import InputError
from clickchange_training.labels.preview import View
from clickchange_training.source import Box

KEPT_VIEWS = 6


class _EncodeParams(BaseModel):
    extent: tuple[float, float, float, float]
    crs: str = ""


class _OutlineParams(BaseModel):
    view: str
    points: list[tuple[float, float, bool]]
    areas: list[PositiveFloat] = []  # of the outlines accepted so far, in the units of the view's CRS


@dataclass(frozen=True)
class _Frame:
    """Converts between the caller's coordinates and the pair's pixels."""

    grid: Affine
    to_pair: Transformer

    @classmethod
    def of(cls, pair: AlignedPair, crs: str) -> "_Frame":
        if not (crs and pair.crs):
            return cls(pair.transform, Transformer.from_pipeline("+proj=noop"))
        try:
            return cls(pair.transform, Transformer.from_crs(crs, pair.crs, always_xy=True))
        except ProjError as error:
            raise InputError("The map's CRS can't be converted to the imagery's; choose another map CRS.") from error

    def pixel(self, x: float, y: float) -> tuple[float, float]:
        return ~self.grid @ self.to_pair.transform(x, y)

    def place(self, columns: Any, rows: Any) -> tuple[Any, Any]:
        x, y = self.grid @ (columns, rows)
        return self.to_pair.transform(x, y, direction="INVERSE")

    def box(self, extent: tuple[float, float, float, float]) -> Box:
        left, bottom, right, top = self.to_pair.transform_bounds(*extent)
        columns, rows = zip(*(~self.grid @ (x, y) for x in (left, right) for y in (bottom, top)), strict=True)
        if not all(map(math.isfinite, columns + rows)):
            return Box(0, 0, 0, 0)
        x, y = math.floor(min(columns)), math.floor(min(rows))
        return Box(x, y, math.ceil(max(columns)) - x, math.ceil(max(rows)) - y)


class Previews:
    """`encode` runs on one thread and `outline` on another."""

    def __init__(self) -> None:
        self._opened = ExitStack()
        self._pair: tuple[object, AlignedPair] | None = None
        self._views: OrderedDict[str, tuple[View, _Frame]] = OrderedDict()
        self._lock = threading.Lock()

    def encode(self, params: dict[str, Any]) -> dict[str, str]:
        asked = _EncodeParams.model_validate(params)
        settings = parse_settings({name: value for name, value in params.items() if name not in ("extent", "crs")})
        pair = self._open(settings)
        frame = _Frame.of(pair, asked.crs)
        height, width = pair.shape
        box = frame.box(asked.extent).clipped(Box(0, 0, width, height))
        if box.empty:
            raise InputError("The view shows none of the imagery; pan to where both dates have data.")
        view, name = View(pair, box, settings.device), uuid.uuid4().hex
        with self._lock:
            self._views[name] = view, frame
            if len(self._views) > KEPT_VIEWS:
                self._views.popitem(last=False)
        return {"view": name}

    def outline(self, params: dict[str, Any]) -> dict[str, Any]:
        """No candidates unless an included point lies in the view."""
        asked = _OutlineParams.model_validate(params)
        with self._lock:
            if asked.view not in self._views:
                raise InputError("That view is no longer encoded; pan or zoom to encode it again.")
            self._views.move_to_end(asked.view)
            view, frame = self._views[asked.view]
        pixels = [(*frame.pixel(x, y), include) for x, y, include in asked.points]
        points = [(x, y, include) for x, y, include in pixels if view.box.holds(x, y)]
        pixel = shapely.box(view.box.x, view.box.y, view.box.x + 1, view.box.y + 1)
        pixel_area = shapely.transform(pixel, frame.place, interleaved=False).area
        found = view.candidates(points, [math.sqrt(area / pixel_area) for area in asked.areas])
        shapes = [(from_shape(candidate.shape), candidate) for candidate in found]
        return {
            "candidates": [
                {
                    "wkt": shapely.transform(shape, frame.place, interleaved=False).wkt,
                    "score": float(candidate.score),
                    "date": candidate.date,
                }
                for shape, candidate in shapes
                if not shape.is_empty
            ]
        }

    def _open(self, settings: Settings) -> AlignedPair:
        """The pair of the last request stays open until the settings or its files change."""
        if self._pair is None or self._pair[0] != _state(settings, self._pair[1]):
            self._pair = None
            self._opened.close()
            pair = self._opened.enter_context(open_pair(settings))
            self._pair = _state(settings, pair), pair
        return self._pair[1]


def _state(settings: Settings, pair: AlignedPair) -> object:
    return settings, [file.stat().st_mtime_ns for file in pair.files if file.exists()]
