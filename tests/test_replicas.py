"""Two processes that share only a PostgreSQL database, as docker-compose.yml arranges them."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from datetime import UTC, datetime, timedelta

import pytest

from app.storage import jobs
from app.storage.database import Database
from tests import handmade
from tests.counting_model import counting_model
from tests.recorded import PARCEL, all_pages, ids, ok, order, predict, score
from tests.servers import Client, as_process, eventually, plainscore

ROWS = [{"amount": 1000 * n, "new_account": n % 2 == 0, "fraud": n % 7 < n / 10} for n in range(60)]
TRAINING = {"model": "fraud", "target": "fraud", "mode": "linear", "activate": "always", "rows": ROWS}


@pytest.fixture
def replicas(make_settings, postgresql_url, tmp_path):
    """They start together, on an empty database."""
    models = (counting_model(), handmade.delivery_model())
    with ExitStack() as stack:
        started = []
        for name in ("first", "second"):
            settings = make_settings(*models, database_url=postgresql_url, data_dir=tmp_path / name)
            started.append(stack.enter_context(as_process(settings, wait=False)))
        for served in started:
            eventually(lambda: served.process.poll() is not None or served.client.is_ready())  # noqa: B023
            assert served.process.poll() is None, served.log()
        yield started
        verified = plainscore("audit", "verify", "--database-url", postgresql_url)
        assert verified.returncode == 0, verified.stdout


def actions(client):
    return [event["action"] for event in all_pages(client, "/audit/events", "events")]


def set_up_once(first, second):
    assert sorted(actions(second)) == ["key.created", *["model.activated"] * 3, *["model.added"] * 3]


def agree_on_retries(first, second):
    with ThreadPoolExecutor(8) as pool:
        for number in range(10):
            replies = list(pool.map(score, [first, second] * 4, [f"retried-{number}"] * 8))
            assert replies == [replies[0]] * 8
            assert ids(second, order_id=f"retried-{number}") == [replies[0]["decision_id"]]


def agree_on_counters(first, second):
    def count(number):
        reply = score((first, second)[number % 2], f"counted-{number}", identifiers={"device": "d"})
        return next(
            it["value"] for it in reply["explanation"]["contributions"] if it["feature"] == "on_device"
        )

    with ThreadPoolExecutor(8) as pool:
        counts = list(pool.map(count, range(40)))
    assert sorted(counts) == list(range(40))


def agree_on_keys(first, second):
    made = ok(first.post("/keys", json={"name": "till", "role": "checkout"}))
    with Client(second.url, made["key"]) as till:
        score(till)
        first.delete(f"/keys/{made['id']}")
        eventually(lambda: till.post("/score/fraud", json=order()).status_code == 401)


def agree_on_policy(first, second):
    ok(first.put("/policy", json={"block": {"customer_id": ["eve"]}}))
    eventually(lambda: score(second, None, "eve")["decided_by"] == "block_list")
    ok(second.post("/audit/erasures", json={"customer_id": "eve"}))
    eventually(lambda: score(first, None, "eve")["decided_by"] == "threshold")


def agree_on_calibration(first, second):
    ordered = datetime.now(UTC) - timedelta(days=30)
    parcels = [
        {"order_id": f"p{n}", "ordered_at": ordered.isoformat(), "features": PARCEL} for n in range(200)
    ]
    ok(first.post("/predict/delivery/batch", json={"items": parcels}))
    arrivals = [(ordered + timedelta(days=12 + n / 100)).isoformat() for n in range(200)]
    ok(
        second.post(
            "/outcomes",
            json={"outcomes": [{"order_id": f"p{n}", "delivered_at": at} for n, at in enumerate(arrivals)]},
        )
    )
    ok(second.post("/promises/recalibrate"))
    eventually(lambda: predict(first)["percentiles"] == predict(second)["percentiles"])
    assert predict(first)["percentiles"]["p50"] == pytest.approx(13, abs=0.5)


def run_a_job_once_and_agree_on_activation(first, second):
    path = f"/train/{ok(first.post('/train', json=TRAINING))['job_id']}"
    eventually(lambda: ok(second.get(path))["status"] in ("succeeded", "failed"))
    assert [version["version"] for version in ok(second.get("/models/fraud/versions"))] == [2, 1]
    body = {"features": {"amount": 100, "new_account": True}}

    def versions():
        return [ok(client.post("/score/fraud", json=body))["model"]["version"] for client in (first, second)]

    eventually(lambda: versions() == [2, 2])
    ok(second.post("/models/fraud/rollback"))
    eventually(lambda: versions() == [1, 1])


def test_replicas_act_as_one_service(replicas, subtests):
    for check in (
        set_up_once,
        agree_on_retries,
        agree_on_counters,
        agree_on_keys,
        agree_on_policy,
        agree_on_calibration,
        run_a_job_once_and_agree_on_activation,
    ):
        with subtests.test(check.__name__):
            check(*(served.client for served in replicas))


def test_a_job_whose_replica_dies_is_failed_and_the_next_one_runs(replicas, make_settings, postgresql_url):
    doomed, survivor = replicas[0], replicas[1].client
    path = f"/train/{ok(doomed.client.post('/train', json=TRAINING))['job_id']}"
    eventually(lambda: ok(survivor.get(path))["status"] == "running")
    doomed.kill()
    # The test does not wait out the silence after which a replica counts as dead.
    with (
        closing(Database.of(make_settings(database_url=postgresql_url))) as database,
        database.write() as connection,
    ):
        connection.execute(jobs.jobs.update().values(renewed_at=jobs.jobs.c.renewed_at - jobs.SILENCE))
    following = ok(survivor.post("/train", params={"wait": True}, json=TRAINING))
    assert (following["status"], following["version"]) == ("succeeded", 2)
    assert ok(survivor.get(path))["status"] == "failed"
