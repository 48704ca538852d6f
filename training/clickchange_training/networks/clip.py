"""The branch that `best` adds: the dates and learnable frames between them as a short clip, gated by the guide."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from clickchange_training.networks.guide import CONDENSED

CONTEXT = 24
EXPANSION = 2
DROPOUT = 0.15


class Context(nn.Module):
    """What the guide's features of both dates say about each place."""

    def __init__(self) -> None:
        super().__init__()
        self.project = nn.Conv2d(CONDENSED, CONTEXT, 1)
        self._random = torch.Generator().manual_seed(torch.initial_seed())  # the batches take the shared one
        self.fuse = nn.Sequential(
            nn.Conv2d(3 * CONTEXT + 1, CONTEXT, 1, bias=False), nn.BatchNorm2d(CONTEXT), nn.ReLU(inplace=True)
        )

    def forward(self, meanings: Tensor) -> Tensor:
        earlier, later = meanings.chunk(2)
        likeness = functional.cosine_similarity(earlier, later)[:, None]
        if self.training:
            kept = torch.rand(*meanings.shape[:2], 1, 1, generator=self._random) > DROPOUT
            meanings = meanings * (kept / (1 - DROPOUT)).to(meanings.device)
        before, after = self.project(meanings).chunk(2)
        return self.fuse(torch.cat([before, after, (after - before).abs(), 4 * likeness], 1))


class Clip(nn.Module):
    """An X3D block over the earlier date, the frames and the later date. Gives what the frames gathered from them.

    Where the context says that the dates differ only in light, its gate shuts the depthwise convolution's channels.
    """

    def __init__(self, width: int, frames: int) -> None:
        super().__init__()
        wide = EXPANSION * width
        self.frames = nn.Parameter(0.1 * torch.randn(1, wide, frames, 1, 1))
        self.expand = nn.Sequential(nn.Conv2d(width, wide, 1, bias=False), nn.BatchNorm2d(wide), nn.ReLU(inplace=True))
        # Long enough in time for every frame to reach both dates.
        self.depthwise = nn.Conv3d(wide, wide, (2 * frames + 1, 3, 3), padding=(frames - 1, 1, 1), groups=wide)
        self.gate = nn.Conv2d(CONTEXT, wide, 1)
        self.project = nn.Sequential(nn.Conv2d(wide, width, 1, bias=False), nn.BatchNorm2d(width))

    def forward(self, dates: Tensor, context: Tensor) -> tuple[Tensor, ...]:
        before, after = self.expand(dates)[:, :, None].chunk(2)
        frames = self.frames.to(before.dtype).expand(len(before), -1, -1, *before.shape[3:])
        clip = torch.cat([before, frames, after], 2).contiguous(memory_format=torch.channels_last_3d)
        gate = functional.interpolate(self.gate(context), before.shape[3:], mode="bilinear").sigmoid()
        gathered = functional.silu(self.depthwise(clip)).unbind(2)
        return self.project(torch.cat([frame * gate for frame in gathered])).chunk(len(gathered))
