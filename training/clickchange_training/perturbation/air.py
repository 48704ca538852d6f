"""Haze, thin cloud and its shadow. At least 40% of the ground's contrast gets through each."""

import torch
from torch import Tensor

from clickchange_training.perturbation.fields import between, lit, pattern
from clickchange_training.perturbation.view import View

SCATTERING = {"coastal": 1.3, "blue": 1.2, "green": 1.0, "red": 0.85, "nir": 0.6, "swir": 0.3}  # as a share of green's


def haze(images: Tensor, view: View) -> Tensor:
    depth = between(0.15, 0.55, images) * (1 + 0.25 * pattern(images, view.pixels(1500, 64)).tanh())
    veil = 1 - (-depth * view.by_band(images, SCATTERING, 1)).exp()
    return torch.lerp(images, between(0.65, 1, images), veil)


def cloud(images: Tensor, view: View) -> Tensor:
    cover = (2 * pattern(images, view.pixels(150, 32)) + between(-1, 1, images)).sigmoid()
    return torch.lerp(images, between(0.9, 1.2, images), between(0.3, 0.6, images) * cover)


def cloud_shadow(images: Tensor, view: View) -> Tensor:
    cover = (between(3, 8, images) * (pattern(images, view.pixels(150, 32)) + between(-0.3, 0.6, images))).sigmoid()
    return shaded(images, between(0.25, 0.5, images) * cover, view)


def shaded(images: Tensor, depth: Tensor, view: View) -> Tensor:
    """With a share of the light taken away. What is left comes from the sky, and so is bluer."""
    return lit(images, 1 - depth * (1.2 - 0.2 * view.by_band(images, SCATTERING, 1)))
