"""From clicks to a model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from clickchange_training.detector import Detector
from clickchange_training.devices import choose_device
from clickchange_training.errors import InputError
from clickchange_training.fitting.kind import Kind, kind_of
from clickchange_training.fitting.recipe import Recipe, recipe_for
from clickchange_training.fitting.sample import TILE, Sample, draw_sample
from clickchange_training.fitting.stages import Fitted, fit
from clickchange_training.fitting.suggestions import suggest
from clickchange_training.labels.objects import Clicked, find_objects
from clickchange_training.model import Card, Model
from clickchange_training.progress import Progress, Report, silent
from clickchange_training.source import Box, PixelSource
from clickchange_training.supervision import Outline, Supervision

FEW_CLICKS = 8
CALIBRATION_TILES = 24


@dataclass(frozen=True, eq=False)
class Trained:
    objects: list[Clicked]
    kind: Kind
    sample: Sample
    detector: Detector
    fitted: Fitted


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
    from clickchange_training.runtime.export import export

    where, notes = choose_device(device)
    trained = train(source, supervision, where, start=start, steps=steps, seed=seed, report=report)
    kind, sample, detector = trained.kind, trained.sample, trained.detector.cpu().eval()
    report(Progress("Saving the model", 0))
    pixel_size = source.pixel_size and source.pixel_size * kind.scale
    card = Card(source.bands, source.rgb, kind.scale, pixel_size, 0.5, kind.min_pixels, kind.separation)
    weights = {name: tensor.contiguous().numpy() for name, tensor in detector.state_dict().items()}
    calibration = sample.pixels[:: 1 + len(sample.pixels) // CALIBRATION_TILES].cpu()
    model = Model(card, weights | export(detector, calibration))
    report(Progress("Saving the model", 1))

    if (changes := sum(click.change for click in supervision.clicks)) < FEW_CLICKS:
        counted = "one change was" if changes == 1 else f"{changes} changes were"
        notes = [*notes, f"Only {counted} clicked; more would help, and about 20 work well."]
    suggestions = suggest(sample, kind, trained.fitted, supervision.clicks)
    return Learned(model, [found.outline for found in trained.objects], suggestions, list(notes))


def train(
    source: PixelSource,
    supervision: Supervision,
    device: torch.device,
    *,
    start: Model | None = None,
    steps: int | None = None,
    recipe: Recipe | None = None,
    seed: int = 0,
    report: Report = silent,
) -> Trained:
    """The part of `learn` that needs only torch. Without a `recipe`, it is chosen from the clicks and `steps`."""
    if not any(click.change for click in supervision.clicks):
        raise InputError("No click marks a change; click at least one thing that changed.")
    scale = start.card.scale_for(source) if start else None
    objects = find_objects(source, supervision.clicks, device, report, ranking=recipe.ranking if recipe else True)
    changes = [found for found in objects if found.click.change]
    kind = kind_of(source, changes, scale)
    sample = draw_sample(source, supervision, objects, kind.scale, np.random.default_rng(seed), device)
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(seed)
        detector = Detector.of(start) if start else Detector.pretrained(len(source.bands), source.rgb)
        detector.on(device)
        continued = start is not None and _knows(detector, source, changes, kind.scale, device)
        recipe = recipe or recipe_for(kind, len(changes), steps, continued)
        fitted = fit(detector, sample, kind, recipe, continued=continued, report=report)
    return Trained(objects, kind, sample, detector, fitted)


@torch.no_grad()
def _knows(
    detector: Detector, source: PixelSource, changes: Sequence[Clicked], scale: float, device: torch.device
) -> bool:
    """Whether an earlier model finds a good part of the clicked changes. If not, it has to learn the scene anew."""
    found = []
    for clicked in changes[:: 1 + len(changes) // 24]:
        patch = source.read(Box.around(clicked.click.x / scale, clicked.click.y / scale, TILE), scale)
        logits = detector(torch.from_numpy(np.stack([patch.before, patch.after])).to(device))
        found.append(bool(logits[0, TILE // 2, TILE // 2] > 0))
    return sum(found) >= len(found) / 3
