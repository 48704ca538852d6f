"""How high each pixel stands: from the user's surface model, or else as the image suggests."""

import numpy as np
import torch
from scipy.ndimage import distance_transform_edt
from torch import Tensor
from torch.nn import functional

from clickchange_training.perturbation.fields import BLACK, between, blurred
from clickchange_training.perturbation.view import View

MARGIN = 32  # pixels around an image from which shadows may fall into it
LOWEST, HIGHEST = 3, 9  # metres, for things of unknown height


def heights(images: Tensor, view: View) -> Tensor:
    """In pixels, N x 1 x H x W with `MARGIN` all round."""
    metres = functional.pad(_estimated(images, view), (MARGIN,) * 4)
    for index, box in enumerate(view.boxes):
        known = view.surface.heights(view.source, box.grown(MARGIN), view.scale) if view.surface else None
        if known is not None:
            nearest = distance_transform_edt(np.isnan(known), return_distances=False, return_indices=True)
            metres[index, 0] = torch.from_numpy(known[tuple(nearest)] - np.nanmin(known))  # a gap is no cliff
    return metres / view.metres


def own_shadows(images: Tensor, view: View) -> Tensor:
    """From 0 to 1: how surely a pixel lies in the shadow of a house or tree, being far darker than its surroundings."""
    light = (view.grey(images) - BLACK).clamp(min=0.01)
    return (14 * (0.68 - blurred(light, 0.7) / blurred(light, view.pixels(12, 4)))).sigmoid()


def _estimated(images: Tensor, view: View) -> Tensor:
    """Lit ground beside a shadow is taken for the thing that casts it. Roads and fields have none, and stay flat."""
    shadows = own_shadows(images, view)
    beside = blurred(shadows, view.pixels(3, 1.5))
    standing = blurred((beside / 0.1).clamp(max=1) * (1 - shadows), view.pixels(1, 1))
    return between(LOWEST, HIGHEST, images) * (16 * (standing - 0.65)).sigmoid()
