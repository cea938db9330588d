"""Answers a batch as single orders are answered, but a step at a time for a whole slice of it."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from functools import partial
from itertools import islice, repeat
from typing import Any

from app.core import clock
from app.core.explanation import Explanation
from app.core.model import Model
from app.errors import InvalidInput, Malformed, PlainscoreError, TooLarge
from app.services.answering import Question, in_force, reply_to, spared_as_a_retry
from app.services.deployed import Deployed
from app.services.orders import Order, calendar_features
from app.services.runtime import Runtime
from app.storage.chain import Entry

MOST_ITEMS = 10_000
# A slice ends at this many items, or at about this many bytes. Between slices, single orders get their turn.
_SLICE, _THIN_SLICE = (500, 160_000), (8, 12_000)
# After a slice that an order had to wait for.
_PAUSE_SECONDS = 0.001
_FEWEST_EXPLAINED_TOGETHER = 100

# What has become of a slice's items, by their places.
type Results = dict[int, bytes | PlainscoreError]


async def answer_batch(
    runtime: Runtime, question: Question, items: Sequence[bytes], largest_item: int
) -> AsyncIterator[list[bytes | PlainscoreError]]:
    """The results, a slice at a time, all from one model version. A bad item gets its error in its place."""
    deployed, schema = in_force(runtime, question)

    def parse(item: bytes) -> Order:
        if len(item) > largest_item:
            raise TooLarge(f"An item of a batch may take at most {largest_item:,} bytes, as one order may.")
        return schema.parse(item)

    waiting, usual_bytes = map(bytes, items), sum(map(len, items)) // max(len(items), 1)
    while some := list(islice(waiting, _slice_size(runtime, usual_bytes))):
        began = clock.now()
        results: Results = {}
        orders = _each(results, range(len(some)), parse, some)
        entries = _decided(runtime, question, deployed, orders, results)
        for place, refused in results.items():
            if isinstance(refused, InvalidInput):
                first = await spared_as_a_retry(runtime, question, deployed, some[place], refused)
                results[place] = first or refused
        if entries:
            await runtime.writer.write(list(entries.values()))
        for place, entry in entries.items():
            results[place] = await reply_to(runtime, question, entry)
        yield [results[place] for place in range(len(some))]
        if runtime.checkout.had_order_since(began):
            await asyncio.sleep(_PAUSE_SECONDS)


def _slice_size(runtime: Runtime, item_bytes: int) -> int:
    most, most_bytes = _THIN_SLICE if runtime.checkout.has_orders() else _SLICE
    return min(most, 1 + most_bytes // (1 + item_bytes))


def _decided(
    runtime: Runtime,
    question: Question,
    deployed: Deployed[Model],
    orders: dict[int, Order],
    results: Results,
) -> dict[int, Entry]:
    # A microsecond apart, so that a counter can tell later which order came first.
    instants = range(now := clock.now(), now + len(orders))
    explanations = _explanations(runtime, deployed, orders.values(), instants)
    return _each(
        results, orders, partial(question.decide, runtime, deployed), orders.values(), instants, explanations
    )


def _explanations(
    runtime: Runtime, deployed: Deployed[Model], orders: Iterable[Order], instants: range
) -> Iterable[Explanation | None]:
    """All None if the orders are few, need counting or include a bad time: `decide` then explains each."""
    model, zone = deployed.model, runtime.settings.time_zone
    if model.counters or len(instants) < _FEWEST_EXPLAINED_TOGETHER:
        return repeat(None)
    try:
        rows = [
            deployed.explainer.row(order["features"], calendar_features(order, model, at, zone))
            for order, at in zip(orders, instants, strict=True)
        ]
    except InvalidInput:
        return repeat(None)
    return deployed.explainer.explain_all(rows)


def _each[T](
    results: Results, places: Iterable[int], step: Callable[..., T], *arguments: Iterable[Any]
) -> dict[int, T]:
    """What `step` makes of each item. A refusal goes to `results` instead."""
    made = {}
    for place, given in zip(places, zip(*arguments, strict=False), strict=True):
        try:
            made[place] = step(*given)
        except (InvalidInput, Malformed, TooLarge) as refusal:
            results[place] = refusal
    return made
