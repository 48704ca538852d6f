"""Runs a model on patches."""

import platform
import sys
from ctypes.util import find_library
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from clickchange_training.model import Model
from clickchange_training.runtime.separation import separated_whole
from clickchange_training.source import Box, Patch, PixelSource
from clickchange_training.transitions import likeliest


class Network(Protocol):
    tile: int
    workers: int

    def __call__(self, dates: NDArray[np.float32], box: Box) -> dict[str, NDArray[np.float32]]:
        """Each head's logits."""


class Prediction(NamedTuple):
    probability: NDArray[np.float32]  # of change
    classes: NDArray[np.uint8] | None  # on the earlier and the later date, as indices into the card's classes


class Predictor:
    """Windows are read at `scale`, `tile` pixels wide plus `margin` all round, by `workers` threads at once."""

    margin = 32

    def __init__(self, model: Model, source: PixelSource, device: str = "auto") -> None:
        self.scale = model.card.scale_for(source)
        self._card = model.card
        self._network, self.notes = _network(model, source, device)
        self.tile, self.workers = self._network.tile, self._network.workers

    def __call__(self, patch: Patch, box: Box) -> Prediction:
        """`patch` is what the source gives for `box`, whose sides lie on multiples of 8."""
        card, heads = self._card, self._network(np.stack([patch.before, patch.after]), box)
        logits = separated_whole(heads["change"], card.separation)
        classes = likeliest(heads["classes"], card.classes, card.transitions, logits.shape) if card.classes else None
        return Prediction((0.5 + 0.5 * np.tanh(0.5 * logits)) * patch.valid, classes)


def _network(model: Model, source: PixelSource, device: str) -> tuple[Network, list[str]]:
    notes: list[str] = []
    best = model.card.quality == "best"
    if best or (device != "cpu" and (device != "auto" or _may_have_gpu())):
        from clickchange_training.devices import choose_device
        from clickchange_training.runtime.eager import TorchNetwork

        chosen, notes = choose_device(device)
        if best or chosen.type != "cpu":
            return TorchNetwork(model, source, chosen), list(notes)
    from clickchange_training.runtime.cpu import CpuNetwork

    return CpuNetwork(model), list(notes)


def _may_have_gpu() -> bool:
    """Rules a GPU out without importing torch, which takes seconds."""
    if sys.platform == "darwin":
        return platform.machine() == "arm64"
    return find_library("nvcuda" if sys.platform == "win32" else "cuda") is not None
