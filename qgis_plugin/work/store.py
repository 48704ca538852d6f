"""One work GeoPackage. Every change is a transaction, which outlasts a crash of QGIS once it has returned."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from qgis.core import QgsCoordinateReferenceSystem, QgsGeometry

from ..backend.errors import InputError
from .geopackage import Database, Row, Table, connect
from .schema import CLICKS, FACTS, FORMAT, TABLES, TRIGGERS


@dataclass(frozen=True)
class Counts:
    changed: int = 0
    unchanged: int = 0
    complete_areas: int = 0
    unreviewed: int = 0
    accepted: int = 0  # hand-edited polygons too
    rejected: int = 0
    suggestions: int = 0
    candidates: int = 0
    checks: int = 0
    answered_checks: int = 0
    changed_m2: float | None = None  # without the rejected

    @property
    def kept(self) -> int:
        return self.unreviewed + self.accepted

    @property
    def polygons(self) -> int:
        return self.kept + self.rejected

    @property
    def teaches(self) -> bool:
        """Whether there is an example of a change to learn from."""
        return self.changed + self.accepted > 0


class Work:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.folder = path.parent
        with connect(path) as database:
            version = read_facts(database).get("format") if database.has(FACTS) else None
            if version is None:
                raise InputError(f"{path} is not a ClickChange work file; move it away to start afresh.")
            if version > FORMAT:
                raise InputError(f"{path} was written by a newer ClickChange; update the plugin to open it.")
            self.crs = database.crs(CLICKS)
        with connect(path, "u") as database:
            database.query("PRAGMA journal_mode = WAL")  # the map can be drawn while a click is being saved

    @classmethod
    def create(cls, path: Path, crs: QgsCoordinateReferenceSystem, **facts: Any) -> Work:
        draft = path.with_name("draft.gpkg")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            draft.unlink(missing_ok=True)
            with connect(draft, "c") as database, database.transaction():
                for table in TABLES:
                    database.create(table, crs)
                for trigger in TRIGGERS:
                    database.query(trigger)
                write_facts(database, format=FORMAT, **facts)
            draft.replace(path)
        except OSError as error:
            raise InputError(f"{path.parent} can't be written ({error.strerror}); make room or allow it.") from error
        return cls(path)

    def reading(self) -> AbstractContextManager[Database]:
        return connect(self.path)

    @contextmanager
    def writing(self) -> Iterator[Database]:
        with connect(self.path, "u") as database:
            # Waiting for the disk would freeze QGIS at each click. A power cut can then lose the last steps, no more.
            database.query("PRAGMA synchronous = NORMAL")
            with database.transaction():
                database.query("INSERT INTO facts (name, value) VALUES ('writing', 'true')")
                yield database
                database.query("DELETE FROM facts WHERE name = 'writing'")

    def rows(self, table: Table, where: str | None = None, touching: QgsGeometry | None = None) -> list[Row]:
        with self.reading() as database:
            return database.rows(table, where, touching)

    def has_rows(self, table: Table) -> bool:
        with self.reading() as database:
            return bool(database.query(f"SELECT fid + 0 FROM {table.name} LIMIT 1"))  # nosec B608

    def facts(self) -> dict[str, Any]:
        with self.reading() as database:
            return read_facts(database)

    def record(self, **facts: Any) -> None:
        with self.writing() as database:
            write_facts(database, **facts)

    def counts(self) -> Counts:
        with self.reading() as database:
            *numbers, area = database.query(
                """SELECT
                (SELECT COUNT(*) FROM clicks WHERE change IS NOT 0), (SELECT COUNT(*) FROM clicks WHERE change = 0),
                (SELECT COUNT(*) FROM complete_areas),
                TOTAL(status = 'unreviewed'), TOTAL(status IN ('accepted', 'edited')), TOTAL(status = 'rejected'),
                (SELECT COUNT(*) FROM suggestions), (SELECT COUNT(*) FROM candidates),
                (SELECT COUNT(*) FROM spotcheck), (SELECT COUNT(answer) FROM spotcheck),
                SUM(CASE WHEN status != 'rejected' THEN area_m2 END)
                FROM changes"""
            )[0]
        return Counts(*map(int, numbers), changed_m2=area)  # type: ignore[misc]


def read_facts(database: Database) -> dict[str, Any]:
    """What the file records besides features: its format, its image pair and its last run."""
    return {name: json.loads(value) for name, value in database.query("SELECT name, value FROM facts ORDER BY fid")}


def write_facts(database: Database, **facts: Any) -> None:
    for name, value in facts.items():
        database.put(FACTS, Row(QgsGeometry(), {"name": name, "value": json.dumps(value)}))
    database.query("DELETE FROM facts WHERE fid NOT IN (SELECT MAX(fid) FROM facts GROUP BY name)")
