"""The training loop."""

import torch
from torch import Tensor
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from clickchange_training.detector import Detector
from clickchange_training.devices import mixed_precision
from clickchange_training.fitting.batches import Batches
from clickchange_training.fitting.knobs import K
from clickchange_training.fitting.loss import change_loss
from clickchange_training.fitting.sample import Sample
from clickchange_training.progress import Progress, Report


def fit(detector: Detector, sample: Sample, steps: int, report: Report) -> Tensor:
    device = sample.pixels.device
    student = detector.head.train()
    teacher = AveragedModel(student, multi_avg_fn=get_ema_multi_avg_fn(0.95), use_buffers=True).eval()
    optimiser = torch.optim.AdamW(student.parameters(), K.lr, weight_decay=K.wd, fused=True)
    tiles = [chunk.transpose(0, 1).flatten(0, 1) for chunk in sample.pixels.split(4)]
    with torch.no_grad(), mixed_precision(device):
        features = [detector.encode(dates) for dates in tiles]

    known = torch.maximum(sample.complete, (sample.changed > 0.3).float())
    known = torch.maximum(known, (sample.rejected > 0.5).float())
    labels = sample.changed
    weights = torch.maximum(known, K.rim * sample.rim).clamp(min=K.unknown)
    doubt = torch.zeros_like(labels)
    done = 0
    for stage in range(K.rounds):
        batches = Batches(sample, labels, weights, doubt)
        while done < steps * (stage + 1) // K.rounds:
            optimiser.param_groups[0]["lr"] = K.lr * min((done + 1) / 10, 1, 2.2 - 2 * done / steps)
            dates, y, w = batches.draw()
            with mixed_precision(device):
                logits = detector(dates)
            optimiser.zero_grad()
            change_loss(logits.float(), y, w).backward()
            optimiser.step()
            teacher.update_parameters(student)
            done += 1
            report(Progress("Training", done / steps))
        with torch.no_grad(), mixed_precision(device):
            logits = torch.cat([teacher(dates, f) for dates, f in zip(tiles, features, strict=True)]).float()
        found = (logits + K.shift).sigmoid() * sample.valid
        if K.hook:
            K.hook(stage, logits.sigmoid() * sample.valid, sample)
        labels = torch.where(known > 0, sample.changed, torch.lerp(labels, found, 1 if stage == 0 else K.beta))
        labels = torch.where((sample.rim > 0) & (known == 0), labels * (1 - K.rim), labels)
        weights = torch.ones_like(labels)
        doubt = (labels < 0.4) * found
    student.load_state_dict(teacher.module.state_dict())
    return logits.sigmoid() * sample.valid
