"""Another sun: slopes are shaded and shadows are cast anew."""

import torch
from torch import Tensor
from torch.nn import functional

from clickchange_training.perturbation.air import shaded
from clickchange_training.perturbation.fields import between, blurred, lit
from clickchange_training.perturbation.heights import MARGIN, heights, own_shadows
from clickchange_training.perturbation.view import View

AZIMUTHS, ELEVATIONS = (0, 360), (20, 70)  # degrees
DOUBLINGS = 6  # a shadow reaches 2 to this power pixels
PENUMBRA = 0.7  # pixels of height over which a shadow sets in


def relight(images: Tensor, view: View) -> Tensor:
    azimuth, elevation = (between(*degrees, images).deg2rad() for degrees in (AZIMUTHS, ELEVATIONS))
    surface = heights(images, view)
    inner = (..., slice(MARGIN, -MARGIN), slice(MARGIN, -MARGIN))
    cast, facing = cast_shadows(surface, azimuth, elevation)[inner], _facing(surface, azimuth, elevation)[inner]
    old = own_shadows(images, view)
    flat = lit(images, 1 + between(0.2, 0.9, images) * old)
    return shaded(lit(flat, torch.lerp(facing, torch.ones_like(cast), cast)), between(0.3, 0.55, images) * cast, view)


def cast_shadows(surface: Tensor, azimuth: Tensor, elevation: Tensor) -> Tensor:
    """From 0 in the sun to 1 in shadow. Heights are in pixels; angles in radians, the azimuth clockwise from up."""
    count, _, height, width = surface.shape
    still = functional.affine_grid(
        torch.eye(2, 3, device=surface.device).expand(count, 2, 3), list(surface.shape), False
    )
    sunward = torch.cat([2 * azimuth.sin() / width, -2 * azimuth.cos() / height], 3)

    def thrown(level: Tensor, pixels: int) -> Tensor:
        """How high the shadow of what stands that far towards the sun is here."""
        there = (still + pixels * sunward).clamp(-1, 1)
        return functional.grid_sample(level, there, "bilinear", "reflection", False) - pixels * elevation.tan()

    ceiling = thrown(surface, 1)
    for doubling in range(DOUBLINGS):
        ceiling = torch.maximum(ceiling, thrown(ceiling, 2**doubling))
    return ((ceiling - surface) / PENUMBRA).clamp(0, 1)


def _facing(surface: Tensor, azimuth: Tensor, elevation: Tensor) -> Tensor:
    """The light on each slope, as a share of that on flat ground; softened, since the sky lights all slopes."""
    down, right = torch.gradient(blurred(surface, 1), dim=(2, 3))
    rise = right * azimuth.sin() - down * azimuth.cos()
    direct = (1 - rise / elevation.tan()) / (1 + right**2 + down**2).sqrt()
    return 1 + 0.2 * (direct - 1).tanh()
