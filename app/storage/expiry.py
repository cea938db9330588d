"""Deletes the beginning of each chain. An event first names the last record to go, so the rest verifies."""

from typing import Self

import orjson
import sqlalchemy as sa
from pydantic import AwareDatetime, BaseModel
from sqlalchemy import Connection

from app.core import clock
from app.storage.checkpoints import Link, last_ids, link_of
from app.storage.records import EVENT_CHAIN, POSITION_BITS, Record, in_chain, record_event, records
from app.storage.search import Search, find

EXPIRED = "records.expired"


class Expiry(BaseModel, frozen=True):
    before: AwareDatetime
    # For each chain that loses records, the last one that it loses.
    through: list[Link]

    @classmethod
    def of(cls, event: Record) -> Self:
        return cls.model_validate(orjson.loads(event.facts))


def latest_event(connection: Connection, since: int) -> Record | None:
    return next(iter(find(connection, Search(("event",), decision=EXPIRED, since=since), 1).records), None)


def plan(connection: Connection, before: int) -> Expiry:
    """A chain loses only its beginning, so a record goes once all before it are old enough too."""
    through = []
    for last_id in last_ids(connection):
        number = last_id >> POSITION_BITS
        if number == EVENT_CHAIN:
            continue
        ids = sa.select(records.c.id).where(in_chain(number)).order_by(records.c.id).limit(1)
        # Adding zero keeps the planner on the chain, and off the index by time.
        first_kept = connection.scalar(ids.where(records.c.at + 0 >= before))
        if first_kept != connection.scalar(ids):
            old = sa.select(sa.func.max(records.c.id)).where(records.c.id < (first_kept or last_id + 1))
            through.append(link_of(connection, connection.execute(old).scalar_one()))
    return Expiry(before=clock.to_datetime(before), through=through)


def announce(connection: Connection, expiry: Expiry) -> None:
    record_event(connection, "retention", EXPIRED, **expiry.model_dump())


def due(connection: Connection, expiry: Expiry, most: int) -> list[int]:
    """Some of the records that have yet to be deleted, from the beginning of one chain."""
    for link in expiry.through:
        left = records.c.id.between(link.chain << POSITION_BITS, link.record_id)
        if ids := list(
            connection.scalars(sa.select(records.c.id).where(left).order_by(records.c.id).limit(most))
        ):
            return ids
    return []


def delete(connection: Connection, ids: list[int]) -> None:
    connection.execute(records.delete().where(records.c.id.between(ids[0], ids[-1])))
