"""A box of a pair as the features that a captioner reads."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from clickchange_training.networks.guide import PATCHES, Condenser, Guide
from clickchange_training.source import Box, PixelSource

QUALITY = "best"
GRID = PATCHES[QUALITY]


@dataclass(frozen=True)
class Look:
    """Both dates' features, 2 x width x GRID x GRID, and the share of the box that was observed."""

    features: Tensor
    observed: float

    def condensed(self, condenser: Condenser) -> Tensor:
        """The earlier date's features, the later date's, and a last plane with the cosine distance between them."""
        distance = 1 - functional.cosine_similarity(self.features[0].float(), self.features[1].float(), dim=0)
        return torch.cat([*condenser(self.features), distance[None]]).half()


def look_at(source: PixelSource, box: Box, least_side: float, guide: Guide, device: torch.device) -> Look:
    """A square around the box, of at least `least_side` native pixels. Outside the box, nothing is seen to change."""
    side, pixels = max(box.width, box.height), GRID * guide.encoder.patch
    scale = (least_side if side < 0.9 * least_side else side) / pixels
    window = Box.around((box.x + box.width / 2) / scale, (box.y + box.height / 2) / scale, pixels)
    patch = source.read(window, scale)
    features = guide(torch.from_numpy(np.stack([patch.before, patch.after])[:, list(source.rgb)]).to(device)).cpu()
    edges = np.arange(GRID + 1) * guide.encoder.patch
    rows, columns = (
        ((edges[1:] + first) * scale > low) & ((edges[:-1] + first) * scale < high)
        for first, low, high in ((window.y, box.y, box.bottom), (window.x, box.x, box.right))
    )
    later = torch.where(torch.from_numpy(np.outer(rows, columns)), features[1], features[0])
    return Look(torch.stack([features[0], later]), float(patch.valid.sum() * scale**2 / (box.width * box.height)))
