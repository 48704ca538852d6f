"""Pixel values as the pretrained networks expect them."""

from collections.abc import Sequence

from torch import Tensor


def standardised(rgb: Tensor, mean: Sequence[float], deviation: Sequence[float]) -> Tensor:
    """Turn normalised RGB into a photograph's range, with room for highlights, and standardise that."""
    level, spread = rgb.new_tensor([mean, deviation])[..., None, None]
    return ((0.1 + 0.75 * rgb).clamp(0, 1) - level) / spread


def imagenet(rgb: Tensor) -> Tensor:
    return standardised(rgb, (0.485, 0.456, 0.406), (0.229, 0.224, 0.225))
