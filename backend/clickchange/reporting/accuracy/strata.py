"""The three strata of a spot check, and random points in them."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import shapely
from numpy.typing import NDArray

from clickchange.reporting.ground import Ground, solid
from clickchange.vectors.grid import Grid, polygon_parts

MAPPED, NEAR, FAR = "mapped", "near", "far"
# The share of errors to expect in each, which only decides how many points it gets.
_EXPECTED_ERRORS = {MAPPED: 0.25, NEAR: 0.15, FAR: 0.01}
_EVEN_SHARE = 0.5  # of the points are divided evenly, or precision would rest on very few
_BATCH = 2**18  # the most places that are tried at a time


@dataclass(frozen=True)
class Stratum:
    """`polygons` do not overlap, and are in pixels; `area` is on the ground."""

    name: str
    polygons: NDArray[Any]
    area: float


def stratify(ground: Ground) -> list[Stratum]:
    """Mapped change, the unchanged ground near it, where most missed change lies, and the rest; if not empty.

    Near is within the changes' typical half-width: twice their area over their perimeter.
    """
    regions = {FAR: polygon_parts(ground.observed)[0]}
    if len(mapped := ground.mapped):
        reach = max(2 * shapely.area(mapped).sum() / shapely.length(mapped).sum(), 2.0)
        grown = shapely.buffer(shapely.simplify(mapped, reach / 4), reach, quad_segs=2)
        zone = solid(shapely.disjoint_subset_union_all(grown))
        near = _without(polygon_parts(zone & ground.observed)[0], mapped)
        regions = {MAPPED: mapped, NEAR: near, FAR: polygon_parts(ground.observed - zone)[0]}
    parts = {name: shapely.get_parts(solid(each)) for name, each in regions.items()}
    return [Stratum(name, each, ground.area(each)) for name, each in parts.items() if len(each)]


def draw(strata: list[Stratum], grid: Grid, size: int, seed: int) -> tuple[NDArray[Any], NDArray[np.intp]]:
    """Points in pixels and the index of each one's stratum, shuffled: any first part is a random sample too."""
    rng = np.random.default_rng(seed)
    counts = _allocate(strata, size)
    points = np.concatenate([_scatter(each.polygons, grid, n, rng) for each, n in zip(strata, counts, strict=True)])
    order = rng.permutation(size)
    return shapely.points(points[order]), np.repeat(np.arange(len(strata)), counts)[order]


def _without(polygons: NDArray[Any], holes: NDArray[Any]) -> NDArray[Any]:
    owners, inside = shapely.STRtree(holes).query(polygons, "intersects")
    rest = polygons.copy()
    cut, starts = np.unique(owners, return_index=True)
    for owner, group in zip(cut, np.split(inside, starts)[1:], strict=True):
        rest[owner] = polygons[owner] - shapely.disjoint_subset_union_all(holes[group])
    return polygon_parts(rest)[0]


def _allocate(strata: list[Stratum], size: int) -> NDArray[np.intp]:
    """Between equal numbers and Neyman's allocation, which is the best for the area."""
    errors = np.array([_EXPECTED_ERRORS[each.name] for each in strata])
    spreads = np.array([each.area for each in strata]) * np.sqrt(errors * (1 - errors))
    shares = _EVEN_SHARE / len(strata) + (1 - _EVEN_SHARE) * spreads / spreads.sum()
    return np.diff(np.round(np.cumsum(shares) * size).astype(np.intp), prepend=0)


def _scatter(polygons: NDArray[Any], grid: Grid, count: int, rng: np.random.Generator) -> NDArray[np.float64]:
    """Uniform on the ground, also where pixels differ in size, as they do in degrees or in Web Mercator."""
    bounds = shapely.bounds(polygons)
    corners, sides = bounds[:, :2], bounds[:, 2:] - bounds[:, :2]
    boxes = sides.prod(axis=1)
    tries = int(min(2 * count * boxes.sum() / shapely.area(polygons).sum(), _BATCH))
    found = np.empty((0, 2))
    while len(found) < count:
        chosen = rng.choice(len(polygons), tries, p=boxes / boxes.sum())
        shapely.prepare(polygons[chosen])
        places = corners[chosen] + rng.random((tries, 2)) * sides[chosen]
        places = places[shapely.contains_xy(polygons[chosen], *places.T)]
        sizes = grid.areas(shapely.box(*places.T, *(places + 1).T))
        found = np.concatenate([found, places[rng.random(len(places)) * sizes.max(initial=0) < sizes]])
    return found[:count]
