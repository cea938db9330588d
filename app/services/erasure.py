"""Erases a customer: first from the tables, and then from what is left of them in the database's files."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from app.errors import Unavailable
from app.services.orders import Identifier
from app.services.runtime import Runtime
from app.storage import erasures, remnants
from app.storage.erasures import ORDERS_A_TRANSACTION, Blanked

MOST_ORDERS = 10_000
# Between transactions, so that waiting decisions get the database.
_PAUSE_SECONDS = 0.02


class Subject(BaseModel):
    model_config = ConfigDict(extra="forbid", json_schema_extra={"examples": [{"customer_id": "c-77"}]})

    customer_id: Identifier | None = None
    order_ids: list[Identifier] = Field(
        [], max_length=MOST_ORDERS, fail_fast=True, description="Orders of theirs that named no customer."
    )

    @model_validator(mode="after")
    def _names_someone(self) -> Self:
        if self.customer_id is None and not self.order_ids:
            raise ValueError("Give a customer_id, order_ids, or both")
        return self


class Erasure(BaseModel):
    records: int = Field(description="Decisions and predictions that were blanked.")
    orders: int
    list_entries: int = Field(description="Identifiers that were taken off the allow and block lists.")
    files_cleaned: bool = Field(
        description="SQLite was wiped, or PostgreSQL vacuumed. If not, the service keeps trying."
    )


def erase(runtime: Runtime, subject: Subject, actor: str) -> Erasure:
    steps: list[Blanked] = []
    for start in range(0, len(subject.order_ids), ORDERS_A_TRANSACTION):
        steps += _blank(runtime, None, subject.order_ids[start : start + ORDERS_A_TRANSACTION], actor)
    if subject.customer_id is not None:
        steps += _blank(runtime, subject.customer_id, (), actor)
    runtime.refresh()
    files_cleaned = False
    with suppress(Unavailable):
        clean_files_if_due(runtime)
        files_cleaned = True
    return Erasure(
        records=sum(step.records for step in steps),
        orders=len(frozenset().union(*(step.order_ids for step in steps))),
        list_entries=sum(step.list_entries for step in steps),
        files_cleaned=files_cleaned,
    )


def clean_files_if_due(runtime: Runtime) -> None:
    """Also a background step, which finishes what a crash or a long read interrupted."""
    with runtime.database.read() as connection:
        erasure = erasures.uncleaned(connection)
    if erasure is not None:
        remnants.remove(runtime.database)
        with runtime.database.write() as connection:
            erasures.note_cleaned(connection, erasure)


def _blank(
    runtime: Runtime, customer_id: str | None, order_ids: Sequence[str], actor: str
) -> Iterator[Blanked]:
    while True:
        with runtime.database.write() as connection:
            step = erasures.blank_some(connection, customer_id, order_ids, actor)
        yield step
        time.sleep(_PAUSE_SECONDS)
        if step.finished:
            return
