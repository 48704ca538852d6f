"""Training batches: turned and recoloured crops of the sample, and pairs that can't differ."""

from math import pi
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from clickchange_training.fitting.kind import Kind
from clickchange_training.fitting.painting import UNKNOWN
from clickchange_training.fitting.places import Places
from clickchange_training.fitting.sample import TILE, Sample
from clickchange_training.fitting.targets import Targets
from clickchange_training.fitting.views import Views
from clickchange_training.networks.guide import STRIDE
from clickchange_training.networks.head import CLASS_STRIDE

CELL = 4  # crops are centred with this precision
WEATHERED = 0.25  # the share of the crops that are under weather, if there is any


class Crops(NamedTuple):
    pixels: Tensor  # N x 2 x bands x side x side
    meanings: Tensor  # N x 2 x the guide's features, at its stride; no features for `fast`
    classes: Tensor  # N x 2, at the class head's stride
    labels: Tensor  # N x side x side
    weights: Tensor

    def as_unchanged(self) -> "Crops":
        """The same pictures, labelled as surely no change, and with no classes."""
        zeros = torch.zeros_like(self.labels)
        return self._replace(classes=torch.full_like(self.classes, UNKNOWN), labels=zeros, weights=1 - zeros)


def as_dates(pairs: Tensor) -> Tensor:
    """N x 2 x channels x H x W as the detector takes them."""
    return pairs.transpose(0, 1).flatten(0, 1).contiguous(memory_format=torch.channels_last)


class Batches:
    def __init__(self, sample: Sample, views: Views, kind: Kind, targets: Targets) -> None:
        self._views, self._kind, self._classes = views, kind, targets.classes
        self._maps = torch.stack([targets.labels, targets.weights * sample.valid], 1)
        self._weathered = len(views.pixels) > len(sample.pixels)
        self._anywhere = Places(sample.valid, CELL)
        self._clicked = Places(sample.emphasis * sample.changed * targets.heeded, CELL, self._anywhere)
        self._found = Places((targets.labels > 0.8) * sample.valid * targets.heeded, CELL, self._clicked)
        self._doubtful = Places(targets.doubt, CELL, self._anywhere)
        self._rejected = Places(sample.emphasis * sample.rejected, CELL, self._anywhere)

    def draw(self, size: int) -> Crops:
        """`size` times a dozen pairs."""
        wanted = (self._clicked, 3), (self._found, 2), (self._doubtful, 1), (self._rejected, 2), (self._anywhere, 1)
        parts = [self._crops(*((places, size * count) for places, count in wanted))]
        if self._weathered and self._kind.shaped > 0.5:  # on ground, weather could be the very change that was clicked
            parts += [self._unchanged(size), self._twins(size)]
        else:
            parts.append(self._unchanged(size * 2))
        parts.append(self._undone(size) if self._kind.one_way else self._crops((self._anywhere, size)))
        crops = Crops(*(torch.cat(part) for part in zip(*parts, strict=True)))
        return crops._replace(pixels=self._recoloured(crops.pixels), labels=crops.labels.clamp(0, 1))

    def _twins(self, count: int) -> Crops:
        """One date, clean and under weather, which teaches that a house hidden by haze is not a new one."""
        return self._crops((self._found, count), twins=True).as_unchanged()

    def _undone(self, count: int) -> Crops:
        """Changes with their dates swapped, which teaches that a new house is not a demolished one."""
        pixels, meanings, classes, labels, weights = self._crops((self._clicked, count))
        weights = weights * (0.1 + 0.9 * labels)  # the ground around may have changed the other way
        return Crops(pixels.flip(1), meanings.flip(1), classes.flip(1), torch.zeros_like(labels), weights)

    def _unchanged(self, count: int) -> Crops:
        """One date twice, which teaches that an old house is not a new one.

        For things, the copy is shifted, blurred and given the other date's light, as a real old house would be.
        For ground, that could be the very change that was clicked.
        """
        crops = self._crops((self._found, count))
        pixels, meanings = crops.pixels, crops.meanings

        def amount(most: float) -> Tensor:
            return (most * self._kind.shaped * torch.rand(count, 1, 1, 1)).to(pixels.device)

        rows, date = torch.arange(count), (torch.rand(count) < 0.1 + 0.8 * self._kind.after).long()
        shown, other = pixels[rows, date], pixels[rows, 1 - date]
        spread, level = torch.std_mean(shown, (2, 3), keepdim=True)
        other_spread, other_level = torch.std_mean(other, (2, 3), keepdim=True)
        twin = (shown - level) * ((other_spread + 0.01) / (spread + 0.01)) ** amount(1)
        twin = twin.roll((torch.randn(2) * self._kind.mix(0.4, 1.4)).round().int().tolist(), (2, 3))
        twin = torch.lerp(twin, functional.avg_pool2d(twin, 3, 1, 1, count_include_pad=False), amount(1))
        twin += torch.lerp(level, other_level, amount(1.2)) + (other - other_level) * amount(0.7)
        pixels[rows, 1 - date] = twin
        meanings[rows, 1 - date] = torch.lerp(meanings[rows, date], meanings[rows, 1 - date], amount(0.4))
        return crops.as_unchanged()

    def _crops(self, *wanted: tuple[Places, int], twins: bool = False) -> Crops:
        tiles, rows, columns = (torch.cat(part) for part in zip(*(places.draw(n) for places, n in wanted), strict=True))
        count, device, side = len(tiles), self._maps.device, 16 * round(self._kind.mix(3, 4))
        angle = torch.rand(count) * 2 * pi
        zoom = (side / TILE) * 2 ** (0.25 * (2 * torch.rand(count) - 1))
        mirror = torch.randint(2, (count,)) * 2 - 1
        centres = (torch.stack([columns, rows]) + 0.5) * CELL + (torch.rand(2, count) - 0.5) * side / 2
        x, y = centres.clamp(side / 3, TILE - side / 3) * 2 / TILE - 1
        cos, sin = zoom * angle.cos(), zoom * angle.sin()
        affine = torch.stack([cos * mirror, -sin, x, sin * mirror, cos, y], 1).view(count, 2, 3).to(device)

        def cut(layers: Tensor, tiles: Tensor, stride: int, mode: str) -> Tensor:
            layers = layers.index_select(0, tiles.to(device)).float()
            grid = functional.affine_grid(affine, [count, 1, side // stride, side // stride], align_corners=False)
            return functional.grid_sample(layers, grid, mode=mode, padding_mode="reflection", align_corners=False)

        views = self._views
        seen = tiles + len(self._maps) * (2 if twins else self._weathered * (torch.rand(count) < WEATHERED))
        # Bicubic keeps the texture that detection will see; Apple's GPUs lack it.
        pixels = cut(views.pixels.flatten(1, 2), seen, 1, "bilinear" if device.type == "mps" else "bicubic")
        meanings = pixels.new_zeros(count, 2, 0, 1, 1)
        if views.meanings is not None:
            meanings = cut(views.meanings.flatten(1, 2), seen, STRIDE, "bilinear").unflatten(1, (2, -1))
        classes = cut(self._classes, tiles, CLASS_STRIDE, "nearest").long()
        labels, weights = cut(self._maps, tiles, 1, "bilinear").unbind(1)
        return Crops(pixels.unflatten(1, (2, -1)), meanings, classes, labels, weights)

    def _recoloured(self, pixels: Tensor) -> Tensor:
        """Other light on both dates, and a little more on each."""
        count, _, bands = pixels.shape[:3]

        def light(dates: int) -> Tensor:
            return (torch.randn(count, dates, 1, 1, 1) + 0.3 * torch.randn(count, dates, bands, 1, 1)).to(pixels.device)

        both, each = self._kind.mix(0.1, 0.15), self._kind.mix(0.04, 0.08)
        gain, offset = (both * light(1) + each * light(2) for _ in range(2))
        return (pixels - 0.4) * gain.exp() + 0.4 + 0.4 * offset
