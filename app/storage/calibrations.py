"""Every calibration that has been in force, so that an old promise can be recomputed."""

from dataclasses import dataclass
from typing import Any

import orjson
import sqlalchemy as sa
from sqlalchemy import Connection

from app.core import clock
from app.core.percentiles import Calibration
from app.core.stored import from_plain, to_plain
from app.errors import NotFound
from app.storage import pointers
from app.storage.database import Int64, lock_administration, metadata

POINTER = "calibration"
# In a record, the version that stands for the model's own calibration, from its training hold-out.
HOLD_OUT = pointers.NONE

versions = sa.Table(
    "calibrations",
    metadata,
    sa.Column("version", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("model_version", sa.Integer, nullable=False),
    sa.Column("created_at", Int64, nullable=False),
    sa.Column("content", sa.Text, nullable=False),
)

# One row: the last time that any replica set out to recalibrate.
last_looks = sa.Table(
    "calibration_looks",
    metadata,
    sa.Column("model_version", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("at", Int64, nullable=False),
    sa.Column("parcels", Int64, nullable=False),
)


@dataclass(frozen=True)
class CalibrationVersion:
    version: int
    model_version: int
    created_at: int
    # None where too few outcomes were left, and the hold-out came back into force.
    calibration: Calibration | None


@dataclass(frozen=True)
class Look:
    model_version: int
    at: int
    # How many parcels the window then held.
    parcels: int


def load(connection: Connection, version: int) -> CalibrationVersion | None:
    if version == HOLD_OUT:
        return None
    row = connection.execute(sa.select(versions).where(versions.c.version == version)).first()
    if row is None:
        raise NotFound("The calibration has no such version.")
    calibration = from_plain(_with_tuples(orjson.loads(row.content)))
    return CalibrationVersion(row.version, row.model_version, row.created_at, calibration)


def add(connection: Connection, model_version: int, calibration: Calibration | None) -> int:
    """Put a calibration in force."""
    lock_administration(connection)
    version = pointers.read(connection, POINTER) + 1
    row = {"version": version, "model_version": model_version, "created_at": clock.now()}
    connection.execute(versions.insert().values(**row, content=orjson.dumps(to_plain(calibration)).decode()))
    pointers.point(connection, POINTER, version)
    return version


def last_look(connection: Connection) -> Look | None:
    row = connection.execute(sa.select(last_looks)).first()
    return Look(*row) if row else None


def claim(connection: Connection, after: Look | None, look: Look) -> bool:
    """Of the replicas that saw `after` as the last look, only the first gets the next."""
    lock_administration(connection)
    return last_look(connection) == after and note_look(connection, look)


def note_look(connection: Connection, look: Look) -> bool:
    """False if a later look has begun, whose result should stand instead."""
    lock_administration(connection)
    if (last := last_look(connection)) and last.at > look.at:
        return False
    connection.execute(last_looks.delete())
    connection.execute(last_looks.insert().values(vars(look)))
    return True


def _with_tuples(value: Any) -> Any:
    """JSON has only lists, where a stored dataclass has tuples."""
    if isinstance(value, dict):
        return {name: _with_tuples(item) for name, item in value.items()}
    return tuple(map(_with_tuples, value)) if isinstance(value, list) else value
