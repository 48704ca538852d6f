"""Finds and loads an InstructPix2Pix pipeline. Finding one needs no torch, so a wrong name is refused at once."""

import json
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from clickchange_training.errors import InputError

INDEX, PIPELINE = "model_index.json", "StableDiffusionInstructPix2PixPipeline"
REMEDY = "name an InstructPix2Pix pipeline, such as timbrooks/instruct-pix2pix, or a folder that holds one"


def find_pipeline(name: str) -> str:
    """A text that changes whenever the pipeline's weights do. `name` is a folder, or a repository on the Hub."""
    if find_spec("diffusers") is None:
        raise InputError("--editor needs the diffusers library; install it with `pip install diffusers`.")
    from huggingface_hub import hf_hub_download

    local = Path(name).exists()
    try:
        index = Path(name, INDEX).absolute() if local else Path(hf_hub_download(name, INDEX))  # nosec B615  # the user's
        described = json.loads(index.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"--editor {name} could not be read or downloaded; {REMEDY}.") from error
    if not isinstance(described, dict) or described.get("_class_name") != PIPELINE:
        raise InputError(f"--editor {name} is another kind of pipeline; {REMEDY}.")
    files = sorted(index.parent.glob("*/*.safetensors")) if local else []  # a download's path names its revision
    return repr((str(index), [(file.stat().st_size, file.stat().st_mtime_ns) for file in files]))


def load_pipeline(name: str, device: str) -> Any:
    """Only from safetensors. Its pictures are shown to nobody, so its safety checker is left out."""
    import torch
    from diffusers import StableDiffusionInstructPix2PixPipeline
    from diffusers.utils import logging
    from safetensors import SafetensorError
    from transformers.utils import logging as text_logging

    for library in (logging, text_logging):
        library.set_verbosity_error()
        library.disable_progress_bar()
    try:
        pipeline = StableDiffusionInstructPix2PixPipeline.from_pretrained(
            name, use_safetensors=True, safety_checker=None, requires_safety_checker=False
        )
    except (OSError, ValueError, SafetensorError) as error:
        raise InputError(f"--editor {name} lacks whole safetensors weights; download it again.") from error
    pipeline.set_progress_bar_config(disable=True)
    return pipeline.to(device, torch.float16 if device == "cuda" else torch.float32)
