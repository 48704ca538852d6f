"""What the installer has to know about this computer."""

import platform
import shutil
from dataclasses import dataclass

from ..backend.errors import InputError

# Part of the name of uv's wheel for each platform that PyTorch supports.
UV_TAGS = {
    ("Windows", "x86_64"): "win_amd64",
    ("Darwin", "aarch64"): "macosx_11_0_arm64",
    ("Linux", "x86_64"): "manylinux_2_17_x86_64",
    ("Linux", "aarch64"): "manylinux_2_28_aarch64",
}


@dataclass(frozen=True)
class Machine:
    system: str
    processor: str
    nvidia: bool

    @classmethod
    def detect(cls) -> "Machine":
        system = platform.system()
        if system == "Windows":  # on Arm too, where QGIS and the backend both run emulated
            processor = "x86_64"
        elif system == "Darwin":  # an Intel build of QGIS under Rosetta reports x86_64; the kernel's name is true
            processor = "aarch64" if "ARM64" in platform.version() else "x86_64"
        else:
            processor = platform.machine()
        return cls(system, processor, nvidia=shutil.which("nvidia-smi") is not None)

    @property
    def uv_tag(self) -> str:
        if (self.system, self.processor) not in UV_TAGS:
            system = "macOS" if self.system == "Darwin" else self.system
            raise InputError(
                f"PyTorch has no current build for {system} on {self.processor}: "
                "name a Python that has the backend under Options, or use another computer."
            )
        return UV_TAGS[self.system, self.processor]
