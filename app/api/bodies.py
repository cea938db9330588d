"""Reads request bodies within a limit, however they are sent: with a length, in chunks or compressed."""

import zlib

from starlette.requests import ClientDisconnect
from starlette.types import Message, Receive

from app.errors import Malformed, TooLarge

MEBIBYTE = 2**20
_GZIP_OR_DEFLATE = 32 + zlib.MAX_WBITS

Headers = dict[bytes, bytes]


class LimitedBody:
    """An ASGI `receive` that unpacks the body and refuses it as soon as it passes the limit."""

    def __init__(self, receive: Receive, headers: Headers, limit: int) -> None:
        self._receive, self._limit, self._room = receive, limit, limit
        self._packed, self._more_packed = b"", True
        if int(headers.get(b"content-length", 0)) > limit:
            raise self._too_large()
        encoding = headers.get(b"content-encoding", b"identity").lower()
        if encoding not in (b"identity", b"gzip", b"deflate"):
            raise Malformed("Content-Encoding must be gzip or deflate.")
        self._unpacker = None if encoding == b"identity" else zlib.decompressobj(_GZIP_OR_DEFLATE)

    async def __call__(self) -> Message:
        message = await (self._receive() if self._unpacker is None else self._unpack())
        self._room -= len(message.get("body", b""))
        if self._room < 0:
            raise self._too_large()
        return message

    async def _unpack(self) -> Message:
        assert self._unpacker
        if not self._packed:
            message = await self._receive()
            if message["type"] != "http.request":
                return message
            self._packed, self._more_packed = message.get("body", b""), message.get("more_body", False)
        try:
            body = self._unpacker.decompress(self._packed, MEBIBYTE)
        except zlib.error:
            raise Malformed("The body is not compressed as its Content-Encoding says.") from None
        self._packed = self._unpacker.unconsumed_tail
        more = bool(self._packed) or self._more_packed
        if self._unpacker.unused_data or not (more or self._unpacker.eof):
            raise Malformed("The compressed body is cut short, or goes on past its end.")
        return {"type": "http.request", "body": body, "more_body": more}

    def _too_large(self) -> TooLarge:
        return TooLarge(f"The body is larger than this endpoint's limit of {self._limit / MEBIBYTE:g} MiB.")


async def read_body(receive: Receive, headers: Headers, limit: int) -> bytes:
    # The usual request has a small, stated length and nothing to unpack.
    if b"content-encoding" in headers or int(headers.get(b"content-length", limit + 1)) > limit:
        receive = LimitedBody(receive, headers, limit)
    parts = []
    while True:
        message = await receive()
        if message["type"] != "http.request":
            raise ClientDisconnect
        parts.append(message.get("body", b""))
        if not message.get("more_body"):
            return b"".join(parts)
