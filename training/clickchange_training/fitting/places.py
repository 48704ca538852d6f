"""Random places in the sample."""

import torch
from torch import Tensor
from torch.nn import functional


class Places:
    """Draws cells of `cell` pixels in proportion to a map of the sample, or to `otherwise` if that map is empty."""

    def __init__(self, density: Tensor, cell: int, otherwise: "Places | None" = None) -> None:
        cells = functional.avg_pool2d(density.float(), cell)
        self._shape = cells.shape
        self._cumulative: Tensor = cells.flatten().cpu().double().cumsum(0)
        if otherwise and self._cumulative[-1] <= 0:
            self._cumulative = otherwise._cumulative

    def draw(self, count: int) -> tuple[Tensor, ...]:
        """The tiles, rows and columns of `count` cells."""
        levels = (1 - torch.rand(count, dtype=torch.double)) * self._cumulative[-1]
        return torch.unravel_index(torch.searchsorted(self._cumulative, levels), self._shape)
