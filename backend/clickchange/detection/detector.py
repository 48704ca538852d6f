"""The tile function, which local threads and Dask workers both call."""

import threading

import numpy as np

from clickchange.detection.levels import UNSEEN, pack, to_levels, with_classes
from clickchange.detection.tiles import window
from clickchange_training.model import Model
from clickchange_training.source import Box, PixelSource


class TileDetector:
    """A model bound to a pair. Calls from more threads than the network can use read while they wait."""

    def __init__(self, model: Model, source: PixelSource, device: str) -> None:
        from clickchange_training.runtime.predict import Predictor

        self.model, self.source, self.device = model, source, device
        self.predictor = Predictor(model, source, device)
        self._turn = threading.Semaphore(self.predictor.workers)

    def __call__(self, wanted: Box, image: Box) -> bytes:
        """The packed levels of `wanted`."""
        box = window(wanted, self.predictor.margin, image)
        patch = self.source.read(box, self.predictor.scale)
        inner = wanted.within(box)
        if not patch.valid[inner].any():
            unseen = np.full((wanted.height, wanted.width), UNSEEN, np.uint8)
            return pack(with_classes(unseen, np.stack([unseen] * 2)) if self.model.card.classes else unseen)
        with self._turn:
            probability, classes = self.predictor(patch, box)
        levels = to_levels(probability[inner], patch.valid[inner])
        return pack(levels if classes is None else with_classes(levels, classes[:, *inner]))
