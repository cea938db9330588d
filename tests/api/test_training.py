"""Training jobs over HTTP: uploads, failures, and when a new version goes live."""

import gzip
import signal

import pytest

from app.core import clock
from app.storage import jobs
from tests import handmade
from tests.servers import as_process, eventually, in_thread
from tests.training.runs import orders

FORM = {"model": "fraud", "target": "fraud", "mode": "linear"}


def upload(client, table, wait=True, name="orders.csv", **fields):
    content = table if isinstance(table, bytes) else table.write_csv().encode()
    return client.post("/train", params={"wait": wait}, data=FORM | fields, files={"file": (name, content)})


def ended(client, job_id):
    return eventually(
        lambda: (job := client.get(f"/train/{job_id}").json())["status"] in ("succeeded", "failed") and job
    )


def active_version(client):
    return client.get("/models/fraud").json()["version"]


def test_two_jobs_at_once_are_queued_and_both_done(any_client):
    packed = gzip.compress(orders(seed=1).write_csv().encode())
    replies = [upload(any_client, table, False, "../x y", activate="always") for table in (orders(), packed)]
    assert [(reply.status_code, reply.json()["status"]) for reply in replies][1] == (202, "queued")
    done = [ended(any_client, reply.json()["job_id"]) for reply in replies]
    assert [(job["version"], job["activated"], job["progress"]) for job in done] == [
        (2, True, 1),
        (3, True, 1),
    ]
    assert done[0]["report"]["metrics"]["auc"]["value"] > 0.6
    reply = any_client.post("/score/fraud", json={"features": {"amount": 900, "new_account": True}})
    assert reply.json()["model"]["version"] == 3
    eventually(lambda: not list(any_client.settings.data_dir.glob("jobs/*")))


def test_if_better_says_why_it_decided_as_it_did(make_settings):
    with in_thread(make_settings(handmade.fraud_model(demo=True))) as client:
        noise = orders(2000).with_columns(fraud=orders(2000, seed=9)["fraud"])
        for table, activated, why in [
            (noise, True, "demo"),
            (orders(2000, seed=1), True, "log-loss"),
            (orders(2000, seed=1), False, "/models/fraud/activate"),
            (
                orders(2000, seed=2).with_columns(items=orders(2000, seed=3)["amount"]),
                False,
                "items would become required",
            ),
            (orders(2000, seed=2).drop("new_account"), False, "new_account would be refused"),
        ]:
            job = upload(client, table).json()
            assert job["activated"] is activated and why in job["why"], job["why"]
        assert active_version(client) == 3


def test_a_bad_request_is_refused_before_a_job_is_made(client):
    for body, field in [
        (FORM, "rows"),
        (FORM | {"rows": []}, "rows"),
        (FORM | {"rows": [{"a": 1}], "modee": "auto"}, "did you mean mode"),
        (FORM | {"rows": [{"a": 1}], "scheduler": "127.0.0.1:1"}, "scheduler"),
    ]:
        reply = client.post("/train", json=body)
        assert reply.status_code == 422 and field in reply.json()["detail"]
    assert client.get("/train").json() == []


@pytest.mark.parametrize("path", ["/train", "/train/preview"])
def test_a_file_name_sent_in_place_of_the_file_is_explained(client, path):
    reply = client.post(path, files={"file": (None, "orders.csv")})
    assert reply.status_code == 422 and "file=@orders.csv" in reply.json()["detail"]


@pytest.mark.parametrize(
    ("settings", "table", "cause"),
    [
        ({}, orders().filter(fraud=0), "fraud"),
        ({}, orders().drop("fraud"), "fraud"),
        ({"job_seconds": 0.05}, orders(), "out of time"),
        ({"job_megabytes": 20}, orders(), "out of memory"),
    ],
    ids=["one class", "no target", "time", "memory"],
)
def test_a_failed_job_names_its_cause_and_changes_nothing(make_settings, settings, table, cause):
    with in_thread(make_settings(**settings)) as client:
        job = upload(client, table, activate="always").json()
        assert job["status"] == "failed" and cause in job["error"] and "\n" not in job["error"]
        assert len(client.get("/models/fraud/versions").json()) == 1


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_a_restart_during_a_job_fails_it(make_settings, monkeypatch, how):
    settings = make_settings()
    with as_process(settings) as served:
        job_id = upload(served.client, orders(200_000), False, mode="auto", activate="always").json()[
            "job_id"
        ]
        eventually(lambda: served.client.get(f"/train/{job_id}").json()["status"] == "running")
        served.process.send_signal(how)
        served.process.wait()
    monkeypatch.setattr(jobs, "SILENCE", clock.SECOND)
    with in_thread(settings) as client:
        job = ended(client, job_id)
        assert job["status"] == "failed" and "stopped" in job["error"]
        assert active_version(client) == 1
        eventually(lambda: not list(settings.data_dir.glob("jobs/*")))


def test_a_preview_gives_the_columns_and_their_kinds(client):
    found = client.post("/train/preview", files={"file": orders().write_csv().encode()}).json()
    assert [(column["name"], column["kind"]) for column in found["columns"]][:2] == [
        ("amount", "number"),
        ("new_account", "boolean"),
    ]
    assert client.post("/train/preview", files={"file": b""}).status_code == 422
