"""What is kept with the work besides its features."""

from __future__ import annotations

from dataclasses import dataclass

FAST, BEST = "fast", "best"
MEASURED, LEARNED, NO_CAPTIONS = "measured", "learned", "none"


@dataclass(frozen=True)
class Choices:
    """The dock's settings. None leaves a value to the model, and an empty path names no file."""

    class_from: str | None = None  # for new clicks
    class_to: str | None = None
    where: str = "everything"
    polygon: str = ""  # the drawn area to run on, as WKT
    saved_model: str = ""
    quality: str = FAST
    encoder: str = ""
    starting_model: str = ""
    surface: str = ""
    threshold: float | None = None
    min_area: float | None = None
    square: bool = False
    only_accepted: bool = False
    captions: str = MEASURED
    captioner: str = ""
    export_path: str = ""
    report_path: str = ""


@dataclass(frozen=True)
class Run:
    """What is kept of the last run. Paths are relative to the work's folder."""

    model: str
    quality: str
    probability: str
    area: str  # WKT, or empty for everything
    threshold: float | None
    min_area: float | None
    not_observed_m2: float | None
    notes: list[str]
