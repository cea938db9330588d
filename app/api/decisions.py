"""Find, explain and export what was answered, and list the orders that wait for review."""

import asyncio
from collections.abc import AsyncIterator, Iterator
from typing import Annotated, Any

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse, StreamingResponse

from app.api import decision_page
from app.api.access import TheCaller, TheRuntime, allow
from app.api.decision_schemas import ExplainedAnswer, ReviewQueue, StoredAnswers
from app.services.case_file import case_file
from app.services.export import Format, export
from app.services.record_queries import Filters, Paging, cursor_of
from app.services.runtime import Runtime
from app.services.stored_answers import stored_answers
from app.storage import review_queue
from app.storage.search import Page, find

router = APIRouter(tags=["record"])
_READ = [allow("read_decisions")]

_MEDIA_TYPES: dict[Format, str] = {"csv": "text/csv", "jsonl": "application/x-ndjson"}
_PRIVATE = {"Cache-Control": "no-store", "X-Content-Type-Options": "nosniff"}


class DecisionQuery(Filters, Paging):
    pass


class ExportQuery(Filters):
    format: Format = "csv"


@router.get("/decisions", dependencies=_READ, response_model=StoredAnswers)
def find_decisions(query: Annotated[DecisionQuery, Query()], runtime: TheRuntime) -> dict[str, Any]:
    """Fraud decisions and delivery predictions, newest first."""
    with runtime.database.read() as connection:
        page = find(connection, query.search(runtime.settings.time_zone), query.limit, query.after)
    return _listed(runtime, page)


@router.get(
    "/decisions/export",
    dependencies=[allow("audit")],
    response_class=StreamingResponse,
    responses={200: {"content": {media_type: {} for media_type in _MEDIA_TYPES.values()}}},
)
def export_decisions(
    query: Annotated[ExportQuery, Query()], runtime: TheRuntime, caller: TheCaller
) -> StreamingResponse:
    """All that match, oldest first. If the export fails part of the way, the connection is broken off."""
    parts = export(runtime, query.search(runtime.settings.time_zone), query.format, caller.actor)
    headers = _PRIVATE | {"Content-Disposition": f'attachment; filename="decisions.{query.format}"'}
    return StreamingResponse(_in_turn(runtime, parts), headers=headers, media_type=_MEDIA_TYPES[query.format])


@router.get("/decisions/{decision_id}", dependencies=_READ)
def explain_decision(decision_id: str, runtime: TheRuntime) -> ExplainedAnswer:
    """What was answered then, and why. A prediction's id works too."""
    return ExplainedAnswer.of(case_file(runtime, decision_id))


@router.get("/decisions/{decision_id}/page", dependencies=_READ, response_class=HTMLResponse)
def printable_decision(decision_id: str, runtime: TheRuntime) -> HTMLResponse:
    """The same as one page that needs nothing else, to print or to file."""
    page = decision_page.render(explain_decision(decision_id, runtime), runtime.settings.time_zone)
    return HTMLResponse(page, headers=_PRIVATE | {"Content-Security-Policy": decision_page.CONTENT_POLICY})


@router.get("/review-queue", dependencies=_READ, response_model=ReviewQueue)
def orders_to_review(query: Annotated[Paging, Query()], runtime: TheRuntime) -> dict[str, Any]:
    """Held orders, oldest first. An override, or any other outcome, takes one off the queue."""
    with runtime.database.read() as connection:
        page = review_queue.oldest(connection, query.limit, query.after)
        waiting = review_queue.length(connection)
    return _listed(runtime, page) | {"waiting": waiting}


def _listed(runtime: Runtime, page: Page) -> dict[str, Any]:
    return {"decisions": list(stored_answers(runtime, page.records)), "next_cursor": cursor_of(page.next)}


async def _in_turn(runtime: Runtime, parts: Iterator[bytes]) -> AsyncIterator[bytes]:
    """However many exports run, together they take one thread, and one export's share of the core."""
    while True:
        async with runtime.exporting:
            part = await asyncio.to_thread(next, parts, None)
        if part is None:
            return
        yield part
