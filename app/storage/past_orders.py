"""Recorded orders beside their outcomes: all of them for training, or a bounded sample for a backtest."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import sqlalchemy as sa
from sqlalchemy import Connection

from app.storage.outcomes import history, order_outcomes
from app.storage.records import SUPERSEDED, records, unindexed

_ROWS_A_FETCH = 256
_Query = sa.Select[*tuple[Any, ...]]

_REPORTED_FRAUD = order_outcomes.c.fraud.is_(True)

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
    return _count(connection, sa.select(records.c.at).where(period.holds()).limit(most))


def newest_outcome(connection: Connection) -> int | None:
    newest: int | None = connection.scalar(sa.func.max(history.c.id))
    return newest


def every(connection: Connection, period: Period) -> Iterator[PastOrder]:
    """Oldest first, without the erased."""
    return _read(connection, _joined(period.holds()).order_by(records.c.at, records.c.id))


def sample(connection: Connection, period: Period, about: int) -> Iterator[tuple[PastOrder, float]]:
    """Each order's last attempt, with the number of orders that it stands for.

    Fraud is rare and matters most, so it is drawn apart: `about` frauds, and as many other orders.
    """
    reported = sa.select(order_outcomes.c.order_id).where(_REPORTED_FRAUD)
    frauds = sa.select(records.c.id).where(
        records.c.order_id.in_(reported), period.holds(unindexed(records.c.kind))
    )
    everyone = sa.select(records.c.id).where(period.holds())
    for ids, stratum in ((frauds, _REPORTED_FRAUD), (everyone, order_outcomes.c.fraud.is_not(True))):
        weight = max(_count(connection, ids) / about, 1.0)
        drawn = ids.where(round(_LOTS / weight) > _LOT).correlate(None)
        for order in _read(connection, _joined(records.c.id.in_(drawn), stratum)):
            if not order.superseded:
                yield order, weight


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


def _count(connection: Connection, query: _Query) -> int:
    return connection.scalar(sa.select(sa.func.count()).select_from(query.subquery())) or 0
