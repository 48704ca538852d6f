"""The user's land-cover classes, and the pair of them that a change goes from and to."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from qgis.core import QgsGeometry

from ..backend.errors import InputError
from .geopackage import Database, Row
from .history import Edit
from .schema import CHANGES, CLASSES, CLICKS
from .spelling import class_key, spelled

MOST_CLASSES, LONGEST_NAME = 32, 254  # the backend's limits; the second is in bytes

Renaming = Mapping[str, "str | None"]


class Transition(NamedTuple):
    class_from: str | None = None
    class_to: str | None = None

    @classmethod
    def of(cls, row: Row) -> Transition:
        return cls(*map(row.values.get, cls._fields))

    def onto(self, row: Row) -> Row:
        return row.having(**self._asdict())

    def renamed(self, names: Renaming) -> Transition:
        return Transition(*(name if name is None else names.get(name, name) for name in self))


NO_CLASSES = Transition()


def class_names(database: Database) -> list[str]:
    return sorted({row.values["name"] for row in database.rows(CLASSES, "name IS NOT NULL")}, key=class_key)


def transitions(database: Database) -> list[Transition]:
    """Those that the polygons have."""
    return [Transition(*names) for names in database.query("SELECT DISTINCT class_from, class_to FROM changes")]


def present_names(database: Database) -> dict[str, str | None]:
    """From what the last run's probabilities call each class to what it is called now."""
    return {row.values["known_as"]: row.values["name"] for row in database.rows(CLASSES)}


def add_classes(edit: Edit, texts: Iterable[str | None]) -> Renaming:
    """List those that are new, and return the name of each text's class."""
    names: dict[str, str | None] = {}
    for text in dict.fromkeys(texts):  # one by one, so that a field of identifiers is refused at once
        names |= _list(edit, [text])
        _check(class_names(edit.database))
    return names


def rename_class(edit: Edit, old: str, text: str) -> str | None:
    """Returns the new name. Another class's merges the two; an empty one removes the class from all that had it."""
    new = spelled(text, (name for name in class_names(edit.database) if name != old))
    _rename(edit, old, new)
    _check([new] if new else [])
    return new


def adopt_classes(database: Database, new_model: bool) -> None:
    """List the classes that a result or a hand edit has given to polygons, each in its one spelling."""
    edit = Edit(database)
    if new_model:
        names = class_names(database)
        database.query("DELETE FROM classes")
        _list(edit, names)
    for text, name in _list(edit, (text for transition in transitions(database) for text in transition)).items():
        if text != name:
            _rename(edit, text, name)


def _list(edit: Edit, texts: Iterable[str | None]) -> Renaming:
    present, names = present_names(edit.database), {}
    for text in dict.fromkeys(text for text in texts if text is not None):
        names[text] = name = spelled(text, filter(None, present.values()))
        if name and name not in present.values():
            known_as = name
            while spelled(known_as, present) in present:  # the last run's name for a class that was since renamed
                known_as += "+"
            present[known_as] = name
            edit.add(CLASSES, Row(QgsGeometry(), {"name": name, "known_as": known_as}))
    return names


def _rename(edit: Edit, old: str, new: str | None) -> None:
    for row in edit.rows(CLASSES):
        if row.values["name"] == old:
            edit.replace(CLASSES, row, row.having(name=new))
    for table in (CLICKS, CHANGES):
        for row in edit.rows(table, "class_from IS NOT NULL OR class_to IS NOT NULL"):
            if old in (transition := Transition.of(row)):
                edit.replace(table, row, transition.renamed({old: new}).onto(row))


def _check(names: list[str]) -> None:
    if len(names) > MOST_CLASSES:
        raise InputError(f"That would make more than {MOST_CLASSES} classes; merge or remove some first.")
    if any(len(name.encode()) > LONGEST_NAME for name in names):
        raise InputError(f"A class's name may have at most {LONGEST_NAME} bytes; shorten it.")
