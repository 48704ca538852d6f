"""How much each place is, to the guide, the same kind of change as the clicked things.

A linear discriminant has no training to go wrong, and can't learn twenty objects by heart.
"""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from clickchange_training.fitting.sample import TILE, Sample
from clickchange_training.guide import Condenser

SHRINKAGE = 1.5
CUT = 0.72  # of the score that a clicked thing gets from the other clicks


@dataclass(frozen=True, eq=False)
class Kinship:
    logits: Tensor  # for every pixel of the sample
    strays: Tensor  # true on the clicked objects that are nothing like the rest


def kinship(sample: Sample, guided: Tensor) -> Kinship:
    """`guided` holds the guide's features of the sample, N x 2 x features x patches x patches."""
    side = guided.shape[-1]
    guided = guided - 0.9 * guided.mean((0, 3, 4), keepdim=True, dtype=torch.float32).half()  # the dates' own light
    before, after = Condenser(guided.shape[2]).to(guided.device).fit(guided)(guided).unbind(1)
    distance = 9 * (1 - functional.cosine_similarity(before, after))[:, None]
    places = torch.cat([before, after, distance], 1).movedim(1, 3).flatten(0, 2)
    anywhere = functional.adaptive_avg_pool2d(sample.scattered, side).flatten()
    places = places - anywhere @ places / anywhere.sum()
    spread = (places.T * anywhere) @ places / anywhere.sum()
    inverse = torch.linalg.inv(spread.cpu() + SHRINKAGE * torch.eye(len(spread))).to(places.device)

    # The mean of each clicked object.
    cover = functional.adaptive_avg_pool2d(sample.changed * sample.valid, side).flatten() ** 2
    owner = functional.adaptive_max_pool2d((sample.owner + 1) * (sample.changed > 0.5), side).flatten().long()
    cover = cover * (owner > 0)
    sums = places.new_zeros(int(owner.max()) + 1, places.shape[1]).index_add(0, owner, places * cover[:, None])
    areas = cover.new_zeros(len(sums)).index_add(0, owner, cover)
    clicked = areas > 0
    objects = sums[clicked] / areas[clicked, None]
    count = len(objects)
    by_others = ((objects @ inverse) * (objects.sum(0) - objects)).sum(1) / max(count - 1, 1)
    stray = (by_others < 0.3 * by_others.median()) & (count >= 8)
    kept = objects[~stray]

    # Few clicks borrow from the places that are most like them.
    trust = count**2 / (count**2 + 30)
    centre = own = kept.mean(0)
    level = by_others[~stray].mean()
    for _ in range(4 if trust < 0.9 else 0):
        scores = places @ (inverse @ centre)
        deviation = (anywhere @ scores**2 / anywhere.sum()).sqrt()
        alike = anywhere * (scores > 1.5 * deviation) * distance.flatten() ** 2
        borrowed = alike @ places / alike.sum().clamp(min=1e-6)
        centre = torch.lerp(borrowed, own, trust)
        level = torch.lerp(0.85 * borrowed @ inverse @ centre, level, trust)
    scores = (places @ (inverse @ centre)).view(-1, 1, side, side) / level.clamp(min=1e-3)
    logits = 8 * (functional.interpolate(scores, TILE, mode="bilinear")[:, 0] - CUT)
    strays = torch.zeros_like(clicked).masked_scatter(clicked, stray)[sample.owner.long() + 1] & (sample.nearness > 0)
    return Kinship(logits, strays)
