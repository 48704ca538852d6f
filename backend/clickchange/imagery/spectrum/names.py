"""Canonical band names, from labels, wavelengths or the number of bands."""

import re
from collections.abc import Sequence

RGB = ("red", "green", "blue")
RADAR = ("vv", "vh", "hh", "hv")
GRAY = "gray"
QUALITY = frozenset({"scl", "qa_pixel"})
UNUSED = "unused"  # angles, aerosols and other layers that come with a product and are no picture of the ground

# In the order in which a pair lists them, each with its range of wavelengths in micrometres.
_OPTICAL = {
    "red": (0.62, 0.69),
    "green": (0.54, 0.58),
    "blue": (0.45, 0.52),
    "nir": (0.795, 0.9),
    "swir1": (1.5, 1.8),
    "swir2": (2.0, 2.4),
    "coastal": (0.4, 0.45),
    "rededge1": (0.69, 0.73),
    "rededge2": (0.73, 0.765),
    "rededge3": (0.765, 0.795),
    "nir2": (0.85, 0.9),
    "vapour": (0.9, 1.0),
    "cirrus": (1.3, 1.45),
    "thermal1": (10.0, 11.6),
    "thermal2": (11.6, 13.0),
}
ORDER = (*_OPTICAL, "pan", GRAY, *RADAR)

_SENTINEL = {
    "1": "coastal", "2": "blue", "3": "green", "4": "red", "5": "rededge1", "6": "rededge2", "7": "rededge3",
    "8": "nir", "8a": "nir2", "9": "vapour", "10": "cirrus", "11": "swir1", "12": "swir2",
}  # fmt: skip
_LANDSAT_8 = {
    "1": "coastal", "2": "blue", "3": "green", "4": "red", "5": "nir", "6": "swir1", "7": "swir2", "8": "pan",
    "9": "cirrus", "10": "thermal1", "11": "thermal2",
}  # fmt: skip
_LANDSAT_5 = {
    "1": "blue",
    "2": "green",
    "3": "red",
    "4": "nir",
    "5": "swir1",
    "6": "thermal1",
    "7": "swir2",
    "8": "pan",
}

_BY_COUNT = {
    1: (GRAY,),
    3: RGB,
    4: (*RGB, "nir"),
    6: ("blue", "green", "red", "nir", "swir1", "swir2"),
    12: tuple(name for name in _SENTINEL.values() if name != "cirrus"),
    13: tuple(_SENTINEL.values()),
}
# The first pattern that a label holds as a whole word names it.
_WORDS = {
    "qa pixel": "qa_pixel",
    "scl": "scl",
    r"qa\d*|msk|aot|wvp|tci|cld|snw|fmask|datamask|angle|[sv][az]a|udm2?|bqa|vcid 2": UNUSED,
    "st (atran|cdist|drad|emis|emsd|trad|urad)": UNUSED,
    "red ?edge ?2": "rededge2",
    "red ?edge ?3": "rededge3",
    "red ?edge ?1?": "rededge1",
    "nir ?2|narrow nir|nir narrow": "nir2",
    "nir ?(1|08)?|near infra ?red|near ir": "nir",
    "swir ?(2|22)": "swir2",
    "swir ?(1|16)?": "swir1",
    "coastal": "coastal",
    "^gr[ae]y$": GRAY,
    "pan|panchromatic": "pan",
    **{f"^{name[0]}$": name for name in RGB},
    **{name: name for name in (*_OPTICAL, *RADAR)},
}
_NUMBER = re.compile(r"\bb(\d\d?a?)\b")


def names_from_labels(labels: Sequence[str]) -> list[str | None]:
    """The names that the band descriptions or file names of one image give."""
    texts = [re.sub(r"[^a-z0-9]+", " ", label.lower()).strip() for label in labels]
    numbers = [found[-1] if (found := _NUMBER.findall(text)) else "" for text in texts]
    sensor = _sensor(set(numbers), " ".join(texts))
    return [
        sensor.get(number.lstrip("0")) if sensor and number and _word(text) != UNUSED else _word(text)
        for text, number in zip(texts, numbers, strict=True)
    ]


def _word(text: str) -> str | None:
    return next((name for pattern, name in _WORDS.items() if re.search(rf"\b({pattern})\b", text)), None)


def _sensor(written: set[str], text: str) -> dict[str, str]:
    """The sensor whose numbering labels such as B4 follow; nothing if they could be anyone's."""
    numbers = {number.lstrip("0") for number in written if number}
    if re.search(r"\bl[co]0[89]\b|\bl30\b", text):
        return _LANDSAT_8
    if re.search(r"\bl[te]0[457]\b", text):
        return _LANDSAT_5
    if re.search(r"\bsr b\d", text):
        return _LANDSAT_5 if {"1", "2", "3"} <= numbers and "6" not in numbers and "st b10" not in text else _LANDSAT_8
    counted = numbers == {str(number) for number in range(1, len(numbers) + 1)}
    if "8a" in numbers or (not counted and (numbers & {"8", "12"} or {"02", "03", "04"} <= written)):
        return _SENTINEL
    return {}


def names_from_wavelengths(wavelengths: Sequence[float | None]) -> list[str | None]:
    """Each name goes to the band nearest the middle of its range. Wavelengths are in micrometres."""
    names: list[str | None] = [None] * len(wavelengths)
    for name, (low, high) in _OPTICAL.items():
        fitting = [
            (abs(length - (low + high) / 2), index)
            for index, length in enumerate(wavelengths)
            if length is not None and low <= length < high and names[index] is None
        ]
        if fitting:
            names[min(fitting)[1]] = name
    if "nir" in names and "nir2" in names:  # Sentinel-2's two are about as far from the middle; the shorter is "nir"
        wide, narrow = sorted((names.index("nir"), names.index("nir2")), key=lambda index: wavelengths[index] or 0)
        names[wide], names[narrow] = "nir", "nir2"
    return names


def names_from_count(count: int) -> list[str | None]:
    """The commonest meaning of so many bands."""
    usual = _BY_COUNT.get(count, RGB if count > len(RGB) else ())
    return [*usual, *[None] * (count - len(usual))]
