"""Paints the town as seen from the air on one date: colours and heights first, then sun and shadow."""

from dataclasses import dataclass
from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from clickchange.synthetic.layout import STREET, Field, Layout, Lot, Points

Colour = tuple[float, float, float]
Image = NDArray[np.float32]

ROOFS = [(168, 92, 70), (120, 118, 120), (92, 90, 96), (150, 128, 108), (188, 184, 178), (134, 84, 68)]
CARS = [(230, 230, 232), (40, 42, 48), (160, 40, 38), (50, 80, 140), (170, 172, 176)]
SUBPIXEL_BITS = 4


@dataclass(frozen=True)
class Season:
    """The colours and the light of one date. The sun's `azimuth` is in degrees clockwise from north."""

    grass: Colour
    leaves: tuple[Colour, ...]
    crops: tuple[Colour, ...]
    azimuth: float
    shadow_length: float  # per unit of height
    light: Colour
    haze: float


AUTUMN = Season(
    grass=(126, 126, 82),
    leaves=((84, 96, 52), (132, 110, 52), (66, 84, 52), (138, 92, 50)),
    crops=((112, 128, 72), (132, 138, 80), (98, 118, 70)),
    azimuth=215,
    shadow_length=0.95,
    light=(1.02, 0.97, 0.9),
    haze=16,
)
SUMMER = Season(
    grass=(98, 126, 72),
    leaves=((54, 92, 46), (70, 106, 50), (46, 80, 48), (78, 104, 52)),
    crops=((88, 130, 62), (112, 142, 70), (74, 118, 60)),
    azimuth=125,
    shadow_length=0.55,
    light=(1.05, 1.06, 1.07),
    haze=4,
)


def _fixed(points: ArrayLike) -> NDArray[np.int32]:
    """Coordinates as OpenCV draws them: fixed-point, with whole numbers at pixel centres."""
    return np.round((np.asarray(points) - 0.5) * 2**SUBPIXEL_BITS).astype(np.int32)


def _noise(size: int, grain: float, rng: np.random.Generator) -> Image:
    cells = max(round(size / grain), 2)
    coarse = rng.standard_normal((cells, cells), np.float32)
    return np.asarray(cv2.resize(coarse, (size, size), interpolation=cv2.INTER_CUBIC), np.float32)


class _Canvas:
    def __init__(self, size: int, season: Season) -> None:
        self.season = season
        self.colour = np.full((size, size, 3), season.grass, np.uint8)
        self.height = np.zeros((size, size), np.float32)
        self.roughness = np.ones((size, size), np.float32)
        angle = np.radians(season.azimuth)
        self.sun = np.array([np.sin(angle), -np.cos(angle)])

    def fill(self, points: Points, colour: ArrayLike, roughness: float = 1, height: float = 0) -> None:
        ring = [_fixed(points)]
        cv2.fillPoly(self.colour, ring, np.asarray(colour, float).tolist(), cv2.LINE_AA, SUBPIXEL_BITS)
        cv2.fillPoly(self.roughness, ring, (roughness,), shift=SUBPIXEL_BITS)
        cv2.fillPoly(self.height, ring, (height,), shift=SUBPIXEL_BITS)

    def lines(self, lines: list[Points], colour: ArrayLike, width: int, roughness: float | None = None) -> None:
        fixed = [_fixed(line) for line in lines]
        cv2.polylines(self.colour, fixed, False, np.asarray(colour, float).tolist(), width, cv2.LINE_AA, SUBPIXEL_BITS)
        if roughness is not None:
            cv2.polylines(self.roughness, fixed, False, (roughness,), width, shift=SUBPIXEL_BITS)

    def field(self, field: Field, later: bool) -> None:
        colour = np.array((136, 104, 78) if field.harvested and later else self.season.crops[field.style % 3])
        self.fill(field.ground, colour, 0.6)
        self.lines(field.rows, colour * 0.86, 1)

    def garden(self, lot: Lot, later: bool) -> None:
        tint = np.random.default_rng([lot.style, later]).normal(0, 4, 3) + lot.style % 17 - 8
        self.fill(lot.ground, self.season.grass + tint)
        self.lines([lot.ground], np.array(self.season.grass) * 0.8, 1)

    def house(self, lot: Lot) -> None:
        self.fill(lot.drive, (176, 172, 162), 0.3)
        roof = np.array(ROOFS[lot.style % len(ROOFS)]) + lot.style % 19 - 9
        for a, b, c, d in reversed(lot.wings):
            ridge = np.array([(b + c) / 2, (a + d) / 2])
            for eave in (np.array([a, b]), np.array([d, c])):
                facing = (eave[0] - ridge[1]) / np.linalg.norm(eave[0] - ridge[1])
                self.fill(np.vstack([eave, ridge]), roof * (0.98 + 0.2 * facing @ self.sun), 0.35, 8)
            self.lines([ridge], roof * 1.12, 1)
        a, b, _, d = lot.wings[0]
        chimney = a + 0.25 * (b - a) + 0.3 * (d - a)
        self.fill(chimney + np.array([[0, 0], [1.5, 0], [1.5, 1.5], [0, 1.5]]), (200, 194, 186), 0.2, 11)

    def tree(self, tree: Points, index: int) -> None:
        rng = np.random.default_rng(index)
        colour = np.array(self.season.leaves[index % 4]) * rng.uniform(0.85, 1.1)
        angles = np.linspace(0, 2 * np.pi, 14, endpoint=False)
        crown = np.column_stack([np.cos(angles), np.sin(angles)]) * tree[2] * rng.uniform(0.8, 1.1, (14, 1))
        for share, light in ((1, 0.72), (0.75, 0.95), (0.42, 1.16)):
            centre = tree[:2] + self.sun * tree[2] * (1 - share) * 0.6
            self.fill(centre + crown * share, colour * light, 2.2, tree[2] * (2 - share))

    def shadows(self) -> Image:
        """1 where something that stands towards the sun is high enough to hide it."""
        hidden = np.zeros(self.height.shape, bool)
        for step in range(1, int(self.height.max() * self.season.shadow_length) + 1):
            move = np.column_stack([np.eye(2), -self.sun * step])
            ahead = cv2.warpAffine(self.height, move, self.height.shape, flags=cv2.INTER_NEAREST)
            hidden |= ahead - step / self.season.shadow_length > self.height + 0.5
        return np.asarray(cv2.GaussianBlur(hidden.astype(np.float32), (0, 0), 0.7), np.float32)


def paint(layout: Layout, later: bool, seed: int) -> NDArray[np.uint8]:
    """The red, green and blue bands of the earlier date (autumn) or the later one (summer)."""
    season, size = SUMMER if later else AUTUMN, layout.size
    lasting, passing = np.random.default_rng(seed), np.random.default_rng([seed, 1 + later])
    canvas = _Canvas(size, season)
    for field in layout.fields:
        canvas.field(field, later)
    for lot in layout.lots:
        canvas.garden(lot, later)
    canvas.lines(layout.streets, (170, 167, 158), STREET - 1, 0.3)
    for lot in layout.lots:
        if lot.built(later):
            canvas.house(lot)
        if lot.pool is not None and lot.change is None and not lot.vacant:
            canvas.fill(lot.pool, (84, 168, 190), 0.2)
            canvas.lines([np.vstack([lot.pool, lot.pool[:1]])], (204, 200, 190), 1)
    canvas.lines(layout.streets, (98, 98, 102), STREET - 7)
    dashes = [np.array([a, a + (b - a) * 0.35]) for one in layout.streets for a, b in pairwise(one)]
    canvas.lines(dashes, (160, 158, 150), 1)
    for place in layout.parking:
        if passing.random() < 0.3:
            canvas.fill(place, CARS[passing.integers(len(CARS))], 0.1, 2.5)
    for index, tree in enumerate(layout.trees):
        canvas.tree(tree, index)

    texture = 0.04 * _noise(size, 1.8, lasting) + 0.03 * _noise(size, 7, lasting) + 0.035 * _noise(size, 45, lasting)
    texture += 0.025 * _noise(size, 2.5, passing) + 0.025 * _noise(size, 30, passing)
    image = canvas.colour * (1 + texture * canvas.roughness)[..., None]
    image *= 1 - canvas.shadows()[..., None] * np.array([0.56, 0.52, 0.42], np.float32)
    image = cv2.GaussianBlur(image, (0, 0), 0.55) * np.array(season.light, np.float32) + season.haze
    image += 1.5 * passing.standard_normal(image.shape, np.float32)
    return np.clip(image, 1, 254).astype(np.uint8).transpose(2, 0, 1)
