"""Bounds GDAL's block cache, which by default takes a twentieth of the machine's memory."""

from collections.abc import Iterable

from rasterio.env import get_gdal_config, set_gdal_config

from clickchange.imagery.files.source import Source

LEAST_BYTES, MOST_BYTES = 128 << 20, 640 << 20
STRIP_ROWS = 2500  # a row of detection windows must fit, or every window decodes its strips anew


def limit_cache(sources: Iterable[Source]) -> int:
    """Set the limit for reading these sources, and return the one before. GDAL has one cache per process."""
    strips = sum(source.frame.width * source.pixel_bytes * STRIP_ROWS for source in sources if source.strip_width)
    earlier = get_gdal_config("GDAL_CACHEMAX")
    set_gdal_config("GDAL_CACHEMAX", min(max(LEAST_BYTES, strips), MOST_BYTES))
    return int(earlier)


def restore_cache(limit: int) -> None:
    set_gdal_config("GDAL_CACHEMAX", limit)
