"""A short way through uvicorn for checkout's usual request: a small POST on a connection that stays open.

Uvicorn's own way allows for streams, pipelining and upgrades, and costs as much as scoring an order.
Here the application is called only once the whole body has come, so it never hears of a request that
was abandoned halfway, and the reply leaves as one packet. Any unusual request is left to uvicorn.
"""

import asyncio
import math
from typing import Any

from uvicorn.protocols.http.flow_control import HIGH_WATER_LIMIT
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol, RequestResponseCycle

from app.api.answers import DIRECT

_UNUSUAL_HEADERS = frozenset((b"expect", b"transfer-encoding", b"upgrade"))


class ShortWay(HttpToolsProtocol):
    _resting = False

    def on_headers_complete(self) -> None:
        path, headers, parser = self.url.decode("latin-1"), dict(self.headers), self.parser
        if (
            path in DIRECT
            and parser.get_method() == b"POST"
            and parser.get_http_version() == "1.1"
            and parser.should_keep_alive()
            and b"host" in headers
            and len(headers) == len(self.headers)
            and _UNUSUAL_HEADERS.isdisjoint(headers)
            and int(headers.get(b"content-length", 0)) <= HIGH_WATER_LIMIT
            and (self.cycle is None or self.cycle.response_complete)
            and not self.flow.write_paused
            and self.deadline == math.inf
        ):
            self.scope["method"], self.scope["path"] = "POST", path
            self.cycle = _Exchange(self)
        else:
            super().on_headers_complete()

    def on_message_complete(self) -> None:
        if type(self.cycle) is _Exchange:
            self._start_asgi_task(self.cycle, self.app)
        else:
            super().on_message_complete()

    def on_exchange_complete(self) -> None:
        """Uvicorn sets a timer on an idle connection after each reply. Once a second is enough."""
        if self.pipeline:
            self.on_response_complete()
        elif not self._resting:
            self._resting = True
            self.loop.call_later(1, self._time_if_idle)

    def _time_if_idle(self) -> None:
        self._resting = False
        if self.cycle.response_complete:
            self.on_response_complete()


class _Exchange(RequestResponseCycle):
    """A whole request, and a reply in two messages whose headers are our own and state its length."""

    message_event = asyncio.Event()  # Uvicorn sets it, and nothing waits for it.

    def __init__(self, protocol: ShortWay) -> None:
        self.scope, self.transport, self.logger = protocol.scope, protocol.transport, protocol.logger
        self.default_headers = protocol.server_state.default_headers
        self.on_response = protocol.on_exchange_complete
        self.body, self.keep_alive = bytearray(), True
        self.disconnected = self.response_started = self.response_complete = False

    async def receive(self) -> Any:
        return {"type": "http.request", "body": self.body}

    async def send(self, message: Any) -> None:
        if not self.response_started:
            self.response_started, self._start = True, message
            return
        self.response_complete = True
        if self.transport.is_closing():
            return
        headers = b"\r\n".join(map(b": ".join, (*self.default_headers, *self._start["headers"])))
        end = b"\r\n\r\n" if self.keep_alive else b"\r\nconnection: close\r\n\r\n"
        self.transport.write(b"".join((STATUS_LINE[self._start["status"]], headers, end, message["body"])))
        if not self.keep_alive:
            self.transport.close()
        self.on_response()
