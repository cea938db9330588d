"""Every version of the shop's delivery calendar. The newest is in force."""

from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from app.core import clock
from app.errors import NotFound
from app.storage import pointers
from app.storage.database import Int64, lock_administration, metadata
from app.storage.records import record_event

POINTER = "calendar"

versions = sa.Table(
    "calendars",
    metadata,
    sa.Column("version", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("created_at", Int64, nullable=False),
    sa.Column("created_by", sa.Text, nullable=False),
    sa.Column("rules", sa.JSON, nullable=False),
    # The country's holidays as they were known then: a later release of the list must not change a promise.
    sa.Column("public_holidays", sa.JSON, nullable=False),
)


@dataclass(frozen=True)
class StoredCalendar:
    version: int
    created_at: int
    created_by: str
    rules: dict[str, Any]
    public_holidays: list[str]


def load(connection: Connection, version: int) -> StoredCalendar:
    row = connection.execute(sa.select(versions).where(versions.c.version == version)).first()
    if row is None:
        raise NotFound("The calendar has no such version.")
    return StoredCalendar(*row)


def add(connection: Connection, rules: dict[str, Any], public_holidays: list[str], actor: str) -> int:
    lock_administration(connection)
    version = pointers.read(connection, POINTER) + 1
    stored = StoredCalendar(version, clock.now(), actor, rules, public_holidays)
    connection.execute(versions.insert().values(vars(stored)))
    pointers.point(connection, POINTER, version)
    record_event(connection, actor, "calendar.changed", version=version, rules=rules)
    return version
