"""The detectors' losses."""

from math import log

import torch
from torch import Tensor
from torch.nn import functional

from clickchange_training.fitting.painting import UNKNOWN


def certainty(labels: Tensor) -> Tensor:
    """(1 - the picture's mean binary entropy) x (2Y - 1)^2, for N pictures of soft labels Y."""
    entropy = (torch.special.entr(labels) + torch.special.entr(1 - labels)) / log(2)
    return (1 - entropy.mean((1, 2), keepdim=True)) * (2 * labels - 1) ** 2


def change_loss(logits: Tensor, labels: Tensor, weights: Tensor, uncertainty: bool = True) -> Tensor:
    """BCE + Dice, each pixel weighted by how certain its soft label is."""
    if uncertainty:
        weights = weights * certainty(labels)
    targets = (labels > 0.5).float()
    cross_entropy = functional.binary_cross_entropy_with_logits(logits, targets, weights, reduction="sum")
    found = logits.sigmoid()
    dice = 1 - (2 * (found * targets * weights).sum() + 1) / (((found + targets) * weights).sum() + 1)
    return cross_entropy / (weights.sum() + 1) + dice


def class_loss(logits: Tensor, classes: Tensor, unchanged: Tensor) -> Tensor:
    """CE + Dice on the known `classes`, N x 2 x H x W, and a cosine term that ties the dates where nothing changed.

    `logits` are N x 2 x classes x H x W. `unchanged` weighs the N x H x W pixels.
    """
    known = (classes != UNKNOWN)[:, :, None]
    targets = functional.one_hot(classes.clamp(min=0), logits.shape[2]).movedim(-1, 2) * known
    cross_entropy = -(targets * logits.log_softmax(2)).sum() / (known.sum() + 1)
    found, over = logits.softmax(2), (0, 1, 3, 4)
    dice = 1 - (2 * (found * targets).sum(over) + 1) / ((found * known + targets).sum(over) + 1)
    tied = unchanged * ~known.any(1)[:, 0]
    apart = (tied * (1 - functional.cosine_similarity(found[:, 0], found[:, 1]))).sum() / (tied.sum() + 1)
    return cross_entropy + dice.mean() + apart
