"""Whether a picture has anything to tell."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from clickchange_training.networks.guide import CONDENSED

STRONGEST = 8  # patches that decide, since one new house is a change
ITERATIONS = 30


class Gate(nn.Module):
    """Logistic regression on the patches that speak most for change. `looks` are as `Look.condensed` gives them."""

    weights: Tensor
    bias: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("weights", torch.zeros(CONDENSED))
        self.register_buffer("bias", torch.zeros(()))

    def forward(self, looks: Tensor) -> Tensor:
        """A logit for each look."""
        return _strongest(self.evidence(looks).flatten(1))

    def evidence(self, looks: Tensor) -> Tensor:
        """A logit for each patch."""
        return _change(looks) @ self.weights + self.bias

    def fit(self, looks: Tensor, telling: Tensor) -> None:
        """Both answers count alike, as the share of change differs from scene to scene. Each needs an example."""
        change, wanted = _change(looks).flatten(1, 2), telling.float()
        balance = 0.5 / torch.where(telling, wanted.mean(), 1 - wanted.mean())
        weights = 0.1 * (change[telling].mean((0, 1)) - change[~telling].mean((0, 1)))
        bias = torch.zeros(())
        optimiser = torch.optim.LBFGS(
            [weights.requires_grad_(), bias.requires_grad_()], max_iter=ITERATIONS, line_search_fn="strong_wolfe"
        )

        def loss() -> Tensor:
            optimiser.zero_grad()
            error = functional.binary_cross_entropy_with_logits(_strongest(change @ weights) + bias, wanted, balance)
            error = error + weights.square().sum() / len(looks)
            error.backward()
            return error

        optimiser.step(loss)
        self.weights, self.bias = weights.detach(), bias.detach()


def _change(looks: Tensor) -> Tensor:
    before, after, _ = looks.split(CONDENSED, 1)
    return (after.float() - before).movedim(1, 3)


def _strongest(evidence: Tensor) -> Tensor:
    return evidence.topk(STRONGEST).values.mean(1)
