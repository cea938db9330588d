"""What became of each order: every report as history, and the latest word on each order."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import orjson
import sqlalchemy as sa
from sqlalchemy import Connection

from app.storage.database import Int64, index_where, metadata
from app.storage.parcels import parcels

OutcomeKind = Literal["fraud", "shipped_at", "delivered_at", "cancelled", "override"]
TIME_KINDS: frozenset[OutcomeKind] = frozenset({"shipped_at", "delivered_at"})

_ORDERS_A_STATEMENT = 500

history = sa.Table(
    "outcomes",
    metadata,
    sa.Column("id", Int64, primary_key=True),
    sa.Column("order_id", sa.Text, nullable=False, index=True),
    sa.Column("kind", sa.Text, nullable=False),
    # As JSON: a boolean, an instant, a verdict, or null where an earlier report was withdrawn.
    sa.Column("value", sa.Text, nullable=False),
    sa.Column("note", sa.Text),
    sa.Column("reported_at", Int64, nullable=False),
    sa.Column("reported_by", sa.Text, nullable=False),
)

order_outcomes = sa.Table(
    "order_outcomes",
    metadata,
    sa.Column("order_id", sa.Text, primary_key=True),
    sa.Column("fraud", sa.Boolean),
    sa.Column("shipped_at", Int64),
    sa.Column("delivered_at", Int64),
    sa.Column("cancelled", sa.Boolean, nullable=False),
    sa.Column("override", sa.Text),
    sa.Column("updated_at", Int64, nullable=False, index=True),
)
REPORTED_FRAUD = order_outcomes.c.fraud.is_(True)
index_where("order_outcomes_of_fraud", REPORTED_FRAUD, order_outcomes.c.order_id)


@dataclass(frozen=True)
class Report:
    """One fact about one order. A value of None withdraws what was reported before."""

    order_id: str
    kind: OutcomeKind
    value: bool | int | str | None
    note: str | None = None


@dataclass(frozen=True)
class PastReport:
    kind: OutcomeKind
    value: bool | int | str | None
    note: str | None
    reported_at: int
    reported_by: str


@dataclass(frozen=True)
class Outcome:
    """The latest word on an order."""

    order_id: str
    fraud: bool | None = None
    shipped_at: int | None = None
    delivered_at: int | None = None
    cancelled: bool = False
    override: str | None = None
    updated_at: int = 0


def current(connection: Connection, order_ids: Sequence[str]) -> dict[str, Outcome]:
    """Only the orders of which something has been reported."""
    return {
        row.order_id: Outcome(*row)
        for some in _slices(order_ids)
        for row in connection.execute(sa.select(order_outcomes).where(order_outcomes.c.order_id.in_(some)))
    }


def reports_of(connection: Connection, order_id: str) -> list[PastReport]:
    """Oldest first."""
    columns = history.c["kind", "value", "note", "reported_at", "reported_by"]
    query = sa.select(*columns).where(history.c.order_id == order_id).order_by(history.c.id)
    return [PastReport(kind, orjson.loads(value), *rest) for kind, value, *rest in connection.execute(query)]


def store(
    connection: Connection, reports: Sequence[Report], outcomes: Sequence[Outcome], actor: str, at: int
) -> None:
    """Add the reports to the history, and put `outcomes` in place. The caller holds the orders' locks."""
    if not reports:
        return
    source = {"reported_at": at, "reported_by": actor}
    rows = [vars(report) | source | {"value": orjson.dumps(report.value).decode()} for report in reports]
    connection.execute(history.insert(), rows)
    connection.execute(
        order_outcomes.delete().where(order_outcomes.c.order_id.in_([o.order_id for o in outcomes]))
    )
    connection.execute(order_outcomes.insert(), [vars(outcome) for outcome in outcomes])


def erase_outcomes(connection: Connection, order_ids: Sequence[str]) -> None:
    for some in _slices(order_ids):
        for table in (history, order_outcomes, parcels):
            connection.execute(table.delete().where(table.c.order_id.in_(some)))


def delete_outcomes_before(connection: Connection, instant: int, most: int = 2_000) -> int:
    """Forget up to `most` orders last heard of before `instant`, and return how many."""
    stale = sa.select(order_outcomes.c.order_id).where(order_outcomes.c.updated_at < instant).limit(most)
    order_ids = list(connection.scalars(stale))
    erase_outcomes(connection, order_ids)
    return len(order_ids)


def _slices(order_ids: Sequence[str]) -> Iterator[Sequence[str]]:
    for start in range(0, len(order_ids), _ORDERS_A_STATEMENT):
        yield order_ids[start : start + _ORDERS_A_STATEMENT]
