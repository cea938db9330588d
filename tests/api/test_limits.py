"""Past a stated limit, the refusal is quick and clear."""

import gzip
import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from app.api import gateway
from app.storage import record_writer
from tests.servers import eventually, in_thread

ORDER = {"features": {"amount": 35000, "new_account": True}}
MEBIBYTE = 2**20


def padded(size):
    return json.dumps(ORDER).encode().ljust(size)


@pytest.mark.parametrize(
    ("path", "mebibytes"), [("/score/fraud", 1), ("/score/fraud/batch", 64), ("/keys", 1)]
)
def test_a_body_past_the_limit_is_refused_however_it_is_sent(client, path, mebibytes):
    body = padded(mebibytes * MEBIBYTE + 1)
    for sent in [
        {"content": body},
        {"content": (body[start : start + MEBIBYTE] for start in range(0, len(body), MEBIBYTE))},
        {"content": gzip.compress(body, 1), "headers": {"Content-Encoding": "gzip"}},
    ]:
        reply = client.post(path, **sent)
        assert reply.status_code == 413
        assert f"{mebibytes} MiB" in reply.json()["detail"]


def test_a_body_within_the_limit_may_be_chunked_or_compressed(client):
    body, packed = padded(MEBIBYTE), {"Content-Encoding": "gzip"}
    assert client.post("/score/fraud", content=iter([body[:9], body[9:]])).status_code == 200
    assert client.post("/score/fraud", content=gzip.compress(body), headers=packed).status_code == 200
    assert client.post("/score/fraud", content=gzip.compress(body)[:-9], headers=packed).status_code == 400
    assert client.post("/score/fraud", content=body, headers=packed).status_code == 400


def test_a_batch_holds_ten_thousand_items_and_no_more(client):
    assert (
        len(client.post("/score/fraud/batch", json={"items": [ORDER] * 10_000}).json()["results"]) == 10_000
    )
    assert client.post("/score/fraud/batch", json={"items": [ORDER] * 10_001}).status_code == 413


def test_an_upload_past_the_limit_is_refused_and_leaves_no_file(make_settings):
    with in_thread(make_settings(upload_megabytes=1)) as client:
        form = {"model": "fraud", "target": "fraud"}
        assert client.post("/train", data=form, files={"file": b"1,0\n" * 300_000}).status_code == 413
        assert not list(client.settings.data_dir.glob("jobs/*"))
        bomb = gzip.compress(b"amount,fraud\n" + b"1,0\n2,1\n" * 2_000_000)
        job = client.post("/train?wait=true", data=form, files={"file": bomb}).json()
        assert job["status"] == "failed" and "limit" in job["error"]


@pytest.mark.parametrize(("module", "limit"), [(gateway, "MOST_IN_FLIGHT"), (record_writer, "MOST_WAITING")])
def test_under_overload_requests_are_shed_and_then_answered_again(client, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 2)
    with ThreadPoolExecutor(12) as pool:
        with client.runtime.database.write():  # Holding the database lets the requests pile up.
            asked = [pool.submit(client.post, "/score/fraud", json=ORDER) for _ in range(12)]
            shed = eventually(lambda: [each.result() for each in asked if each.done()])
            assert {(reply.status_code, reply.headers["retry-after"]) for reply in shed} == {(503, "1")}
        assert {each.result().status_code for each in asked} == {200, 503}
    assert client.post("/score/fraud", json=ORDER).status_code == 200
