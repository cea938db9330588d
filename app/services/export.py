"""Stored answers as CSV or JSON Lines, oldest first. Each small slice is read in a transaction of its own."""

import csv
import io
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace
from datetime import datetime
from functools import reduce
from typing import Any, Literal

import orjson

from app.core import clock
from app.core.percentiles import STANDARD
from app.core.spreadsheet import as_text
from app.services.answering import Reply
from app.services.runtime import Runtime
from app.services.stored_answers import stored_answers
from app.storage.records import Record, record_event
from app.storage.search import Search, find

Format = Literal["csv", "jsonl"]

_SLICE = 100
# How many times as long as it works an export pauses, while single orders are coming.
_PAUSE = 3

# Each CSV column, and the way to its value within a stored answer.
_COLUMNS: dict[str, tuple[str, ...]] = {
    **{name: (name,) for name in ("id", "kind", "recorded_at", "order_id", "customer_id", "previous_id")},
    "model_version": ("model", "version"),
    **{name: (name,) for name in ("policy_version", "probability", "decision", "threshold", "decided_by")},
    "reasons": ("explanation", "reasons"),
    **{name: (name,) for name in ("calibration_version", "estimate", "unit")},
    **{name: ("percentiles", name) for name in STANDARD},
    "promised_date": ("promise", "date"),
    **{name: ("outcome", name) for name in ("fraud", "override", "cancelled", "shipped_at", "delivered_at")},
    **{name: (name,) for name in ("erased", "verified", "request", "derived")},
}


def export(runtime: Runtime, search: Search, form: Format, actor: str) -> Iterator[bytes]:
    """What was recorded before this call. The export itself goes on record before any of it is read."""
    search = replace(search, until=min(search.until, clock.now()))
    filtered_by = [name for name in ("order_id", "customer_id", "decision") if getattr(search, name)]
    period = {"since": clock.to_datetime(search.since), "until": clock.to_datetime(search.until)}
    with runtime.database.write() as connection:
        record_event(connection, actor, "records.exported", kinds=search.kinds, filters=filtered_by, **period)
    return (_csv if form == "csv" else _json_lines)(_slices(runtime, search))


def _slices(runtime: Runtime, search: Search) -> Iterator[Iterator[Reply]]:
    after = None
    while True:
        with runtime.database.read() as connection:
            page = find(connection, search, _SLICE, after, oldest_first=True)
        yield _giving_way(runtime, page.records)
        if (after := page.next) is None:
            return


def _giving_way(runtime: Runtime, found: list[Record]) -> Iterator[Reply]:
    """Working out an answer holds the interpreter against checkout, so each is followed by a pause."""
    began = time.thread_time()
    for answer in stored_answers(runtime, found):
        if runtime.checkout.has_orders():
            time.sleep(_PAUSE * (time.thread_time() - began))
        began = time.thread_time()
        yield answer


def _json_lines(slices: Iterable[Iterable[Reply]]) -> Iterator[bytes]:
    for answers in slices:
        yield b"".join(orjson.dumps(answer, option=orjson.OPT_APPEND_NEWLINE) for answer in answers)


def _csv(slices: Iterable[Iterable[Reply]]) -> Iterator[bytes]:
    yield _csv_lines([_COLUMNS])
    for answers in slices:
        yield _csv_lines(
            [_cell(reduce(_within, way, answer)) for way in _COLUMNS.values()] for answer in answers
        )


def _csv_lines(rows: Iterable[Iterable[object]]) -> bytes:
    text = io.StringIO()
    csv.writer(text).writerows(rows)
    return text.getvalue().encode()


def _within(value: Any, name: str) -> Any:
    return value.get(name) if value else None


def _cell(value: object) -> object:
    if isinstance(value, str):
        return as_text(value)
    if isinstance(value, list):
        return as_text(" ".join(value))
    if isinstance(value, bool | dict):
        return orjson.dumps(value).decode()
    return value.isoformat() if isinstance(value, datetime) else value
