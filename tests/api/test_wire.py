"""Checkout's short way through uvicorn behaves as HTTP should, whatever a client sends."""

import gzip
import json
import signal
import socket
import time
from contextlib import ExitStack, contextmanager
from http.client import parse_headers

import pytest

from app.commands.serve import UVICORN_OPTIONS
from tests.servers import as_process, eventually, in_thread

ORDER = {"features": {"amount": 35000, "new_account": True}}
BODY = json.dumps(ORDER).encode()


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


def test_a_request_may_arrive_a_byte_at_a_time(client):
    with connected(client) as (send, replies):
        for byte in 2 * (head(client) + BODY):
            send(bytes([byte]))
        assert [reply(replies)[0] for _ in range(2)] == [200, 200]


def test_orders_that_arrive_together_each_get_their_own_answer(client):
    orders = [{"features": {"amount": 1000 * place, "new_account": True}} for place in range(1, 40)]
    alone = [client.post("/try/fraud", json=order).json() for order in orders]
    bodies = [json.dumps(order).encode() for order in (*orders, {"features": {}})]
    with ExitStack() as stack:
        connections = [stack.enter_context(connected(client)) for _ in bodies]
        for _ in range(5):
            for (send, _), body in zip(connections, bodies, strict=True):
                send(head(client, body=body) + body)
            *answers, refusal = (reply(replies) for _, replies in connections)
            assert [json.loads(body) | {"decision_id": None} for _, body in answers] == alone
            assert refusal[0] == 422


def test_the_short_way_and_uvicorns_give_the_same_headers(client):
    for body in (BODY, b"{"):
        short, long = (client.post("/score/fraud", content=content) for content in (body, iter([body])))
        assert long.request.headers["transfer-encoding"] == "chunked"
        assert (short.status_code, [*short.headers]) == (long.status_code, [*long.headers])
        assert int(short.headers["content-length"]) == len(short.content)


@pytest.mark.parametrize("hosts", [b"", b"Host: shop\r\nHost: other\r\n"])
def test_a_request_needs_exactly_one_host(client, hosts):
    with connected(client) as (send, replies):
        send(head(client).replace(b"Host: shop\r\n", hosts) + BODY)
        assert reply(replies)[0] == 400


def test_a_client_that_leaves_early_harms_no_other(client):
    for sent in (BODY[:5], BODY):
        with connected(client) as (send, _):
            send(head(client) + sent)
    assert client.post("/score/fraud", json=ORDER).status_code == 200


def test_a_connection_stays_open_while_it_is_used_and_closes_once_idle(make_settings, monkeypatch):
    monkeypatch.setitem(UVICORN_OPTIONS, "timeout_keep_alive", 1)
    with in_thread(make_settings()) as client, connected(client) as (send, replies):
        for pause in (0.1, 2.2, 0.1):
            send(head(client) + BODY[:5])
            time.sleep(pause)
            send(BODY[5:])
            assert reply(replies)[0] == 200
        assert replies.read() == b""


def test_a_request_under_way_at_shutdown_is_answered_and_told_to_close(make_settings):
    with as_process(make_settings()) as served, connected(served.client) as (send, replies):
        send(head(served.client) + BODY[:5])
        assert served.client.is_ready()
        served.process.send_signal(signal.SIGTERM)
        eventually(lambda: not served.client.is_ready())
        send(BODY[5:])
        answer = replies.read()
        assert answer.startswith(b"HTTP/1.1 200") and b"\r\nconnection: close\r\n" in answer


@pytest.mark.parametrize(
    ("path", "kind"),
    [
        ("/score/fraud/batch", "application/json"),
        ("/try/fraud", "application/json"),
        ("/v2/models/fraud/infer", "application/json"),
        ("/v2/models/fraud/versions/1/infer", "application/json"),
        ("/keys", "application/json"),
        ("/outcomes", "application/json"),
        ("/train", "application/json"),
        ("/train", "multipart/form-data; boundary=x"),
    ],
)
def test_a_client_that_leaves_halfway_through_its_body_is_no_fault_of_the_service(client, path, kind):
    with connected(client) as (send, replies):
        send(head(client, "Expect: 100-continue", f"Content-Type: {kind}", line=f"POST {path}"))
        assert reply(replies) == (100, b"")
        send(b"--x")

    def statuses():
        timings = client.runtime.traffic.totals().timings
        return [status for route, status in timings if not route.startswith("/health")]

    assert eventually(statuses) == [400]
