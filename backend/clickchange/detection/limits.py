"""How much ground one job takes on."""

import shapely

from clickchange.vectors.grid import Grid
from clickchange_training.errors import InputError

LOCAL_PIXELS = 20e9
CLUSTER_PIXELS = 100e9
_PIXELS_PER_HOUR = 5e6 * 3600  # on two cores


def check_size(grid: Grid, area: shapely.Geometry | None, limit: float = LOCAL_PIXELS) -> None:
    """Refuse a job on more than `limit` native pixels, with the estimate that rules it out."""
    pixels = (grid.frame if area is None else area & grid.frame).area
    if pixels > limit:
        raise InputError(
            f"This job covers {pixels / 1e9:.1f} Gpx, about {pixels / _PIXELS_PER_HOUR:.1f} hours on two cores, and "
            f"the limit is {limit / 1e9:g} Gpx; do it in parts with --area."
        )
