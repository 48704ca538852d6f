"""What kind of change was clicked, as far as the sizes of the clicked objects tell."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from clickchange_training.labels.objects import Clicked
from clickchange_training.source import PixelSource

# The smaller objects are made this many working pixels across: few in a large scene, for speed; more in a small one.
SMALLEST, LARGEST = 22, 40
SMALL_SCENE = 2e6  # pixels
LEAST_SIDE = 256  # working pixels: shrinking a scene further saves no time, and blurs its edges


@dataclass(frozen=True)
class Kind:
    scale: float  # native pixels per working pixel
    small: float  # the size of the smallest objects, in working pixels
    typical: float  # the size of the middling ones
    shaped: float  # 1 for things like buildings, known by their shape; 0 for ground like a flood, known by its colour
    after: float  # the share of the objects that show on the later date

    @property
    def min_pixels(self) -> float:
        """The smallest area worth a polygon, in working pixels. Ground comes in patches of every size."""
        return max(self.mix(min(0.3 * self.small, 4), 0.45 * self.small), 2) ** 2

    @property
    def separation(self) -> float:
        return self.mix(0, 3)

    @property
    def one_way(self) -> bool:
        """Whether the clicked things all appeared, or all vanished."""
        return self.shaped > 0.5 and abs(self.after - 0.5) > 0.4

    def mix(self, ground: float, things: float) -> float:
        """A value between the one that suits ground and the one that suits things."""
        return ground + self.shaped * (things - ground)


def kind_of(source: PixelSource, changes: Sequence[Clicked], seen: Sequence[Clicked], scale: float | None) -> Kind:
    """`seen` are changes as SAM2 saw them. `scale` is the working scale, if an earlier model has settled it."""
    small, smaller, typical, larger = np.percentile([found.size for found in changes], (10, 30, 50, 70))
    if scale is None:
        side = np.sqrt(np.prod(source.shape))
        wanted = np.clip(side / np.sqrt(SMALL_SCENE), smaller / LARGEST, smaller / SMALLEST)
        scale = max(1.0, round(2 * float(min(wanted, side / LEAST_SIDE))) / 2)
    resolved = np.interp(larger, (5, 10), (0, 1))  # in pixels
    building_sized = np.interp(larger * (source.pixel_size or 0.5), (35, 65), (1, 0))  # in metres
    after = float(np.mean([found.after for found in seen]))
    # Larger things count too if they stand out so sharply that SAM2 is sure of them.
    crisp = np.interp(np.mean([found.score for found in seen]), (0.69, 0.76), (0, 1))
    shaped = float(resolved * max(building_sized, crisp))
    return Kind(scale, float(small / scale), float(typical / scale), shaped, after)
