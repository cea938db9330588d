"""Appends decisions to one writer's chain, a transaction at a time, and spots retries."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, islice
from operator import attrgetter
from typing import Any

import orjson
import sqlalchemy as sa
from msgspec import Struct, structs
from sqlalchemy import Connection

from app.core import clock
from app.storage.database import Database, lock, lock_administration, placeholders, run
from app.storage.records import COLUMNS, GENESIS, POSITION_BITS, Record, chains, digest_of, hash_of

RETRY_WINDOW = clock.DAY
_SALT_BYTES = 16
# Both databases bind at most about 32,000 values in a statement.
_ROWS_A_STATEMENT = 500


@dataclass(slots=True)
class Group:
    """One transaction's work so far."""

    connection: Connection
    # Decided, and not yet inserted.
    fresh: list[Record] = field(default_factory=list)
    # Whatever its entries have worked out that later ones can use.
    shared: dict[object, Any] = field(default_factory=dict)


class Entry(Struct):
    """A decision on its way to the record."""

    record: Record
    # What makes the reply, without its ids, and later the reply's JSON. The record needs neither.
    reply: Callable[[], object] | bytes
    # For a decision that depends on earlier records: called inside the transaction, in order, with
    # `locks` held and the record's id set, to finish `record` and `reply`. A retry does not call it.
    finish: Callable[[Group, Entry], None] | None = None
    locks: Sequence[str] = ()
    # Set by the chain: the first answer, if this is a retry.
    first: Record | None = None

    def reply_json(self) -> bytes:
        if not isinstance(self.reply, bytes):
            self.reply = orjson.dumps(self.reply())
        return self.reply


class Chain:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._head: tuple[int, bytes] | None = None

    def append(self, entries: Sequence[Entry], before_commit: Callable[[], object] = lambda: None) -> None:
        """On return every entry is on the disk, or is marked as the retry of one that is."""
        # A failed commit may have reached the disk all the same, so the next one starts a new chain.
        head, self._head = self._head or self._open(), None

        def work(connection: Connection) -> tuple[int, bytes]:
            appended = _append(connection, entries, *head)
            before_commit()
            return appended

        self._head = self._database.write_often(work)

    def _open(self) -> tuple[int, bytes]:
        with self._database.write() as connection:
            lock_administration(connection)
            now = clock.now()
            # Numbers follow the clock, so that a restored backup does not hand out ids a second time.
            number = max(
                (connection.scalar(sa.func.max(chains.c.number)) or 0) + 1, now // (60 * clock.SECOND)
            )
            connection.execute(chains.insert().values(number=number, opened_at=now))
        return number << POSITION_BITS, GENESIS


def _append(
    connection: Connection, entries: Sequence[Entry], last_id: int, last_hash: bytes
) -> tuple[int, bytes]:
    order_ids = [entry.record.order_id for entry in entries if entry.record.order_id is not None]
    lock(connection, chain(order_ids, chain.from_iterable(entry.locks for entry in entries)))
    earlier = records_of_orders(connection, order_ids)
    salts = os.urandom(_SALT_BYTES * len(entries))
    fresh: list[Record] = []
    group = Group(connection, fresh)
    for entry in entries:
        record = entry.record
        if record.order_id is not None:
            history = earlier.setdefault((record.kind, record.order_id), [])
            if history:
                entry.first, record.previous_id = (
                    first_answer(history, orjson.loads(record.request or "null"), record.at),
                    history[-1].id,
                )
                if entry.first:
                    continue
            history.append(record)
        record.id = last_id = last_id + 1
        if entry.finish:
            entry.finish(group, entry)
        start = _SALT_BYTES * len(fresh)
        record.salt = salts[start : start + _SALT_BYTES]
        record.digest = digest_of(record)
        record.hash = last_hash = hash_of(record, last_hash)
        fresh.append(record)
    for start in range(0, len(fresh), _ROWS_A_STATEMENT):
        rows = fresh[start : start + _ROWS_A_STATEMENT]
        values = tuple(chain.from_iterable(map(structs.astuple, rows)))
        run(connection, _insert(connection.dialect.name, len(rows)), values)
    return last_id, last_hash


def first_answer(history: Sequence[Record], content: object, at: int) -> Record | None:
    """The record that already answered this same content, within the retry window."""
    recent = (record for record in history if record.request and at - record.at < RETRY_WINDOW)
    return next((record for record in recent if orjson.loads(record.request or "") == content), None)


def records_of_orders(
    connection: Connection, order_ids: Sequence[str]
) -> dict[tuple[str, str], list[Record]]:
    """Each order's records by kind and order id, oldest first."""
    found: dict[int, Record] = {}
    for start in range(0, len(order_ids), _ROWS_A_STATEMENT):
        some = tuple(order_ids[start : start + _ROWS_A_STATEMENT])
        rows = run(connection, _select(connection.dialect.name, len(some)), some)
        for row in rows:
            found[row[0]] = Record(*row)
    histories: dict[tuple[str, str], list[Record]] = {}
    for record in sorted(found.values(), key=attrgetter("at", "id")):
        histories.setdefault((record.kind, record.order_id or ""), []).append(record)
    return histories


# These two statements run for every commit, so they skip SQLAlchemy.


def _listed(marks: Iterator[str], count: int) -> str:
    return f"({','.join(islice(marks, count))})"


@lru_cache(_ROWS_A_STATEMENT)
def _insert(dialect: str, rows: int) -> str:
    marks = placeholders(dialect)
    values = ",".join(_listed(marks, len(COLUMNS)) for _ in range(rows))
    return f"INSERT INTO records ({','.join(COLUMNS)}) VALUES {values}"


@lru_cache(_ROWS_A_STATEMENT)
def _select(dialect: str, orders: int) -> str:
    marks = placeholders(dialect)
    return f"SELECT {','.join(COLUMNS)} FROM records WHERE order_id IN {_listed(marks, orders)}"
