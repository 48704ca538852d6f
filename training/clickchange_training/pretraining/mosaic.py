"""Synthetic pairs side by side, as a source of pixels with its changes outlined."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace
from math import ceil, sqrt

import numpy as np
import torch

from clickchange_training import shapes
from clickchange_training.perturbation.weather import Weather
from clickchange_training.pretraining.pairs import SyntheticPair
from clickchange_training.pretraining.things import Plot
from clickchange_training.progress import Progress, Report
from clickchange_training.source import Box, Patch
from clickchange_training.supervision import Click, Supervision


class Mosaic:
    """A `PixelSource` in memory. Its pixels are working pixels already, so it is read at scale 1 alone."""

    def __init__(
        self, plots: Sequence[Plot], count: int, weather: Weather, device: torch.device, report: Report
    ) -> None:
        first, rng = plots[0].window, np.random.default_rng(torch.initial_seed())
        side, across = first.box.width, ceil(sqrt(count))
        self.shape = side * ceil(count / across), side * across
        self.bands, self.rgb = first.source.bands, first.source.rgb
        self.pixel_size = first.source.pixel_size and first.source.pixel_size * first.scale
        self._frame = Box(0, 0, *self.shape[::-1])
        self._dates = np.zeros((2, len(self.bands), *self.shape), np.float32)
        self._valid = np.zeros(self.shape, bool)
        clicks = []
        for index in range(count):
            plot, box = plots[index % len(plots)], Box(index % across * side, index // across * side, side, side)
            pair, at = SyntheticPair(plot, plots, rng), (..., *box.within(self._frame))
            dates = [replace(plot.window, pixels=date).under(weather, device) for date in pair.dates]
            self._dates[at], self._valid[at] = torch.cat(dates).cpu().numpy(), plot.window.valid
            for mask in pair.changes:
                row, column = np.argwhere(mask)[mask.sum() // 2].tolist()
                clicks.append(Click(box.x + column + 0.5, box.y + row + 0.5, outline=shapes.trace(mask, box, 1)))
            report(Progress("Making pairs", (index + 1) / count))
        self.supervision = Supervision(tuple(clicks), complete=True)
        self.fingerprint = hashlib.sha256(self._dates.data).hexdigest()

    def read(self, box: Box, scale: float = 1.0) -> Patch:
        if scale != 1:
            raise ValueError(f"Synthetic pairs have no scale {scale}.")
        dates = np.zeros((2, len(self.bands), box.height, box.width), np.float32)
        valid = np.zeros((box.height, box.width), bool)
        if not (part := box.clipped(self._frame)).empty:
            here, there = (..., *part.within(box)), (..., *part.within(self._frame))
            dates[here], valid[here] = self._dates[there], self._valid[there]
        return Patch(dates[0], dates[1], valid)
