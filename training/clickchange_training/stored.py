"""Networks on disk: one safetensors file that describes itself. Nothing is unpickled, and torch is not needed."""

import hashlib
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open
from safetensors.numpy import save

from clickchange_training.errors import InputError

Weights = dict[str, np.ndarray]
Card = Mapping[str, Any]  # what is needed to apply the weights, as JSON holds it


def digest_of(card: Card, weights: Weights) -> str:
    digest = hashlib.sha256(json.dumps(card, sort_keys=True).encode())
    for name in sorted(weights):
        digest.update(name.encode() + weights[name].tobytes())
    return digest.hexdigest()


def write(path: Path, kind: str, version: int, card: Card, weights: Weights) -> None:
    """`kind` is the word that users know the file by, such as "model"."""
    about = {"kind": kind, "format_version": version, "card": card, "digest": digest_of(card, weights)}
    Path(path).write_bytes(save(weights, {"clickchange": json.dumps(about)}))


def read(path: Path, kind: str, version: int) -> tuple[Card, Weights]:
    """The contents of a whole file of that kind, of at most that version."""
    refusal = InputError(f"{path} is damaged or is not a ClickChange {kind}; choose another or make a new one.")
    try:
        with safe_open(path, "numpy") as file:
            about = json.loads(file.metadata()["clickchange"])
            if about["kind"] != kind:
                raise InputError(f"{path} is a ClickChange {about['kind']}; choose a ClickChange {kind} instead.")
            if about["format_version"] > version:
                raise InputError(f"{path} was made by a newer ClickChange; upgrade ClickChange to use it.")
            weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
        card, digest = about["card"], about["digest"]
    except OSError as error:
        raise InputError(f"The {kind} {path} can't be read; check that the path names that file.") from error
    except (SafetensorError, AttributeError, KeyError, TypeError, json.JSONDecodeError) as error:
        raise refusal from error
    if digest_of(card, weights) != digest:
        raise refusal
    return card, weights
