"""All that an installation will do, settled on the main thread before it starts."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ..backend.environment import child_environment
from ..backend.locate import bundle_folder
from ..backend.options import Options
from .machine import Machine
from .network import company_authorities, proxy_variables

PINS = Path(__file__).with_name("pins")

# Bytes on disk, rounded up.
PYTHON_SIZE = 0.15e9
LIBRARIES_SIZE = 1.1e9
CPU_TORCH_SIZE = 0.8e9
CUDA_TORCH_SIZE = 5.6e9
WEIGHTS_SIZE = 0.3e9


@dataclass(frozen=True)
class Recipe:
    options: Options
    machine: Machine
    environment: dict[str, str]
    authorities: bytes
    pins: Path
    source: Path  # the backend; its name is on no package index, and is never asked of one

    @classmethod
    def current(cls) -> Recipe:
        options = Options.load()
        # The user's own uv settings could name other indexes or turn TLS checks off.
        environment = {name: value for name, value in child_environment().items() if not name.startswith("UV_")}
        environment |= proxy_variables(options.index)
        return cls(options, Machine.detect(), environment, company_authorities(), PINS, source_folder())

    @property
    def cuda(self) -> bool:
        return self.options.gpu and self.machine.nvidia

    @property
    def torch_backend(self) -> str | None:
        """Which of PyTorch's own indexes uv takes; with "auto" it asks the driver. macOS has only PyPI's build."""
        if self.options.torch_index or self.machine.system == "Darwin":
            return None
        return "auto" if self.cuda else "cpu"

    @property
    def torch_size(self) -> float:
        """PyPI's and its mirrors' Linux build is the CUDA one, so another index may cost that much on any machine."""
        unknown = bool(self.options.torch_index) and not self.options.torch_index.rstrip("/").endswith("cpu")
        return CUDA_TORCH_SIZE if self.cuda or (unknown and self.machine.system == "Linux") else CPU_TORCH_SIZE

    @property
    def size(self) -> float:
        return PYTHON_SIZE + LIBRARIES_SIZE + self.torch_size + WEIGHTS_SIZE

    @property
    def requirements(self) -> list[Path]:
        extras = (extra for extra in ("cluster", "editing") if getattr(self.options, extra))
        return [self.pins / f"{name}.txt" for name in ("requirements", *extras)]


def source_folder() -> Path:
    """The backend's source: a folder of the installed plugin, or the root of a checkout."""
    bundled = bundle_folder() / "source"
    return bundled if bundled.is_dir() else bundle_folder()
