"""Two dates from one window. Unchanged ground has seams and pasted things too, so they give no change away."""

from collections.abc import Sequence

import cv2
import numpy as np

from clickchange_training.pretraining.pasting import carried, centre_of, cover, grown, moved, paste, shift
from clickchange_training.pretraining.things import Mask, Plot

FATES = {"removed": 0.45, "swapped": 0.15, "kept": 0.25, "kept on other ground": 0.15}  # of a window's own things
MOST_ADDED, MOST_DECOYS, MOST_PATCHES = 3, 2, 2
LONGEST_SHADOW, MISREGISTRATION = 5, 0.8  # pixels


class SyntheticPair:
    """`dates` are 2 x bands x H x W, still under the same weather; `changes` are masks."""

    def __init__(self, plot: Plot, plots: Sequence[Plot], rng: np.random.Generator) -> None:
        self._plots, self._rng, self._valid = plots, rng, plot.window.valid
        self._donors = [(other, thing) for other in plots for thing in other.things]
        self._suns = rng.uniform(-LONGEST_SHADOW, LONGEST_SHADOW, (2, 2))
        self._taken = plot.taken.copy()
        self.dates = np.stack([plot.window.pixels] * 2)
        self.changes: list[Mask] = []

        for _ in range(rng.integers(MOST_PATCHES + 1)):
            self._patch()
        for thing in plot.things:
            self._alter(thing, rng.choice(list(FATES), p=list(FATES.values())))
        for _ in range(1 + rng.integers(MOST_ADDED)):
            self.changes += self._add([self._date()])
        for _ in range(rng.integers(MOST_DECOYS + 1)):
            self._add([0, 1])
        for date in self.dates:  # both, or the softer one would be the copy
            date[:] = moved(date, shift(*rng.normal(0, MISREGISTRATION / 2**0.5, 2))) * self._valid

    def _date(self) -> int:
        return int(self._rng.integers(2))

    def _clear(self, date: int, area: Mask, spared: Mask) -> None:
        """Other ground in an area of one date, but for the things that stay."""
        if (area := area & ~spared).any():
            kept = self.dates[date][:, spared]
            cover(self.dates[date], area, self._plots, self._rng)
            self.dates[date][:, spared] = kept

    def _patch(self) -> None:
        outline = self._rng.uniform(0, len(self._valid), 2) + self._rng.normal(0, 16, (6, 2))
        area = cv2.fillConvexPoly(np.zeros(self._valid.shape, np.uint8), cv2.convexHull(outline.astype(np.int32)), 1)
        self._clear(self._date(), area > 0, self._taken)

    def _alter(self, thing: Mask, fate: str) -> None:
        date, yard = self._date(), grown(thing, int(self._rng.integers(4, 9)))  # its shadow goes with it
        if fate == "kept on other ground":
            self._clear(date, yard, self._taken)
        elif fate != "kept":
            self._clear(date, yard, self._taken & ~thing)
            self._taken &= ~thing
            others = self._add([date], centre_of(thing)) if fate == "swapped" else []
            self._taken |= thing
            self.changes.append(np.logical_or.reduce([thing, *others]))

    def _add(self, dates: list[int], place: np.ndarray | None = None) -> list[Mask]:
        """Stand a thing from anywhere on these dates. Gives its mask, or none if there is no room for it."""
        plot, thing = self._donors[self._rng.integers(len(self._donors))]
        if place is None:
            place = self._rng.uniform(0.12, 0.88, 2) * len(thing)
        pixels, mask = carried(plot, thing, place, self._rng)
        if not mask.any() or (grown(mask, 2) & self._taken).any():
            return []
        for date in dates:
            paste(self.dates[date], pixels, mask, self._suns[date], self._rng)
        self._taken |= mask
        return [mask]
