"""Undo and redo."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ..backend.errors import InputError
from .geopackage import Database, Row, Table
from .schema import CHANGES, CLASSES, UNREVIEWED
from .store import Work

Cancelled = Callable[[], bool]


class Edit:
    """One step of the user's. It writes through to the database and remembers enough to be reversed."""

    def __init__(self, database: Database, cancelled: Cancelled = bool) -> None:
        self.database = database
        self.rows = database.rows
        self.log: list[tuple[Table, Row, bool]] = []  # True for a row added, False for one removed
        self._cancelled = cancelled

    @property
    def tables(self) -> list[Table]:
        return list({table.name: table for table, *_ in self.log}.values())

    @property
    def outlasts_a_result(self) -> bool:
        """Whether it can be reversed once a result has replaced the unreviewed polygons, and with them the classes."""
        reviewed = {
            row.fid: added and row.values["status"] != UNREVIEWED for table, row, added in self.log if table is CHANGES
        }
        return CLASSES not in self.tables and all(reviewed.values())

    def add(self, table: Table, row: Row) -> Row:
        return self._note(table, self.database.put(table, row), True)

    def remove(self, table: Table, *rows: Row) -> None:
        for row in rows:
            self.database.delete(table, row)
            self._note(table, row, False)

    def replace(self, table: Table, old: Row, new: Row) -> None:
        self.remove(table, old)
        self.add(table, new)

    def _note(self, table: Table, row: Row, added: bool) -> Row:
        if self._cancelled():
            raise InputError("That was cancelled, and nothing was changed.")
        self.log.append((table, row, added))
        return row


class History:
    """`done` and `undone` end with the step that would be reversed next."""

    def __init__(self, work: Work) -> None:
        self._work = work
        self.done: list[Edit] = []
        self.undone: list[Edit] = []

    @contextmanager
    def step(self, cancelled: Cancelled = bool) -> Iterator[Edit]:
        with self._work.writing() as database:
            edit = Edit(database, cancelled)
            yield edit
        if edit.log:
            self.done.append(edit)
            self.undone.clear()

    def undo(self, cancelled: Cancelled = bool) -> Edit:
        return self._reverse(self.done, self.undone, cancelled)

    def redo(self, cancelled: Cancelled = bool) -> Edit:
        return self._reverse(self.undone, self.done, cancelled)

    def forget_replaced(self) -> None:
        """After a result: no step may bring back a polygon that it has replaced."""
        last = max((number for number, edit in enumerate(self.done, 1) if not edit.outlasts_a_result), default=0)
        del self.done[:last]
        self.undone.clear()

    def forget(self) -> None:
        """After a hand edit, which stepping back would overwrite."""
        self.done.clear()
        self.undone.clear()

    def _reverse(self, source: list[Edit], target: list[Edit], cancelled: Cancelled) -> Edit:
        with self._work.writing() as database:
            reverse = Edit(database, cancelled)
            for table, row, added in reversed(source[-1].log if source else []):
                (reverse.remove if added else reverse.add)(table, row)
        if source:
            source.pop()
            target.append(reverse)
        return reverse
