"""Refinement and self-training: rounds of training, each followed by a refresh of the labels."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from math import exp

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from clickchange_training.devices import half_the_cores, mixed_precision
from clickchange_training.fitting.batches import Batches, Crops, as_dates
from clickchange_training.fitting.kind import Kind
from clickchange_training.fitting.kinship import Kinship
from clickchange_training.fitting.loss import change_loss, class_loss
from clickchange_training.fitting.probe import describe, like_rejections, probe
from clickchange_training.fitting.recipe import Recipe
from clickchange_training.fitting.sample import Sample
from clickchange_training.fitting.targets import Targets
from clickchange_training.fitting.views import Views
from clickchange_training.loop import Loop
from clickchange_training.networks.detector import Detector
from clickchange_training.networks.head import CLASS_STRIDE
from clickchange_training.progress import Progress, Report
from clickchange_training.runtime.separation import separated

CHUNK = 4  # tiles at a time
LEARNING_RATE = 0.006
BATCH_SIZES = {"cpu": 1, "mps": 2, "cuda": 4}  # in dozens of pairs
CLASS_WEIGHT = 0.5  # of the class head's loss
REFRESH_RATE = 0.7  # the paper's 0.2 suits many more refreshes than there is time for

Trunk = Callable[[Tensor], list[Tensor]]
Inputs = tuple[Tensor, list[Tensor], Tensor | None]  # of a head


@dataclass(frozen=True, eq=False)
class Fitted:
    """Maps of the sample."""

    probability: Tensor
    opinions: list[Tensor]  # the probabilities that the probe and each round's teacher gave
    labels: list[Tensor]  # at the start and after each refresh
    described: Tensor  # as the probe saw it


def fit(
    detector: Detector,
    sample: Sample,
    views: Views,
    kind: Kind,
    kin: Kinship | None,
    recipe: Recipe,
    *,
    key: object,
    report: Report,
) -> Fitted:
    """Train `detector` in place. `key` names all that the training depends on, for its checkpoints."""
    device = sample.pixels.device
    trunk: Trunk = detector.trunk
    if device.type == "cpu":
        from clickchange_training.runtime.export import quickened

        trunk = quickened(detector.trunk, sample.calibration)
    described, predict = _look(trunk, sample, views, kind)
    scores, share = probe(sample, described)
    if recipe.continued:
        earlier = predict(detector.head.eval())
        share = _corrected_share(earlier, sample, kind)
    targets = Targets(sample, kind, scores, share, kin, recipe.continued)
    if recipe.continued:
        targets.refresh(earlier, 1)
        if kind.shaped > 0.5 and sample.rejected.any():  # or its own finds would outvote the few that were rejected
            targets.disregard(like_rejections(sample, described, earlier > 0))
    opinions, labels = [targets.hint.sigmoid()], [targets.labels]

    # The paper's 0.996 suits thousands of steps; here the teacher remembers a twentieth of the schedule.
    decay = max(1 - 20 / recipe.steps, 0) if recipe.moving_average else 0
    size = BATCH_SIZES[device.type]
    loop = Loop(
        detector.head, device, steps=recipe.steps, learning_rate=LEARNING_RATE, batch_size=size, decay=decay, key=key
    )
    for index in range(recipe.rounds):
        if str(index) not in loop.kept:
            prepare = partial(_prepared, trunk, Batches(sample, views, kind, targets))
            until = recipe.steps * (index + 1) // recipe.rounds
            loop.train(prepare, partial(_loss, recipe), lambda done: report(Progress("Training", done)), until)
            loop.kept[str(index)] = predict(loop.teacher)
        calibrated, offset = targets.calibrated(loop.kept[str(index)])
        logits = loop.kept[str(index)] - offset
        targets.refresh(calibrated, 1 if index == 0 and recipe.refine else REFRESH_RATE)
        opinions.append(logits.sigmoid() * sample.valid)
        labels.append(targets.labels)
    detector.head.load_state_dict(loop.teacher.state_dict())
    detector.head.lower(offset)
    loop.finish()
    return Fitted(opinions[-1], opinions, labels, described)


def _inputs(trunk: Trunk, pixels: Tensor, meanings: Tensor | None) -> Inputs:
    dates = as_dates(pixels)
    with mixed_precision(dates.device):
        return dates, trunk(dates), as_dates(meanings) if meanings is not None and meanings.numel() else None


def _prepared(trunk: Trunk, batches: Batches, size: int) -> tuple[Inputs, Crops]:
    crops = batches.draw(size)
    return _inputs(trunk, crops.pixels, crops.meanings), crops


def _loss(recipe: Recipe, head: nn.Module, batch: tuple[Inputs, Crops]) -> Tensor:
    inputs, crops = batch
    logits = head(*inputs)
    with torch.autocast(crops.labels.device.type, enabled=False):
        loss = change_loss(logits["change"].float(), crops.labels, crops.weights, recipe.uncertainty)
        if "classes" in logits:
            unchanged = functional.avg_pool2d(crops.weights * (crops.labels < 0.1), CLASS_STRIDE)
            loss = loss + CLASS_WEIGHT * class_loss(logits["classes"].float(), crops.classes, unchanged)
    return loss


def _look(trunk: Trunk, sample: Sample, views: Views, kind: Kind) -> tuple[Tensor, Callable[[nn.Module], Tensor]]:
    """Encode the sample once. Gives the probe's view of it, and a function that runs a head over all of it."""
    device = sample.pixels.device

    @torch.no_grad()
    def encode(tiles: Tensor) -> tuple[Inputs, Tensor]:
        meanings = None if views.meanings is None else views.meanings[tiles]
        dates, features, meanings = _inputs(trunk, sample.pixels[tiles], meanings)
        return (dates, [level.half() for level in features], meanings), describe(dates, features)

    with half_the_cores(), ThreadPoolExecutor(2) as pool:
        parts = torch.arange(len(sample.pixels)).split(CHUNK * BATCH_SIZES[device.type] ** 2)
        chunks, described = zip(*pool.map(encode, parts), strict=True)

    @torch.no_grad()
    def predict(head: nn.Module) -> Tensor:
        with mixed_precision(device):
            logits = [head(dates, [f.float() for f in features], more)["change"] for dates, features, more in chunks]
        apart = [separated(tile, kind.separation) for tile in torch.cat(logits).float().cpu().numpy()]
        return torch.from_numpy(np.stack(apart)).to(device)

    return torch.cat(described), predict


def _corrected_share(logits: Tensor, sample: Sample, kind: Kind) -> float:
    """The share that the earlier model found, moved by whether the corrections mostly add or mostly remove.

    Corrections are the hardest places, not a fair draw, so the probe's own estimate would be far too high.
    """
    at_clicks, found = sample.nearness > 0.6, logits > 0
    missed = len(sample.owner[at_clicks & (sample.changed > 0.5) & (logits < -1)].unique())
    false = len(sample.owner[at_clicks & (sample.rejected > 0.5) & found].unique())
    share = float(found[sample.scattered > 0].float().mean())
    return min(max(share, 1e-3) * exp(kind.mix(0.25, 0.1) * (missed - false) / (missed + false + 2)), 0.95)
