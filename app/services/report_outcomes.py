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
from app.storage import outcomes, parcels, review_queue
from app.storage.chain import records_of_orders
from app.storage.database import lock
from app.storage.outcomes import Outcome, Report
from app.storage.records import Record, public_id, record_event

# Decisions wait while outcomes are written, so a transaction holds few orders and is followed by a pause.
_ORDERS_A_TRANSACTION = 100
_PAUSE_SECONDS = 0.005

Histories = dict[tuple[str, str], list[Record]]

_NOTHING_KNOWN = Outcome("")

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
        decisions, outcome = histories.get(("fraud", order_id), []), known.get(order_id) or Outcome(order_id)
        fresh = _without_repeats(reports, _standing(connection, outcome, reports, decisions))
        known[order_id] = _amended(outcome, fresh, now, receipt)
        news += fresh
        receipt.repeated += len(reports) - len(fresh)
        if not decisions and ("delivery", order_id) not in histories:
            receipt.oddities[_UNKNOWN] += 1
    changed = [known[order_id] for order_id in dict.fromkeys(report.order_id for report in news)]
    outcomes.store(connection, news, changed, actor, now)
    review_queue.settle(connection, changed)
    # A repeat may be the first report since the order's prediction was made.
    unlinked = set(order_ids) - parcels.linked(connection, order_ids)
    moved = unlinked | {report.order_id for report in news if report.kind not in ("fraud", "override")}
    _follow(runtime, connection, [known[order_id] for order_id in moved], histories, receipt)
    for report in news:
        if report.kind == "override" and (decisions := histories.get(("fraud", report.order_id), [])):
            decision_id = public_id(decisions[-1].id)
            record_event(
                connection, actor, "decision.overridden", decision_id=decision_id, override=report.value
            )


def _standing(
    connection: Connection, outcome: Outcome, reports: Sequence[Report], decisions: Sequence[Record]
) -> dict[str, object]:
    """The values that it would be a repeat to report.

    A reviewer's verdict is not among them if it comes with a new note, or the order has been decided again.
    """
    standing = dict(vars(outcome))
    verdicts = [report for report in reports if report.kind == "override"]
    if verdicts and outcome.override:
        last = [
            past for past in outcomes.reports_of(connection, outcome.order_id) if past.kind == "override"
        ][-1]
        if verdicts[-1].note not in (None, last.note) or any(d.at > last.reported_at for d in decisions):
            standing["override"] = ""
    return standing


def _without_repeats(reports: Sequence[Report], standing: dict[str, object]) -> list[Report]:
    """Reports that end where the order already stands are repeats, even if they differ on the way."""
    final = {report.kind: report.value for report in reports}
    values, fresh = dict(standing), []
    for report in reports:
        if final[report.kind] != standing[report.kind] and report.value != values[report.kind]:
            values[report.kind] = report.value
            fresh.append(report)
    return fresh


def _amended(outcome: Outcome, reports: Sequence[Report], now: int, receipt: Receipt) -> Outcome:
    for report in reports:
        if getattr(outcome, report.kind) == getattr(_NOTHING_KNOWN, report.kind):
            receipt.recorded += 1
        else:
            receipt.corrected += 1
        change: dict[str, Any] = {report.kind: report.value}
        outcome = replace(outcome, updated_at=now, **change)
    return outcome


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
