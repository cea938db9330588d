"""Every request's way in: key, limits and counts. Checkout's routes are answered here directly.

FastAPI's routing, dependencies and middleware cost more than scoring an order does, so a direct
route is a function from the body's JSON to the reply's. Everything else goes on to FastAPI.
"""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from time import perf_counter

from fastapi import FastAPI, Response
from starlette.types import Message, Receive, Scope, Send

from app.api import problems
from app.api.access import is_public, known_caller, new_caller, require
from app.api.bodies import MEBIBYTE, Headers, LimitedBody, read_body
from app.core.roles import Caller, Permission
from app.errors import Unavailable
from app.logs import log
from app.services.runtime import Runtime

BODY_LIMIT = MEBIBYTE
BULK_LIMIT = 64 * MEBIBYTE
_BULK_PATHS = ("/train", "/outcomes", "/policy", "/v2/")
MOST_IN_FLIGHT = 1024
# Of the requests that go on to FastAPI, which may each hold a large body or a thread.
MOST_SLOW_IN_FLIGHT = 128

_CURL_DEFAULT = b"application/x-www-form-urlencoded"
_JSON = (b"content-type", b"application/json")

# A status, headers and a body.
WholeReply = tuple[int, Sequence[tuple[bytes, bytes]], bytes]


@dataclass(frozen=True)
class DirectRoute:
    """A POST route. The same path is declared to FastAPI too, which documents it."""

    permission: Permission
    answer: Callable[[Runtime, bytes], Awaitable[bytes]]


@dataclass(frozen=True)
class BulkRoute:
    """As a direct route, for a large body that is not plain JSON. It counts among the slow requests."""

    path: str
    permission: Permission
    answer: Callable[[Runtime, Headers, bytes], Awaitable[Response]]


# By path. A module of routes adds its own.
BULK: dict[str, BulkRoute] = {}


class Gateway(FastAPI):
    runtime: Runtime
    direct: dict[str, DirectRoute]
    # Done once the routes that checkout does not need have been added.
    all_routes: asyncio.Task[None]
    _in_flight = 0
    _slow_in_flight = 0

    async def answer_whole(self, path: str, headers: Headers, body: bytes | Receive) -> WholeReply:
        """A request to a direct route. Its plain body may have come already: see `wire.py`."""
        began, direct = perf_counter(), self.direct[path]
        self._in_flight += 1
        try:
            require(await self._admitted(headers), direct.permission)
            if not isinstance(body, bytes):
                body = await read_body(body, headers, BODY_LIMIT)
            answer = await direct.answer(self.runtime, body)
            reply: WholeReply = 200, (_JSON, (b"content-length", b"%d" % len(answer))), answer
        except Exception as error:
            response = problems.respond(error, path)
            reply = response.status_code, response.raw_headers, bytes(response.body)
        finally:
            self._in_flight -= 1
        self._count("POST", path, reply[0], began)
        return reply

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await super().__call__(scope, receive, send)
        elif scope["method"] == "POST" and scope["path"] in self.direct:
            status, headers, body = await self.answer_whole(scope["path"], dict(scope["headers"]), receive)
            await send({"type": "http.response.start", "status": status, "headers": headers})
            await send({"type": "http.response.body", "body": body})
        else:
            await self._answer_routed(scope, receive, send)

    async def _answer_routed(self, scope: Scope, receive: Receive, send: Send) -> None:
        began, path, headers = perf_counter(), scope["path"], dict(scope["headers"])
        self._in_flight += 1
        try:
            if not is_public(path):
                scope["caller"] = await self._admitted(headers)
            status = await self._pass_on(scope, headers, receive, send)
        except Exception as error:
            response = problems.respond(error, path)
            await response(scope, receive, send)
            status = response.status_code
        finally:
            self._in_flight -= 1
        # A route's pattern is a bounded label, and holds no identifier as a path may.
        self._count(scope["method"], getattr(scope.get("route"), "path", "other"), status, began)

    async def _admitted(self, headers: Headers) -> Caller:
        if self._in_flight > MOST_IN_FLIGHT:
            raise Unavailable("The service is overloaded.")
        key = headers.get(b"authorization", b"")
        return known_caller(self.runtime, key) or await new_caller(self.runtime, key)

    def _count(self, method: str, route: str, status: int, began: float) -> None:
        seconds = perf_counter() - began
        self.runtime.traffic.count(route, status, seconds)
        if status != 200 or route not in self.direct:
            level = logging.INFO if status >= 400 or method != "GET" else logging.DEBUG
            log("request", level, method=method, route=route, status=status, ms=round(1000 * seconds, 2))

    async def _pass_on(self, scope: Scope, headers: Headers, receive: Receive, send: Send) -> int:
        status = 500

        async def note_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        if self._slow_in_flight >= MOST_SLOW_IN_FLIGHT and "caller" in scope:
            raise Unavailable("The service is overloaded.")
        body = LimitedBody(receive, headers, self._body_limit(scope["path"], headers))
        self._slow_in_flight += 1
        try:
            if not scope["path"].startswith("/health/"):
                await asyncio.shield(self.all_routes)
            if scope["method"] == "POST" and (bulk := BULK.get(scope["path"])):
                scope["route"] = bulk
                require(scope["caller"], bulk.permission)
                response = await bulk.answer(
                    self.runtime, headers, await read_body(receive, headers, BULK_LIMIT)
                )
                await response(scope, receive, send)
                return response.status_code
            if headers.get(b"content-type", _CURL_DEFAULT) == _CURL_DEFAULT:
                scope["headers"] = [*{**headers, b"content-type": _JSON[1]}.items()]
            # Starlette answers a failure through our handler, which logs it, and then raises it again.
            with suppress(Exception):
                await super().__call__(scope, body, note_status)
        finally:
            self._slow_in_flight -= 1
        return status

    def _body_limit(self, path: str, headers: Headers) -> int:
        if path.startswith("/train") and headers.get(b"content-type", b"").startswith(b"multipart/"):
            return self.runtime.settings.upload_megabytes * MEBIBYTE
        return BULK_LIMIT if path.endswith("/batch") or path.startswith(_BULK_PATHS) else BODY_LIMIT
