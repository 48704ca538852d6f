"""Trains a starting model on synthetic pairs."""

from collections.abc import Sequence
from dataclasses import replace

from clickchange_training.devices import choose_device
from clickchange_training.distillation import distill
from clickchange_training.learning import Learned, learn
from clickchange_training.method import Method
from clickchange_training.networks.encoder import Encoder
from clickchange_training.pretraining.synthesis import synthesise
from clickchange_training.progress import Report
from clickchange_training.source import PixelSource

STEPS = {"cpu": 500, "mps": 1000, "cuda": 2000}


def pretrain(
    sources: Sequence[PixelSource], method: Method, *, steps: int | None, device: str, seed: int, report: Report
) -> Learned:
    """The sources have the same bands and show one date each. `best` without an encoder first distils one on them."""
    where, notes = choose_device(device)
    published = Encoder.pretrained(method.backbone) if method.quality == "best" and not method.encoder else None
    mosaic = synthesise(sources, method.weather, device=where, seed=seed, report=report)
    if published:
        distill(published, sources, method.weather, device=where, seed=seed, report=report)
    starter = Method(method.quality, published or method.encoder, starter=True, scale=1.0)  # the pairs had weather
    steps = steps or STEPS[where.type]
    learned = learn(mosaic, mosaic.supervision, starter, steps=steps, device=device, seed=seed, report=report)
    return replace(learned, notes=[*notes, *method.weather.notes])
