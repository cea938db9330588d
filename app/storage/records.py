"""The record: decisions, predictions and administrative events, in hash chains.

Each writer has a chain of its own, so that none waits for another. A record's id is its chain and
its position in that chain. Its hash covers the hash before it, its own facts, and a salted digest
of its personal fields: erasing those fields and the salt leaves the chain verifiable.
"""

import re
import struct
from collections.abc import Mapping
from hashlib import sha256
from typing import Any, Literal

import orjson
import sqlalchemy as sa
from msgspec import Struct
from sqlalchemy import Connection

from app.core import clock
from app.storage.database import Int64, index_where, lock_administration, metadata

Kind = Literal["fraud", "delivery", "event"]

POSITION_BITS = 36
EVENT_CHAIN = 0
GENESIS = bytes(32)

records = sa.Table(
    "records",
    metadata,
    sa.Column("id", Int64, primary_key=True, autoincrement=False),
    sa.Column("at", Int64, nullable=False),
    sa.Column("kind", sa.Text, nullable=False),
    sa.Column("model_version", sa.Integer, nullable=False),
    sa.Column("rule_version", sa.Integer, nullable=False),
    sa.Column("score", sa.Double, nullable=False),
    sa.Column("decision", sa.Text, nullable=False),
    sa.Column("facts", sa.Text, nullable=False),
    sa.Column("previous_id", Int64, nullable=False),
    sa.Column("order_id", sa.Text),
    sa.Column("customer_id", sa.Text),
    sa.Column("request", sa.Text),
    sa.Column("derived", sa.Text),
    sa.Column("salt", sa.LargeBinary),
    sa.Column("digest", sa.LargeBinary, nullable=False),
    sa.Column("hash", sa.LargeBinary, nullable=False),
    # Whether a held order has been dealt with. It follows the order's outcome, so no hash covers it.
    sa.Column("settled", sa.Boolean, nullable=False, server_default=sa.false()),
    sa.Index("records_by_time", "kind", "at"),
)

index_where("records_by_order", records.c.order_id.is_not(None), records.c.order_id)
index_where("records_by_customer", records.c.customer_id.is_not(None), records.c.customer_id, records.c.at)
# A flagged decision is in one of these two indexes. A query uses one only if it states the same condition.
_REVIEW, _DECLINE = sa.literal_column("'review'", sa.Text), sa.literal_column("'decline'", sa.Text)
WAITING = sa.and_(records.c.decision == _REVIEW, records.c.order_id.is_not(None), ~records.c.settled)
FLAGGED = records.c.decision.in_([_REVIEW, _DECLINE])
CLOSED = FLAGGED & ~WAITING
index_where("records_waiting", WAITING, records.c.at)
index_where("records_closed", CLOSED, records.c.decision, records.c.at)


def unindexed(column: sa.ColumnElement[str]) -> sa.ColumnElement[str]:
    """The same text, in a form that cannot tempt the planner away from a better index."""
    return column + ""


_later = records.alias("later")
# The order was sent again later, with changed content.
SUPERSEDED = sa.exists().where(
    _later.c.order_id == records.c.order_id,
    unindexed(_later.c.kind) == records.c.kind,
    sa.tuple_(_later.c.at, _later.c.id) > sa.tuple_(records.c.at, records.c.id),
)

chains = sa.Table(
    "chains",
    metadata,
    sa.Column("number", sa.Integer, primary_key=True, autoincrement=False),
    sa.Column("opened_at", Int64, nullable=False),
)


class Record(Struct, gc=False):
    """One row of `records`, in its columns' order. The chain fills in the ids, salt and hashes."""

    id: int
    at: int
    kind: Kind
    model_version: int
    # The version of the policy (fraud) or of the calibration (delivery).
    rule_version: int
    # The probability or the estimate.
    score: float
    # approve, review or decline; an event's action; or empty.
    decision: str
    # JSON that says nothing of a person, or empty.
    facts: str
    # The same order's latest earlier record, or 0.
    previous_id: int = 0
    # The personal fields, None once erased: the request as JSON, and the features derived for it.
    order_id: str | None = None
    customer_id: str | None = None
    request: str | None = None
    derived: str | None = None
    salt: bytes | None = None
    digest: bytes = b""
    hash: bytes = b""


COLUMNS = Record.__struct_fields__
PERSONAL = ("order_id", "customer_id", "request", "derived", "salt")
SELECT_RECORDS = sa.select(*records.c[COLUMNS])
_numbers = struct.Struct(">qqqqqd").pack


def record_of(order: Mapping[str, Any], at: int, kind: Kind, model_version: int, rule_version: int) -> Record:
    """An order's record, which still lacks its answer."""
    record = Record(0, at, kind, model_version, rule_version, 0.0, "", "")
    record.order_id, record.customer_id = order.get("order_id"), order.get("customer_id")
    record.request = orjson.dumps(order).decode()
    return record


def set_answer(record: Record, score: float, decision: str, facts: object, derived: object) -> None:
    record.score, record.decision, record.facts = score, decision, orjson.dumps(facts).decode()
    record.derived = orjson.dumps(derived).decode() if derived else None


def digest_of(record: Record) -> bytes:
    """The request holds the order's and the customer's id, so this covers them too."""
    return sha256((record.salt or b"") + f"{record.request or ''}\n{record.derived or ''}".encode()).digest()


def hash_of(record: Record, previous: bytes) -> bytes:
    score = record.score + 0.0  # This turns -0.0 into 0.0, which is how SQLite hands it back.
    numbers = _numbers(
        record.id, record.previous_id, record.at, record.model_version, record.rule_version, score
    )
    words = f"{record.kind}\n{record.decision}\n{record.facts}".encode()
    return sha256(previous + record.digest + numbers + words).digest()


def public_id(record_id: int) -> str:
    return f"{record_id:016x}"


def parse_id(text: str) -> int | None:
    return int(text, 16) if re.fullmatch(r"[0-7][0-9a-f]{15}", text) else None


def in_chain(number: int) -> sa.ColumnElement[bool]:
    return records.c.id.between(number << POSITION_BITS, ((number + 1) << POSITION_BITS) - 1)


def fetch(
    connection: Connection, *conditions: sa.ColumnElement[bool], most: int | None = None
) -> list[Record]:
    """The matching records, in the order of their ids."""
    query = SELECT_RECORDS.where(*conditions).order_by(records.c.id).limit(most)
    return [Record(*row) for row in connection.execute(query)]


def record_event(connection: Connection, actor: str, action: str, **details: Any) -> None:
    """Record who did what, in the transaction that does it. Never erased, so nothing personal goes in."""
    lock_administration(connection)
    newest = (
        sa.select(records.c.id, records.c.hash).where(in_chain(EVENT_CHAIN)).order_by(records.c.id.desc())
    )
    last_id, last_hash = connection.execute(newest.limit(1)).first() or (0, GENESIS)
    facts = orjson.dumps({"actor": actor, **details}).decode()
    event = Record(last_id + 1, clock.now(), "event", 0, 0, 0.0, action, facts)
    event.digest = digest_of(event)
    event.hash = hash_of(event, last_hash)
    connection.execute(records.insert().values({column: getattr(event, column) for column in COLUMNS}))
