"""The path that every recorded answer takes: validate, decide, store, and only then reply."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, Literal, Protocol

import orjson

from app.core import clock
from app.core.explanation import Explanation
from app.core.model import Model
from app.errors import InvalidInput
from app.services.deployed import ACTIVE, SHADOW, Deployed
from app.services.orders import Order, OrderSchema
from app.services.runtime import Runtime
from app.storage.chain import Entry, Group, first_answer, records_of_orders
from app.storage.records import Record, public_id

Reply = dict[str, Any]


class Decide(Protocol):
    def __call__(
        self,
        runtime: Runtime,
        deployed: Deployed[Model],
        order: Order,
        at: int,
        explanation: Explanation | None = None,
    ) -> Entry:
        """Decides a new order at a given instant. A batch may have its explanation already."""


@dataclass(frozen=True, eq=False)
class Question:
    """What differs between scoring fraud and predicting delivery."""

    kind: Literal["fraud", "delivery"]
    id_field: str
    # The request's own optional fields, as pydantic types.
    extras: Mapping[str, Any]
    decide: Decide
    # Works out a stored record's reply again, without its ids. It may read the database.
    recompute: Callable[[Runtime, Record], Reply]


async def answer(runtime: Runtime, question: Question, body: bytes) -> bytes:
    deployed, schema = in_force(runtime, question)
    now = runtime.checkout.order_came()
    try:
        order = schema.parse(body)
        if runtime.writer.is_busy:
            # The orders that came with this one are parsed next. Code that runs many times over runs faster.
            await asyncio.sleep(0)
        entry = question.decide(runtime, deployed, order, now)
    except InvalidInput as refused:
        if first := await spared_as_a_retry(runtime, question, deployed, body, refused):
            return first
        raise refused from None
    await runtime.writer.write((entry,))
    return await reply_to(runtime, question, entry)


def try_out(runtime: Runtime, question: Question, body: bytes) -> bytes:
    """The reply that an order would get, with nothing stored and no counter moved."""
    deployed, schema = in_force(runtime, question)
    entry = question.decide(runtime, deployed, schema.parse(body), clock.now())
    if entry.finish:
        with runtime.database.read() as connection:
            entry.finish(Group(connection), entry)
    return _led_by({question.id_field: None}, entry.reply_json())


def recall(runtime: Runtime, question: Question, record: Record) -> Reply:
    """A stored record's reply, as it was sent. It may read the database: keep it off the event loop."""
    return _ids(question, record) | question.recompute(runtime, record)


def in_force(runtime: Runtime, question: Question) -> tuple[Deployed[Model], OrderSchema]:
    deployed = runtime.current(ACTIVE[question.kind])
    return deployed, _schema(question, deployed, runtime.current(SHADOW[question.kind]))


@lru_cache(maxsize=8)
def _schema(question: Question, active: Deployed[Model], shadow: Deployed[Model] | None) -> OrderSchema:
    return OrderSchema(active.model, question.extras, shadow.model if shadow else None)


async def reply_to(runtime: Runtime, question: Question, entry: Entry) -> bytes:
    if entry.first:
        return orjson.dumps(await asyncio.to_thread(recall, runtime, question, entry.first))
    runtime.traffic.answers[question.kind, entry.record.decision] += 1
    return _led_by(_ids(question, entry.record), entry.reply_json())


def _ids(question: Question, record: Record) -> Reply:
    ids = {question.id_field: public_id(record.id)}
    if record.previous_id:
        ids["previous_id"] = public_id(record.previous_id)
    return ids


def _led_by(fields: Reply, reply: bytes) -> bytes:
    """One JSON object: the fields, then the reply's own."""
    return b",".join((orjson.dumps(fields)[:-1], reply[1:]))


async def spared_as_a_retry(
    runtime: Runtime, question: Question, deployed: Deployed[Model], body: bytes, refused: InvalidInput
) -> bytes | None:
    """The first answer, if the refused order is a retry. Otherwise the refusal is counted."""
    first = await asyncio.to_thread(_retried_across_models, runtime, question, body)
    if first is None:
        runtime.traffic.count_refusal(deployed.model, deployed.version, refused)
    return first


def _retried_across_models(runtime: Runtime, question: Question, body: bytes) -> bytes | None:
    """A retry gets its first answer even where a model activated since then would refuse the order."""
    try:
        item = orjson.loads(body)
    except orjson.JSONDecodeError:
        return None
    order_id = item.get("order_id") if isinstance(item, dict) else None
    if not isinstance(order_id, str | int) or not str(order_id).isprintable():
        return None
    with runtime.database.read() as connection:
        history = records_of_orders(connection, [str(order_id)]).get((question.kind, str(order_id)), [])
    # As it was sent, it may carry a past shadow's features. As a past model read it, "Yes" is true.
    readings = [item]
    for version in {record.model_version for record in history}:
        with suppress(InvalidInput):
            schema = _schema(question, runtime.version(ACTIVE[question.kind], version), None)
            readings.append(schema.parse(body))
    firsts = (first_answer(history, reading, clock.now()) for reading in readings)
    return next((orjson.dumps(recall(runtime, question, first)) for first in firsts if first), None)
