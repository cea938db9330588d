"""Recorded orders read back as a sample, and scored by a model that did not answer them."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Connection

from app.core.links import answer
from app.core.model import Model
from app.errors import Conflict, InvalidInput
from app.services.counting import Tally
from app.services.deployed import ACTIVE, Deployed
from app.services.orders import Order, OrderSchema, calendar_features, order_instant
from app.services.runtime import Runtime
from app.storage import attempts, past_orders
from app.storage.past_orders import PastOrder, Period

_SAMPLE = 20_000
# Fewer frauds do: a large share of them is held, and of the other orders only a few in a hundred.
_FRAUDS = 5_000
# Each counter that was not stored costs a query.
_SAMPLE_WITH_COUNTERS = 2_000


class Sampled(NamedTuple):
    past: PastOrder
    order: Order
    ordered_at: int
    weight: float
    # The candidate's answer, or the recorded one without a candidate. None if it would refuse the order.
    score: float | None


def sample_size(candidate: Deployed[Model] | None) -> int:
    return _SAMPLE_WITH_COUNTERS if candidate and candidate.model.counters else _SAMPLE


def sampled(runtime: Runtime, period: Period, candidate: Deployed[Model] | None) -> Iterator[Sampled]:
    with runtime.database.read() as connection:
        rescorer = _Rescorer(runtime, connection, candidate) if candidate else None
        size, zone, followed = sample_size(candidate), runtime.settings.time_zone, ACTIVE[period.kind]
        for past, weight in past_orders.sample(connection, period, min(size, _FRAUDS), size):
            order = orjson.loads(past.request)
            model = runtime.version(followed, past.model_version).model
            score = rescorer.score(past, order, model) if rescorer else past.score
            yield Sampled(past, order, order_instant(order, model, past.at, zone), weight, score)


class _Rescorer:
    def __init__(self, runtime: Runtime, connection: Connection, candidate: Deployed[Model]) -> None:
        self._connection, self._zone = connection, runtime.settings.time_zone
        self._model, self._explainer = candidate.model, candidate.explainer
        self._schema = OrderSchema(self._model, {})
        self._names = [feature.name for feature in self._model.request_features]
        if unindexed := {counter.by for counter in self._model.counters} - attempts.indexed(connection):
            raise Conflict(
                f"Version {candidate.version} counts by {', '.join(sorted(unindexed))}, by which the record "
                "is not indexed. Put that version in shadow first."
            )

    def score(self, past: PastOrder, order: Order, answered_by: Model) -> float | None:
        sent = {name: order["features"][name] for name in self._names if name in order["features"]}
        try:
            features = self._schema.check({"features": sent})["features"]
            calendar = calendar_features(order, self._model, past.at, self._zone)
        except InvalidInput:
            return None
        row = self._explainer.row(features, calendar | self._counts(past, order, answered_by))
        return answer(self._model.link, self._explainer.explain(row).total)

    def _counts(self, past: PastOrder, order: Order, answered_by: Model) -> dict[str, Any]:
        counters = self._model.counters
        if not set(counters) <= set(answered_by.counters):
            return Tally(self._connection, self._model, self._zone, before=past.at).counts(order, past.at)
        stored = orjson.loads(past.derived or "{}")
        return {counter.name: stored[counter.name] for counter in counters}
