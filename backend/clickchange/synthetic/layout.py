"""The town's plan: streets, lots, fields and trees, in pixels of half a metre."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import shapely
from numpy.typing import ArrayLike, NDArray

Kind = Literal["construction", "demolition", "crop"]
Points = NDArray[np.float64]

LOT_WIDTH, LOT_DEPTH, LOTS_IN_ROW, STREET = 42, 58, 4, 20
BLOCK_WIDTH, BLOCK_DEPTH = LOT_WIDTH * LOTS_IN_ROW + STREET, 2 * LOT_DEPTH + STREET


@dataclass
class Lot:
    """A house and its garden. A wing's ridge runs parallel to its first edge."""

    ground: Points
    drive: Points
    wings: list[Points]
    pool: Points | None
    style: int
    change: Kind | None = None
    vacant: bool = False

    @property
    def footprint(self) -> shapely.Polygon:
        """The roof as painted: OpenCV's fill takes in the pixels that an edge crosses."""
        return shapely.union_all([shapely.Polygon(wing) for wing in self.wings]).buffer(0.5, join_style="mitre")

    def built(self, later: bool) -> bool:
        return not self.vacant and self.change != ("demolition" if later else "construction")


@dataclass
class Field:
    """Farmland. If `harvested`, its crop has given way to ploughed soil by the later date."""

    ground: Points
    rows: list[Points]
    style: int
    harvested: bool = False


@dataclass
class Layout:
    """Everything that stands on either date. A tree is a row of x, y and radius."""

    size: int
    streets: list[Points] = field(default_factory=list)
    parking: list[Points] = field(default_factory=list)
    lots: list[Lot] = field(default_factory=list)
    fields: list[Field] = field(default_factory=list)
    trees: list[Points] = field(default_factory=list)


class _Planner:
    """Plans on a square grid, which `place` turns and bends onto the image."""

    def __init__(self, size: int, rng: np.random.Generator) -> None:
        self.layout, self.rng = Layout(size), rng
        angle = rng.uniform(0.15, 0.4)
        self.turn = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])

    def place(self, points: ArrayLike) -> Points:
        plan = np.asarray(points, float)
        return (plan + 14 * np.sin(plan[..., ::-1] / 170)) @ self.turn + self.layout.size / 2

    def rectangle(self, x: float, y: float, width: float, depth: float) -> Points:
        """A true rectangle about a centre, turned as the bent grid is there."""
        centre, ahead = self.place([[x, y], [x + 1, y]])
        along = (ahead - centre) / np.linalg.norm(ahead - centre)
        corners = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * (width / 2, depth / 2)
        return centre + corners @ np.array([along, [-along[1], along[0]]])

    def plot(self, x: float, y: float, width: float, depth: float) -> Points:
        """A piece of land about a centre, which bends with the grid."""
        box = shapely.box(x - width / 2, y - depth / 2, x + width / 2, y + depth / 2)
        return self.place(shapely.get_coordinates(box.segmentize(25)))

    def tree(self, x: float, y: float, radius: float) -> None:
        self.layout.trees.append(np.append(self.place([x, y]), radius))

    def houses(self, x: float, y: float) -> None:
        for side in (-1, 1):
            for column in range(LOTS_IN_ROW):
                self.lot(x + (column + 0.5 - LOTS_IN_ROW / 2) * LOT_WIDTH, y, side)
            for across in (-0.5, 0.5):
                ends = np.linspace(-0.5, 0.5, 9)
                self.street(x + ends * BLOCK_WIDTH, np.full(9, y + side * BLOCK_DEPTH / 2))
                self.street(np.full(9, x + across * BLOCK_WIDTH), y + ends * BLOCK_DEPTH)

    def street(self, xs: Points, ys: Points) -> None:
        self.layout.streets.append(self.place(np.column_stack([xs, ys])))

    def lot(self, x: float, back: float, side: int) -> None:
        rng = self.rng
        width, depth, hand = rng.uniform(25, 32), rng.uniform(16, 21), rng.choice([-1, 1])
        y = back + side * rng.uniform(30, 35)
        wings = [self.rectangle(x, y, width, depth)]
        garage = x + hand * (width / 2 - 6.5)
        if rng.random() < 0.7:
            wings.append(np.roll(self.rectangle(garage, y + side * (depth / 4 + 4), 13, depth / 2 + 8), 1, axis=0))
        kerb = back + side * (LOT_DEPTH + 4)
        drive = self.rectangle(garage, (y + kerb) / 2, 8, abs(kerb - y))
        pool = self.rectangle(x + hand * 6, back + side * 12, 12, 7) if rng.random() < 0.15 else None
        ground = self.plot(x, back + side * LOT_DEPTH / 2, LOT_WIDTH, LOT_DEPTH)
        self.layout.lots.append(Lot(ground, drive, wings, pool, int(rng.integers(1000))))
        self.layout.parking.append(self.rectangle(x - hand * 8, back + side * (LOT_DEPTH + 6), 9, 3.6))
        for _ in range(rng.integers(1, 4)):
            self.tree(x - hand * rng.uniform(4, 20), back + side * rng.uniform(0, 10), rng.uniform(4, 8))
        if rng.random() < 0.5:
            self.tree(x - hand * 14, back + side * (LOT_DEPTH - 4), rng.uniform(3, 5))

    def farm(self, x: float, y: float) -> None:
        width, depth = BLOCK_WIDTH / 2 - 14, BLOCK_DEPTH - STREET - 4
        for centre in (x - width / 2 - 2, x + width / 2 + 2):
            ys = y + np.linspace(-0.5, 0.5, 6) * depth
            xs = centre + np.arange(2 - width / 2, width / 2, self.rng.uniform(3.5, 6))
            rows = [self.place(np.column_stack([np.full(6, row), ys])) for row in xs]
            self.layout.fields.append(Field(self.plot(centre, y, width, depth), rows, int(self.rng.integers(1000))))
        for along in self.rng.uniform(-0.45, 0.45, self.rng.integers(0, 14)):
            self.tree(x + along * BLOCK_WIDTH, y + depth / 2 + 2, self.rng.uniform(3, 5))

    def wood(self, x: float, y: float) -> None:
        for along, across in self.rng.uniform(-0.4, 0.4, (130, 2)):
            self.tree(x + along * BLOCK_WIDTH, y + across * BLOCK_DEPTH, self.rng.uniform(5, 10))


def plan_town(size: int, rng: np.random.Generator, crop_change: bool) -> Layout:
    """Houses in the west and the middle, farmland and woods beyond; some of each change."""
    planner = _Planner(size, rng)
    reach = range(-size // BLOCK_DEPTH - 1, size // BLOCK_DEPTH + 2)
    blocks = [((i - 0.25) * BLOCK_WIDTH, (j + 0.5) * BLOCK_DEPTH) for i in reach for j in reach]
    for x, y in blocks:
        east, south = planner.place([x, y]) / size - 0.5
        if max(abs(east), abs(south)) > 0.5 + 120 / size:
            continue
        if east < 0.2 and np.hypot(east + 0.15, south * 0.7) < 0.36 + 80 / size:
            planner.houses(x, y)
        elif size > 400 and rng.random() < 0.2:
            planner.wood(x, y)
        else:
            planner.farm(x, y)
    layout = planner.layout
    inner = shapely.box(3, 3, size - 3, size - 3)
    lots = [lot for lot in layout.lots if inner.contains(lot.footprint)]
    for rank, index in enumerate(rng.permutation(len(lots))):
        share = rank / len(lots)
        lots[index].change = "construction" if share < 0.2 else "demolition" if share < 0.34 else None
        lots[index].vacant = share > 0.94
    if crop_change:
        in_view = [one for one in layout.fields if shapely.Polygon(one.ground).intersection(inner).area > 1500]
        for one in in_view[::3]:
            one.harvested = True
    return layout
