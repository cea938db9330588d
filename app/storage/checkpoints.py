"""Where every chain ends. Kept outside the database, this shows later that nothing before it has changed."""

from collections.abc import Iterator
from datetime import datetime
from typing import Annotated, Literal

import sqlalchemy as sa
from pydantic import AwareDatetime, BaseModel, Field
from sqlalchemy import Connection

from app.core import clock
from app.errors import Conflict
from app.storage.records import POSITION_BITS, public_id, records


class Link(BaseModel, frozen=True):
    """One record of a chain. Its hash covers all that came before it."""

    id: Annotated[str, Field(pattern=r"^[0-7][0-9a-f]{15}$")]
    at: AwareDatetime
    hash: Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")]

    @property
    def record_id(self) -> int:
        return int(self.id, 16)

    @property
    def chain(self) -> int:
        return self.record_id >> POSITION_BITS


class Checkpoint(BaseModel, frozen=True):
    format: Literal[1]
    taken_at: datetime
    chains: list[Link] = Field(min_length=1, description="The last record of each chain.")


def take(connection: Connection) -> Checkpoint:
    ends = [link_of(connection, last_id) for last_id in last_ids(connection)]
    if not ends:
        raise Conflict("The database holds no record: no service has used it.")
    return Checkpoint(format=1, taken_at=clock.to_datetime(clock.now()), chains=ends[::-1])


def link_of(connection: Connection, record_id: int) -> Link:
    at, digest = connection.execute(
        sa.select(*records.c["at", "hash"]).where(records.c.id == record_id)
    ).one()
    return Link(id=public_id(record_id), at=clock.to_datetime(at), hash=digest.hex())


def last_ids(connection: Connection) -> Iterator[int]:
    """The id of each chain's last record, highest first: one seek for each chain."""
    highest = sa.select(sa.func.max(records.c.id))
    last = connection.scalar(highest)
    while last is not None:
        yield last
        last = connection.scalar(highest.where(records.c.id < last >> POSITION_BITS << POSITION_BITS))
