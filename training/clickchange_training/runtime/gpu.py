"""The detector in torch, for CUDA and Apple GPUs."""

import numpy as np
import torch
from numpy.typing import NDArray

from clickchange_training.detector import Detector
from clickchange_training.devices import mixed_precision
from clickchange_training.model import Model

OVERLAP = 64


class TorchNetwork:
    tile = 1984
    workers = 2  # one copies while the other computes

    def __init__(self, model: Model, device: torch.device) -> None:
        self._device = device
        self._detector = Detector.of(model).on(device)

    @torch.inference_mode()
    def __call__(self, dates: NDArray[np.float32]) -> NDArray[np.float32]:
        """The logits. A window that does not fit in the GPU's memory is done in halves."""
        height = dates.shape[2]
        try:
            with mixed_precision(self._device):
                return self._detector(torch.from_numpy(dates).to(self._device))[0].float().cpu().numpy()
        except torch.OutOfMemoryError:
            if height <= 4 * OVERLAP:
                raise
        middle = height // OVERLAP // 2 * OVERLAP
        top, bottom = self(dates[:, :, : middle + OVERLAP]), self(dates[:, :, middle - OVERLAP :])
        return np.concatenate([top[:middle], bottom[OVERLAP:]])
