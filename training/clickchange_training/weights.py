"""The pretrained weights: pinned revisions from the Hugging Face Hub, or a folder for offline sites."""

import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from safetensors import SafetensorError, safe_open

from clickchange_training.errors import InputError


@dataclass(frozen=True)
class Pretrained:
    repository: str
    revision: str

    @property
    def name(self) -> str:
        return self.repository.split("/")[1]


SAM2 = Pretrained("facebook/sam2.1-hiera-tiny", "de431c4043854a71d8101e17995dfe596bf101a5")
RESNET = Pretrained("timm/resnet18.a1_in1k", "491b427b45c94c7fb0e78b5474cc919aff584bbf")
DINOV2 = Pretrained("timm/vit_small_patch14_dinov2.lvd142m", "4610ca143709d58a633b6397a74412c2c3842454")
ALL = (SAM2, RESNET, DINOV2)
FILES = ("config.json", "model.safetensors")


def folder_of(weights: Pretrained) -> Path:
    """The folder that holds these weights. Once they are cached, this does not touch the network."""
    if offline := os.environ.get("CLICKCHANGE_WEIGHTS"):
        folder = Path(offline, weights.name)
        if not _whole(folder):
            raise InputError(
                f"The weights folder {offline} lacks {weights.name}, or part of it; fill it with "
                "`clickchange doctor --copy-weights` on a machine that is online, or name no such folder."
            )
        return folder

    from huggingface_hub import hf_hub_download
    from huggingface_hub.errors import HTTPError

    try:
        paths = [hf_hub_download(weights.repository, file, revision=weights.revision) for file in FILES]
    except (OSError, HTTPError, RuntimeError) as error:  # a proxy's refusal is the second, and Xet's failure the third
        raise InputError(
            f"The weights of {weights.repository} could not be downloaded from huggingface.co; check the connection, "
            "the proxy and the room on disk, or set CLICKCHANGE_WEIGHTS to a folder that holds them."
        ) from error
    return Path(paths[0]).parent


def _whole(folder: Path) -> bool:
    """A folder that was carried to an offline site may have been cut short on the way."""
    try:
        with safe_open(folder / "model.safetensors", "numpy"):
            return (folder / "config.json").is_file()
    except (OSError, SafetensorError):
        return False


def require_weights() -> None:
    """Fetch whatever is not cached yet."""
    for weights in ALL:
        folder_of(weights)


def copy_weights(folder: Path) -> None:
    """Fill a folder for CLICKCHANGE_WEIGHTS to name."""
    for weights in ALL:
        (folder / weights.name).mkdir(parents=True, exist_ok=True)
        for file in FILES:
            shutil.copyfile(folder_of(weights) / file, folder / weights.name / file)
