"""The backend's rule for the names of classes: those that differ only in case, spaces or Unicode form are one."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable

_EMPTY = ("", "null", "<null>", "nan", "na", "n/a", "#n/a")
_WHOLE_NUMBER = re.compile(r"(\d+)[.,]0+")


def class_key(name: str) -> str:
    visible = "".join(letter for letter in name if unicodedata.category(letter) != "Cf")
    return " ".join(unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", visible).casefold()).split())


def spelled(text: str, known: Iterable[str] = ()) -> str | None:
    """As one of the `known` classes is spelt, or else tidied. None for a text that stands for no value."""
    letters = (" " if unicodedata.category(letter) == "Cc" else letter for letter in unicodedata.normalize("NFC", text))
    name = " ".join("".join(letters).split())
    if number := _WHOLE_NUMBER.fullmatch(name):
        name = number[1]
    key = class_key(name)
    return None if key in _EMPTY else next((other for other in known if class_key(other) == key), name)
