"""The things in single-date imagery that could come or go, as SAM2 outlines them."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from numpy.typing import NDArray

from clickchange_training import cache, shapes
from clickchange_training.labels.candidates import Candidate
from clickchange_training.labels.prompting import Question, prompt
from clickchange_training.perturbation.windows import Window
from clickchange_training.progress import Progress, Report
from clickchange_training.supervision import Click

Mask = NDArray[np.bool_]
PROMPTS = 6  # in a window
RIM = 24  # pixels of a window in which no prompt lies, so that things are seen whole
SMALLEST, USUAL, LARGEST = 8, 24, 56  # pixels across
SUREST_SHARE = 0.5  # of the things found, these are kept
BLOB_SIGMAS = (4, 7)


@dataclass(frozen=True, eq=False)
class Plot:
    """A window, and masks of things in it that don't overlap. `taken` is nodata and every thing, the less sure too."""

    window: Window
    things: list[Mask]
    taken: Mask


def find_things(windows: Sequence[Window], count: int, device: torch.device, report: Report) -> list[Plot]:
    """Plots of the `count` windows in which most stands out."""
    promising = sorted(windows, key=lambda window: -np.percentile(_salience(window), 97))[:count]
    found: list[list[tuple[float, Mask]]] = []
    for window in promising:
        found.append(_outlined(window, device))
        report(Progress("Outlining", len(found) / len(promising)))
    cache.trim()
    least = np.quantile([score for things in found for score, _ in things] or [0], 1 - SUREST_SHARE)
    return [
        Plot(
            window,
            [mask for score, mask in things if score >= least],
            np.logical_or.reduce([~window.valid, *(mask for _, mask in things)]),
        )
        for window, things in zip(promising, found, strict=True)
    ]


def _salience(window: Window) -> NDArray[np.float32]:
    """High on patches of even colour that differ from the ground around them."""
    picture = window.pixels[list(window.source.rgb)].transpose(1, 2, 0)
    grey = picture.mean(2)
    colours = np.dstack([grey, 3 * (picture - grey[..., None])])

    def blurred(layers: NDArray[np.float32], sigma: float) -> NDArray[np.float32]:
        return np.asarray(cv2.GaussianBlur(layers, (0, 0), sigma), np.float32)

    blobs = [np.linalg.norm(blurred(colours, sigma) - blurred(colours, 2 * sigma), axis=2) for sigma in BLOB_SIGMAS]
    roughness = blurred(np.abs(grey - blurred(grey, 1)), 3)
    inner = cv2.erode(window.valid.astype(np.uint8), np.ones((2 * RIM + 1,) * 2, np.uint8), borderValue=0)
    contrast = np.tanh(np.max(blobs, axis=0) / 0.06)  # or white roofs and pools would take every prompt
    return contrast / (roughness + 0.03) * np.clip(8 * grey - 0.8, 0, 1) * inner  # not on shadows


def _outlined(window: Window, device: torch.device) -> list[tuple[float, Mask]]:
    salience = _salience(window)
    questions: list[Question] = []
    while len(questions) < PROMPTS and salience.max() > 0:
        row, column = map(int, np.unravel_index(salience.argmax(), salience.shape))
        cv2.circle(salience, (column, row), 2 * SMALLEST, 0, -1)
        click = Click((window.box.x + column + 0.5) * window.scale, (window.box.y + row + 0.5) * window.scale)
        questions.append(Question(click, window.scale, "after"))
    judged = [_judged(each, window) for _, answers in prompt(window.source, questions, device) for each in answers]
    things, taken = [], np.zeros_like(window.valid)
    for score, mask in sorted(filter(None, judged), key=lambda thing: -thing[0]):
        if not (mask & taken).any():
            things.append((score, mask))
            taken |= mask
    return things


def _judged(candidate: Candidate, window: Window) -> tuple[float, Mask] | None:
    """Whole things of a middling size count, and the more so if they have straight sides, as built ones do."""
    if not SMALLEST <= candidate.size / window.scale <= LARGEST:
        return None
    mask = shapes.burn(candidate.shape, window.box, window.scale) > 0.5
    if not mask.any() or mask[[0, -1]].any() or mask[:, [0, -1]].any():
        return None
    sides = np.add(cv2.minAreaRect(cv2.findNonZero(mask.view(np.uint8)))[1], 1)
    oddness = 0.3 * sides.max() / sides.min() + 0.4 * abs(np.log2(candidate.size / window.scale / USUAL))
    return candidate.evidence + 2 * mask.sum() / sides.prod() - oddness, mask
