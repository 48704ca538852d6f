"""Runs a model on patches."""

import platform
import sys
from ctypes.util import find_library
from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from clickchange_training.model import Model
from clickchange_training.separation import separated_whole
from clickchange_training.source import Patch, PixelSource


class Network(Protocol):
    tile: int
    workers: int

    def __call__(self, dates: NDArray[np.float32]) -> NDArray[np.float32]: ...


class Prediction(NamedTuple):
    probability: NDArray[np.float32]  # of change
    classes: NDArray[np.uint8] | None  # on the earlier and the later date, as indices into the card's classes


class Predictor:
    """Windows are read at `scale`, `tile` pixels wide plus `margin` all round, by `workers` threads at once."""

    margin = 32

    def __init__(self, model: Model, source: PixelSource, device: str = "auto") -> None:
        self.scale = model.card.scale_for(source)
        self._separation = model.card.separation
        self._network, self.notes = _network(model, device)
        self.tile, self.workers = self._network.tile, self._network.workers

    def __call__(self, patch: Patch) -> Prediction:
        """The patch's sides are multiples of 8."""
        logits = separated_whole(self._network(np.stack([patch.before, patch.after])), self._separation)
        return Prediction((0.5 + 0.5 * np.tanh(0.5 * logits)) * patch.valid, None)


def _network(model: Model, device: str) -> tuple[Network, list[str]]:
    notes: list[str] = []
    if device != "cpu" and (device != "auto" or _may_have_gpu()):
        from clickchange_training.devices import choose_device
        from clickchange_training.runtime.gpu import TorchNetwork

        chosen, notes = choose_device(device)
        if chosen.type != "cpu":
            return TorchNetwork(model, chosen), list(notes)
    from clickchange_training.runtime.cpu import CpuNetwork

    return CpuNetwork(model), list(notes)


def _may_have_gpu() -> bool:
    """Rules a GPU out without importing torch, which takes seconds."""
    if sys.platform == "darwin":
        return platform.machine() == "arm64"
    return find_library("nvcuda" if sys.platform == "win32" else "cuda") is not None
