"""What was answered stays on record, and what cannot be recorded is not answered."""

import itertools
import resource
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import psutil
import pytest

from tests.cluster import BINARIES, own_cluster
from tests.conftest import given_by
from tests.recorded import PARCEL, all_pages, ids, ok, order, score
from tests.servers import Client, as_process, eventually, in_thread, plainscore


def assert_refuses_clearly(client):
    for path, body in (("/score/fraud", order("refused")), ("/predict/delivery", {"features": PARCEL})):
        response = client.post(path, json=body)
        assert (response.status_code, response.headers["retry-after"]) == (503, "1")
        assert "database" in response.json()["detail"]
    assert client.get("/health/ready").status_code == 503
    assert client.get("/health/live").status_code == 200


def assert_recovers(client, settings, answered):
    eventually(client.is_ready)
    answered = [*answered, score(client, "refused")["decision_id"]]
    assert sorted(ids(client, kind="fraud", limit=500)) == sorted(answered)
    assert plainscore("audit", "verify", env=settings.environment()).returncode == 0


def test_sigkill_under_load_loses_no_answer_and_retries_add_no_record(make_settings, database_url):
    settings, answered, sent = make_settings(database_url=database_url, workers=2), {}, []
    numbers = itertools.count()

    def keep_ordering(url):
        with Client(url) as client, suppress(httpx.TransportError):
            # A new connection for each order, so that every worker gets some.
            client.headers["Connection"] = "close"
            for number in numbers:
                sent.append(order_id := f"o{number}")
                answered[order_id] = score(client, order_id)

    def chains():
        return {reply["decision_id"][:7] for reply in list(answered.values())}

    with as_process(settings) as served, ThreadPoolExecutor(8) as pool:
        load = [pool.submit(keep_ordering, served.client.url) for _ in range(8)]
        try:
            eventually(lambda: len(answered) > 200 and len(chains()) > 1)
        finally:
            served.kill()
        for thread in load:
            thread.result()

    with in_thread(settings) as client:
        assert {reply["decision_id"] for reply in answered.values()} <= set(ids(client, limit=500))
        retried = ok(client.post("/score/fraud/batch", json={"items": list(map(order, sent))}))["results"]
        assert {
            name: reply for name, reply in zip(sent, retried, strict=True) if name in answered
        } == answered
        assert sorted(found["order_id"] for found in all_pages(client, limit=500)) == sorted(sent)
    assert plainscore("audit", "verify", env=settings.environment()).returncode == 0


@pytest.mark.skipif(not hasattr(resource, "prlimit"), reason="needs Linux, to limit another process's files")
def test_a_full_disk_gives_503_until_there_is_room(make_settings):
    """The server may write no file past a size, which SQLite meets as it would a full disk."""
    settings = make_settings()
    with as_process(settings) as served:
        client, server = served.client, psutil.Process(served.process.pid)
        soft, hard = server.rlimit(resource.RLIMIT_FSIZE)
        largest = max(path.stat().st_size for path in settings.data_dir.glob("plainscore.db*"))
        server.rlimit(resource.RLIMIT_FSIZE, (largest + 200_000, hard))
        replies = (client.post("/score/fraud", json=order(f"o{n}")) for n in range(10_000))
        answered = [
            reply.json()["decision_id"] for reply in itertools.takewhile(lambda r: r.is_success, replies)
        ]
        assert answered
        # SQLite may start its log afresh, so now no page of any file may be written.
        server.rlimit(resource.RLIMIT_FSIZE, (0, hard))
        assert_refuses_clearly(client)
        server.rlimit(resource.RLIMIT_FSIZE, (soft, hard))
        assert_recovers(client, settings, answered)


def test_a_stopped_database_gives_503_until_it_is_back(make_settings):
    with own_cluster(given_by(BINARIES, "PostgreSQL's programs")) as cluster:
        settings = make_settings(database_url=cluster.url)
        with in_thread(settings) as client:
            answered = [score(client, "A")["decision_id"]]
            cluster.stop("immediate")
            assert_refuses_clearly(client)
            assert client.get("/decisions").status_code == 503
            cluster.start()
            assert_recovers(client, settings, answered)


def test_a_database_that_hangs_gives_503_and_the_retry_is_recorded_once(any_client):
    client, database = any_client, any_client.runtime.database
    answered = [score(client, "A")["decision_id"]]
    with database.write() as connection:
        if not database.is_sqlite:
            connection.exec_driver_sql("LOCK TABLE records")
        assert client.post("/score/fraud", json=order("refused")).status_code == 503
    assert_recovers(client, client.settings, answered)
