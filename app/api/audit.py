"""Who did what, checkpoints of the record, and erasure."""

from datetime import datetime
from typing import Annotated, Any, Self

import orjson
from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from app.api.access import TheCaller, TheRuntime, allow
from app.core import clock
from app.services.erasure import Erasure, Subject, erase
from app.services.record_queries import Paging, Period, cursor_of
from app.storage import checkpoints
from app.storage.records import Record, public_id
from app.storage.search import Search, find

router = APIRouter(prefix="/audit", tags=["record"])
_AUDIT = [allow("audit")]


class EventQuery(Period, Paging):
    action: Annotated[str, Field(pattern=r"^[a-z_.]{1,64}$")] | None = Field(
        None, examples=["model.activated"]
    )


class Event(BaseModel):
    id: str
    at: datetime
    actor: str
    action: str
    details: dict[str, Any]

    @classmethod
    def of(cls, record: Record) -> Self:
        details = orjson.loads(record.facts)
        actor, at = details.pop("actor"), clock.to_datetime(record.at)
        return cls(id=public_id(record.id), at=at, actor=actor, action=record.decision, details=details)


class Events(BaseModel):
    events: list[Event]
    next_cursor: str | None = Field(description="Null on the last page.")


@router.get("/events", dependencies=_AUDIT)
def list_events(query: Annotated[EventQuery, Query()], runtime: TheRuntime) -> Events:
    """Training, activations, changes of policy and keys, overrides, exports and erasures, newest first."""
    since, until = query.instants(runtime.settings.time_zone)
    search = Search(("event",), decision=query.action, since=since, until=until)
    with runtime.database.read() as connection:
        page = find(connection, search, query.limit, query.after)
    return Events(events=list(map(Event.of, page.records)), next_cursor=cursor_of(page.next))


@router.get("/checkpoint", dependencies=_AUDIT)
def take_checkpoint(runtime: TheRuntime) -> checkpoints.Checkpoint:
    """Keep it where the database's administrators cannot change it, for `plainscore audit verify`."""
    with runtime.database.read() as connection:
        return checkpoints.take(connection)


@router.post("/erasures", dependencies=[allow("erase")])
def erase_customer(subject: Subject, runtime: TheRuntime, caller: TheCaller) -> Erasure:
    """Remove a customer's identifiers, inputs, outcomes and list entries for good. Repeating it is safe."""
    return erase(runtime, subject, caller.actor)
