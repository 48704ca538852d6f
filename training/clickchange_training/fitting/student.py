"""The one training loop: a student learns from batches, and a teacher follows it as a moving average."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import torch
from torch import Tensor, distributed, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from clickchange_training.detector import Detector
from clickchange_training.devices import mixed_precision
from clickchange_training.fitting.batches import Batches
from clickchange_training.fitting.loss import change_loss
from clickchange_training.fitting.recipe import Recipe

LEARNING_RATE = 0.006
BATCH_SIZES = {"cpu": 1, "mps": 2, "cuda": 4}  # in dozens of pairs
Batch = tuple[Tensor, list[Tensor], Tensor, Tensor]


class Student:
    def __init__(self, detector: Detector, recipe: Recipe, device: torch.device) -> None:
        self.step = 0
        self.batch_size = BATCH_SIZES[device.type]
        self._detector, self._recipe, self._device = detector, recipe, device
        # The paper's 0.996 suits thousands of steps; here the teacher remembers a twentieth of the schedule.
        decay = max(1 - 20 / recipe.steps, 0) if recipe.moving_average else 0
        self.teacher = AveragedModel(detector.head, multi_avg_fn=get_ema_multi_avg_fn(decay), use_buffers=True).eval()
        self._head: nn.Module = detector.head.train()
        self._optimiser = torch.optim.AdamW(self._head.parameters(), weight_decay=0.05, fused=device.type != "mps")
        if int(os.environ.get("WORLD_SIZE", "1")) > 1:  # under torchrun, each rank draws other batches
            if not distributed.is_initialized():
                distributed.init_process_group()
            self._head = nn.parallel.DistributedDataParallel(self._head)
            torch.manual_seed(torch.initial_seed() + 1 + distributed.get_rank())

    def train(self, batches: Batches, until: int, stepped: Callable[[], None]) -> None:
        while self.step < until:
            try:
                self._train(batches, until, stepped)
            except torch.OutOfMemoryError:
                if self.batch_size == 1:
                    raise
                self.batch_size //= 2

    def _train(self, batches: Batches, until: int, stepped: Callable[[], None]) -> None:
        @torch.no_grad()
        def prepare() -> Batch:
            dates, labels, weights = batches.draw(self.batch_size)
            with mixed_precision(self._device):
                return dates, self._detector.encode(dates), labels, weights

        # The next batch is encoded while this one is learned: such small operations share cores badly.
        with _half_the_cores(), ThreadPoolExecutor(1) as pool:
            coming = pool.submit(prepare)
            while self.step < until:
                batch = coming.result()
                if self.step + 1 < until:
                    coming = pool.submit(prepare)
                self._learn(*batch)
                stepped()

    def _learn(self, dates: Tensor, features: list[Tensor], labels: Tensor, weights: Tensor) -> None:
        schedule = min((self.step + 1) / 10, 1, 2.2 - 2 * self.step / self._recipe.steps)
        self._optimiser.param_groups[0]["lr"] = LEARNING_RATE * schedule
        with mixed_precision(self._device):
            logits = self._head(dates, features)
        self._optimiser.zero_grad()
        change_loss(logits.float(), labels, weights, self._recipe.uncertainty).backward()
        self._optimiser.step()
        self.teacher.update_parameters(self._detector.head)
        self.step += 1


@contextmanager
def _half_the_cores() -> Iterator[None]:
    threads = torch.get_num_threads()
    torch.set_num_threads(max(threads // 2, 1))
    try:
        yield
    finally:
        torch.set_num_threads(threads)
