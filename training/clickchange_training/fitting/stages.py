"""Refinement and self-training: rounds of training, each followed by a refresh of the labels."""

from collections.abc import Callable
from dataclasses import dataclass
from math import exp

import numpy as np
import torch
from torch import Tensor, nn

from clickchange_training.detector import Detector
from clickchange_training.devices import mixed_precision
from clickchange_training.fitting.batches import Batches
from clickchange_training.fitting.kind import Kind
from clickchange_training.fitting.probe import describe, probe
from clickchange_training.fitting.recipe import Recipe
from clickchange_training.fitting.sample import Sample
from clickchange_training.fitting.student import Student
from clickchange_training.fitting.targets import Targets
from clickchange_training.progress import Progress, Report
from clickchange_training.separation import separated

CHUNK = 4  # tiles at a time
SHARE_OF_MOST = 0.68  # the probe gives an upper bound on how much changed; the truth is usually about this far below
REFRESH_RATE = 0.7  # the paper's 0.2 suits many more refreshes than there is time for


@dataclass(frozen=True, eq=False)
class Fitted:
    """Maps of the sample."""

    probability: Tensor
    opinions: list[Tensor]  # the probabilities that the probe and each round's teacher gave
    labels: list[Tensor]  # at the start and after each refresh
    described: Tensor  # as the probe saw it


def fit(detector: Detector, sample: Sample, kind: Kind, recipe: Recipe, *, continued: bool, report: Report) -> Fitted:
    """Train `detector` in place. If `continued`, it is an earlier model of this scene, and is the first teacher."""
    device = sample.pixels.device
    described, predict = _look(detector, sample, kind, report)
    scores, most = probe(sample, described)
    share = most * SHARE_OF_MOST
    if continued:
        earlier = predict(detector.head.eval())
        share = _corrected_share(earlier, sample, kind)
    targets = Targets(sample, kind, scores, share, continued)
    if continued:
        targets.refresh(earlier, 1)
    opinions, labels = [targets.hint.sigmoid()], [targets.labels]

    student = Student(detector, recipe, device)
    for index in range(recipe.rounds):
        batches = Batches(sample, kind, targets)
        until = recipe.steps * (index + 1) // recipe.rounds
        student.train(batches, until, lambda: report(Progress("Training", student.step / recipe.steps)))
        logits = predict(student.teacher)
        offset = targets.offset(logits)
        targets.refresh(logits - offset, 1 if index == 0 and recipe.refine else REFRESH_RATE)
        opinions.append((logits - offset).sigmoid() * sample.valid)
        labels.append(targets.labels)
    detector.head.load_state_dict(student.teacher.module.state_dict())
    detector.head.lower(offset)
    return Fitted(opinions[-1], opinions, labels, described)


@torch.no_grad()
def _look(
    detector: Detector, sample: Sample, kind: Kind, report: Report
) -> tuple[Tensor, Callable[[nn.Module], Tensor]]:
    """Encode the sample once. Gives the probe's view of it, and a function that runs a head over all of it."""
    device = sample.pixels.device
    chunks, described = [], []
    for pixels in sample.pixels.split(CHUNK):
        dates = pixels.transpose(0, 1).flatten(0, 1).contiguous(memory_format=torch.channels_last)
        with mixed_precision(device):
            features = detector.encode(dates)
        described.append(describe(dates, features))
        chunks.append((dates, [level.half() for level in features]))
        report(Progress("Reading the scene", min(CHUNK * len(chunks) / len(sample.pixels), 1)))

    @torch.no_grad()
    def predict(head: nn.Module) -> Tensor:
        with mixed_precision(device):
            logits = torch.cat([head(dates, [level.float() for level in features]) for dates, features in chunks])
        apart = [separated(tile, kind.separation) for tile in logits.float().cpu().numpy()]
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
