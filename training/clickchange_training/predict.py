"""Runs a model on patches."""

import numpy as np
import torch
from numpy.typing import NDArray

from clickchange_training.detector import Detector
from clickchange_training.devices import choose_device, mixed_precision
from clickchange_training.model import Model
from clickchange_training.source import Patch, PixelSource


class Predictor:
    tile = 704
    margin = 32
    workers = 1

    def __init__(self, model: Model, source: PixelSource, device: str = "auto") -> None:
        self.scale = model.card.scale_for(source)
        self._device, self.notes = choose_device(device)
        self._detector = Detector.of(model).to(self._device, memory_format=torch.channels_last).eval()

    @torch.inference_mode()
    def __call__(self, patch: Patch) -> NDArray[np.float32]:
        dates = torch.from_numpy(np.stack([patch.before, patch.after])).to(self._device)
        with mixed_precision(self._device):
            return self._detector(dates)[0].float().sigmoid().cpu().numpy() * patch.valid
