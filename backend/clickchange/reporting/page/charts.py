"""Changes grouped for the eye: bars by transition or by size, and the transition matrix."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from clickchange.reporting.ground import Ground
from clickchange.reporting.result import TRANSITION
from clickchange.reporting.units import Units

CHANGED = "#d55e00"
NO_CLASS = "(no class)"
_PALETTE = (CHANGED, "#0072b2", "#009e73", "#e69f00", "#cc79a7", "#56b4e9", "#f0e442")  # Okabe and Ito's
_OTHERS = "#3b1f5e"
_MATRIX_CLASSES = 9  # more would not fit on paper


@dataclass(frozen=True)
class Bar:
    label: str
    polygons: int
    area: float
    colour: str = CHANGED


def transition_label(class_from: str, class_to: str) -> str:
    return f"{class_from or NO_CLASS} → {class_to or NO_CLASS}" if class_from or class_to else NO_CLASS


def transition_bars(transitions: pd.DataFrame) -> list[Bar]:
    """The largest have a colour each, and the others share one bar."""
    bars = [
        Bar(transition_label(row.class_from, row.class_to), row.polygons, row.area, colour)
        for row, colour in zip(transitions.itertuples(), _PALETTE, strict=False)
    ]
    if len(rest := transitions.iloc[len(bars) :]):
        bars.append(Bar(f"{len(rest):,} more", rest["polygons"].sum(), rest["area"].sum(), _OTHERS))
    return bars


def size_bars(ground: Ground, units: Units) -> list[Bar]:
    """By powers of ten."""
    areas = ground.changes["area"]
    groups = areas.groupby(np.floor(np.log10(areas.clip(lower=1) * (1 + 1e-9))).clip(lower=1))
    return [
        Bar(
            f"{units.area(10**power) + ' to' if power > 1 else 'Under'} {units.area(10 ** (power + 1))}",
            len(x),
            x.sum(),
        )
        for power, x in groups
    ]


def map_colours(ground: Ground, transitions: pd.DataFrame | None) -> dict[str, Any]:
    """The polygons to paint in each colour of the bars."""
    if transitions is None:
        return {CHANGED: ground.polygons}
    kinds = pd.MultiIndex.from_frame(ground.result.features.loc[ground.rows, TRANSITION])
    ranks = np.minimum(pd.MultiIndex.from_frame(transitions[TRANSITION]).get_indexer(kinds), len(_PALETTE))
    return {colour: ground.polygons[ranks == rank] for rank, colour in enumerate((*_PALETTE, _OTHERS))}


def matrix(transitions: pd.DataFrame) -> pd.DataFrame:
    """Areas from each class (rows) to each class (columns), the largest classes first and the smallest as one."""
    named = transitions.assign(**{name: transitions[name].replace("", NO_CLASS) for name in TRANSITION})
    sizes = pd.concat([named.groupby(name)["area"].sum() for name in TRANSITION]).groupby(level=0).sum()
    order = list(sizes.sort_values(ascending=False).index)
    if len(order) > _MATRIX_CLASSES:
        order = [*order[: _MATRIX_CLASSES - 1], f"({len(order) - _MATRIX_CLASSES + 1:,} more classes)"]
    sides = [named[name].where(named[name].isin(order), order[-1]) for name in TRANSITION]
    return named["area"].groupby(sides).sum().unstack().reindex(index=order, columns=order).fillna(0.0)
