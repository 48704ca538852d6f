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
COLOURS, ALIKE = 24, 0.04  # so many colours are told apart, as far as they differ by this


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
    """Colours that lie beside shadows more than others are taken for trees, and grey near a shadow for a roof.

    Going by colour keeps the heights' edges on the image's, and leaves open fields flat.
    """
    shadows = own_shadows(images, view)
    beside, sunny = blurred(shadows, view.pixels(3, 1.5)).flatten(2), 1 - shadows.flatten(2)
    colours = blurred(images, view.pixels(0.7, 0.7)).flatten(2).mT
    palette = colours[:, torch.randint(colours.shape[1], (COLOURS,))]
    likeness = (-0.5 * (torch.cdist(palette, colours) / ALIKE) ** 2).softmax(1) * sunny
    usual = (beside * sunny).mean(2, keepdim=True).clamp(min=0.01)
    shady = (likeness * beside).sum(2, keepdim=True) / likeness.sum(2, keepdim=True).clamp(min=1)
    tall = ((shady > 1.3 * usual) * likeness).sum(1).view_as(shadows)
    red, green, blue = blurred(images[:, list(view.source.rgb)], 1).split(1, 1)
    near = (blurred(shadows, view.pixels(8, 2)) / 0.04).clamp(max=1)
    roofs = (80 * (blue - (red + green) / 2)).sigmoid() * near * (1 - shadows)
    solid = (14 * (blurred(torch.maximum(tall, roofs), view.pixels(1.5, 1)) - 0.5)).sigmoid()
    return between(LOWEST, HIGHEST, images) * solid
