"""Takes in what became of orders. A repeat changes nothing, and a correction keeps what it replaces."""

import time
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from sqlalchemy import Connection

from app.core import clock
from app.services.follow_parcels import is_parcel, parcel_of
from app.services.runtime import Runtime
from app.storage import outcomes, parcels
from app.storage.chain import records_of_orders
from app.storage.database import lock
from app.storage.outcomes import Outcome, Report
from app.storage.records import Record, public_id, record_event

# Decisions wait while outcomes are written, so a transaction holds few orders and is followed by a pause.
_ORDERS_A_TRANSACTION = 100
_PAUSE_SECONDS = 0.005

Histories = dict[tuple[str, str], list[Record]]

_UNKNOWN = "no decision or prediction on record. Kept; send it again after predicting to learn from it"
_BACKWARDS = "delivered before it was ordered. Kept, but not learned from"
_FUTURE = "a time in the future. Kept, but not learned from until then"


@dataclass
class Receipt:
    # Facts that were new, that replaced an earlier one, and that were known already.
    recorded: int = 0
    corrected: int = 0
    repeated: int = 0
    # How many orders had each oddity.
    oddities: Counter[str] = field(default_factory=Counter)

    @property
    def warnings(self) -> list[str]:
        return [
            f"{count:,} {'order' if count == 1 else 'orders'}: {what}."
            for what, count in self.oddities.items()
        ]


def report_outcomes(runtime: Runtime, reports: Iterable[Report], actor: str, receipt: Receipt) -> None:
    """If this fails part of the way, sending all the reports again is safe."""
    by_order: dict[str, list[Report]] = {}
    for report in reports:
        by_order.setdefault(report.order_id, []).append(report)
    order_ids = list(by_order)
    for start in range(0, len(order_ids), _ORDERS_A_TRANSACTION):
        if start:
            time.sleep(_PAUSE_SECONDS)
        some = {order_id: by_order[order_id] for order_id in order_ids[start : start + _ORDERS_A_TRANSACTION]}
        with runtime.database.write() as connection:
            _take_in(runtime, connection, some, actor, receipt)


def undecided(runtime: Runtime, order_ids: Sequence[str]) -> set[str]:
    """The orders that have no fraud decision on record."""
    with runtime.database.read() as connection:
        histories = records_of_orders(connection, order_ids)
    return {order_id for order_id in order_ids if ("fraud", order_id) not in histories}


def _take_in(
    runtime: Runtime, connection: Connection, by_order: dict[str, list[Report]], actor: str, receipt: Receipt
) -> None:
    order_ids = list(by_order)
    lock(connection, order_ids)
    now, histories = clock.now(), records_of_orders(connection, order_ids)
    known = outcomes.current(connection, order_ids)
    news: list[Report] = []
    for order_id, reports in by_order.items():
        outcome = known.get(order_id) or Outcome(order_id)
        for report in _without_repeats(connection, outcome, reports, receipt):
            receipt.corrected += _value(outcome, report) is not None
            receipt.recorded += _value(outcome, report) is None
            change: dict[str, Any] = {
                report.kind: bool(report.value) if report.kind == "cancelled" else report.value
            }
            outcome = replace(outcome, updated_at=now, **change)
            news.append(report)
        known[order_id] = outcome
        if ("fraud", order_id) not in histories and ("delivery", order_id) not in histories:
            receipt.oddities[_UNKNOWN] += 1
    changed = dict.fromkeys(report.order_id for report in news)
    outcomes.store(connection, news, [known[order_id] for order_id in changed], actor, now)
    # A repeat may be the first report since the order's prediction was made.
    moved = {report.order_id for report in news if report.kind not in ("fraud", "override")}
    moved |= set(order_ids) - parcels.linked(connection, order_ids)
    _follow(runtime, connection, [known[order_id] for order_id in moved], histories, receipt)
    for report in news:
        if report.kind == "override":
            decisions = histories.get(("fraud", report.order_id))
            decision_id = public_id(decisions[-1].id) if decisions else None
            record_event(
                connection, actor, "decision.overridden", decision_id=decision_id, override=report.value
            )


def _value(outcome: Outcome, report: Report) -> object:
    """What is known already. An order is not cancelled until a report says so."""
    value = getattr(outcome, report.kind)
    return value or None if report.kind == "cancelled" else value


def _without_repeats(
    connection: Connection, outcome: Outcome, reports: Sequence[Report], receipt: Receipt
) -> list[Report]:
    """Reports that end where the order already stands are repeats, even if they differ on the way."""
    last = {report.kind: report for report in reports}
    standing = {kind: getattr(outcome, kind) for kind in last}
    if "override" in last and outcome.override and last["override"].note:
        # A reviewer who confirms a verdict with a new note has said something new.
        notes = [
            past.note for past in outcomes.reports_of(connection, outcome.order_id) if past.kind == "override"
        ]
        standing["override"] = outcome.override if notes[-1] == last["override"].note else ""
    settled = {kind for kind, report in last.items() if report.value == standing[kind]}
    fresh = []
    for report in reports:
        if report.kind not in settled and report.value != standing[report.kind]:
            standing[report.kind] = report.value
            fresh.append(report)
    receipt.repeated += len(reports) - len(fresh)
    return fresh


def _follow(
    runtime: Runtime, connection: Connection, moved: Sequence[Outcome], histories: Histories, receipt: Receipt
) -> None:
    now, found = clock.now(), []
    for outcome in filter(is_parcel, moved):
        if predictions := histories.get(("delivery", outcome.order_id)):
            if parcel := parcel_of(runtime, outcome, predictions, now):
                found.append(parcel)
            else:
                receipt.oddities[_BACKWARDS] += 1
        if max(outcome.shipped_at or 0, outcome.delivered_at or 0) > now + clock.HOUR:
            receipt.oddities[_FUTURE] += 1
    parcels.replace(connection, [outcome.order_id for outcome in moved], found)
