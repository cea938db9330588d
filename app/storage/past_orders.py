"""Recorded orders beside their outcomes: all of them for training, or a bounded sample for a backtest."""

import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import batched
from typing import Any, Literal, NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection

from app.storage.outcomes import REPORTED_FRAUD, history, order_outcomes
from app.storage.records import SUPERSEDED, records, unindexed

_ROWS_A_FETCH = 256
_STATEMENTS, _MOST_IDS_A_STATEMENT = 40, 2_000
_Query = sa.Select[*tuple[Any, ...]]

# Knuth's multiplicative hash of an id. Every nth id could fall in step with a shop's own rhythm.
_LOTS = 2**32
_LOT = records.c.id % 2**31 * sa.literal(2654435761, sa.BigInteger) % _LOTS


class PastOrder(NamedTuple):
    at: int
    model_version: int
    score: float
    decision: str
    order_id: str | None
    request: str
    derived: str | None
    fraud: bool | None
    cancelled: bool | None
    override: str | None
    shipped_at: int | None
    delivered_at: int | None
    # True if the order was sent again later, with changed content.
    superseded: bool


@dataclass(frozen=True)
class Period:
    kind: Literal["fraud", "delivery"]
    since: int = 0
    until: int = 2**63 - 1

    def holds(self, kind: sa.ColumnElement[Any] = records.c.kind) -> sa.ColumnElement[bool]:
        return sa.and_(kind == self.kind, records.c.at >= self.since, records.c.at < self.until)


def size(connection: Connection, period: Period, most: int | None = None) -> int:
    """How many records the period holds, counting no further than `most`."""
    within = sa.select(records.c.at).where(period.holds()).limit(most)
    return connection.scalar(sa.select(sa.func.count()).select_from(within.subquery())) or 0


def newest_outcome(connection: Connection) -> int | None:
    newest: int | None = connection.scalar(sa.func.max(history.c.id))
    return newest


def every(connection: Connection, period: Period) -> Iterator[PastOrder]:
    """Oldest first, without the erased."""
    return _read(connection, _joined(period.holds()).order_by(records.c.at, records.c.id))


def sample(
    connection: Connection, period: Period, frauds: int, others: int
) -> Iterator[tuple[PastOrder, float]]:
    """Each order's last attempt, with the number of orders that it stands for.

    Fraud is rare and matters most, so it is drawn apart. A period of at most `others` records is read whole.
    """
    weight = max(size(connection, period) / others, 1.0)
    if weight > 1:
        yield from _frauds(connection, period, frauds, weight)
        drawn = sa.select(records.c.id).where(period.holds(), round(_LOTS / weight) > _LOT)
        query = _joined(records.c.id.in_(drawn.correlate(None)), order_outcomes.c.fraud.is_not(True))
    else:
        query = _joined(period.holds())
    yield from ((order, weight) for order in _read(connection, query) if not order.superseded)


def _frauds(
    connection: Connection, period: Period, enough: int, most_weight: float
) -> Iterator[tuple[PastOrder, float]]:
    """Looks up the reported frauds in a shuffled order, until enough of them have lain in the period."""
    every_id = connection.scalars(sa.select(order_outcomes.c.order_id).where(REPORTED_FRAUD))
    reported = sorted(every_id, key=lambda order_id: zlib.crc32(order_id.encode()))
    query = _joined(records.c.order_id.in_(sa.bindparam("ids")), period.holds(unindexed(records.c.kind)))
    found: list[PastOrder] = []
    tried = 0
    for ids in batched(reported, min(len(reported) // _STATEMENTS + 1, _MOST_IDS_A_STATEMENT), strict=False):
        orders = map(PastOrder._make, connection.execute(query, {"ids": ids}))
        found += (order for order in orders if not order.superseded)
        tried += len(ids)
        if len(found) >= enough and tried * most_weight >= len(reported):
            break
    return ((order, len(reported) / tried) for order in found)


def _joined(*conditions: sa.ColumnElement[bool]) -> _Query:
    return (
        sa.select(
            *records.c["at", "model_version", "score", "decision", "order_id", "request", "derived"],
            *order_outcomes.c["fraud", "cancelled", "override", "shipped_at", "delivered_at"],
            SUPERSEDED,
        )
        .outerjoin_from(records, order_outcomes, order_outcomes.c.order_id == records.c.order_id)
        .where(records.c.request.is_not(None), *conditions)
    )


def _read(connection: Connection, query: _Query) -> Iterator[PastOrder]:
    return map(PastOrder._make, connection.execute(query.execution_options(yield_per=_ROWS_A_FETCH)))
