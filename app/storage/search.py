"""Finds records a page at a time. Every search walks an index in order, and stops at the page's end."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection

from app.storage.records import CLOSED, SELECT_RECORDS, WAITING, Kind, Record, fetch, records, unindexed

Condition = sa.ColumnElement[bool]
ANSWERS: tuple[Kind, ...] = ("fraud", "delivery")


class Place(NamedTuple):
    """Where a record stands in time. The id parts records of the same microsecond."""

    at: int
    id: int


@dataclass(frozen=True)
class Page:
    records: list[Record]
    # The last record's place, if more follow.
    next: Place | None


@dataclass(frozen=True)
class Search:
    kinds: tuple[Kind, ...] = ANSWERS
    order_id: str | None = None
    customer_id: str | None = None
    # For events, the action.
    decision: str | None = None
    since: int = 0
    until: int = 2**63 - 1


def by_id(connection: Connection, record_id: int) -> Record | None:
    return next(iter(fetch(connection, records.c.id == record_id)), None)


def find(
    connection: Connection, search: Search, limit: int, after: Place | None = None, oldest_first: bool = False
) -> Page:
    return read_page(connection, _walks(search), limit, after, oldest_first, search.since, search.until)


def read_page(
    connection: Connection,
    walks: Sequence[Condition],
    limit: int,
    after: Place | None,
    oldest_first: bool,
    since: int = Search.since,
    until: int = Search.until,
) -> Page:
    """Merges one walk along an index for each condition. No record may meet two of them."""
    at, record_id = records.c.at, records.c.id
    query = SELECT_RECORDS.order_by(*((at, record_id) if oldest_first else (at.desc(), record_id.desc())))
    # The place narrows the period itself, since SQLite seeks by only one bound on each side.
    if after and oldest_first:
        since, query = max(since, after.at), query.where((at > after.at) | (record_id > after.id))
    elif after:
        until, query = min(until, after.at + 1), query.where((at < after.at) | (record_id < after.id))
    query = query.where(at >= since, at < until).limit(limit + 1)
    found = [Record(*row) for walk in walks for row in connection.execute(query.where(walk))]
    found.sort(key=_place, reverse=not oldest_first)
    return Page(found[:limit], _place(found[limit - 1]) if len(found) > limit else None)


def _place(record: Record) -> Place:
    return Place(record.at, record.id)


def _walks(search: Search) -> list[Condition]:
    asked = {"order_id": search.order_id, "customer_id": search.customer_id, "decision": search.decision}
    filters = [unindexed(records.c[name]) == value for name, value in asked.items() if value is not None]
    of_kind = unindexed(records.c.kind).in_(search.kinds)
    if search.order_id is not None:
        return [sa.and_(records.c.order_id == search.order_id, of_kind, *filters[1:])]
    if search.customer_id is not None:
        return [sa.and_(records.c.customer_id == search.customer_id, of_kind, *filters[1:])]
    if search.decision is None:
        return [records.c.kind == kind for kind in search.kinds]
    # Only a fraud decision can be flagged, and a prediction has no decision to match.
    closed = CLOSED & (records.c.decision == search.decision)
    flagged: dict[str, list[Condition]] = {"review": [WAITING, closed], "decline": [closed]}
    if "fraud" in search.kinds and search.decision in flagged:
        return flagged[search.decision]
    return [
        (records.c.kind == kind) & (records.c.decision == search.decision)
        for kind in search.kinds
        if kind != "delivery"
    ]
