"""What a job tells its caller when it is done."""

from pathlib import Path

from pydantic import BaseModel


class Summary(BaseModel):
    """Every verb fills the fields that concern it."""

    files: dict[str, Path] = {}  # by the name of the setting that asked for each, such as "output"
    polygons: int | None = None
    changed_m2: float | None = None
    not_observed_m2: float | None = None
    threshold: float | None = None
    min_area: float | None = None
    quality: str | None = None  # of the model that was trained or applied
    scores: dict[str, float] = {}
    notes: list[str] = []  # sentences that the user should read
    seconds: float = 0.0
