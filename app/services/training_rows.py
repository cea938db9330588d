"""Writes the record's labelled orders as a file, which training then reads like any other."""

from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, cast

import orjson

from app.core import clock
from app.core.counter_text import declaration, parse_counters
from app.core.counters import ORDER_ID
from app.core.model import Model
from app.errors import InvalidInput
from app.services.counting import identifiers_of
from app.services.labels import final_before, fraud_label
from app.services.orders import order_time
from app.settings import Settings
from app.storage import past_orders, pointers, registry
from app.storage.database import Database
from app.storage.past_orders import PastOrder, Period
from app.training_options import TrainingOptions

TIME = "ordered_at"
_TARGETS = {"fraud": "fraud", "delivery": "delivered_at"}

# From an order and when it was placed to its cell in the target column, or None to leave it out.
Target = Callable[[PastOrder, int], dict[str, Any] | None]


def write_training_rows(
    database: Database, settings: Settings, options: TrainingOptions, path: Path
) -> TrainingOptions:
    """One row of JSON for each order, as it was last sent. Returns the options that read the file."""
    kind = options.model
    if kind == "support":
        raise InvalidInput(
            "Support messages are not recorded, so the router cannot be trained from the record."
        )
    target_of = _fraud_target(final_before(settings)) if kind == "fraud" else _delivery_target
    if "counters" not in options.model_fields_set:
        options = options.model_copy(update={"counters": _active_counters(database, kind)})
    counted_by = {name for counter in parse_counters(options.counters) for name in counter.identifiers}
    labelled = 0
    with database.read() as connection, path.open("wb") as file:
        model_of = cache(lambda version: cast(Model, registry.load(connection, kind, version)))
        for past in past_orders.every(connection, Period(kind)):
            order, model = orjson.loads(past.request), model_of(past.model_version)
            placed = order_time(order, model, past.at, settings.time_zone)
            target = None if past.superseded else target_of(past, clock.to_instant(placed))
            labelled += target is not None
            # Counters count every attempt, so they need the unlabelled ones too.
            if target is None and not counted_by:
                continue
            row = {name: value for name, value in order["features"].items() if name != model.time_column}
            carried = identifiers_of(order)
            row |= {name: carried.get(name) for name in (ORDER_ID, *counted_by)}
            row |= {TIME: placed.isoformat(), _TARGETS[kind]: None, **(target or {})}
            file.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE))
    if not labelled:
        raise InvalidInput(_why_no_rows(kind, settings))
    return options.model_copy(
        update={"target": _TARGETS[kind], "time": TIME, "ignore": (*options.ignore, ORDER_ID)}
    )


def _active_counters(database: Database, name: str) -> tuple[str, ...]:
    """Counters are declared once: a retraining keeps them."""
    with database.read() as connection:
        active = registry.load(connection, name, pointers.read(connection, registry.active_pointer(name)))
    return tuple(map(declaration, cast(Model, active).counters))


def _fraud_target(final: int) -> Target:
    def target(past: PastOrder, ordered_at: int) -> dict[str, Any] | None:
        """Young orders are left out even if reported, or the latest rows would all be fraud."""
        label = fraud_label(past, ordered_at, final)
        declined = past.decision == "decline" and past.override != "approve"
        return None if declined or not label.final or label.fraud is None else {"fraud": label.fraud}

    return target


def _delivery_target(past: PastOrder, _: int) -> dict[str, Any] | None:
    """A parcel on its way has a blank arrival. A quote that never shipped is no parcel."""
    if past.delivered_at is not None:
        return {"delivered_at": clock.to_datetime(past.delivered_at).isoformat()}
    return None if past.cancelled or past.shipped_at is None else {}


def _why_no_rows(kind: str, settings: Settings) -> str:
    if kind == "delivery":
        return "No recorded prediction has been reported as shipped or delivered."
    return (
        "No recorded order has a label yet: it needs an order_id, must not have been declined, and must be "
        f"older than the chargeback window of {settings.chargeback_days:g} days."
    )
