"""A sentence for each polygon. It does not depend on the other polygons."""

import numpy as np
import pandas as pd
import shapely

from clickchange.describing.facts import Setting, bearing, transition
from clickchange.reporting.result import Result
from clickchange.vectors.grid import moved

REJECTED = "Rejected in review: not a change."
_LONG = 3  # times its width


def describe_polygons(result: Result, setting: Setting, scene: shapely.Geometry | None) -> pd.Series:
    """Indexed as the features are. Positions are given within `scene`, if that is known."""
    kept = result.kept[~shapely.is_empty(result.kept["shape"].to_numpy())]
    shapes = kept["shape"].to_numpy()
    envelopes = shapely.oriented_envelope(moved(shapes, result.grid.ground_axes))
    bounds = None if scene is None else scene.bounds
    captions = dict.fromkeys(result.features.index[~result.features["kept"]], REJECTED)
    for row, area, centre, envelope in zip(
        kept.itertuples(), result.grid.areas(shapes), shapely.centroid(shapes), envelopes, strict=True
    ):
        place = "" if bounds is None else f" in the {setting.position(centre, bounds)} of the scene"
        change = transition(row.class_from, row.class_to) + setting.period(row.date_from, row.date_to)
        captions[row.Index] = f"{setting.units.area(area)}{place} changed{change}{_extent(envelope, setting)}."
    return pd.Series(captions, dtype=object)


def _extent(envelope: shapely.Geometry, setting: Setting) -> str:
    if not isinstance(envelope, shapely.Polygon):
        return ""
    short, long = sorted(np.diff(shapely.get_coordinates(envelope)[:3], axis=0), key=lambda side: np.hypot(*side))
    length, width = np.hypot(*long), np.hypot(*short)
    runs = f", running {bearing(*long)}" if setting.axes is not None and length > _LONG * width else ""
    return f"; it spans {setting.units.length(length)} by {setting.units.length(width)}{runs}"
