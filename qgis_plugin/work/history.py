"""Undo and redo."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from .geopackage import Database, Row, Table
from .store import Work


class Edit:
    """One step of the user's. It writes through to the database and remembers enough to be reversed."""

    def __init__(self, database: Database) -> None:
        self.database = database
        self.rows = database.rows
        self.log: list[tuple[Table, Row, bool]] = []  # True for a row added, False for one removed

    def add(self, table: Table, row: Row) -> Row:
        stored = self.database.put(table, row)
        self.log.append((table, stored, True))
        return stored

    def remove(self, table: Table, *rows: Row) -> None:
        for row in rows:
            self.database.delete(table, row)
            self.log.append((table, row, False))

    def replace(self, table: Table, old: Row, new: Row) -> None:
        self.remove(table, old)
        self.add(table, new)


class History:
    def __init__(self, work: Work) -> None:
        self._work = work
        self._done: list[Edit] = []
        self._undone: list[Edit] = []

    @property
    def can_undo(self) -> bool:
        return bool(self._done)

    @property
    def can_redo(self) -> bool:
        return bool(self._undone)

    @contextmanager
    def step(self) -> Iterator[Edit]:
        with self._work.writing() as database:
            edit = Edit(database)
            yield edit
        if edit.log:
            self._done.append(edit)
            self._undone.clear()

    def undo(self) -> Edit | None:
        return self._reverse(self._done, self._undone)

    def redo(self) -> Edit | None:
        return self._reverse(self._undone, self._done)

    def forget_redo(self) -> None:
        """After a run: an undone verdict may concern a polygon that has since been replaced."""
        self._undone.clear()

    def forget(self) -> None:
        """After a hand edit, which stepping back would overwrite."""
        self._done.clear()
        self._undone.clear()

    def _reverse(self, source: list[Edit], target: list[Edit]) -> Edit | None:
        if not source:
            return None
        with self._work.writing() as database:
            reverse = Edit(database)
            for table, row, added in reversed(source[-1].log):
                (reverse.remove if added else reverse.add)(table, row)
        source.pop()
        target.append(reverse)
        return reverse
