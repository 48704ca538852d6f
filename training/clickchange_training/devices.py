"""Where the networks run, and in which precision."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from functools import cache

import torch


@cache
def choose_device(name: str) -> tuple[torch.device, list[str]]:
    """The device that `name` asks for if a real operation runs on it, else the CPU and a note that says why."""
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
    # Under torchrun, a GPU for each rank. Its index is named, as `set_device` holds for this thread alone.
    device = torch.device(name, int(os.environ.get("LOCAL_RANK", "0"))) if name == "cuda" else torch.device(name)
    try:
        if name == "cuda":
            torch.cuda.set_device(device)
        ones = torch.ones(1, 1, 4, 4, device=device)
        torch.nn.functional.conv2d(ones, ones).item()
    except (RuntimeError, AssertionError, AttributeError) as error:  # the last two: a build without CUDA
        reason = str(error).splitlines()[0].split(". ")[0].rstrip(".")
        return torch.device("cpu"), [f"The {name} device failed its first operation ({reason}), so the CPU was used."]
    return device, []


def mixed_precision(device: torch.device) -> AbstractContextManager[object]:
    """bfloat16 where the hardware computes in it. Emulated, it is slower than float32."""
    if device.type == "cuda":
        native = torch.cuda.is_bf16_supported(including_emulation=False)
    elif device.type == "mps":
        native = torch.backends.mps.is_macos_or_newer(14, 0)
    else:
        native = torch.cpu._is_avx512_bf16_supported()
    return torch.autocast(device.type, torch.bfloat16) if native else nullcontext()


@contextmanager
def half_the_cores() -> Iterator[None]:
    """For two threads that compute at once. Small operations share cores badly, so that is faster than one on all."""
    threads = torch.get_num_threads()
    torch.set_num_threads(max(threads // 2, 1))
    try:
        yield
    finally:
        torch.set_num_threads(threads)
