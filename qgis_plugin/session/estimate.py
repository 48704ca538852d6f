"""How long a job will take: a two-core machine's time, scaled by how this machine did on its last such job."""

from __future__ import annotations

from dataclasses import dataclass

from qgis.core import QgsSettings

from .choices import BEST, FAST

LEARN, IMPROVE, APPLY, SUGGEST = "learn", "improve", "apply", "suggest"
# Seconds, and seconds per megapixel.
_TIMES = {
    (LEARN, FAST): (58.0, 0.2),
    (IMPROVE, FAST): (19.0, 0.2),
    (APPLY, FAST): (3.0, 0.2),
    (LEARN, BEST): (240.0, 6.0),
    (IMPROVE, BEST): (120.0, 6.0),
    (APPLY, BEST): (10.0, 6.0),
    (SUGGEST, FAST): (20.0, 2.0),
}


@dataclass(frozen=True)
class Estimate:
    kind: str
    quality: str
    megapixels: float

    @property
    def seconds(self) -> float:
        return self._reference * QgsSettings().value(self._key("pace"), 1.0, float)

    def begin(self) -> None:
        QgsSettings().setValue(self._key("attempts"), self._attempts + 1)

    def record(self, seconds: float) -> None:
        """After an unfinished attempt, which this job may have resumed, its time says nothing."""
        settings = QgsSettings()  # one, as each writes to the disk when it goes
        if self._attempts == 1:
            settings.setValue(self._key("pace"), seconds / self._reference)
        settings.remove(self._key("attempts"))

    @property
    def _attempts(self) -> int:
        return int(QgsSettings().value(self._key("attempts"), 0, int))

    @property
    def _reference(self) -> float:
        fixed, per_megapixel = _TIMES[self.kind, self.quality]
        return fixed + per_megapixel * self.megapixels

    def _key(self, name: str) -> str:
        return f"clickchange/{name}/{self.kind}-{self.quality}"
