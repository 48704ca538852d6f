"""Structured progress events."""

from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    """How far one stage of a job has come; `fraction` runs from 0 to 1 within the stage."""

    stage: str
    fraction: float
    message: str = ""


Report = Callable[[Progress], None]


def silent(event: Progress) -> None:
    """A `Report` that drops every event."""
