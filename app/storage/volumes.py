"""What monitoring reads from the record: counts over spans of time, and the latest inputs."""

from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection

from app.storage.records import CLOSED, WAITING, records


class Volume(NamedTuple):
    approve: int
    review: int
    decline: int
    deliveries: int


class Inputs(NamedTuple):
    at: int
    model_version: int
    request: str | None
    derived: str | None


def _count(*conditions: sa.ColumnElement[bool]) -> sa.ScalarSelect[int]:
    within = (records.c.at >= sa.bindparam("since"), records.c.at < sa.bindparam("until"))
    return sa.select(sa.func.count()).where(*conditions, *within).scalar_subquery()


# Each count is read from an index alone.
_VOLUME = sa.select(
    _count(records.c.kind == "fraud"),
    _count(WAITING) + _count(CLOSED, records.c.decision == "review"),
    _count(CLOSED, records.c.decision == "decline"),
    _count(records.c.kind == "delivery"),
)


def volume(connection: Connection, since: int, until: int) -> Volume:
    scored, reviewed, declined, deliveries = connection.execute(
        _VOLUME, {"since": since, "until": until}
    ).one()
    return Volume(scored - reviewed - declined, reviewed, declined, deliveries)


def latest_inputs(connection: Connection, kind: str, count: int) -> list[Inputs]:
    """Newest first."""
    query = sa.select(*records.c[Inputs._fields]).where(records.c.kind == kind).order_by(records.c.at.desc())
    return [Inputs(*row) for row in connection.execute(query.limit(count))]
