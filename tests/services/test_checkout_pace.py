"""Bulk work gives way while single orders are coming, and is none the worse for it."""

import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import psutil
import pytest

from app.core import clock
from app.services import checkout_pace, export
from app.storage.record_writer import RecordWriter
from tests.recorded import ok, order, score, score_all
from tests.servers import as_process, eventually
from tests.training.runs import orders

TENSORS = {
    "inputs": [
        {"name": name, "datatype": "FP64", "shape": [1], "data": [6.0]}
        for name in ("distance_km", "weight_kg")
    ]
}


@pytest.mark.parametrize(
    ("gaps", "still_coming", "stopped"),
    [
        ([0.001] * 500, 0.09, 0.11),
        ([0.05] * 500, 0.9, 1.1),
        ([60], 4.9, 5.1),
        ([1, 0.002] * 50, 4.9, 5.1),
    ],
    ids=["a flood", "twenty a second", "a lone order", "a score and a promise each second"],
)
def test_orders_have_stopped_after_a_silence_that_is_long_for_them(monkeypatch, gaps, still_coming, stopped):
    pace, seconds = checkout_pace.CheckoutPace(), 1000.0
    monkeypatch.setattr(clock, "now", lambda: round(seconds * clock.SECOND))
    assert not pace.has_orders()
    for gap in gaps:
        seconds += gap
        pace.order_came()
    seconds += still_coming
    assert pace.has_orders()
    seconds += stopped - still_coming
    assert not pace.has_orders()


def test_a_batch_and_an_export_beside_single_orders_are_whole(any_client):
    client, names = any_client, [f"o{number}" for number in range(250)]

    def in_bulk():
        sent = score_all(client, [order(name, "ann") for name in names])
        return sent, client.get("/decisions/export", params={"format": "jsonl", "customer_id": "ann"})

    singles = [score(client, "first", "bob")]
    with ThreadPoolExecutor(1) as pool:
        bulk = pool.submit(in_bulk)
        while not bulk.done():
            singles.append(score(client, f"single-{len(singles)}", "bob"))
    sent, file = bulk.result()
    lines = list(map(json.loads, file.text.splitlines()))
    assert [line["order_id"] for line in lines] == names
    assert [{name: line[name] for name in sent[0]} for line in lines] == sent
    assert len({reply["decision_id"] for reply in sent + singles}) == len(sent + singles)


@pytest.fixture
def long_silences(monkeypatch):
    """However slowly the test runs, an order counts as recent."""
    monkeypatch.setattr(checkout_pace, "_SHORTEST_SILENCE", clock.HOUR)
    monkeypatch.setattr(checkout_pace, "_LONGEST_SILENCE", clock.HOUR)


def while_exports_rest(monkeypatch, rest):
    monkeypatch.setattr(export, "time", SimpleNamespace(thread_time=time.thread_time, sleep=rest))


@pytest.mark.parametrize(
    ("path", "body"),
    [
        ("/score/fraud", order("A")),
        ("/route/support", {"text": "Where is my parcel?"}),
        ("/v2/models/delivery/infer", TENSORS),
    ],
)
def test_bulk_work_gives_way_only_once_someone_has_waited(client, monkeypatch, long_silences, path, body):
    slices, rests, write = [], [], RecordWriter.write
    monkeypatch.setattr(RecordWriter, "write", lambda own, some: slices.append(len(some)) or write(own, some))
    while_exports_rest(monkeypatch, rests.append)

    def in_bulk(customer):
        slices.clear()
        score_all(client, [order(f"{customer}{number}", customer) for number in range(20)])
        client.get("/decisions/export", params={"customer_id": customer})
        return slices, len(rests)

    assert in_bulk("ann") == ([20], 0)
    ok(client.post(path, json=body))
    assert in_bulk("bob") == ([8, 8, 4], 20)


def test_many_exports_take_one_thread_between_them(client, monkeypatch, long_silences):
    score(client, "A")
    resting, company = [], []

    def rest(_):
        resting.append(None)
        time.sleep(0.05)
        company.append(len(resting))
        resting.pop()

    while_exports_rest(monkeypatch, rest)
    with ThreadPoolExecutor(6) as pool:
        files = list(pool.map(lambda _: client.get("/decisions/export").text, range(6)))
    assert [len(file.splitlines()) for file in files] == [2] * 6
    assert company == [1] * 6


@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's idle class of processes")
def test_a_training_job_has_only_the_time_that_scoring_leaves(make_settings):
    with as_process(make_settings()) as served:
        file = orders().write_csv().encode()
        served.client.post("/train", data={"model": "fraud", "target": "fraud"}, files={"file": file})
        server = psutil.Process(served.process.pid)
        job = eventually(lambda: next((it for it in server.children() if it.nice() == 19), None))
        assert eventually(lambda: os.sched_getscheduler(job.pid) == os.SCHED_IDLE)
        assert os.sched_getscheduler(server.pid) == os.SCHED_OTHER
