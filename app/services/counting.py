"""An order's counters, from the record."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import tzinfo
from typing import NamedTuple

import orjson
from sqlalchemy import Connection

from app.core.counters import CLOCK_SLACK, MOST_ATTEMPTS, ORDER_ID, Counter
from app.core.model import Model
from app.core.policy import CUSTOMER, Entry
from app.errors import InvalidInput
from app.services.orders import Order, order_instant
from app.storage import attempts
from app.storage.records import Record


class _Attempt(NamedTuple):
    ordered_at: int
    identifiers: dict[str, str | None]


def identifiers_of(order: Order) -> dict[str, str | None]:
    return {**(order.get("identifiers") or {}), CUSTOMER: order.get(CUSTOMER), ORDER_ID: order.get(ORDER_ID)}


def locks_of(model: Model, order: Order) -> list[str]:
    """Orders that share one of these names must be counted one after the other."""
    carried = identifiers_of(order)
    return [f"{counter.by}={carried[counter.by]}" for counter in model.counters if carried.get(counter.by)]


def missing_identifiers(model: Model, order: Order) -> list[str]:
    """Warnings for the identifiers that a counter needs and the request does not carry."""
    carried = identifiers_of(order)
    needed = dict.fromkeys(kind for counter in model.counters for kind in counter.identifiers)
    return [
        f"{kind if kind == CUSTOMER else f'identifiers.{kind}'} was not sent, so counters cannot use it."
        for kind in needed
        if not carried.get(kind)
    ]


class Tally:
    """Counts within one transaction, reading each identifier's past once.

    `unwritten` is the caller's growing list of records that the transaction has yet to insert.
    With `before`, the record is read as it stood at that instant.
    """

    def __init__(
        self,
        connection: Connection,
        model: Model,
        shop_zone: tzinfo,
        unwritten: Sequence[Record] = (),
        before: int | None = None,
    ) -> None:
        self._connection, self._model, self._zone = connection, model, shop_zone
        self._unwritten, self._before = unwritten, before
        self._stored: dict[Entry, tuple[int, list[_Attempt]]] = {}
        self._pending: dict[tuple[str, str | None], list[_Attempt]] = defaultdict(list)
        self._seen = 0

    def counts(self, order: Order, at: int) -> dict[str, int | None]:
        self._take_in_unwritten()
        attempt = self._attempt(order, at)
        return {counter.name: self._count(counter, attempt, at) for counter in self._model.counters}

    def _count(self, counter: Counter, attempt: _Attempt, at: int) -> int | None:
        value = attempt.identifiers.get(counter.by)
        if value is None:
            return None
        after, until = counter.span(attempt.ordered_at)
        # The index holds the time of recording, which comes after the time of ordering.
        since = min(after, counter.span(at)[0]) - CLOCK_SLACK
        known = self._stored_since((counter.by, value), since) + self._pending[counter.by, value]
        counted = counter.distinct or ORDER_ID
        earlier = [
            identifiers.get(counted) for ordered_at, identifiers in known if after < ordered_at <= until
        ]
        return counter.count(earlier[-MOST_ATTEMPTS:], attempt.identifiers[ORDER_ID])

    def _stored_since(self, shared: Entry, since: int) -> list[_Attempt]:
        if shared not in self._stored or since < self._stored[shared][0]:
            rows = attempts.latest(self._connection, shared, since, self._before)
            self._stored[shared] = since, [self._attempt(orjson.loads(request), at) for at, request in rows]
        return self._stored[shared][1]

    def _take_in_unwritten(self) -> None:
        for record in self._unwritten[self._seen :]:
            if record.kind == "fraud" and record.request:
                attempt = self._attempt(orjson.loads(record.request), record.at)
                for shared in attempt.identifiers.items():
                    self._pending[shared].append(attempt)
        self._seen = len(self._unwritten)

    def _attempt(self, order: Order, at: int) -> _Attempt:
        try:
            ordered_at = order_instant(order, self._model, at, self._zone)
        except InvalidInput:  # An earlier model took this model's time column for something else.
            ordered_at = at
        return _Attempt(ordered_at, identifiers_of(order))
