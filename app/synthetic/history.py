"""Six weeks in the life of the synthetic shop, put on record through the real services."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from datetime import timedelta
from typing import Any

import numpy as np
import polars as pl

from app.core import clock
from app.services.answering import Question, in_force
from app.services.policy import change_policy
from app.services.promise_delivery import DELIVERY_QUESTION
from app.services.recalibrate import refresh
from app.services.report_outcomes import Receipt, report_outcomes
from app.services.runtime import Runtime
from app.services.score_fraud import FRAUD_QUESTION
from app.services.startup import prepare
from app.settings import Settings
from app.storage import model_files, registry
from app.storage.chain import Chain, Entry
from app.storage.outcomes import Report
from app.synthetic import orders, parcels
from app.synthetic.draws import Period
from app.synthetic.shop import DEMO_OPTIONS, demo_model

_DAYS = 42
_SALES_AT_ONCE = 2_000
# These are placed at this very moment, so that the shadow model has something to be compared on.
_LATEST_ORDERS = 50
_REVIEWERS_BEHIND = 2 * clock.DAY
_SEED = 1
_ACTOR = "demo"

Sale = dict[str, Any]


def fill(settings: Settings, orders_a_day: int = 300) -> None:
    with closing(Runtime(settings)) as runtime:
        prepare(settings, runtime.database)
        change_policy(
            runtime, {"review_at": 0.25, "decline_at": 0.85, "value_feature": "amount"}, None, _ACTOR
        )
        _add_linear_versions(runtime)
        now, chain = clock.now(), Chain(runtime.database)
        for sales in _sales(now, orders_a_day).iter_slices(_SALES_AT_ONCE):
            _trade(runtime, chain, sales.to_dicts(), now)
        refresh(runtime)


def _trade(runtime: Runtime, chain: Chain, sales: Sequence[Sale], now: int) -> None:
    """Promise, decide, and report what the shop has learned by now."""
    promises = _decide(runtime, DELIVERY_QUESTION, sales, (*parcels.REQUIRED, *parcels.OPTIONAL))
    decisions = _decide(runtime, FRAUD_QUESTION, sales, (*orders.REQUIRED, *orders.OPTIONAL))
    chain.append([entry for pair in zip(promises, decisions, strict=True) for entry in pair])
    reports = [
        report
        for sale, entry in zip(sales, decisions, strict=True)
        for report, when in _what_follows(sale, entry.record.decision, runtime.settings.chargeback_days)
        if when < now
    ]
    report_outcomes(runtime, reports, _ACTOR, Receipt())


def _add_linear_versions(runtime: Runtime) -> None:
    """Textbook models to set beside the shipped ones. The one for fraud runs in shadow."""
    for name in ("fraud", "delivery"):
        model = demo_model(name, 10_000, _SEED + 1, DEMO_OPTIONS[name].model_copy(update={"mode": "linear"}))
        with runtime.changing() as connection:
            version = registry.add(connection, model, model_files.encode(model), _ACTOR)
            if name == "fraud":
                registry.set_shadow(connection, name, version, _ACTOR)


def _sales(now: int, orders_a_day: int) -> pl.DataFrame:
    """Orders with their parcels. Lately the post has slowed, and a new way to pay has appeared."""
    midnight = clock.to_datetime(now - now % clock.DAY)
    count, period = (_DAYS + 2) * orders_a_day, Period(midnight - timedelta(_DAYS), _DAYS + 2)
    parcel = parcels.parcels(count, _SEED, period).drop("order_id", "ordered_at", "items")
    rows = (
        orders.orders(count, _SEED, period)
        .hstack(parcel)
        .with_columns(at=pl.col("ordered_at").dt.epoch("us"))
    )
    rows = rows.head(int((rows["at"] < now).sum()) + _LATEST_ORDERS).with_columns(
        pl.col("at").clip(None, now)
    )
    age = (now - pl.col("at")) / clock.DAY
    slowed = (age < 18) & (pl.col("carrier") == "post")
    pays_later = (age < 3) & (pl.int_range(pl.len()) % 5 == 0)
    return rows.with_columns(
        days=pl.col("days") * pl.when(slowed).then(1.3).otherwise(1),
        payment_method=pl.when(pays_later).then(pl.lit("pay_later")).otherwise("payment_method"),
        # How much of the chargeback window passes before the cardholder notices.
        noticed_after=np.random.default_rng(_SEED).uniform(0.1, 1, rows.height),
    )


def _decide(
    runtime: Runtime, question: Question, sales: Sequence[Sale], features: Sequence[str]
) -> list[Entry]:
    deployed, schema = in_force(runtime, question)
    entries = []
    for sale in sales:
        request = {
            "order_id": sale["order_id"],
            "customer_id": sale["customer_id"],
            "features": {name: sale[name] for name in features if sale[name] is not None},
        }
        entries.append(question.decide(runtime, deployed, schema.check(request), sale["at"]))
    return entries


def _what_follows(sale: Sale, decision: str, chargeback_days: float) -> Iterator[tuple[Report, int]]:
    """Each report on an order, with the time at which the shop learns of it."""
    order_id, at, took = sale["order_id"], sale["at"], int(sale["days"] * clock.DAY)
    cleared = at
    if decision == "review":
        cleared, decision = at + _REVIEWERS_BEHIND, "decline" if sale["fraud"] else "approve"
        note = "The cardholder did not place it." if sale["fraud"] else "Confirmed by telephone."
        yield Report(order_id, "override", decision, note), cleared
        if sale["fraud"]:
            yield Report(order_id, "fraud", True), cleared
    if decision == "approve":
        yield Report(order_id, "shipped_at", cleared + took // 4), cleared + took // 4
        yield Report(order_id, "delivered_at", cleared + took), cleared + took
        if sale["fraud"]:
            yield (
                Report(order_id, "fraud", True),
                at + int(sale["noticed_after"] * chargeback_days * clock.DAY),
            )
