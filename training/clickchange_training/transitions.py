"""From-to classes: which pairs of them the clicks show, and which pair a pixel is."""

from collections.abc import Iterable

import cv2
import numpy as np
from numpy.typing import NDArray

from clickchange_training.supervision import Click

UNNAMED = ""  # the class of a date that the clicks of some kind of change never name
Transitions = tuple[tuple[int, int], ...]  # indices into the classes


def clicked_transitions(clicks: Iterable[Click]) -> tuple[tuple[str, ...], Transitions]:
    """The sorted classes and their pairs. A click that names one date adds a pair only if no fuller click covers it."""
    pairs = {(click.class_from or UNNAMED, click.class_to or UNNAMED) for click in clicks if click.change}
    whole = {pair for pair in pairs if all(pair)}
    covered = {(earlier, UNNAMED) for earlier, _ in whole} | {(UNNAMED, later) for _, later in whole}
    pairs -= covered | {(UNNAMED, UNNAMED)}
    classes = tuple(sorted({name for pair in pairs for name in pair}))
    return classes, tuple(sorted((classes.index(earlier), classes.index(later)) for earlier, later in pairs))


def likeliest(
    logits: NDArray[np.float32], classes: tuple[str, ...], transitions: Transitions, shape: tuple[int, ...]
) -> NDArray[np.uint8]:
    """Both dates' classes, 2 x `shape`, from 2 x classes coarser maps. Only transitions that were clicked are named."""
    if classes[0] == UNNAMED:  # it stands for whichever class fits best
        logits = np.concatenate([logits[:, 1:].max(1, keepdims=True), logits[:, 1:]], 1)
    best, chosen = np.full(shape, -np.inf, np.float32), np.zeros(shape, np.uint16)
    for index, (earlier, later) in enumerate(transitions):
        score = cv2.resize(logits[0, earlier] + logits[1, later], shape[::-1])
        chosen[score > best] = index
        np.maximum(best, score, out=best)
    return np.array(transitions, np.uint8).T[:, chosen]
