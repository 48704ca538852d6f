"""Beam search."""

from collections.abc import Callable

import torch
from torch import Tensor

from clickchange_training.captions.examples import END, LONGEST, PADDING, START, UNKNOWN

BEAMS = 3
LENGTH_POWER = 1.0  # a sentence's log-probability is divided by this power of its length, or the shortest would win


def beam_search(next_logits: Callable[[Tensor], Tensor], beams: int = BEAMS) -> list[int]:
    """The words of the likeliest sentence. `next_logits` takes N beginnings, and rates every token after each."""
    beginnings, scores = torch.tensor([[START]]), torch.zeros(1)
    finished: list[tuple[float, list[int]]] = []
    for length in range(1, LONGEST + 2):
        steps = next_logits(beginnings).float().log_softmax(1)
        steps[:, [PADDING, START, UNKNOWN]] = -torch.inf
        if length == 1:
            steps[:, END] = -torch.inf
        if length > LONGEST:
            steps[:, END + 1 :] = -torch.inf
        totals = (scores[:, None] + steps).flatten()
        scores, chosen = totals.topk(min(beams - len(finished), int(totals.isfinite().sum())))
        beginnings = torch.cat([beginnings[chosen // steps.shape[1]], chosen[:, None] % steps.shape[1]], 1)
        ended = beginnings[:, -1] == END
        finished += zip((scores[ended] / length**LENGTH_POWER).tolist(), beginnings[ended, 1:-1].tolist(), strict=True)
        beginnings, scores = beginnings[~ended], scores[~ended]
        if not len(beginnings):
            break
    return max(finished)[1]
