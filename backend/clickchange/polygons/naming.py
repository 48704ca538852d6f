"""The user's word wins for classes too: the polygon under a classed click has her classes."""

from collections import defaultdict
from dataclasses import replace
from functools import reduce
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from clickchange.polygons.changes import Change, merged, polygons_of
from clickchange.polygons.corrections import object_at
from clickchange.polygons.dividing import Labels, Least, divided
from clickchange.vectors.classes import UNCLASSED, completed, contradict
from clickchange.vectors.verdicts import Verdict


def named(changes: list[Change], verdicts: list[Verdict], least: Least) -> list[Change]:
    """The ground that changed stays the same. What is renamed joins the neighbours that it now agrees with."""
    clicks = [verdict for verdict in verdicts if not verdict.drawn and any(verdict.classes)]
    if not clicks:
        return changes
    under: dict[int, list[Verdict]] = defaultdict(list)
    for index, click in shapely.STRtree([each.point for each in clicks]).query(polygons_of(changes), "intersects").T:
        under[index].append(clicks[click])
    rows, renamed = [], set()
    for index, change in enumerate(changes):
        pieces = _obeying(change, under[index], least) if index in under and not change.drawn else [change]
        renamed |= {id(piece) for piece in pieces if contradict(piece.classes, change.classes)}
        rows += pieces

    def together(one: Change, other: Change) -> bool:
        alike = id(one) in renamed and one.classes == other.classes and not other.drawn
        return alike and (one.polygon & other.polygon).length > 0

    return merged(rows, together) if renamed else rows


def _obeying(change: Change, clicks: list[Verdict], least: Least) -> list[Change]:
    """Clicks that disagree share the polygon out, each taking the ground that is nearest to it."""
    said = reduce(completed, (click.classes for click in clicks))
    if any(contradict(click.classes, said) for click in clicks):
        said = UNCLASSED
    wanted = [completed(click.classes, completed(change.classes, said)) for click in clicks]
    if set(wanted) == {change.classes}:
        return [change]
    choices = list(dict.fromkeys([change.classes, *wanted]))
    labels = np.array([choices.index(classes) for classes in wanted])
    points = [click.point for click in clicks]
    reaches = np.array([_reach(click, change, least) for click in clicks], object)

    def label_at(places: NDArray[Any]) -> Labels:
        nearest = shapely.STRtree(points).nearest(places)
        return np.where(shapely.intersects(reaches[nearest], places), labels[nearest], 0)

    cells = shapely.get_parts(shapely.voronoi_polygons(shapely.multipoints(points), extend_to=change.polygon))
    cutters = [*cells, *(reach for reach in reaches if reach is not change.polygon)]
    pieces = divided(change.polygon, cutters, label_at, least, points)
    return [replace(change, polygon=piece, classes=choices[label]) for piece, label in pieces]


def _reach(click: Verdict, change: Change, least: Least) -> shapely.Polygon:
    """A click overrules the model only within its outline, if that is a small part of the polygon."""
    if click.shape is None or not contradict(click.classes, change.classes):
        return change.polygon
    outline = object_at(click, least.width)
    return outline if (outline & change.polygon).area < change.polygon.area / 2 else change.polygon
