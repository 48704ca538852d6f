"""The role of each band of one date, and the bands that two dates have in common."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from rasterio import DatasetReader
from rasterio.enums import ColorInterp

from clickchange.imagery.spectrum.names import (
    GRAY,
    ORDER,
    QUALITY,
    RADAR,
    RGB,
    UNUSED,
    names_from_count,
    names_from_labels,
    names_from_wavelengths,
)
from clickchange_training.errors import InputError

MOST_BANDS = 32
Sampler = Callable[[int], NDArray[Any]]  # a band's number -> some of its values that are neither 0 nor nodata


@dataclass(frozen=True)
class Bands:
    """`numbers` maps each canonical name to its band in the file, in the pair's order."""

    numbers: dict[str, int]
    alpha: int | None = None
    quality: tuple[tuple[str, int], ...] = ()
    palette: NDArray[np.uint8] | None = None  # red, green, blue and alpha for each value of band 1
    linear_radar: bool = False
    decibels: bool = False
    guessed: bool = False
    averaged: bool = False  # the bands are mixed into one, to match a date that has only one

    @property
    def names(self) -> tuple[str, ...]:
        return (GRAY,) if self.averaged else tuple(self.numbers)

    def __str__(self) -> str:
        return ", ".join(f"{name} = {number}" for name, number in self.numbers.items())


def describe_bands(dataset: DatasetReader, chosen: Sequence[int] | None, sample: Sampler, role: str) -> Bands:
    """`chosen` is the user's list of band numbers, and `role` is BEFORE or AFTER."""
    if dataset.colorinterp[0] == ColorInterp.palette:
        table = dataset.colormap(1)
        palette = np.array([table[value] for value in range(len(table))], np.uint8).T
        return Bands(dict(zip(RGB, (1, 2, 3), strict=True)), palette=palette)
    if chosen and not all(1 <= number <= dataset.count for number in chosen):
        raise InputError(f"{role} has {dataset.count} band(s); choose band numbers from 1 to {dataset.count}.")
    labels = dict(zip(dataset.indexes, names_from_labels([text or "" for text in dataset.descriptions]), strict=True))
    quality = tuple((name, number) for number, name in labels.items() if name in QUALITY)
    alpha = _alpha(dataset, labels, sample)
    spectral = [number for number, name in labels.items() if name not in (*QUALITY, UNUSED) and number != alpha]
    if not spectral:
        raise InputError(f"{role} holds only quality or mask bands; choose the imagery itself.")
    found, guessed = _names(dataset, spectral, [labels[number] for number in spectral])
    names = dict(zip(spectral, found, strict=True))
    numbers = _chosen(chosen, names) if chosen else _ordered(list(names.items()))
    first = next(iter(numbers.values()))
    named_radar = names.get(first) in RADAR
    maybe_radar = guessed and len(spectral) <= 2 and dataset.dtypes[first - 1].startswith("float")
    linear, decibels = _radar_units(sample(first), named_radar) if named_radar or maybe_radar else (False, False)
    return Bands(numbers, alpha, quality, linear_radar=linear, decibels=decibels, guessed=guessed and not chosen)


def _alpha(dataset: DatasetReader, labels: dict[int, str | None], sample: Sampler) -> int | None:
    """Tags are not to be trusted: GDAL calls any fourth 8-bit band alpha. A true one is mostly at its highest value."""
    tagged = [number for number in dataset.indexes if dataset.colorinterp[number - 1] == ColorInterp.alpha]
    number = tagged[-1] if tagged else dataset.count
    if labels[number] or dataset.count == 1 or not (tagged or dataset.count in (2, 4, 5)):
        return None
    values = sample(number)
    opaque = np.mean(values == values.max()) > 0.5 if values.size else bool(tagged)
    return number if opaque else None


def _names(dataset: DatasetReader, numbers: list[int], labelled: list[str | None]) -> tuple[list[str | None], bool]:
    """Names from the best evidence that the file has, and whether they are only a guess."""
    measured = names_from_wavelengths([_wavelength(dataset, number) for number in numbers])
    colours = [dataset.colorinterp[number - 1].name for number in numbers]
    tagged = [colour if colour in (*RGB, "nir") else None for colour in colours]
    if len(numbers) == 1 and labelled[0] not in RADAR:
        return [GRAY], True
    for names in (labelled, measured):
        if sum(name is not None for name in names) >= min(len(numbers), 2):
            return names, False
    if set(RGB) <= set(tagged):
        return ([name or "nir" for name in tagged] if len(numbers) == 4 else tagged), False
    return names_from_count(len(numbers)), True


def _wavelength(dataset: DatasetReader, number: int) -> float | None:
    tags = {key.lower(): text for space in (None, "IMAGERY") for key, text in dataset.tags(number, ns=space).items()}
    text = tags.get("central_wavelength_um") or tags.get("wavelength") or tags.get("central_wavelength") or ""
    try:
        length = float(text)
    except ValueError:
        return None
    return length / 1000 if length > 100 else length


def _ordered(named: list[tuple[int, str | None]]) -> dict[str, int]:
    """Known bands in their fixed order, then the others as they come, named by their place."""
    known = {name: number for number, name in reversed(named) if name is not None}
    numbers = {name: known[name] for name in ORDER if name in known}
    for number, name in named:
        if name is None or known[name] != number:
            numbers[f"band {len(numbers) + 1}"] = number
    return numbers


def _chosen(chosen: Sequence[int], names: dict[int, str | None]) -> dict[str, int]:
    own = [names.get(number) for number in chosen]
    if all(name in RADAR for name in own) or len(set(chosen)) == 2 == len(chosen):
        return _ordered(list(dict(zip(chosen, own, strict=True)).items()))
    if len(set(chosen)) == 1:
        return {GRAY: chosen[0]}
    rest = [name if name not in RGB else None for name in own[3:]]
    if rest == [None]:
        rest = ["nir"]
    return _ordered(list(zip(chosen, [*RGB, *rest], strict=True)))


def _radar_units(values: NDArray[Any], radar: bool) -> tuple[bool, bool]:
    """Whether values look like linear backscatter, which spans orders of magnitude, and whether like decibels."""
    if not values.size:
        return False, False
    low, middle, high = np.percentile(values, (2, 50, 98))
    wide = high > 2 * low if radar else (high > 20 * low > 0 and high > 3 * middle)
    return bool(middle > 0 and wide), bool(middle < 0)


def shared_bands(before: Bands, after: Bands) -> tuple[Bands, Bands, list[str]]:
    """Both dates cut down to the bands that they share, and notes on what was assumed or left out."""
    if not before.numbers.keys() & after.numbers.keys():
        before, after = _adapted(before, after), _adapted(after, before)
    if not all(bands.linear_radar or bands.decibels or bands.names[0] in RADAR for bands in (before, after)):
        # One date alone is no proof of radar: the infrared band of a flood is as skewed.
        before, after = replace(before, linear_radar=False), replace(after, linear_radar=False)
    common = [name for name in after.names if name in before.names]
    if not common:
        raise InputError(
            f"The dates have no band in common (BEFORE has {', '.join(before.names)}; AFTER has "
            f"{', '.join(after.names)}); choose like images, or match bands with --before-bands and --after-bands."
        )
    if len(common) > MOST_BANDS:
        raise InputError(f"The dates have {len(common)} bands and the limit is {MOST_BANDS}; choose some with --bands.")
    notes, kept = [], []
    for role, bands in (("BEFORE", before), ("AFTER", after)):
        used = bands if bands.averaged else replace(bands, numbers={name: bands.numbers[name] for name in common})
        if bands.guessed and len(bands.numbers) >= len(RGB):
            remedy = "Choose others with --bands, or in the layer's symbology."
            notes.append(f"{role} does not say what its bands are; they were taken as {used}. {remedy}")
        if bands.averaged:
            notes.append(f"{role} was turned to gray, because the other date has one band.")
        if unmatched := [name for name in bands.names if name not in common]:
            notes.append(f"Left out of {role}, because the other date lacks them: {', '.join(unmatched)}.")
        kept.append(used)
    return kept[0], kept[1], notes


def _adapted(bands: Bands, other: Bands) -> Bands:
    """Colour against gray becomes gray; unnamed bands take the names of as many named ones."""
    if other.names == (GRAY,) and set(RGB) <= bands.numbers.keys():
        return replace(bands, numbers={name: bands.numbers[name] for name in RGB}, averaged=True)
    if bands.guessed and not other.guessed and len(bands.numbers) == len(other.numbers) < len(RGB):
        return replace(bands, numbers=dict(zip(other.numbers, bands.numbers.values(), strict=True)))
    return bands
