"""Sizes as people read them."""

from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import pandas as pd

from clickchange.vectors.grid import Grid

HECTARE = 10_000
Areas = TypeVar("Areas", float, pd.Series)


@dataclass(frozen=True)
class Units:
    """`plain` names the unit of length where there is no CRS. Areas come in the units of `grid.areas`."""

    plain: str | None = None

    @classmethod
    def of(cls, grid: Grid) -> "Units":
        return cls(None if grid.map_crs else "px")

    @property
    def column(self) -> str:
        """The unit of areas in tables."""
        return self.plain or "ha"

    def tabled(self, area: Areas) -> Areas:
        return area if self.plain else area / HECTARE

    def figure(self, area: float) -> str:
        """An area in the unit of tables. A small one keeps two digits."""
        value = self.tabled(area)
        if self.plain or not value:
            return f"{value:,.0f}"
        return f"{value:,.{1 if value >= 100 else 2}f}" if value >= 0.1 else _rounded(round(value, 6), 2)

    def area(self, area: float) -> str:
        """An area in the unit that suits it."""
        if self.plain:
            return f"{_rounded(area)} {self.plain}²"
        return f"{_rounded(area)} m²" if area < HECTARE else f"{_rounded(area / HECTARE)} ha"

    def length(self, length: float) -> str:
        if self.plain or length < 1000:
            return f"{_rounded(length, 2)} {self.plain or 'm'}"
        return f"{_rounded(length / 1000, 2)} km"


def percent(share: float) -> str:
    """Never 0% or 100% for a share that is neither."""
    if 0 < share < 0.0005:
        return "<0.1%"
    return ">99.9%" if 0.9995 <= share < 1 - 1e-9 else f"{share:.1%}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _rounded(value: float, digits: int = 3) -> str:
    """At least `digits` significant digits, and no exponent."""
    if value >= 10 ** (digits - 1):
        return f"{value:,.0f}"
    return np.format_float_positional(value, digits, fractional=False, trim="-")
