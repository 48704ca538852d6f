"""Pixel values as the pretrained networks expect them."""

from torch import Tensor


def imagenet(rgb: Tensor) -> Tensor:
    """Turn normalised RGB into a photograph's range, with room for highlights, and standardise it as ImageNet is."""
    mean, deviation = rgb.new_tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]
    return ((0.1 + 0.75 * rgb).clamp(0, 1) - mean) / deviation
