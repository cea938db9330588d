"""Each shipped or delivered order beside the promise that it was given.

A row is written when an outcome is reported, never when a prediction is made, so a quote that
did not become an order has none. Every order falls into one of LOTS lots by its id: reading the
first few lots gives an even sample of any period, which bounds the work for a large shop.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import blake2s

import sqlalchemy as sa
from sqlalchemy import Connection

from app.core.percentiles import STANDARD
from app.storage.database import Int64, index_where, metadata
from app.storage.records import records

LOTS = 4096
_PROBE_LOTS = 16

parcels = sa.Table(
    "parcels",
    metadata,
    sa.Column("order_id", sa.Text, primary_key=True),
    sa.Column("lot", sa.Integer, nullable=False),
    sa.Column("record_id", Int64, nullable=False),
    sa.Column("ordered_at", Int64, nullable=False),
    # The Monday of the order's week, and its categories under their `level_column` keys.
    sa.Column("week", sa.Text, nullable=False),
    sa.Column("levels", sa.JSON, nullable=False),
    # The promise, and the instant at which it is broken.
    sa.Column("coverage", sa.Double, nullable=False),
    sa.Column("promised", sa.Text),
    sa.Column("due_at", Int64),
    # The instant of each standard percentile.
    *(sa.Column(name, Int64) for name in STANDARD),
    sa.Column("shipped_at", Int64),
    sa.Column("delivered_at", Int64),
    sa.Column("updated_at", Int64, nullable=False, index=True),
    sa.Index("parcels_by_lot", "lot", "ordered_at"),
    sa.Index("parcels_by_time", "ordered_at"),
)
_ON_ITS_WAY = parcels.c.delivered_at.is_(None)
index_where("parcels_on_their_way", _ON_ITS_WAY, parcels.c.due_at)


@dataclass(frozen=True)
class Parcel:
    order_id: str
    lot: int
    record_id: int
    ordered_at: int
    week: str
    levels: dict[str, str]
    coverage: float
    promised: str | None
    due_at: int | None
    p50: int | None
    p80: int | None
    p90: int | None
    p95: int | None
    shipped_at: int | None
    delivered_at: int | None
    updated_at: int


@dataclass(frozen=True)
class Sample:
    """Which parcels to read, and the share of the period's parcels that they are."""

    condition: sa.ColumnElement[bool]
    share: float


@dataclass(frozen=True)
class WithInputs:
    """A parcel with the inputs of its prediction."""

    ordered_at: int
    shipped_at: int | None
    delivered_at: int | None
    updated_at: int
    request: str
    derived: str | None


def lot_of(order_id: str) -> int:
    return int.from_bytes(blake2s(order_id.encode(), digest_size=2).digest()) % LOTS


def level_column(feature: str) -> str:
    """A key that needs no quoting in either database's JSON paths."""
    return f"{zlib.crc32(feature.encode()):08x}"


def linked(connection: Connection, order_ids: Sequence[str]) -> set[str]:
    return set(connection.scalars(sa.select(parcels.c.order_id).where(parcels.c.order_id.in_(order_ids))))


def replace(connection: Connection, order_ids: Sequence[str], new: Sequence[Parcel]) -> None:
    connection.execute(parcels.delete().where(parcels.c.order_id.in_(order_ids)))
    if new:
        connection.execute(parcels.insert(), [vars(parcel) for parcel in new])


def sample(connection: Connection, since: int, until: int, most: int) -> Sample:
    """About `most` of the parcels ordered in a period, or all if there are no more."""
    period = parcels.c.ordered_at.between(since, until)
    probe = sa.select(sa.func.count()).where(_in_lots(_PROBE_LOTS), period)
    estimated = (connection.scalar(probe) or 0) * LOTS / _PROBE_LOTS
    if estimated <= most:
        return Sample(period, 1.0)
    lots = max(int(LOTS * most / estimated), 1)
    return Sample(_in_lots(lots) & period, lots / LOTS)


def _in_lots(count: int) -> sa.ColumnElement[bool]:
    # A list, unlike a range, lets the index skip to the period within each lot.
    return parcels.c.lot.in_(range(count))


def time_of_newest(connection: Connection, until: int, skip: int = 0) -> int | None:
    """When the newest parcel but `skip` was ordered."""
    newest = sa.select(parcels.c.ordered_at).where(parcels.c.ordered_at <= until)
    found: int | None = connection.scalar(newest.order_by(parcels.c.ordered_at.desc()).offset(skip).limit(1))
    return found


def changed_since(connection: Connection, instant: int, most: int) -> int:
    """Counts no further than `most`."""
    changed = sa.select(parcels.c.updated_at).where(parcels.c.updated_at >= instant).limit(most)
    return connection.scalar(sa.select(sa.func.count()).select_from(changed.subquery())) or 0


def with_inputs(connection: Connection, chosen: Sample) -> list[WithInputs]:
    times = parcels.c["ordered_at", "shipped_at", "delivered_at", "updated_at"]
    query = sa.select(*times, records.c.request, records.c.derived).join(
        records, records.c.id == parcels.c.record_id
    )
    rows = connection.execute(query.where(chosen.condition, records.c.request.is_not(None)))
    return [WithInputs(**row) for row in rows.mappings()]


def count_overdue(connection: Connection, now: int) -> int:
    return connection.scalar(sa.select(sa.func.count()).where(_ON_ITS_WAY, parcels.c.due_at <= now)) or 0


def overdue(connection: Connection, now: int, limit: int, offset: int) -> list[Parcel]:
    """Parcels past their promise, the latest to fall due first."""
    late = sa.select(parcels).where(_ON_ITS_WAY, parcels.c.due_at <= now)
    page = late.order_by(parcels.c.due_at.desc(), parcels.c.order_id).limit(limit).offset(offset)
    return [Parcel(*row) for row in connection.execute(page)]
