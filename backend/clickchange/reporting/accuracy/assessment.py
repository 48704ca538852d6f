"""A spot check's answers, held against the result as it is now."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import shapely
from numpy.typing import NDArray

from clickchange.reporting.accuracy.estimates import Accuracy, estimate
from clickchange.reporting.accuracy.sample import SEEN, Sample, brightness
from clickchange.reporting.accuracy.strata import MAPPED
from clickchange.reporting.ground import Ground
from clickchange.reporting.units import Units, percent
from clickchange_training.errors import InputError
from clickchange_training.source import PixelSource

FEWEST_ANSWERS = 5  # in each stratum
_SAME_GROUND = 0.02  # a new run may trace the edge of nodata a little differently
_SAME_PIXELS = 0.98  # correlation; another date of the same place has less


@dataclass(frozen=True)
class Assessment:
    """`strata` has each one's `area`, and its numbers of points `answered` and found `changed`.

    `accuracy` is None with too few answers. If the result has changed since the draw, `at_draw` judges it as it was.
    """

    strata: pd.DataFrame
    drawn: int
    accuracy: Accuracy | None
    at_draw: Accuracy | None

    @property
    def answered(self) -> int:
        return int(self.strata["answered"].sum())

    def sentence(self, units: Units) -> str:
        start = f"{self.answered:,} of the spot check's {self.drawn:,} places are answered"
        if self.accuracy is None:
            return f"{start}, too few to estimate accuracy; each stratum needs {FEWEST_ANSWERS}."
        area, shares = self.accuracy.area, self.accuracy.shares
        parts = [f"area of change {units.area(area.value)} ({units.area(area.low)} to {units.area(area.high)})"]
        parts += [f"{name} {percent(x.value)} ({percent(x.low)} to {percent(x.high)})" for name, x in shares.items()]
        return f"{start}. With 95% intervals: {', '.join(parts)}."


def assess(sample: Sample, ground: Ground, pair: PixelSource) -> Assessment:
    rows = sample.rows[_on_ground(sample, ground)]
    _check_imagery(sample, rows, pair)
    answers = rows[rows["answer"].notna()]
    homes, changed = sample.areas.index.get_indexer(answers["stratum"]), answers["answer"].to_numpy(bool)
    areas = sample.areas.to_numpy(float)
    then, now = (answers["stratum"] == MAPPED).to_numpy(), is_mapped(answers["point"].to_numpy(), ground.mapped)
    area_then, area_now = float(sample.areas.get(MAPPED, 0.0)), ground.area(ground.mapped)
    counts = tally(len(areas), homes, now, changed)
    strata = pd.DataFrame(
        {"area": sample.areas, "answered": counts.sum(axis=(1, 2)), "changed": counts[..., 1].sum(axis=1)}
    )
    drawn = int(sample.rows["drawn"].max())
    if strata["answered"].min() < FEWEST_ANSWERS:
        return Assessment(strata, drawn, None, None)
    at_draw = estimate(areas, tally(len(areas), homes, then, changed), area_then)
    if np.array_equal(then, now) and np.isclose(area_then, area_now, rtol=1e-3):
        return Assessment(strata, drawn, at_draw, None)
    accuracy = replace(estimate(areas, counts, area_now), area=at_draw.area)  # the true area is not the map's
    return Assessment(strata, drawn, accuracy, at_draw)


def is_mapped(points: NDArray[Any], polygons: NDArray[Any]) -> NDArray[np.bool_]:
    return np.isin(np.arange(len(points)), shapely.STRtree(points).query(polygons, "intersects")[1])


def tally(
    strata: int, homes: NDArray[np.intp], mapped: NDArray[np.bool_], changed: NDArray[np.bool_]
) -> NDArray[np.intp]:
    """The counts that `estimate` takes."""
    return np.bincount(4 * homes + 2 * mapped + changed, minlength=4 * strata).reshape(strata, 2, 2)


def _on_ground(sample: Sample, ground: Ground) -> NDArray[np.bool_]:
    """Which points lie on observed ground. A sample stands only for the ground that it was drawn from."""
    shapely.prepare(ground.observed)
    inside = shapely.intersects(ground.observed, sample.rows["point"].to_numpy())
    sampled, observed, units = sample.areas.sum(), ground.area(ground.observed), Units.of(ground.grid)
    if abs(observed - sampled) > _SAME_GROUND * sampled or (~inside).mean() > _SAME_GROUND:
        raise InputError(
            f"{sample.source} was drawn from other ground ({units.area(sampled)}) than this report covers "
            f"({units.area(observed)}); give the same --area as for the spot check, or draw a new one."
        )
    return inside


def _check_imagery(sample: Sample, rows: pd.DataFrame, pair: PixelSource) -> None:
    seen = brightness(pair, rows["point"].to_numpy())
    for date, then, now in zip(("BEFORE", "AFTER"), rows[SEEN].to_numpy().T, seen.T, strict=True):
        with np.errstate(invalid="ignore", divide="ignore"):
            same = np.allclose(then, now, atol=1e-3) or np.corrcoef(then, now)[0, 1] >= _SAME_PIXELS
        if not same:
            raise InputError(
                f"{sample.source} was drawn on another {date} image, or on other bands of it; "
                "give the same imagery as for the spot check, or draw a new one."
            )
