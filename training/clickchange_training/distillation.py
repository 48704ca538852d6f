"""Self-distillation: the encoder learns to give, under any weather, the features that it gave for the clean image."""

import os
from collections.abc import Sequence
from copy import deepcopy
from math import ceil

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from clickchange_training import cache
from clickchange_training.devices import mixed_precision
from clickchange_training.loop import Loop
from clickchange_training.networks.encoder import Encoder
from clickchange_training.networks.guide import STRIDE
from clickchange_training.perturbation.weather import Weather
from clickchange_training.perturbation.windows import Window, draw_windows, usual_scale
from clickchange_training.progress import Progress, Report, silent
from clickchange_training.source import PixelSource

FORMAT = 1  # raise it when the same inputs would give another encoder
EFFORT = {"cpu": (64, 2, 128), "mps": (300, 8, 512), "cuda": (1000, 8, 1024)}  # steps, batch size and places
LEARNING_RATE = 3e-5
TRAINED_DEPTH = 2 / 3  # of the blocks, from the first
JUDGED_WINDOWS = 6
TOLERATED_LOSS = 0.02  # of AUC
Batch = tuple[Tensor, Tensor, Tensor]  # perturbed pictures, the teacher's features of the clean ones, and weights


def features_of(encoder: Encoder, rgb: Tensor) -> Tensor:
    """Of working pixels, enlarged as they are for the detector."""
    return encoder(_enlarged(rgb, encoder.patch))


def _enlarged(rgb: Tensor, patch: int) -> Tensor:
    return functional.interpolate(rgb, [side // STRIDE * patch for side in rgb.shape[2:]], mode="bilinear")


def distill(
    encoder: Encoder,
    sources: Sequence[PixelSource],
    weather: Weather,
    *,
    scales: Sequence[float] | None = None,
    steps: int | None = None,
    device: torch.device,
    seed: int = 0,
    report: Report = silent,
) -> Encoder:
    """Train `encoder` in place, on both dates of every source at each of the working `scales`, and give it back frozen.

    It stays as it was if there is no weather, or if it came to tell places apart worse than before.
    """
    encoder.to(device)
    if weather.calm:
        return encoder
    usual_steps, batch_size, places = EFFORT[device.type]
    steps = steps or usual_steps
    looks = [(source, float(scale)) for source in sources for scale in scales or _likely_scales(source)]
    seen = [(source.fingerprint, scale) for source, scale in looks]
    key = ("distilled", FORMAT, encoder.digest, seen, weather, steps, device.type, seed)
    # Under torchrun, a rank that found the result in its machine's cache would leave the others waiting.
    if "WORLD_SIZE" not in os.environ and (finished := cache.recall(key)):
        encoder.load_state_dict({name: torch.tensor(array) for name, array in finished.items()})
        return encoder

    rng = np.random.default_rng(seed)
    windows = draw_windows(looks, places, rng, report)
    teacher = deepcopy(encoder)

    def prepare(size: int) -> Batch:
        clean, perturbed, weights = _pictures(windows, size, weather, device)
        with mixed_precision(device):
            return _enlarged(perturbed, encoder.patch), features_of(teacher, clean).float(), weights

    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        trial = _pictures(windows, JUDGED_WINDOWS, weather, device)  # before the ranks' random numbers part
        encoder.vit.blocks[: ceil(TRAINED_DEPTH * len(encoder.vit.blocks))].requires_grad_(True)
        loop = Loop(encoder, device, steps=steps, learning_rate=LEARNING_RATE, batch_size=batch_size, key=key)
        loop.train(prepare, _error, lambda done: report(Progress("Distilling", done)))
    encoder.requires_grad_(False).zero_grad()
    if not _distinctness(encoder, *trial) >= _distinctness(teacher, *trial) - TOLERATED_LOSS:
        encoder.load_state_dict(teacher.state_dict())
    cache.keep(key, encoder.arrays())
    loop.finish()
    cache.trim()
    return encoder


def _likely_scales(source: PixelSource) -> list[float]:
    usual = usual_scale(source)
    return sorted({max(usual / 1.5, 1), usual, round(3 * usual) / 2})


def _pictures(windows: Sequence[Window], count: int, weather: Weather, device: torch.device) -> Batch:
    """Random windows as clean and as perturbed RGB, both turned alike, and the share of each patch that is valid."""
    stacks = []
    for index in torch.randint(len(windows), (count,)).tolist():
        window, rgb = windows[index], list(windows[index].source.rgb)
        clean, valid = (torch.from_numpy(layer).to(device) for layer in (window.pixels[rgb], window.valid[None]))
        stack = torch.cat([clean, window.under(weather, device)[0, rgb], valid])
        stacks.append(stack.rot90(int(torch.randint(4, ())), (1, 2)))
    clean, perturbed, valid = torch.stack(stacks).split(3, 1)
    return clean, perturbed, functional.avg_pool2d(valid, STRIDE)


def _error(student: nn.Module, batch: Batch) -> Tensor:
    perturbed, wanted, weights = batch
    squares = (student(perturbed).float() - wanted).square().mean(1, keepdim=True)
    return (weights * squares).sum() / weights.sum().clamp(min=1)


@torch.no_grad()
def _distinctness(encoder: Encoder, clean: Tensor, perturbed: Tensor, weights: Tensor) -> float:
    """How often a patch is more like itself under weather than like another patch: an AUC that needs no labels.

    Features that collapse have a small error too, but fail this.
    """
    with mixed_precision(clean.device):
        both = features_of(encoder, torch.cat([clean, perturbed])).float()
    first, second = (functional.normalize(half.movedim(1, 3)[weights[:, 0] > 0]) for half in both.chunk(2))
    likeness = first @ second.T
    return float((likeness < likeness.diagonal()[:, None] - 1e-6).float().mean())
