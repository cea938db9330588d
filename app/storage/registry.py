"""Every version of every model, as immutable bytes, and the order in which they were activated."""

from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256
from typing import Any

import sqlalchemy as sa
from sqlalchemy import Connection

from app.core import clock
from app.core.model import Model
from app.errors import Conflict, ModelFileError, NotFound
from app.storage import attempts, model_files, pointers
from app.storage.database import Int64, lock_administration, metadata
from app.storage.model_files import AnyModel
from app.storage.records import record_event

versions = sa.Table(
    "model_versions",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("version", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("created_at", Int64, nullable=False),
    sa.Column("created_by", sa.Text, nullable=False),
    sa.Column("demo", sa.Boolean, nullable=False),
    sa.Column("mode", sa.Text, nullable=False),
    sa.Column("rows", Int64, nullable=False),
    sa.Column("metrics", sa.JSON, nullable=False),
    # Of `content`, and of the file that it came from: they differ for a converted model.
    sa.Column("checksum", sa.Text, nullable=False),
    sa.Column("source_checksum", sa.Text, nullable=False),
    sa.Column("content", sa.LargeBinary, nullable=False),
)

# A stack for each model: activating pushes, and rolling back pops.
activations = sa.Table(
    "activations",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("depth", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("version", sa.Integer, nullable=False),
)

shadows = sa.Table(
    "shadows",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("since", Int64, nullable=False),
)


@dataclass(frozen=True)
class VersionSummary:
    version: int
    created_at: datetime
    created_by: str
    demo: bool
    mode: str
    rows: int
    metrics: Any
    checksum: str
    active: bool
    shadow: bool
    # A rollback would return to it.
    previous: bool


def active_pointer(name: str) -> str:
    return f"model:{name}"


def shadow_pointer(name: str) -> str:
    return f"shadow:{name}"


def checksum(content: bytes) -> str:
    return sha256(content).hexdigest()


def has_seen(connection: Connection, name: str, source: bytes) -> bool:
    same = (versions.c.name == name) & (versions.c.source_checksum == checksum(source))
    return connection.scalar(sa.select(versions.c.version).where(same).limit(1)) is not None


def add(
    connection: Connection, model: AnyModel, content: bytes, actor: str, source: bytes | None = None
) -> int:
    """Store `content`, the file of `model`, as a new version."""
    lock_administration(connection)
    newest = sa.select(sa.func.max(versions.c.version)).where(versions.c.name == model.name)
    version: int = (connection.scalar(newest) or 0) + 1
    about, content_checksum = model.provenance, checksum(content)
    connection.execute(
        versions.insert().values(
            name=model.name,
            version=version,
            created_at=clock.now(),
            created_by=actor,
            demo=about.demo,
            mode=about.mode,
            rows=about.rows,
            metrics=about.report.get("metrics", {}),
            checksum=content_checksum,
            source_checksum=checksum(source) if source else content_checksum,
            content=content,
        )
    )
    record_event(
        connection, actor, "model.added", model=model.name, version=version, checksum=content_checksum
    )
    return version


def content_of(connection: Connection, name: str, version: int) -> bytes:
    row = _one(connection, name, version, versions.c.content, versions.c.checksum)
    if checksum(row.content) != row.checksum:
        raise ModelFileError(f"Version {version} of {name} does not match its checksum.")
    return bytes(row.content)


def load(connection: Connection, name: str, version: int) -> AnyModel:
    return model_files.decode(content_of(connection, name, version), f"Version {version} of {name}")


def summaries(connection: Connection, name: str) -> list[VersionSummary]:
    """Newest first."""
    active = pointers.read(connection, active_pointer(name))
    shadow = pointers.read(connection, shadow_pointer(name))
    previous = _stack(connection, name)[-2:-1]
    listed = versions.c["version", "created_at", "created_by", "demo", "mode", "rows", "metrics", "checksum"]
    query = sa.select(*listed).where(versions.c.name == name).order_by(versions.c.version.desc())
    return [
        VersionSummary(
            **{**row._asdict(), "created_at": clock.to_datetime(row.created_at)},
            active=row.version == active,
            shadow=row.version == shadow,
            previous=row.version in previous,
        )
        for row in connection.execute(query)
    ]


def activate(connection: Connection, name: str, version: int, actor: str) -> None:
    lock_administration(connection)
    _one(connection, name, version, versions.c.version)
    stack = _stack(connection, name)
    if stack[-1:] != [version]:
        connection.execute(activations.insert().values(name=name, depth=len(stack), version=version))
        _put_in_force(connection, name, version, actor, "model.activated")


def roll_back(connection: Connection, name: str, actor: str) -> int:
    """Return to the version that was active before this one."""
    lock_administration(connection)
    stack = _stack(connection, name)
    if len(stack) < 2:
        raise Conflict(f"No version of {name} was active before this one.")
    connection.execute(
        activations.delete().where(activations.c.name == name, activations.c.depth == len(stack) - 1)
    )
    _put_in_force(connection, name, stack[-2], actor, "model.rolled_back")
    return stack[-2]


def set_shadow(connection: Connection, name: str, version: int, actor: str) -> None:
    """`pointers.NONE` ends the shadow run."""
    lock_administration(connection)
    if version == pointers.read(connection, shadow_pointer(name)):
        return
    connection.execute(shadows.delete().where(shadows.c.name == name))
    if version != pointers.NONE:
        _one(connection, name, version, versions.c.version)
        if version == pointers.read(connection, active_pointer(name)):
            raise Conflict(f"Version {version} of {name} is the active one.")
        connection.execute(shadows.insert().values(name=name, since=clock.now()))
    pointers.point(connection, shadow_pointer(name), version)
    index_for_counters(connection)
    record_event(connection, actor, "model.shadowed", model=name, version=version or None)


def shadow_since(connection: Connection, name: str) -> int | None:
    since: int | None = connection.scalar(sa.select(shadows.c.since).where(shadows.c.name == name))
    return since


def index_for_counters(connection: Connection) -> None:
    """Keep the record indexed by just the identifiers that the active and shadow models count by."""
    in_use = {pointers.read(connection, pointer("fraud")) for pointer in (active_pointer, shadow_pointer)}
    models = [load(connection, "fraud", version) for version in in_use - {pointers.NONE}]
    attempts.index_for(connection, [model for model in models if isinstance(model, Model)])


def _put_in_force(connection: Connection, name: str, version: int, actor: str, action: str) -> None:
    replaced = pointers.read(connection, active_pointer(name))
    pointers.point(connection, active_pointer(name), version)
    index_for_counters(connection)
    record_event(connection, actor, action, model=name, version=version, replaced=replaced or None)
    if version == pointers.read(connection, shadow_pointer(name)):
        set_shadow(connection, name, pointers.NONE, actor)


def _stack(connection: Connection, name: str) -> list[int]:
    query = sa.select(activations.c.version).where(activations.c.name == name).order_by(activations.c.depth)
    return list(connection.scalars(query))


def _one(connection: Connection, name: str, version: int, *columns: sa.Column[Any]) -> Any:
    row = connection.execute(
        sa.select(*columns).where(versions.c.name == name, versions.c.version == version)
    ).first()
    if row is None:
        raise NotFound(f"The {name} model has no such version.")
    return row
