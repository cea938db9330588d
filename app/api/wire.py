"""A short way through uvicorn for checkout's usual request: a small POST on a connection that stays open.

Uvicorn's own way allows for streams, pipelining and upgrades, and costs as much as scoring an order.
Here the gateway is called without ASGI, once the whole body has come, so it never hears of a request that
was abandoned halfway, and the reply leaves as one packet. Any unusual request is left to uvicorn.
"""

import asyncio
import math
from typing import Any

from uvicorn.protocols.http.flow_control import HIGH_WATER_LIMIT
from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol, RequestResponseCycle

from app.api.answers import DIRECT
from app.api.bodies import Headers

_UNUSUAL_HEADERS = frozenset((b"content-encoding", b"expect", b"transfer-encoding", b"upgrade"))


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
            self.cycle = _Exchange(self, path, headers)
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
    """A whole request and its reply, with as much of uvicorn's state as the protocol looks at."""

    message_event = asyncio.Event()  # Uvicorn sets it, and nothing waits for it.
    keep_alive = True
    disconnected = response_started = response_complete = False

    def __init__(self, protocol: ShortWay, path: str, headers: Headers) -> None:
        self._protocol, self._path, self._headers, self.body = protocol, path, headers, bytearray()

    async def run_asgi(self, app: Any) -> None:
        status, headers, body = await app.answer_whole(self._path, self._headers, bytes(self.body))
        self.response_started = self.response_complete = True
        protocol = self._protocol
        del self._protocol  # It holds this exchange, and a cycle would outlive the connection.
        if protocol.transport.is_closing():
            return
        lines = b"\r\n".join(map(b": ".join, (*protocol.server_state.default_headers, *headers)))
        end = b"\r\n\r\n" if self.keep_alive else b"\r\nconnection: close\r\n\r\n"
        protocol.transport.write(b"".join((STATUS_LINE[status], lines, end, body)))
        if not self.keep_alive:
            protocol.transport.close()
        protocol.on_exchange_complete()
