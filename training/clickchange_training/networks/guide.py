"""What the encoder makes of the ground, cell by cell. It guides the labels of both qualities, and gates `best`."""

import hashlib
from math import ceil

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from clickchange_training import cache
from clickchange_training.devices import mixed_precision
from clickchange_training.networks.encoder import Encoder
from clickchange_training.progress import Progress, Report, silent
from clickchange_training.source import Box, PixelSource

CELL = 128  # working pixels that the encoder sees at once
PATCHES = {"fast": 9, "best": 16}  # across a cell
STRIDE = CELL // PATCHES["best"]
CONDENSED = 64
LEADING = 32
BATCH_SIZES = {"cpu": 8, "mps": 32, "cuda": 128}
TRIM_EVERY = 1000  # cells


class Guide:
    """On a CPU, features are cached under a digest of the cell's own pixels, so they can't outlive a change to them."""

    def __init__(self, encoder: Encoder, quality: str, device: torch.device) -> None:
        self.encoder, self.digest = encoder.to(device), encoder.digest
        self._side, self._device = PATCHES[quality] * encoder.patch, device
        self._kept = 0

    @torch.no_grad()
    def __call__(self, cells: Tensor, report: Report = silent) -> Tensor:
        """From ... x 3 x CELL x CELL of RGB to ... x features x patches x patches, in half precision."""
        flat, size, parts = cells.flatten(0, -4), BATCH_SIZES[self._device.type], []
        for start in range(0, len(flat), size):
            report(Progress("Reading the scene", start / len(flat)))
            batch = flat[start : start + size]
            parts.append(self._cached(batch) if self._device.type == "cpu" else self._encoded(batch))
        return torch.cat(parts).unflatten(0, cells.shape[:-3])

    def over(self, source: PixelSource, box: Box, scale: float) -> Tensor:
        """Both dates' features of a box whose sides lie on multiples of STRIDE. Cells lie on one grid for all boxes."""
        left, top = box.x // CELL * CELL, box.y // CELL * CELL
        whole = Box(left, top, ceil((box.right - left) / CELL) * CELL, ceil((box.bottom - top) / CELL) * CELL)
        patch = source.read(whole, scale)
        dates = torch.from_numpy(np.stack([patch.before, patch.after])[:, list(source.rgb)]).to(self._device)
        cells = dates.unfold(2, CELL, CELL).unfold(3, CELL, CELL).permute(0, 2, 3, 1, 4, 5)
        features = self(cells).permute(0, 3, 1, 4, 2, 5).flatten(4, 5).flatten(2, 3)
        rows, columns = (slice(span.start // STRIDE, span.stop // STRIDE) for span in box.within(whole))
        return features[..., rows, columns]

    def _encoded(self, cells: Tensor) -> Tensor:
        with mixed_precision(self._device):
            return self.encoder(functional.interpolate(cells, self._side, mode="bilinear")).half()

    def _cached(self, cells: Tensor) -> Tensor:
        keys = [("guide", self.digest, self._side, hashlib.sha256(c.numpy().tobytes()).hexdigest()) for c in cells]
        found = {key: arrays["features"] for key in keys if (arrays := cache.recall(key))}
        if missing := {key: cell for key, cell in zip(keys, cells, strict=True) if key not in found}:
            for key, features in zip(missing, self._encoded(torch.stack([*missing.values()])).numpy(), strict=True):
                found[key] = features
                cache.keep(key, {"features": features})
                self._kept += 1
                if self._kept % TRIM_EVERY == 0:
                    cache.trim()
        return torch.from_numpy(np.stack([found[key] for key in keys]))


class Condenser(nn.Module):
    """Keeps the directions in which a scene's features vary most. The others only help to learn clicks by heart."""

    centre: Tensor
    basis: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("basis", torch.zeros(width, CONDENSED))

    def fit(self, features: Tensor) -> "Condenser":
        rows = features.movedim(-3, -1).flatten(0, -2)
        rows = rows[:: 1 + len(rows) // 20_000].cpu().float()
        variances, directions = (each.flip(-1) for each in torch.linalg.eigh(rows.T.cov().double()))
        basis = directions[:, :CONDENSED] / (variances[:LEADING].mean() + 1e-6).sqrt()
        self.centre.copy_(rows.mean(0))
        self.basis[:, : basis.shape[1]] = basis
        return self

    def forward(self, features: Tensor) -> Tensor:
        """... x features x H x W become ... x CONDENSED x H x W."""
        parts = [(part.movedim(-3, -1).float() - self.centre) @ self.basis for part in features.split(16)]
        return torch.cat(parts).movedim(-1, -3)
