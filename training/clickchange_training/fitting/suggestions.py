"""The places where an answer would teach the model most."""

from collections.abc import Sequence

import torch
from torch.nn import functional

from clickchange_training.fitting.kind import Kind
from clickchange_training.fitting.probe import STRIDE
from clickchange_training.fitting.sample import TILE, Sample
from clickchange_training.fitting.stages import Fitted
from clickchange_training.supervision import Click

COUNT = 10
SHORTLIST = 400


def suggest(sample: Sample, kind: Kind, fitted: Fitted, clicks: Sequence[Click]) -> list[tuple[float, float, float]]:
    """Native x, y and the probability of change: doubtful, like many other doubtful places, varied and spread out."""
    side = int(min(max(kind.typical / 2, 3), 15)) | 1
    opinion = torch.lerp(fitted.probability, torch.stack(fitted.opinions).mean(0), 0.7)
    unanswered = (torch.maximum(sample.changed, sample.rejected) < 0.3) * (1 - sample.complete) * sample.valid
    # Every edge is doubtful in a thin line. Only doubt that fills a good part of an object counts.
    doubt = functional.avg_pool2d(4 * opinion * (1 - opinion) * unanswered, side, 1, side // 2)
    found = (fitted.probability > 0.5).float()
    doubt *= 1 - 4 * (functional.avg_pool2d(found, side, 1, side // 2) - found).abs().clamp(max=0.25)
    peaks, where = functional.max_pool2d(doubt * unanswered, TILE // 4, return_indices=True)
    worth, order = peaks.flatten().topk(min(SHORTLIST, peaks.numel()))
    tiles, cells = order // peaks[0].numel(), where.flatten()[order]
    rows, columns = cells // TILE, cells % TILE

    corners = torch.tensor([(box.x, box.y) for box in sample.boxes], device=tiles.device)
    places = (corners[tiles] + torch.stack([columns, rows], 1) + 0.5).cpu().double()
    looks = fitted.described[tiles, rows // STRIDE, columns // STRIDE].cpu()
    looks = (looks - looks.mean(0)) / (looks.std(0) + 1e-3)
    alike = torch.exp(-(torch.cdist(looks, looks) ** 2) / looks.shape[1])
    worth = worth.cpu()
    worth = worth * (alike @ worth) ** 0.3
    answered = torch.tensor([(click.x, click.y) for click in clicks], dtype=torch.double) / kind.scale
    worth *= torch.cdist(places, answered).min(1).values > side

    apart = max(float(places.std(0).norm()) / 6, 2 * side)
    chosen: list[tuple[float, float, float]] = []
    while len(chosen) < COUNT and worth.max() > 0:
        best = int(worth.argmax())
        x, y = (places[best] * kind.scale).tolist()
        chosen.append((x, y, float(fitted.probability[tiles[best], rows[best], columns[best]])))
        distance = (places - places[best]).norm(dim=1)
        worth *= (1 - 0.8 * alike[best]) * (distance / apart).clamp(max=1) * (distance > 2 * side)
    return chosen
