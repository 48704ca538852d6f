"""From clicks to a model."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from torch import Tensor

from clickchange_training.devices import choose_device
from clickchange_training.errors import InputError
from clickchange_training.fitting.kind import Kind, kind_of
from clickchange_training.fitting.kinship import FEW_CLICKS, kinship
from clickchange_training.fitting.recipe import Recipe, recipe_for
from clickchange_training.fitting.sample import TILE, Sample, draw_sample
from clickchange_training.fitting.stages import Fitted, fit
from clickchange_training.fitting.suggestions import suggest
from clickchange_training.fitting.views import views_of
from clickchange_training.labels.objects import Clicked, find_objects, witnesses
from clickchange_training.method import Method
from clickchange_training.model import ARCHITECTURES, ENCODER, Card, Model
from clickchange_training.networks.detector import Detector
from clickchange_training.networks.guide import Guide
from clickchange_training.progress import Progress, Report, silent
from clickchange_training.source import Box, PixelSource
from clickchange_training.supervision import Outline, Supervision
from clickchange_training.transitions import clicked_transitions

FAST = Method()


@dataclass(frozen=True, eq=False)
class Trained:
    objects: list[Clicked]
    kind: Kind
    sample: Sample
    detector: Detector
    guide: Guide | None  # of `best`
    fitted: Fitted
    strays: int  # clicks that were not learned from


@dataclass(frozen=True, eq=False)
class Learned:
    model: Model
    outlines: list[Outline]  # one per click
    suggestions: list[tuple[float, float, float]]  # x, y and the probability of change there
    notes: list[str]


def learn(
    source: PixelSource,
    supervision: Supervision,
    method: Method = FAST,
    *,
    start: Model | None = None,
    steps: int | None = None,
    device: str = "auto",
    seed: int = 0,
    report: Report = silent,
) -> Learned:
    where, notes = choose_device(device)
    if start and not method.builds_on(start):
        start, notes = None, [*notes, "The earlier model has another quality or backbone, so training began afresh."]
    trained = train(source, supervision, where, method, start=start, steps=steps, seed=seed, report=report)
    report(Progress("Saving the model", 0))
    model = model_of(trained, source, method)
    report(Progress("Saving the model", 1))

    if (changes := sum(click.change for click in supervision.clicks)) < FEW_CLICKS:
        counted = "one change was" if changes == 1 else f"{changes} changes were"
        notes = [*notes, f"Only {counted} clicked; more would help, and about 20 work well."]
    if trained.strays:
        why = "the dates hardly differ there. They stay in the result until you remove them"
        notes = [*notes, f"Clicks not learned from: {trained.strays}; {why}."]
    suggestions = suggest(trained.sample, trained.kind, trained.fitted, supervision.clicks)
    return Learned(model, [found.outline for found in trained.objects], suggestions, [*notes, *method.weather.notes])


def train(
    source: PixelSource,
    supervision: Supervision,
    device: torch.device,
    method: Method = FAST,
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
    earlier_scale = start.card.scale_for(source) if start else None
    experienced = start is not None and not start.card.starter
    objects = find_objects(source, supervision.clicks, device, report, ranking=recipe.ranking if recipe else True)
    changes = [found for found in objects if found.click.change]
    seen = changes if supervision.complete else witnesses(source, changes, device, report)
    kind = kind_of(source, changes, seen, earlier_scale if experienced else method.scale)
    sample = draw_sample(source, supervision, objects, kind, seed, device)
    classes = clicked_transitions(supervision.clicks)[0]

    @cache
    def guide() -> Guide:
        return Guide(method.encoder_for(source, kind.scale, start, device, seed, report), method.quality, device)

    @cache
    def guided() -> Tensor:
        return guide()(sample.pixels[:, :, list(source.rgb)], report)

    with torch.random.fork_rng(devices=[]):
        gating = guide() if method.quality == "best" else None
        torch.manual_seed(seed)
        detector = Detector(len(source.bands), source.rgb, len(classes), gating.encoder.width if gating else None)
        detector.start_from(start, classes).on(device)
        if detector.condenser and not start:
            detector.condenser.fit(guided())

        continued = experienced and _knows(detector, gating, source, changes, kind.scale, device)
        renamed = start is not None and start.card.classes != classes
        recipe = recipe or recipe_for(kind, len(changes), method.quality, steps, continued, renamed)
        kin = kinship(sample, kind, guided()) if kind.shaped > 0.5 and not sample.all_known and not continued else None
        meanings = detector.condenser(guided()) if detector.condenser else None
        views = views_of(sample, meanings, source, kind.scale, method.weather, detector, gating, report)

        shown = (source.fingerprint, method.weather, (gating or kin) and guide().digest)
        key = (sample.taught, shown, kind, recipe, method.quality, start and start.digest, seed, device.type)
        fitted = fit(detector, sample, views, kind, kin, recipe, key=key, report=report)
    strays = len(sample.owner[kin.strays].unique()) if kin else 0
    return Trained(objects, kind, sample, detector, gating, fitted, strays)


def model_of(trained: Trained, source: PixelSource, method: Method) -> Model:
    """`best` takes its encoder along; `fast`, the graph that runs on CPUs."""
    kind, detector = trained.kind, trained.detector.cpu().eval()
    weights = {name: tensor.contiguous().numpy() for name, tensor in detector.state_dict().items()}
    encoder = trained.guide.encoder if trained.guide else None
    if encoder:
        weights |= {ENCODER + name: array for name, array in encoder.arrays().items()}
    else:
        from clickchange_training.runtime.export import export

        weights |= export(detector, trained.sample.calibration)
    classes, transitions = clicked_transitions(found.click for found in trained.objects)
    card = Card(
        bands=source.bands,
        rgb=source.rgb,
        scale=kind.scale,
        pixel_size=source.pixel_size and source.pixel_size * kind.scale,
        threshold=0.5,
        min_pixels=kind.min_pixels,
        separation=kind.separation,
        architecture=ARCHITECTURES[method.quality],
        classes=classes,
        transitions=transitions,
        backbone=encoder.name if encoder else None,
        starter=method.starter,
    )
    return Model(card, weights)


@torch.no_grad()
def _knows(
    detector: Detector,
    guide: Guide | None,
    source: PixelSource,
    changes: Sequence[Clicked],
    scale: float,
    device: torch.device,
) -> bool:
    """Whether an earlier model finds a good part of the clicked changes. If not, it has to learn the scene anew."""
    found = []
    for clicked in changes[:: 1 + len(changes) // 24]:
        patch = source.read(Box.around(clicked.click.x / scale, clicked.click.y / scale, TILE), scale)
        dates = torch.from_numpy(np.stack([patch.before, patch.after])).to(device)
        logits = detector(dates, guide(dates[:, list(source.rgb)]) if guide else None)["change"]
        found.append(bool(logits[0, TILE // 2, TILE // 2] > 0))
    return sum(found) >= len(found) / 3
