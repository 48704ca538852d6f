"""Puts things and ground from one window into another."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from clickchange_training.perturbation.fields import BLACK
from clickchange_training.pretraining.things import Mask, Plot

Pixels = NDArray[np.float32]
TRIES = 8


def grown(mask: Mask, pixels: int) -> Mask:
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * pixels + 1,) * 2)
    return cv2.dilate(mask.astype(np.uint8), disc) > 0


def moved(layers: NDArray[np.generic], matrix: NDArray[np.floating]) -> Pixels:
    """Layers, or a single one, under an affine transform; mirrored at their edges."""
    planes = layers.astype(np.float32).reshape(-1, *layers.shape[-2:])
    how, edge = cv2.INTER_CUBIC, cv2.BORDER_REFLECT
    warped = [cv2.warpAffine(plane, matrix, plane.shape[::-1], None, how, edge) for plane in planes]
    return np.array(warped, np.float32).reshape(layers.shape)


def shift(x: float, y: float) -> NDArray[np.floating]:
    return np.array([[1, 0, x], [0, 1, y]], float)


def centre_of(mask: Mask) -> NDArray[np.float64]:
    return np.argwhere(mask).mean(0)[::-1]


def carried(plot: Plot, thing: Mask, place: NDArray[np.float64], rng: np.random.Generator) -> tuple[Pixels, Mask]:
    """The window and the mask of a thing, turned and moved so that it stands at `place`."""
    centre = centre_of(thing)
    matrix = np.asarray(cv2.getRotationMatrix2D(centre.tolist(), rng.uniform(0, 360), rng.uniform(0.9, 1.25)), float)
    matrix[:, 2] += place - centre
    mask = cv2.warpAffine(thing.astype(np.float32), matrix, thing.shape[::-1]) > 0.5
    return moved(plot.window.pixels, matrix), mask


def paste(picture: Pixels, thing: Pixels, mask: Mask, sun: NDArray[np.float64], rng: np.random.Generator) -> None:
    """Stand a thing in the picture, with a shadow that reaches `sun` pixels."""
    shadow = np.max([moved(mask, shift(*share * sun)) for share in (0.33, 0.67, 1)], axis=0)
    picture -= (picture - BLACK) * rng.uniform(0.3, 0.65) * _feathered(shadow > 0.5, 0.6)
    picture += (thing - picture) * _feathered(mask, rng.uniform(0.4, 0.8))


def cover(picture: Pixels, area: Mask, plots: Sequence[Plot], rng: np.random.Generator) -> None:
    """Replace an area with plain ground from elsewhere, which is like the ground around it but not quite."""
    around = grown(area, 5)
    colour = np.median(picture[:, around & ~area if (around & ~area).any() else around], axis=1)
    offers = []
    for index in rng.integers(len(plots), size=TRIES):
        plot, offset = plots[index], tuple(rng.integers(len(area), size=2))
        ground, taken = _tiled(plot.window.pixels, offset), _tiled(plot.taken, offset)[around].mean()
        error = colour - ground[:, around].mean(1)
        offers.append((np.abs(error).mean() + 2 * ground[:, around].std(1).mean() + 5 * taken, ground, error))
    _, ground, error = min(offers, key=lambda offer: offer[0])
    matched = ground + rng.uniform(0.4, 1) * error[:, None, None]
    picture += (matched - picture) * np.maximum(_feathered(grown(area, 2), rng.uniform(0.8, 2)), area)


def _tiled(layers: NDArray[np.generic], offset: tuple[int, ...]) -> np.ndarray:
    """Shifted, and mirrored where it would run out."""
    pads = [(0, 0)] * (layers.ndim - 2) + [(each, 0) for each in offset]
    return np.pad(layers, pads, "symmetric")[..., : layers.shape[-2], : layers.shape[-1]]


def _feathered(mask: Mask, sigma: float) -> Pixels:
    return np.asarray(cv2.GaussianBlur(mask.astype(np.float32), (0, 0), sigma), np.float32)
