"""The state of a training loop, kept in the cache so that a stopped job can go on."""

import torch
from safetensors.torch import load, save
from torch import Tensor, distributed, nn

from clickchange_training import cache

FORMAT = 1


class Checkpoint:
    """Under torchrun, the first rank alone writes and reads it, and tells the others."""

    def __init__(self, key: object, networks: nn.Module, optimiser: torch.optim.Optimizer) -> None:
        self._key = ("checkpoint", FORMAT, key)
        self._networks, self._optimiser = networks, optimiser
        self._leader = not distributed.is_initialized() or distributed.get_rank() == 0

    def save(self, step: int, kept: dict[str, Tensor]) -> None:
        if not self._leader:
            return
        state = {"step": torch.tensor([step])} | {f"kept/{name}": tensor for name, tensor in kept.items()}
        state |= {f"networks/{name}": tensor for name, tensor in self._networks.state_dict().items()}
        for index, moments in self._optimiser.state_dict()["state"].items():
            state |= {f"optimiser/{index}/{name}": tensor for name, tensor in moments.items()}
        packed = save({name: tensor.cpu().contiguous() for name, tensor in state.items()})
        cache.keep(self._key, {"state": torch.frombuffer(bytearray(packed), dtype=torch.uint8).numpy()})

    def restore(self, device: torch.device) -> tuple[int, dict[str, Tensor]]:
        """Load the networks and the optimiser, if a state was saved. Gives the step, and the tensors that were kept."""
        arrays = cache.recall(self._key) if self._leader else None
        packed = torch.tensor(arrays["state"] if arrays else [], dtype=torch.uint8)
        if distributed.is_initialized():
            packed = _from_first_rank(packed, device)
        if not len(packed):
            return 0, {}
        state = load(packed.numpy().tobytes())

        def part(prefix: str) -> dict[str, Tensor]:
            return {name.removeprefix(prefix): tensor for name, tensor in state.items() if name.startswith(prefix)}

        self._networks.load_state_dict(part("networks/"))
        groups = self._optimiser.state_dict()["param_groups"]
        moments = {index: found for index in groups[0]["params"] if (found := part(f"optimiser/{index}/"))}
        self._optimiser.load_state_dict({"state": moments, "param_groups": groups})
        return int(state["step"]), {name: tensor.to(device) for name, tensor in part("kept/").items()}

    def discard(self) -> None:
        cache.forget(self._key)


def _from_first_rank(packed: Tensor, device: torch.device) -> Tensor:
    length = torch.tensor([len(packed)], device=device)
    distributed.broadcast(length, 0)
    shared = packed.to(device).resize_(int(length))
    if len(shared):
        distributed.broadcast(shared, 0)
    return shared.cpu()
