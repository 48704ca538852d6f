"""How much each place is, to the guide, the same kind of change as the clicked things.

A linear discriminant has no training to go wrong, and can't learn twenty objects by heart. It is coarse, so it says
where things are and how many, and never where their edges run.
"""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from clickchange_training.fitting.kind import Kind
from clickchange_training.fitting.sample import TILE, Sample
from clickchange_training.networks.guide import Condenser

SHRINKAGE = 1.5
CUT = 0.62  # of the score that a clicked thing gets from the other clicks
STRAY = 0.3  # likewise
STEEPNESS = 8
SHARP, BLUR = 6, 0.47  # a thing's kin area is wider than it by BLUR of each pixel by which a patch exceeds SHARP
FEW_CLICKS = 8


@dataclass(frozen=True, eq=False)
class Kinship:
    """Maps of the sample."""

    logits: Tensor
    share: float  # of the scene, which such things cover
    need: float  # how far the labels must lean on it: near 1 for one click, 0 for many
    strays: Tensor  # true on the clicked objects that are most likely slips


def kinship(sample: Sample, kind: Kind, guided: Tensor) -> Kinship:
    """`guided` holds the guide's features of the sample, N x 2 x features x patches x patches."""
    side, scattered = guided.shape[-1], sample.scattered
    anywhere = _pooled(scattered, side)
    anywhere = anywhere / anywhere.sum()
    places, distance = _places(guided)
    places = places - anywhere @ places
    spread = ((places.T * anywhere) @ places).cpu()
    inverse = torch.linalg.inv(spread + SHRINKAGE * torch.eye(len(spread))).to(places.device)

    owners, objects = _objects(sample, side, places)
    count = len(objects)
    by_others = ((objects @ inverse) * (objects.sum(0) - objects)).sum(1) / max(count - 1, 1)
    # A few clicks on another kind of change are unlike the rest too, but there the dates differ.
    stray = (by_others < STRAY * by_others.median()) & (objects[:, -1] < 0.5 * objects[:, -1].median())
    stray |= objects[:, -1] < 0  # they differ less than ordinary ground does
    stray &= count >= FEW_CLICKS and bool(stray.sum() <= count / 6)
    own, own_level = objects[~stray].mean(0), by_others[~stray].mean()

    # Few clicks borrow from the places that are most like them and that differ between the dates.
    centre, level, trust = own, own_level, (count / FEW_CLICKS) ** 2
    for _ in range(4 if count < FEW_CLICKS else 0):
        scores = places @ (inverse @ centre)
        alike = anywhere * (scores > 1.5 * (anywhere @ scores**2).sqrt()) * distance**2
        borrowed = alike @ places / alike.sum().clamp(min=1e-9)
        centre = torch.lerp(borrowed, own, trust)
        level = torch.lerp(1.05 * borrowed @ inverse @ centre, level, trust)

    scores = (places @ (inverse @ centre)).view(-1, 1, side, side) / level.clamp(min=1e-3)
    logits = STEEPNESS * (functional.interpolate(scores, TILE, mode="bilinear")[:, 0] - CUT)
    share = float((scattered * (logits > 0)).sum() / scattered.sum())
    share /= (1 + BLUR * (TILE / side - SHARP) / kind.typical) ** 2
    strays = torch.isin(sample.owner, owners[stray]) & (sample.nearness > 0) & (sample.nearness < 1)  # not a drawn one
    return Kinship(logits, share, max(1 - trust, 0), strays)


def _pooled(maps: Tensor, side: int) -> Tensor:
    return functional.adaptive_avg_pool2d(maps.cpu(), side).flatten().to(maps.device)  # Apple's GPUs need even shares


def _places(guided: Tensor) -> tuple[Tensor, Tensor]:
    """For each patch, both dates' main features and their distance in one row; and that distance alone."""
    guided = guided - 0.9 * guided.mean((0, 3, 4), keepdim=True, dtype=torch.float32).half()  # each date's own light
    before, after = Condenser(guided.shape[2]).to(guided.device).fit(guided)(guided).unbind(1)
    distance = 1 - functional.cosine_similarity(before, after)
    return torch.cat([before, after, 9 * distance[:, None]], 1).movedim(1, 3).flatten(0, 2), distance.flatten()


def _objects(sample: Sample, side: int, places: Tensor) -> tuple[Tensor, Tensor]:
    """The indices of the clicked changes that the sample shows, and the mean of each one's patches."""
    tile, row, column = (sample.changed > 0.5).nonzero().T
    patch = (tile * side + row * side // TILE) * side + column * side // TILE
    owners, index = sample.owner[tile, row, column].unique(return_inverse=True)
    pairs, pixels = (index * len(places) + patch).unique(return_counts=True)
    index, weights = pairs // len(places), pixels[:, None].float() ** 2  # the patches that it fills count most
    sums = places.new_zeros(len(owners), places.shape[1]).index_add(0, index, places[pairs % len(places)] * weights)
    return owners, sums / weights.new_zeros(len(owners), 1).index_add(0, index, weights)
