"""Bounds GDAL's block cache, which by default takes a twentieth of the machine's memory. A process has only one."""

from collections.abc import Iterable

from rasterio.env import get_gdal_config, set_gdal_config

from clickchange.imagery.files.source import Source

LEAST_BYTES, MOST_BYTES = 128 << 20, 768 << 20
_SPARE = 1.25  # for the margin that each read takes, and for threads that finish out of turn


def limit_cache(limit: int = LEAST_BYTES) -> int:
    """Set the limit, and return the one before."""
    earlier = int(get_gdal_config("GDAL_CACHEMAX"))
    set_gdal_config("GDAL_CACHEMAX", limit)
    return earlier


def hold_strips(windows: Iterable[tuple[Source, float]]) -> None:
    """Make room for the strips under windows of so many rows, or each window in a row would decode them anew."""
    size = sum(source.frame.width * source.pixel_bytes * rows for source, rows in windows if source.striped)
    wanted = min(int(_SPARE * size), MOST_BYTES)
    if wanted > get_gdal_config("GDAL_CACHEMAX"):
        limit_cache(wanted)
