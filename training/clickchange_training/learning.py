"""From clicks to a model."""

from dataclasses import dataclass

import numpy as np
import torch

from clickchange_training.detector import Detector
from clickchange_training.devices import choose_device
from clickchange_training.fitting.knobs import K
from clickchange_training.fitting.loop import fit
from clickchange_training.fitting.sample import draw_sample
from clickchange_training.labels.objects import find_objects
from clickchange_training.model import Card, Model
from clickchange_training.progress import Report, silent
from clickchange_training.source import PixelSource
from clickchange_training.supervision import Outline, Supervision


@dataclass(frozen=True, eq=False)
class Learned:
    model: Model
    outlines: list[Outline]  # one per click
    suggestions: list[tuple[float, float, float]]  # x, y and the probability of change there
    notes: list[str]


def learn(
    source: PixelSource,
    supervision: Supervision,
    *,
    start: Model | None = None,
    steps: int | None = None,
    device: str = "auto",
    seed: int = 0,
    report: Report = silent,
) -> Learned:
    where, notes = choose_device(device)
    objects = find_objects(source, supervision.clicks, where, report)
    sizes = [found.size for found in objects if found.click.change]
    scale = start.card.scale_for(source) if start else K.scale or max(1.0, round(np.median(sizes) / 8) / 2)
    torch.manual_seed(seed)
    sample = draw_sample(source, supervision, objects, scale, np.random.default_rng(seed), where)
    detector = Detector.of(start) if start else Detector.pretrained(len(source.bands), source.rgb)
    found = fit(detector.to(where, memory_format=torch.channels_last), sample, steps or K.steps, report)
    doubt = -(found - 0.5).abs().flatten(1)
    suggestions = []
    for tile in doubt.max(1).values.argsort(descending=True)[:10].tolist():
        y, x = divmod(int(doubt[tile].argmax()), found.shape[-1])
        box = sample.boxes[tile]
        suggestions.append(((box.x + x + 0.5) * scale, (box.y + y + 0.5) * scale, float(found[tile, y, x])))
    card = Card(source.bands, source.rgb, scale, source.pixel_size and source.pixel_size * scale, 0.5, 12)
    weights = {name: tensor.cpu().contiguous().numpy() for name, tensor in detector.state_dict().items()}
    return Learned(Model(card, weights), [found.outline for found in objects], suggestions, list(notes))
