"""API keys. Only a key's SHA-256 is stored: the keys that we make are random, so they need no slow hash."""

import secrets
from dataclasses import dataclass
from datetime import datetime
from hashlib import sha256

import sqlalchemy as sa
from sqlalchemy import Connection

from app.core import clock
from app.core.roles import Caller, Role
from app.errors import Conflict, NotFound
from app.storage import pointers
from app.storage.database import Int64, lock_administration, metadata
from app.storage.records import record_event

POINTER = "keys"

keys = sa.Table(
    "api_keys",
    metadata,
    sa.Column("id", sa.Text, primary_key=True),
    sa.Column("name", sa.Text, nullable=False),
    sa.Column("role", sa.Text, nullable=False),
    sa.Column("hash", sa.LargeBinary, nullable=False, unique=True),
    sa.Column("created_at", Int64, nullable=False),
    sa.Column("created_by", sa.Text, nullable=False),
    sa.Column("revoked_at", Int64),
)


@dataclass(frozen=True)
class KeySummary:
    id: str
    name: str
    role: Role
    created_at: datetime
    created_by: str
    revoked_at: datetime | None


@dataclass(frozen=True)
class NewKey:
    id: str
    name: str
    role: Role
    key: str


def hash_of(key: bytes) -> bytes:
    return sha256(key).digest()


def create(connection: Connection, name: str, role: Role, actor: str, key: str | None = None) -> NewKey:
    new = NewKey(secrets.token_hex(4), name, role, key or f"ps_{secrets.token_urlsafe(32)}")
    _changed(connection, actor, "key.created", key_id=new.id, name=name, role=role)
    row = {"id": new.id, "name": name, "role": role, "created_at": clock.now(), "created_by": actor}
    connection.execute(keys.insert().values(**row, hash=hash_of(new.key.encode())))
    return new


def revoke(connection: Connection, key_id: str, actor: str) -> None:
    lock_administration(connection)
    if not any(key.id == key_id for key in summaries(connection)):
        raise NotFound("No key has that id.")
    live = {caller.key_id: caller.role for caller in callers(connection).values()}
    if key_id not in live:
        return
    if live.pop(key_id) == "admin" and "admin" not in live.values():
        raise Conflict("This is the last admin key: create another one first.")
    connection.execute(keys.update().where(keys.c.id == key_id).values(revoked_at=clock.now()))
    _changed(connection, actor, "key.revoked", key_id=key_id)


def is_known(connection: Connection, key: str) -> bool:
    """True of a revoked key too."""
    return connection.scalar(sa.select(keys.c.id).where(keys.c.hash == hash_of(key.encode()))) is not None


def callers(connection: Connection) -> dict[bytes, Caller]:
    """Who holds each key that is in force, by the key's hash."""
    rows = connection.execute(sa.select(keys).where(keys.c.revoked_at.is_(None)))
    return {row.hash: Caller(row.id, row.name, row.role) for row in rows}


def summaries(connection: Connection) -> list[KeySummary]:
    return [
        KeySummary(
            row.id,
            row.name,
            row.role,
            clock.to_datetime(row.created_at),
            row.created_by,
            row.revoked_at and clock.to_datetime(row.revoked_at),
        )
        for row in connection.execute(sa.select(keys).order_by(keys.c.created_at))
    ]


def _changed(connection: Connection, actor: str, action: str, **details: str) -> None:
    record_event(connection, actor, action, **details)
    pointers.point(connection, POINTER, pointers.read(connection, POINTER) + 1)
