"""Random amounts and smooth patterns, one for each image of a batch."""

from math import ceil

import torch
from torch import Tensor
from torch.nn import functional

BLACK = -0.13  # no light at all, on the scale of a `Patch`
OCTAVES = 4


def between(low: float, high: float, like: Tensor, bands: int = 1) -> Tensor:
    return (low + (high - low) * torch.rand(len(like), bands, 1, 1)).to(like.device)


def pattern(like: Tensor, size: float) -> Tensor:
    """Fractal noise of about unit deviation, N x 1 x H x W, whose largest features are `size` pixels across."""
    height, width = like.shape[-2:]
    size = min(size, 2 * max(height, width))
    noise = like.new_zeros(len(like), 1, 1, 1)
    for octave in range(OCTAVES):
        cell = max(size / 2**octave, 2)
        nodes = ceil(height / cell) + 1, ceil(width / cell) + 1
        noise = functional.interpolate(noise, nodes, mode="bilinear", align_corners=True)
        noise += 1.2 * 0.55**octave * torch.randn(len(like), 1, *nodes).to(like.device)
    return functional.interpolate(noise, (height, width), mode="bilinear", align_corners=True)


def blurred(images: Tensor, sigma: Tensor | float) -> Tensor:
    """A Gaussian blur; `sigma` is in pixels, for all images or for each."""
    sigmas = torch.as_tensor(sigma, device=images.device).reshape(-1, 1, 1)

    def weights(length: int) -> Tensor:
        places = torch.arange(length, device=images.device)
        return (-0.5 * ((places[:, None] - places) / sigmas) ** 2).softmax(2)[:, None]

    return weights(images.shape[2]) @ images @ weights(images.shape[3]).mT


def lit(images: Tensor, light: Tensor) -> Tensor:
    """The images under `light` times as much light."""
    return (images - BLACK) * light + BLACK
