"""When each image was taken, as far as its metadata or name tells."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date

from clickchange.imagery.files.source import Source

_TAKEN = re.compile(r"acqui|sensing|(product|datatake.*)_start|^date$|^datetime$", re.IGNORECASE)
_DATE = re.compile(r"(?<!\d)((?:19[4-9]|20\d)\d)([-:_/]?)(\d\d)\2(\d\d)(?!\d)")


def _first_date(texts: Iterable[str]) -> date | None:
    for text in texts:
        for year, _, month, day in _DATE.findall(text):
            with suppress(ValueError):
                return date(int(year), int(month), int(day))
    return None


def _tags(source: Source) -> dict[str, str]:
    with source.dataset() as dataset:
        return {key: text for space in ("IMAGERY", "ENVI", None) for key, text in dataset.tags(ns=space).items()}


def date_taken(source: Source) -> date | None:
    tagged = [text for key, text in _tags(source).items() if _TAKEN.search(key)]
    members = [member.name for member in source.members[:1] if source.band_files]
    return _first_date([*tagged, source.path.name, *members])


def order_notes(before: Source, after: Source) -> list[str]:
    """A warning if the dates seem swapped. A TIFF's own time stamp may be that of its processing, so it only hints."""
    first, second = date_taken(before), date_taken(after)
    if not (first and second):
        first, second = (_first_date([_tags(source).get("TIFFTAG_DATETIME", "")]) for source in (before, after))
    if first and second and first > second:
        return [f"The dates may be swapped: BEFORE is dated {first} and AFTER {second}."]
    return []
