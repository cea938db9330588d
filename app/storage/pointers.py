"""Which version of each thing is in force. Workers poll this one small table to follow changes."""

import sqlalchemy as sa
from sqlalchemy import Connection

from app.storage.database import metadata

NONE = 0

pointers = sa.Table(
    "pointers",
    metadata,
    sa.Column("name", sa.Text, primary_key=True),
    sa.Column("version", sa.Integer, nullable=False),
)


def read_all(connection: Connection) -> dict[str, int]:
    return {name: version for name, version in connection.execute(sa.select(pointers))}  # noqa: C416


def read(connection: Connection, name: str) -> int:
    return connection.scalar(sa.select(pointers.c.version).where(pointers.c.name == name)) or NONE


def point(connection: Connection, name: str, version: int) -> None:
    """The caller holds the administration lock."""
    if not connection.execute(
        pointers.update().where(pointers.c.name == name).values(version=version)
    ).rowcount:
        connection.execute(pointers.insert().values(name=name, version=version))
