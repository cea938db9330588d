"""The three routes that fraud and delivery each have: one order, a batch, and a try that stores nothing."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from typing import Any

import orjson
from fastapi import APIRouter, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, create_model

from app.api.access import TheRuntime, allow
from app.api.batches import items_of
from app.api.gateway import BODY_LIMIT, DirectRoute
from app.api.problems import Problem, problem
from app.core.roles import Permission
from app.services import answering
from app.services.answering import Question
from app.services.batches import MOST_ITEMS, answer_batch
from app.services.runtime import Runtime

Endpoint = Callable[..., Awaitable[Response]]

DIRECT: dict[str, DirectRoute] = {}
QUESTIONS: dict[str, Question] = {}


def add_routes(
    router: APIRouter, path: str, question: Question, reply: type[BaseModel], summary: str
) -> None:
    """`reply` documents the answer. The request's schema comes from the active model: see `openapi.py`."""
    DIRECT[path] = DirectRoute("score", lambda runtime, body: answering.answer(runtime, question, body))
    QUESTIONS[question.kind] = question
    title = question.kind.capitalize()
    order = {"$ref": f"#/components/schemas/{title}Request"}
    items = {"type": "array", "items": order, "maxItems": MOST_ITEMS}
    batch = {
        "type": "object",
        "properties": {"items": items},
        "required": ["items"],
        "additionalProperties": False,
    }
    results = create_model(f"{title}Results", results=(list[reply | Problem], ...))  # type: ignore[valid-type]

    def route(
        at: str, schema: dict[str, Any], response: type[BaseModel], text: str, permission: Permission
    ) -> Callable[[Endpoint], Endpoint]:
        body = {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}}
        return router.post(
            at, summary=text, response_model=response, dependencies=[allow(permission)], openapi_extra=body
        )

    @route(path, order, reply, summary, "score")
    async def one(request: Request, runtime: TheRuntime) -> Response:
        """The answer is on record before it is sent. A retry within 24 hours gets the first answer."""
        return json_response(await DIRECT[path].answer(runtime, await request.body()))

    @route(f"{path}/batch", batch, results, f"{summary}, for up to {MOST_ITEMS:,} orders", "score")
    async def many(request: Request, runtime: TheRuntime) -> Response:
        """Results come in the order of the items. A bad item gets a problem document in its place."""
        return await _answer_batch(runtime, question, items_of(await request.body()))

    @route(f"/try/{question.kind}", order, reply, f"{summary}, without recording it", "try")
    async def try_out(request: Request, runtime: TheRuntime) -> Response:
        """The reply that the order would get. Nothing is stored, and no counter moves."""
        return json_response(
            await asyncio.to_thread(answering.try_out, runtime, question, await request.body())
        )


def json_response(content: bytes) -> Response:
    return Response(content, media_type="application/json")


async def _answer_batch(runtime: Runtime, question: Question, items: Sequence[Any]) -> Response:
    """Nothing is sent until every slice is stored."""
    parts = [b'{"results":[']
    async for results in answer_batch(runtime, question, items, BODY_LIMIT):
        documents = [it if isinstance(it, bytes) else orjson.dumps(problem(it)) for it in results]
        parts.append((b"," if len(parts) > 1 else b"") + b",".join(documents))
    parts.append(b"]}")

    async def send() -> AsyncIterator[bytes]:
        for part in parts:
            yield part
            await asyncio.sleep(0)  # Sending never waits for a quick reader, and checkout would.

    length = {"content-length": str(sum(map(len, parts)))}
    return StreamingResponse(send(), headers=length, media_type="application/json")
