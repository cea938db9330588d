"""A write that waits for the next is never lost, reordered or left waiting."""

import asyncio
import gzip
import json
import socket
from contextlib import contextmanager
from http.client import parse_headers

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.api.wire import _Joining

ORDER = {"features": {"amount": 35000, "new_account": True}}
BODY = json.dumps(ORDER).encode()
TURN = None


class Transport:
    def __init__(self):
        self.packets, self.closed = [], False

    def write(self, data):
        assert not self.closed
        self.packets.append(data)

    def is_closing(self):
        return self.closed

    def close(self):
        self.closed = True


def packets_of(*steps):
    """Each step is bytes to write, a `TURN` of the event loop, or "close"."""

    async def play():
        joining = _Joining(transport := Transport())
        for step in steps:
            if step is TURN:
                await asyncio.sleep(0)
            elif step == "close":
                joining.close()
            else:
                joining.write(step)
        return transport.packets

    return asyncio.run(play())


def test_a_head_and_its_body_leave_as_one_packet():
    assert packets_of(b"head", b"body", TURN) == [b"headbody"]


@given(
    st.lists(st.one_of(st.just(TURN), st.binary(max_size=9), st.just(b"long" * 99))),
    st.sampled_from([TURN, "close"]),
)
def test_all_is_sent_in_order_by_the_next_turn_or_the_close(steps, last):
    assert b"".join(packets_of(*steps, last)) == b"".join(filter(None, steps))


@contextmanager
def connected(client):
    address = client.base_url.host, client.base_url.port
    with socket.create_connection(address, timeout=30) as connection, connection.makefile("rb") as replies:
        yield connection.sendall, replies


def head(client, *headers, line="POST /score/fraud", body=BODY):
    usual = ("Host: shop", f"Authorization: Bearer {client.key}", f"Content-Length: {len(body)}")
    return "\r\n".join([f"{line} HTTP/1.1", *usual, *headers, "\r\n"]).encode()


def reply(replies):
    status = int(replies.readline().split()[1])
    return status, replies.read(int(parse_headers(replies).get("content-length", 0)))


def test_a_client_that_expects_100_continue_gets_it_before_it_sends_the_body(client):
    with connected(client) as (send, replies):
        send(head(client, "Expect: 100-continue"))
        assert reply(replies) == (100, b"")
        send(BODY)
        assert reply(replies)[0] == 200


def test_pipelined_requests_are_answered_in_order(client):
    with connected(client) as (send, replies):
        live = head(client, line="GET /health/live", body=b"")
        send(head(client) + BODY + live + head(client, body=b"{") + b"{" + live)
        assert [reply(replies)[0] for _ in range(4)] == [200, 200, 400, 200]


@pytest.mark.parametrize("status", [200, 400])
def test_the_last_reply_is_sent_before_the_connection_closes(client, status):
    with connected(client) as (send, replies):
        send(head(client, "Connection: close") + BODY if status == 200 else b"not HTTP\r\n\r\n")
        assert reply(replies)[0] == status
        assert replies.read() == b""


def test_a_long_reply_reaches_a_client_that_reads_late(client):
    body = gzip.compress(json.dumps({"items": [ORDER] * 10_000}).encode())
    with connected(client) as (send, replies):
        send(head(client, "Content-Encoding: gzip", line="POST /score/fraud/batch", body=body) + body)
        replies.peek(1)
        assert client.post("/score/fraud", json=ORDER).status_code == 200
        assert len({result["decision_id"] for result in json.loads(reply(replies)[1])["results"]}) == 10_000
        send(head(client) + BODY)
        assert reply(replies)[0] == 200
