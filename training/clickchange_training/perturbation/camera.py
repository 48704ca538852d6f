"""What another sensor, and another processing of its data, would make of the same light."""

import torch
from torch import Tensor

from clickchange_training.perturbation.fields import BLACK, between, blurred
from clickchange_training.perturbation.view import View

MIDDLE = 0.4  # ordinary ground


def blur(images: Tensor, view: View) -> Tensor:
    return blurred(images, between(0.5, 1.2, images))


def stretch(images: Tensor, view: View) -> Tensor:
    """Another gamma, contrast and brightness, and a slight colour cast."""
    bands, span = images.shape[1], MIDDLE - BLACK
    light = (images - BLACK) / span
    bent = torch.where(light > 0, light.abs() ** between(-0.25, 0.25, images).exp(), light) * span + BLACK
    gain = (between(-0.3, 0.25, images) + between(-0.08, 0.08, images, bands)).exp()
    return (bent - MIDDLE) * gain + MIDDLE + between(-0.12, 0.12, images) + between(-0.04, 0.04, images, bands)


def saturation(images: Tensor, view: View) -> Tensor:
    return torch.lerp(view.grey(images), images, between(0.2, 1.8, images))


def noise(images: Tensor, view: View) -> Tensor:
    grain = torch.randn_like(images[:, :1]) + 0.5 * torch.randn_like(images)
    return images + between(0.01, 0.04, images) * grain
