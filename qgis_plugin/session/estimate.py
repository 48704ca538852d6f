"""How long a job will take: a two-core machine's time, scaled by how this machine did on its last such job."""

from __future__ import annotations

from qgis.core import QgsSettings

_FIXED_SECONDS = {"learn": 50.0, "improve": 20.0, "apply": 3.0}
_SECONDS_PER_MEGAPIXEL = 0.2


def estimate(kind: str, megapixels: float) -> float:
    return _reference(kind, megapixels) * QgsSettings().value(f"clickchange/pace/{kind}", 1.0, float)


def record(kind: str, megapixels: float, seconds: float) -> None:
    QgsSettings().setValue(f"clickchange/pace/{kind}", seconds / _reference(kind, megapixels))


def _reference(kind: str, megapixels: float) -> float:
    return _FIXED_SECONDS[kind] + _SECONDS_PER_MEGAPIXEL * megapixels
