"""Sets an order's outcome beside the promise that it was given."""

from collections.abc import Sequence
from datetime import date, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import orjson

from app.core import clock
from app.core.delivery_calendar import LONGEST, Promise
from app.core.model import SECONDS
from app.services.deployed import DELIVERY
from app.services.orders import order_time
from app.services.promise_delivery import DEFAULT_COVERAGE
from app.services.runtime import Runtime
from app.storage.outcomes import Outcome
from app.storage.parcels import Parcel, level_column, lot_of
from app.storage.records import Record


def is_parcel(outcome: Outcome) -> bool:
    return not outcome.cancelled and (outcome.shipped_at, outcome.delivered_at) != (None, None)


def parcel_of(runtime: Runtime, outcome: Outcome, predictions: Sequence[Record], now: int) -> Parcel | None:
    """None if it arrived before it was ordered. `predictions` are the order's, oldest first."""
    left = outcome.shipped_at or outcome.delivered_at or now
    # The promise that counts is the last one made before the parcel left.
    record = next((record for record in reversed(predictions) if record.at <= left), predictions[-1])
    model = runtime.version(DELIVERY, record.model_version).model
    order, facts = orjson.loads(record.request or ""), orjson.loads(record.facts)
    ordered = order_time(order, model, record.at, ZoneInfo(facts["shop_zone"]))
    ordered_at, delivered_at = clock.to_instant(ordered), outcome.delivered_at
    # A date alone is read as its midnight, which may be earlier on the day of the order.
    if delivered_at is not None and delivered_at <= ordered_at - clock.DAY:
        return None
    promise = facts["promise"] or {}
    levels = {
        level_column(feature.name): str(level)
        for feature in model.request_features
        if feature.kind == "category" and (level := order["features"].get(feature.name)) is not None
    }
    percentiles: dict[str, Any] = {
        name: _instant(ordered_at, duration, SECONDS[model.unit])
        for name, duration in facts["percentiles"].items()
    }
    return Parcel(
        order_id=outcome.order_id,
        lot=lot_of(outcome.order_id),
        record_id=record.id,
        ordered_at=ordered_at,
        week=(ordered.date() - timedelta(days=ordered.weekday())).isoformat(),
        levels=levels,
        coverage=order.get("coverage") or DEFAULT_COVERAGE,
        promised=promise.get("by") or promise.get("date"),
        due_at=_broken_at(promise, ordered) if promise else None,
        shipped_at=outcome.shipped_at,
        delivered_at=None if delivered_at is None else max(delivered_at, ordered_at),
        updated_at=now,
        **percentiles,
    )


def _broken_at(sent: dict[str, Any], ordered: datetime) -> int:
    promise = Promise(
        date.fromisoformat(sent["date"]), datetime.fromisoformat(sent["by"]) if "by" in sent else None
    )
    return round(promise.broken_at(ordered.tzinfo) * clock.SECOND)


def _instant(ordered_at: int, duration: float | None, seconds_in_unit: int) -> int | None:
    if duration is None or duration * seconds_in_unit > LONGEST:
        return None
    return ordered_at + round(duration * seconds_in_unit * clock.SECOND)
