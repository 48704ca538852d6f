"""The detector in torch: on CUDA and Apple GPUs, and `best` on the CPU too."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from clickchange_training.devices import mixed_precision
from clickchange_training.model import Model
from clickchange_training.networks.detector import Detector
from clickchange_training.networks.encoder import Encoder
from clickchange_training.networks.guide import Guide
from clickchange_training.networks.head import Logits
from clickchange_training.source import Box, PixelSource

OVERLAP = 64


class TorchNetwork:
    def __init__(self, model: Model, source: PixelSource, device: torch.device) -> None:
        # On a GPU, one thread copies while the other computes.
        self.tile, self.workers = (704, 1) if device.type == "cpu" else (1984, 2)
        self._source, self._scale, self._device = source, model.card.scale_for(source), device
        self._detector = Detector.of(model).on(device)
        self._guide = Guide(Encoder.in_model(model), "best", device) if model.card.quality == "best" else None

    @torch.inference_mode()
    def __call__(self, dates: NDArray[np.float32], box: Box) -> dict[str, NDArray[np.float32]]:
        return {name: logits[0].float().cpu().numpy() for name, logits in self._logits(dates, box).items()}

    def _logits(self, dates: NDArray[np.float32], box: Box) -> Logits:
        """A window that does not fit in the GPU's memory is done in halves."""
        try:
            guided = self._guide.over(self._source, box, self._scale) if self._guide else None
            with mixed_precision(self._device):
                return self._detector(torch.from_numpy(dates).to(self._device), guided)
        except torch.OutOfMemoryError:
            if box.height <= 4 * OVERLAP:
                raise
        middle = box.height // OVERLAP // 2 * OVERLAP
        top, bottom = (
            self._logits(dates[:, :, first:last], Box(box.x, box.y + first, box.width, last - first))
            for first, last in ((0, middle + OVERLAP), (middle - OVERLAP, box.height))
        )

        def joined(upper: Tensor, lower: Tensor) -> Tensor:
            overlap = OVERLAP * upper.shape[-1] // box.width
            return torch.cat([upper[..., :-overlap, :], lower[..., overlap:, :]], -2)

        return {name: joined(top[name], bottom[name]) for name in top}
