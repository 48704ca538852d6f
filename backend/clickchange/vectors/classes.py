"""The names of land cover classes. Names that differ only in case, spaces or Unicode form are one class."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

import pandas as pd

from clickchange_training.errors import InputError

CLASS_FIELDS = ("class_from", "class_to")
MOST_CLASSES = 32
NUMBERED = tuple(str(code) for code in range(1, MOST_CLASSES + 1))  # what codes are called that nobody has named
LONGEST_NAME = 254  # bytes, which a Shapefile's text field holds

Transition = tuple[str | None, str | None]  # the class before and after, where known
UNCLASSED: Transition = (None, None)

_EMPTY = ("", "null", "<null>", "nan", "na", "n/a", "#n/a")  # as programs export a missing value
_WHOLE_NUMBER = re.compile(r"(\d+)[.,]0+")


def class_name(value: object) -> str | None:
    """A field's value as tidy text; None if it is empty. Whole numbers lose the decimals that a table gave them."""
    text = "" if pd.isna(value) is True else unicodedata.normalize("NFC", str(value))
    name = " ".join("".join(" " if unicodedata.category(letter) == "Cc" else letter for letter in text).split())
    if number := _WHOLE_NUMBER.fullmatch(name):
        return number[1]
    return None if class_key(name) in _EMPTY else name


def class_key(name: str) -> str:
    """Equal for all spellings of one class."""
    visible = "".join(letter for letter in name if unicodedata.category(letter) != "Cf")
    return " ".join(unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", visible).casefold()).split())


def one_spelling(pairs: Iterable[Sequence[object]], known: Iterable[str] = ()) -> list[Transition]:
    """Values of `class_from` and `class_to`, each class spelt as in `known`, or else as it is most often."""
    texts = [tuple(None if pd.isna(value) is True else str(value) for value in pair) for pair in pairs]
    names = {text: class_name(text) for text in {text for pair in texts for text in pair}}
    counts = Counter(name for pair in texts for text in pair if (name := names[text]))
    rising = sorted(counts, key=lambda name: (counts[name], name))
    chosen = {class_key(name): name for name in (*rising, *known)}
    spelt = {text: name and chosen[class_key(name)] for text, name in names.items()}
    return [(spelt[earlier], spelt[later]) for earlier, later in texts]


def classes_in(transitions: Iterable[Transition], origin: object) -> list[str]:
    """The classes, sorted. More or longer ones than a model and a result can hold are refused."""
    names = sorted({name for transition in transitions for name in transition if name})
    if len(names) > MOST_CLASSES:
        raise InputError(f"{origin} names {len(names):,} classes and the limit is {MOST_CLASSES}; merge some of them.")
    for name in names:
        if len(name.encode()) > LONGEST_NAME:
            raise InputError(f"{origin} names a class of over {LONGEST_NAME} bytes, {name[:30]!r}...; shorten it.")
    return names


def coded_classes(given: Sequence[str]) -> list[str]:
    """The names that --classes gives the codes from 1. Codes with one name are one class."""
    transitions = one_spelling((name, None) for name in given)
    names = [name for name, _ in transitions if name]
    if len(names) < len(given):
        raise InputError("--classes has an empty name; name every code from 1, as in water,vegetation.")
    classes_in(transitions, "--classes")
    return names


def completed(own: Transition, other: Transition) -> Transition:
    """`own`, with the classes of `other` where it has none."""
    return own[0] or other[0], own[1] or other[1]


def contradict(one: Transition, other: Transition) -> bool:
    """Whether they name different classes for one date."""
    return completed(one, other) != completed(other, one)
