"""Blanks a customer's records, and deletes all else that is held of their orders."""

from collections.abc import Sequence
from dataclasses import dataclass

import orjson
import sqlalchemy as sa
from sqlalchemy import Connection

from app.core.policy import CUSTOMER, Entry, entries_of
from app.storage import outcomes, pointers, policies
from app.storage.database import lock, lock_administration
from app.storage.records import PERSONAL, public_id, record_event, records, unindexed

ERASED = "customer.erased"
# The first counts erasures. The second is its value when the files were last cleaned.
_MADE, _CLEANED = "erasures", "erasures_cleaned"

# Decisions wait while a transaction runs, so it takes few orders and few records.
ORDERS_A_TRANSACTION = 100
_RECORDS_A_TRANSACTION = 500


@dataclass(frozen=True)
class Blanked:
    records: int
    list_entries: int
    order_ids: frozenset[str]
    finished: bool


def blank_some(
    connection: Connection, customer_id: str | None, order_ids: Sequence[str], actor: str
) -> Blanked:
    """One step of erasing these orders whole, or else this customer. Repeat it until it has finished."""
    orders = order_ids or _some_orders_of(connection, customer_id)
    lock(connection, orders)
    lock_administration(connection)
    if order_ids:
        theirs: sa.ColumnElement[bool] = records.c.order_id.in_(orders)
    elif orders:
        owner = unindexed(records.c.customer_id)
        theirs = records.c.order_id.in_(orders) & (owner.is_(None) | (owner == customer_id))
    else:
        theirs = records.c.customer_id == customer_id
    # The records that name the customer go last: after a crash, they lead back to the others.
    query = sa.select(*records.c["id", "order_id", "request"]).where(theirs).limit(_RECORDS_A_TRANSACTION)
    found = connection.execute(query.order_by(records.c.customer_id.is_not(None)) if orders else query).all()

    record_ids = sorted(row.id for row in found)
    entries = {entry for row in found for entry in _entries(row.request)}
    unlisted = policies.erase_entries(connection, entries | set(entries_of(customer_id, None)), actor)
    outcomes.erase_outcomes(connection, orders)
    connection.execute(records.update().where(records.c.id.in_(record_ids)).values(dict.fromkeys(PERSONAL)))
    record_event(connection, actor, ERASED, records=list(map(public_id, record_ids)), list_entries=unlisted)
    pointers.point(connection, _MADE, pointers.read(connection, _MADE) + 1)

    more = theirs if order_ids else records.c.customer_id == customer_id
    finished = connection.scalar(sa.select(records.c.id).where(more).limit(1)) is None
    return Blanked(len(found), unlisted, frozenset(row.order_id for row in found if row.order_id), finished)


def uncleaned(connection: Connection) -> int | None:
    """The number of the latest erasure, if the files have not been cleaned since."""
    made = pointers.read(connection, _MADE)
    return made if made > pointers.read(connection, _CLEANED) else None


def note_cleaned(connection: Connection, erasure: int) -> None:
    lock_administration(connection)
    pointers.point(connection, _CLEANED, max(erasure, pointers.read(connection, _CLEANED)))


def _some_orders_of(connection: Connection, customer_id: str | None) -> list[str]:
    named = (records.c.customer_id == customer_id) & unindexed(records.c.order_id).is_not(None)
    return list(
        set(connection.scalars(sa.select(records.c.order_id).where(named).limit(ORDERS_A_TRANSACTION)))
    )


def _entries(request: str) -> list[Entry]:
    """What a request could be listed by."""
    order = orjson.loads(request)
    return entries_of(order.get(CUSTOMER), order.get("identifiers"))
