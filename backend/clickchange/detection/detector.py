"""The tile function, which local threads and Dask workers both call."""

import threading

import numpy as np

from clickchange.detection.levels import UNSEEN, pack, to_levels
from clickchange.detection.tiles import window
from clickchange_training.model import Model
from clickchange_training.source import Box, PixelSource


class TileDetector:
    """A model bound to a pair. Calls from more threads than the network can use read while they wait."""

    def __init__(self, model: Model, source: PixelSource, device: str) -> None:
        from clickchange_training.predict import Predictor

        self.model, self.source, self.device = model, source, device
        self.predictor = Predictor(model, source, device)
        self._turn = threading.Semaphore(self.predictor.workers)

    def __call__(self, wanted: Box, image: Box) -> bytes:
        """The packed levels of `wanted`."""
        box = window(wanted, self.predictor.margin, image)
        patch = self.source.read(box, self.predictor.scale)
        inner = wanted.within(box)
        if not patch.valid[inner].any():
            return pack(np.full((wanted.height, wanted.width), UNSEEN, np.uint8))
        with self._turn:
            probability = self.predictor(patch)
        return pack(to_levels(probability[inner], patch.valid[inner]))
