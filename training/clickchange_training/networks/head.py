"""The part of a detector that learns: a decoder of both dates' features, and the named heads on it."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from clickchange_training.networks.clip import CONTEXT, Clip, Context

CHANNELS = (64, 64, 128)  # of the ResNet, at strides 2, 4 and 8
WIDTHS = (16, 32, 32)  # of the decoder there
CLASS_STRIDE = 4

# "change": N x H x W. With classes, also "classes": N x 2 dates x classes x H/CLASS_STRIDE x W/CLASS_STRIDE.
Logits = dict[str, Tensor]


def _block(inputs: int, outputs: int, kernel: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


def _pointwise(inputs: int, outputs: int) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, 1, bias=False)


def _doubled(x: Tensor) -> Tensor:
    return functional.interpolate(x, scale_factor=2.0, mode="bilinear")


def _compared(dates: Tensor) -> list[Tensor]:
    before, after = dates.chunk(2)
    return [before, after, (after - before).abs()]


def _likeness(dates: Tensor) -> Tensor:
    """The cosine between the dates' features, pixel by pixel, stretched to weigh as much as other channels."""
    before, after = dates.chunk(2)
    energy = (dates * dates).mean(1, keepdim=True).chunk(2)
    return 8 * (before * after).mean(1, keepdim=True) / (energy[0] * energy[1] + 1e-4).sqrt()


class Classes(nn.Module):
    """Names the land cover of each date with one classifier, so that what one date teaches serves the other."""

    def __init__(self, bands: int, classes: int) -> None:
        super().__init__()
        self.spectrum = _block(bands, WIDTHS[0])
        self.mix = _block(WIDTHS[0] + WIDTHS[1], WIDTHS[1], 3)
        self.name = nn.Conv2d(WIDTHS[1], classes, 1)
        self.prior = nn.Parameter(torch.zeros(2, classes, 1, 1))

    def forward(self, dates: Tensor, features: Tensor) -> Tensor:
        spectrum = self.spectrum(functional.avg_pool2d(dates, CLASS_STRIDE))
        return torch.stack(self.name(self.mix(torch.cat([spectrum, features], 1))).chunk(2), 1) + self.prior


class Head(nn.Module):
    """Decodes both dates' features and their differences. If `gated`, a clip joins in at strides 8 and 4."""

    def __init__(self, bands: int, classes: int, gated: bool) -> None:
        super().__init__()
        beside = (WIDTHS[0], 1 + gated * WIDTHS[1], 1 + gated * (WIDTHS[2] + CONTEXT))
        self.spectrum = _block(3 * bands, WIDTHS[0])
        self.standardise = nn.ModuleList(nn.BatchNorm2d(c, eps=0.05, affine=False) for c in CHANNELS[1:])
        self.project = nn.ModuleList(_pointwise(c, w) for c, w in zip(CHANNELS, WIDTHS, strict=True))
        self.fuse = nn.ModuleList(_pointwise(3 * w + more, w) for w, more in zip(WIDTHS, beside, strict=True))
        self.descend = nn.ModuleList(_pointwise(coarse, fine) for fine, coarse in pairwise(WIDTHS))
        self.settle = nn.ModuleList(nn.BatchNorm2d(width) for width in WIDTHS)
        self.mix = nn.ModuleList(_block(width, width, 3) for width in WIDTHS)
        self.change = nn.Conv2d(WIDTHS[0], 1, 3, padding=1)
        self.classes = Classes(bands, classes) if classes else None
        self.context = Context() if gated else None
        # One frame gathers change. With classes, one on each side of it gathers that date's land cover.
        self.clips = nn.ModuleList([Clip(WIDTHS[1], 3 if classes else 1), Clip(WIDTHS[2], 1)] if gated else [])

    @torch.no_grad()
    def lower(self, offset: float) -> None:
        """Subtract `offset` from all logits of change."""
        self.change.get_parameter("bias").sub_(offset)

    def forward(self, dates: Tensor, features: list[Tensor], meanings: Tensor | None = None) -> Logits:
        context = self.context(meanings) if self.context else None
        logits: Logits = {}
        coarser = None
        for level in reversed(range(len(WIDTHS))):
            standard = self.standardise[level - 1](features[level]) if level else features[level]
            projected = self.project[level](standard)
            inputs = _compared(projected)
            if level:
                inputs.append(_likeness(standard))
            else:
                inputs.append(self.spectrum(torch.cat(_compared(functional.avg_pool2d(dates, 2)), 1)))
            if level and self.clips:
                frames = self.clips[level - 1](projected, context)
                inputs.append(frames[len(frames) // 2])
                projected = projected + torch.cat([frames[0], frames[-1]])
            if coarser is None and context is not None:
                inputs.append(context)
            if level == 1 and self.classes:
                logits["classes"] = self.classes(dates, projected)
            x = self.fuse[level](torch.cat(inputs, 1))
            x = self.settle[level](x if coarser is None else x + _doubled(self.descend[level](coarser))).relu_()
            coarser = x + self.mix[level](x)
        return logits | {"change": _doubled(self.change(coarser))[:, 0]}
