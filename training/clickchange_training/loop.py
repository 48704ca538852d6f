"""The one training loop, for the detectors, distillation and the captioner."""

import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import torch
from torch import Tensor, distributed, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from clickchange_training.checkpoints import Checkpoint
from clickchange_training.devices import half_the_cores, mixed_precision

Batch = TypeVar("Batch")
CHECKPOINT_SECONDS = 30.0


class Loop:
    """Trains the parameters of `network` that require gradients, with AdamW, for `steps` steps in all.

    With a `decay`, `teacher` follows the network as a moving average. With a `key`, which names all that the training
    depends on, a stopped job goes on from its last checkpoint; tensors put in `kept` are saved and restored with it.
    Under torchrun, each rank draws other batches.
    """

    def __init__(
        self,
        network: nn.Module,
        device: torch.device,
        *,
        steps: int,
        learning_rate: float,
        batch_size: int,
        decay: float | None = None,
        key: object = None,
    ) -> None:
        self.step, self.steps, self.batch_size = 0, steps, batch_size
        self.kept: dict[str, Tensor] = {}
        self._network, self._device, self._learning_rate = network, device, learning_rate
        self._average = None
        if decay is not None:
            self._average = AveragedModel(network, multi_avg_fn=get_ema_multi_avg_fn(decay), use_buffers=True).eval()
        learned = [parameter for parameter in network.parameters() if parameter.requires_grad]
        self._optimiser = torch.optim.AdamW(learned, weight_decay=0.05, fused=device.type != "mps")
        self._student = network
        if int(os.environ.get("WORLD_SIZE", "1")) > 1:
            if not distributed.is_initialized():
                distributed.init_process_group()
            self._student = nn.parallel.DistributedDataParallel(network)
            torch.manual_seed(torch.initial_seed() + 1 + distributed.get_rank())
        self._checkpoint = None
        if key is not None:
            parts = nn.ModuleList([network, self._average or nn.Identity()])
            self._checkpoint = Checkpoint((key, steps, learning_rate), parts, self._optimiser)
            self.step, self.kept = self._checkpoint.restore(device)
        if self.step:
            torch.manual_seed(torch.initial_seed() + self.step)  # not the first steps' batches again
        self._saved = time.monotonic()

    @property
    def teacher(self) -> nn.Module:
        """The moving average, or without one the network itself."""
        return self._network if self._average is None else self._average.module

    def train(
        self,
        prepare: Callable[[int], Batch],
        loss: Callable[[nn.Module, Batch], Tensor],
        stepped: Callable[[float], None],
        until: int | None = None,
    ) -> None:
        """Train up to step `until`, or to the end.

        `prepare(batch_size)` runs in a thread of its own and without gradients; the size is halved if memory runs out.
        Only one of the two may use torch's shared generator, or the seed would not settle the result.
        `loss(network, batch)` calls the network once, in mixed precision. `stepped` gets the share of the steps done.
        """
        until = self.steps if until is None else until
        self._student.train()
        while self.step < until:
            try:
                self._train(prepare, loss, stepped, until)
            except torch.OutOfMemoryError:
                if self.batch_size == 1:
                    raise
                self.batch_size //= 2
        self._student.eval()

    def finish(self) -> None:
        """Drop the checkpoint."""
        if self._checkpoint:
            self._checkpoint.discard()

    def _train(
        self,
        prepare: Callable[[int], Batch],
        loss: Callable[[nn.Module, Batch], Tensor],
        stepped: Callable[[float], None],
        until: int,
    ) -> None:
        # The next batch is prepared while this one is learned.
        with half_the_cores(), ThreadPoolExecutor(1) as pool:
            coming = pool.submit(torch.no_grad()(prepare), self.batch_size)
            while self.step < until:
                batch = coming.result()
                if self.step + 1 < until:
                    coming = pool.submit(torch.no_grad()(prepare), self.batch_size)
                with mixed_precision(self._device):
                    error = loss(self._student, batch)
                self._descend(error)
                stepped(self.step / self.steps)

    def _descend(self, error: Tensor) -> None:
        schedule = min((self.step + 1) / 10, 1, 2.2 - 2 * self.step / self.steps)
        self._optimiser.param_groups[0]["lr"] = self._learning_rate * schedule
        self._optimiser.zero_grad()
        error.backward()
        self._optimiser.step()
        if self._average is not None:
            self._average.update_parameters(self._network)
        self.step += 1
        if self._checkpoint and time.monotonic() - self._saved >= CHECKPOINT_SECONDS:
            self._checkpoint.save(self.step, self.kept)
            self._saved = time.monotonic()
