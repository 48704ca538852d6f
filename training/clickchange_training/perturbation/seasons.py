"""Snow, and the colours of other seasons. Both follow the image, so edges stay where they are."""

import torch
from torch import Tensor

from clickchange_training.perturbation.fields import between, blurred, pattern
from clickchange_training.perturbation.view import View

WITHERING = {"rededge": -0.3, "red": 1.0, "green": 0.5, "blue": 0.45, "nir": -0.8, "swir": 0.8}  # as plants dry
SNOW = {"nir": 0.9, "swir": 0.2}  # its brightness, where it is not white


def season(images: Tensor, view: View) -> Tensor:
    """Green ground withers or grows lusher, and brown ground turns green, each more in some places than in others."""
    red, green, blue = blurred(images[:, list(view.source.rgb)], 1).split(1, 1)
    leafy, brown = (30 * (green - (red + blue) / 2)).sigmoid(), (25 * (red - blue)).sigmoid()
    uneven = 1 + 0.5 * pattern(images, view.pixels(80, 16)).tanh()
    drying = uneven * (between(-0.08, 0.25, images) * leafy - between(0, 0.18, images) * brown)
    daylight = (3 * view.grey(images)).clamp(0.2, 1)  # shadows and water keep their colour
    return images + drying * daylight * view.by_band(images, WITHERING, 0.6)


def snow(images: Tensor, view: View) -> Tensor:
    """It lies in patches on smooth, sunlit ground, and shows what is under it as shades of white."""
    grey = view.grey(images)
    detail = grey - blurred(grey, view.pixels(6, 3))
    smooth = (-6 * blurred(detail.abs(), 1.5)).exp()
    patches = (3 * pattern(images, view.pixels(40, 16)) + between(0, 4, images)).sigmoid()
    cover = between(0.5, 0.85, images) * patches * (0.4 + 0.6 * smooth) * (4 * grey).clamp(0.2, 1)
    white = between(0.6, 0.8, images) + 0.35 * grey + 0.5 * detail
    return torch.lerp(images, white * view.by_band(images, SNOW, 1), cover)
