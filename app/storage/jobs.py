"""The queue of training jobs. One runs at a time, in the order of asking, on the worker that took it in."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

import sqlalchemy as sa
from sqlalchemy import Connection

from app.core import clock
from app.errors import NotFound, Unavailable
from app.storage.database import Int64, lock_administration, metadata
from app.storage.records import record_event

MOST_QUEUED = 20
# A worker renews its jobs every second. One that is silent for this long has died.
SILENCE = 15 * clock.SECOND

Status = Literal["queued", "running", "succeeded", "failed"]

jobs = sa.Table(
    "jobs",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("model", sa.Text, nullable=False),
    sa.Column("status", sa.Text, nullable=False, index=True),
    sa.Column("step", sa.Text, nullable=False),
    sa.Column("progress", sa.Double, nullable=False),
    sa.Column("created_at", Int64, nullable=False),
    sa.Column("created_by", sa.Text, nullable=False),
    sa.Column("renewed_at", Int64, nullable=False),
    sa.Column("version", sa.Integer),
    sa.Column("activated", sa.Boolean),
    sa.Column("why", sa.Text),
    sa.Column("error", sa.Text),
)
_OPEN = jobs.c.status.in_(["queued", "running"])


@dataclass(frozen=True)
class Job:
    job_id: str
    model: str
    status: Status
    step: str
    progress: float
    created_at: datetime
    created_by: str
    version: int | None
    activated: bool | None
    why: str | None
    error: str | None
    report: dict[str, Any] | None = None


def check_room(connection: Connection) -> None:
    if len(open_ids(connection)) >= MOST_QUEUED:
        raise Unavailable(f"{MOST_QUEUED} training jobs are waiting already.")


def enqueue(connection: Connection, job_id: str, model: str, actor: str, options: dict[str, Any]) -> None:
    record_event(connection, actor, "training.requested", job_id=job_id, options=options)
    check_room(connection)
    now = clock.now()
    state = {"status": "queued", "step": "Waiting", "progress": 0.0, "created_at": now, "renewed_at": now}
    connection.execute(jobs.insert().values(id=job_id, model=model, created_by=actor, **state))


def open_ids(connection: Connection) -> list[str]:
    """The running job, if there is one, and then the queue."""
    query = sa.select(jobs.c.id).where(_OPEN).order_by(jobs.c.status.desc(), jobs.c.created_at, jobs.c.id)
    return list(connection.scalars(query))


def take_turn(connection: Connection, job_id: str) -> bool:
    lock_administration(connection)
    return open_ids(connection)[:1] == [job_id] and update(
        connection, job_id, status="running", step="Starting"
    )


def update(connection: Connection, job_id: str, **changes: object) -> bool:
    """Renews the job. False if it has ended, as when another worker gave it up for dead."""
    statement = jobs.update().where(jobs.c.id == job_id, _OPEN).values(renewed_at=clock.now(), **changes)
    return connection.execute(statement).rowcount == 1


def fail(connection: Connection, job_id: str, cause: str) -> None:
    lock_administration(connection)
    if update(connection, job_id, status="failed", step="Failed", error=cause, activated=False):
        record_event(connection, "service", "training.failed", job_id=job_id)


def abandoned_ids(connection: Connection) -> list[str]:
    return list(
        connection.scalars(sa.select(jobs.c.id).where(_OPEN, jobs.c.renewed_at < clock.now() - SILENCE))
    )


def get(connection: Connection, job_id: str) -> Job:
    row = connection.execute(sa.select(jobs).where(jobs.c.id == job_id)).first()
    if row is None:
        raise NotFound("No training job has that id.")
    return _job(row)


def newest(connection: Connection, limit: int) -> list[Job]:
    return [
        _job(row)
        for row in connection.execute(sa.select(jobs).order_by(jobs.c.created_at.desc()).limit(limit))
    ]


def _job(row: Any) -> Job:
    created_at = clock.to_datetime(row.created_at)
    progress = (row.status, row.step, row.progress)
    return Job(
        row.id,
        row.model,
        *progress,
        created_at,
        row.created_by,
        row.version,
        row.activated,
        row.why,
        row.error,
    )
