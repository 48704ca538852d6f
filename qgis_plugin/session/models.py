"""Model files, which the plugin copies and never loads."""

from __future__ import annotations

import json
import shutil
import tempfile
from pathlib import Path

from ..backend.errors import InputError
from .choices import BEST, FAST

_LONGEST_HEADER = 2**22


def copy_model(source: Path, target: Path) -> None:
    """The copy appears whole or not at all."""
    if not source.is_file():
        raise InputError(f"The model {source} is missing; choose another, or learn from your clicks.")
    try:
        with tempfile.TemporaryDirectory(dir=target.parent) as folder:
            Path(shutil.copyfile(source, Path(folder, "draft"))).replace(target)
    except OSError as error:
        raise InputError(f"The model can't be copied to {target} ({error.strerror}); choose another place.") from error


def quality_of(model: Path) -> str:
    """From the file's header: only a model of the best quality has a backbone."""
    try:
        with model.open("rb") as file:
            header = json.loads(file.read(min(int.from_bytes(file.read(8), "little"), _LONGEST_HEADER)))
        return BEST if json.loads(header["__metadata__"]["clickchange"])["card"]["backbone"] else FAST
    except (OSError, ValueError, KeyError, TypeError):  # what is wrong with the file is for the backend to say
        return FAST
