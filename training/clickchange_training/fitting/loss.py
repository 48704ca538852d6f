"""The one loss: BCE + Dice, each pixel weighted by how certain its soft label is."""

from math import log

import torch
from torch import Tensor
from torch.nn import functional


def certainty(labels: Tensor) -> Tensor:
    """(1 - the picture's mean binary entropy) x (2Y - 1)^2, for N pictures of soft labels Y."""
    entropy = (torch.special.entr(labels) + torch.special.entr(1 - labels)) / log(2)
    return (1 - entropy.mean((1, 2), keepdim=True)) * (2 * labels - 1) ** 2


def change_loss(logits: Tensor, labels: Tensor, weights: Tensor, uncertainty: bool = True) -> Tensor:
    if uncertainty:
        weights = weights * certainty(labels)
    targets = (labels > 0.5).float()
    cross_entropy = functional.binary_cross_entropy_with_logits(logits, targets, weights, reduction="sum")
    found = logits.sigmoid()
    dice = 1 - (2 * (found * targets * weights).sum() + 1) / (((found + targets) * weights).sum() + 1)
    return cross_entropy / (weights.sum() + 1) + dice
