"""Square windows over a result, and a sentence for each."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from clickchange.describing.facts import Setting, transition
from clickchange.imagery.resampling import covering
from clickchange.reporting.ground import Ground
from clickchange.reporting.result import TRANSITION
from clickchange.reporting.units import counted, percent
from clickchange.vectors.grid import polygon_parts
from clickchange_training.errors import InputError
from clickchange_training.progress import Progress, Report
from clickchange_training.source import Box

MOST_WINDOWS = 100_000
_NAMED_TRANSITIONS = 3
_SPECK = 1e-3  # square pixels; less is rounding along a window's edge


@dataclass(frozen=True)
class Window:
    """`seen` is the share of it that was observed. `gap` is the sentence about the rest, if there is any."""

    box: Box
    changes: int
    area: float
    seen: float
    caption: str
    gap: str


def describe_windows(ground: Ground, side: int, setting: Setting, report: Report) -> list[Window]:
    """Windows are counted from the image's corner. Those that the result never examined are left out."""
    grid = ground.grid
    frame = Box(0, 0, *grid.shape[::-1])
    cells = covering(ground.extent.clipped(frame), side)
    if cells.width * cells.height > MOST_WINDOWS:
        raise InputError(
            f"--window {side} makes {cells.width * cells.height:,} windows, and the limit is {MOST_WINDOWS:,}; "
            "choose a larger one, or a part with --area."
        )
    trees = [shapely.STRtree(polygon_parts(each)[0]) for each in (ground.polygons, ground.observed, ground.unseen)]
    features = ground.result.features
    facts = dict(zip(features.index, features[[*TRANSITION, "date_from", "date_to"]].to_numpy().tolist(), strict=True))
    windows = []
    for y in range(cells.y, cells.bottom):
        boxes = [Box(x * side, y * side, side, side).clipped(frame) for x in range(cells.x, cells.right)]
        for box, (pieces, owners), seen, unseen in zip(boxes, *(_cut(tree, boxes) for tree in trees), strict=True):
            share, hidden = (shapely.area(parts).sum() / (box.width * box.height) for parts, _ in (seen, unseen))
            if share or hidden or len(pieces):
                rows = ground.rows[owners]
                areas = grid.areas(pieces) if len(pieces) else np.zeros(0)
                gap = _gap(hidden, 1 - share - hidden) if share else ""
                if len(pieces):
                    where = _where(box, pieces, setting)
                    told = _changes(areas, len(set(rows)), [facts[row] for row in rows], where, setting)
                elif share:
                    told = f"No change was found{' in the observed part' if gap else ''}{setting.period('', '')}."
                else:
                    told = "Not observed: change could not be seen here."
                windows.append(Window(box, len(set(rows)), areas.sum(), share, f"{told} {gap}".strip(), gap))
        report(Progress("Describing", (y + 1 - cells.y) / cells.height))
    return windows


def _gap(unseen: float, unexamined: float) -> str:
    shares = {"observed": unseen, "examined": unexamined}
    return " ".join(f"{percent(x)} of the window was not {how}." for how, x in shares.items() if x > 1e-6)


def _cut(tree: shapely.STRtree, boxes: list[Box]) -> Iterator[tuple[NDArray[Any], NDArray[np.intp]]]:
    """For each of a row of boxes, the parts of the tree's polygons in it and their indices.

    The row is cut out first, so that a huge polygon is not walked for every box.
    """
    strip = (boxes[0].x, boxes[0].y, boxes[-1].right, boxes[0].bottom)
    near = tree.query(shapely.box(*strip))
    row = shapely.STRtree(shapely.clip_by_rect(tree.geometries[near], *strip))
    for box in boxes:
        bounds = (box.x, box.y, box.right, box.bottom)
        inside = row.query(shapely.box(*bounds))
        parts = shapely.clip_by_rect(row.geometries[inside], *bounds)
        real = shapely.area(parts) > _SPECK
        yield parts[real], near[inside[real]]


def _changes(areas: NDArray[np.float64], count: int, facts: list[list[str]], where: str, setting: Setting) -> str:
    """`areas` and `facts`, two classes and two dates, are those of each piece of the `count` changes."""
    kinds: dict[str, float] = defaultdict(float)
    for area, fact in zip(areas, facts, strict=True):
        kinds[transition(*fact[:2])] += area
    periods = {setting.period(*fact[2:]) for fact in facts}
    named = sorted(filter(None, kinds), key=lambda kind: -kinds[kind])[:_NAMED_TRANSITIONS]
    only = named[0] if len(kinds) == 1 and named else ""
    sentence = f"{counted(count, 'change')}{only}{periods.pop() if len(periods) == 1 else ''}, "
    sentence += f"{setting.units.area(areas.sum())}{' in all' if count > 1 else ''}, {where}"
    if named and not only:
        sentence += ": " + ", ".join(setting.units.area(kinds[kind]) + kind for kind in named)
        sentence += ", and others" if len(kinds) > len(named) else ""
    return sentence + "."


def _where(box: Box, pieces: NDArray[Any], setting: Setting) -> str:
    """By the ninth of the window that holds the most change."""
    columns, rows = np.linspace(box.x, box.right, 4), np.linspace(box.y, box.bottom, 4)
    ninths = [(left, top, right, bottom) for top, bottom in pairwise(rows) for left, right in pairwise(columns)]
    sizes = np.array([shapely.area(shapely.clip_by_rect(pieces, *ninth)).sum() for ninth in ninths])
    share = sizes.max() / sizes.sum()
    if share <= 0.5:
        return "in several parts of the window"
    place = setting.position(shapely.box(*ninths[sizes.argmax()]).centroid, (box.x, box.y, box.right, box.bottom))
    return f"in the {place}" if share > 0.99 else f"mostly in the {place}"
