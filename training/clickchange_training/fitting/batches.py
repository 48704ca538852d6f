"""Training batches: turned and recoloured crops of the sample, with pasted objects and pairs that can't differ."""

from math import pi

import torch
from torch import Tensor
from torch.nn import functional

from clickchange_training.fitting.sample import TILE, Sample
from clickchange_training.fitting.knobs import K

CELL = 4  # crops are centred with this precision


class Places:
    """Draws places in the sample in proportion to a map."""

    def __init__(self, density: Tensor) -> None:
        self.cumulative = functional.avg_pool2d(density, CELL).flatten().cpu().double().cumsum(0)
        self.any = bool(self.cumulative[-1] > 0)

    def draw(self, count: int) -> Tensor:
        cells = torch.searchsorted(self.cumulative, (1 - torch.rand(count, dtype=torch.double)) * self.cumulative[-1])
        tile, y, x = torch.unravel_index(cells, (len(self.cumulative) // (TILE // CELL) ** 2, *[TILE // CELL] * 2))
        return torch.stack([tile, (x + 0.5) * CELL, (y + 0.5) * CELL], 1)


class Batches:
    def __init__(self, sample: Sample, labels: Tensor, weights: Tensor, doubt: Tensor) -> None:
        self.sample = sample
        self.maps = torch.stack([labels, weights * sample.valid], 1)
        anywhere = sample.valid.clone()
        self.anywhere = Places(anywhere)
        self.clicked = self._places(sample.emphasis * sample.changed, self.anywhere)
        self.found = self._places((labels > 0.8) * sample.valid, self.clicked)
        self.doubtful = self._places(doubt * sample.valid, self.anywhere)
        self.rejected = self._places(sample.emphasis * sample.rejected, self.doubtful)

    @staticmethod
    def _places(density: Tensor, otherwise: Places) -> Places:
        places = Places(density)
        return places if places.any else otherwise

    def draw(self) -> tuple[Tensor, Tensor, Tensor]:
        """Pixels as the detector takes them, labels and weights."""
        nc, nf, nd, nr, npaste, nany, nsame = K.mix
        places = [
            self.clicked.draw(nc),
            self.found.draw(nf),
            self.doubtful.draw(nd),
            self.rejected.draw(nr),
            self.anywhere.draw(npaste + nany),
        ]
        pixels, maps = self._crops(torch.cat(places))
        n = len(pixels)
        if npaste:
            donors, donor_maps = self._crops(torch.cat([self.clicked.draw(npaste - npaste // 2), self.found.draw(npaste // 2)]))
            alpha = ((donor_maps[:, :1] - 0.4) * 4).clamp(0, 1) * (donor_maps[:, 1:] > 0)
            if K.grow:
                alpha = functional.avg_pool2d(functional.max_pool2d(alpha, 2 * K.grow + 1, 1, K.grow), 3, 1, 1)
            dates = torch.ones(npaste, 2, 1, 1, 1, device=pixels.device)
            if abs(self.sample.after - 0.5) > K.single:
                dates[::2, int(self.sample.after < 0.5)] = 0
            pixels[n - npaste :] = torch.lerp(pixels[n - npaste :], donors, alpha[:, None] * dates)
            maps[n - npaste :] = torch.lerp(maps[n - npaste :], donor_maps, alpha)
        if nsame:
            same, same_maps = self._crops(self.found.draw(nsame))
            date = (torch.rand(nsame) < 0.1 + 0.8 * self.sample.after).long()
            same = same[torch.arange(nsame), date]
            shift = torch.randint(-1, 2, (2,)).tolist()
            pixels = torch.cat([pixels, torch.stack([same.roll(shift, (2, 3)), same], 1)])
            maps = torch.cat([maps, torch.stack([same_maps[:, 0] * 0, same_maps[:, 0] * 0 + K.same], 1)])
        pixels = _recoloured(pixels).transpose(0, 1).flatten(0, 1)
        return pixels.contiguous(memory_format=torch.channels_last), maps[:, 0].clamp(0, 1), maps[:, 1]

    def _crops(self, places: Tensor) -> tuple[Tensor, Tensor]:
        count, device, CROP = len(places), self.maps.device, K.crop
        angle = torch.rand(count) * 2 * pi * K.turn
        zoom = (CROP / TILE) * 2 ** (K.zoom * (2 * torch.rand(count) - 1))
        mirror = torch.randint(2, (count,)) * 2 - 1 if K.turn else 1
        centre = (places[:, 1:] + (torch.rand(count, 2) - 0.5) * CROP / 2).clamp(CROP / 3, TILE - CROP / 3)
        x, y = (centre * 2 / TILE - 1).T
        cos, sin = zoom * angle.cos(), zoom * angle.sin()
        affine = torch.stack([cos * mirror, -sin, x, sin * mirror, cos, y], 1).view(count, 2, 3).to(device)
        grid = functional.affine_grid(affine, [count, 1, CROP, CROP], align_corners=False)
        tiles = places[:, 0].long().to(device)
        pixels, maps = (
            functional.grid_sample(layers, grid, mode=mode, padding_mode="reflection", align_corners=False)
            for layers, mode in ((self.sample.pixels[tiles].flatten(1, 2), K.mode), (self.maps[tiles], "bilinear"))
        )
        return pixels.unflatten(1, (2, -1)), maps


def _recoloured(pixels: Tensor) -> Tensor:
    count, _, bands = pixels.shape[:3]

    def noise(dates: int, channels: int) -> Tensor:
        return torch.randn(count, dates, channels, 1, 1).to(pixels.device)

    gain = K.both * noise(1, 1) + K.each * (noise(2, 1) + 0.3 * noise(2, bands))
    offset = 0.4 * (K.both * (noise(1, 1) + 0.3 * noise(1, bands)) + K.each * (noise(2, 1) + 0.3 * noise(2, bands)))
    return (pixels - 0.4) * gain.exp() + 0.4 + offset
