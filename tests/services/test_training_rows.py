import json
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from app.services.training_rows import write_training_rows
from app.training_options import TrainingOptions

OLD = datetime(2020, 1, 1, tzinfo=UTC)


def post(client, path, **body):
    return client.post(path, json=body).raise_for_status().json()


def order(name, amount=10000, at=OLD, **more):
    when = {"ordered_at": at.isoformat()} if at else {}
    return {"order_id": name, "features": {"amount": amount, "new_account": True}, **when, **more}


def written(client, path, **options):
    write_training_rows(client.runtime.database, client.settings, TrainingOptions(target="", **options), path)
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_only_old_orders_that_went_through_have_a_label(any_client, tmp_path):
    any_client.put("/policy", json={"decline_at": 0.9}).raise_for_status()
    orders = [order(name) for name in ("silent", "charged", "cancelled", "twice", None)]
    orders += [order("twice", 12000), order("declined", 60000), order("young", at=None)]
    post(any_client, "/score/fraud/batch", items=orders)
    reports = [{"order_id": name, "fraud": True} for name in ("charged", "declined", "young")]
    post(any_client, "/outcomes", outcomes=[*reports, {"order_id": "cancelled", "cancelled": True}])
    labelled = [("silent", 10000, False), ("charged", 10000, True), ("twice", 12000, False)]
    rows = written(any_client, tmp_path / "rows", model="fraud")
    assert [(row["order_id"], row["amount"], row["fraud"]) for row in rows] == labelled
    rows = written(any_client, tmp_path / "rows", model="fraud", counters="n=orders by device in 1h")
    assert len(rows) == len(orders) and sum(row["fraud"] is not None for row in rows) == len(labelled)


def test_a_record_without_labels_fails_with_the_cause(client):
    post(client, "/score/fraud", **order("young", at=None))
    job = client.post("/train?wait=true", json={"model": "fraud", "source": "record"}).json()
    assert job["status"] == "failed" and "chargeback window of 90 days" in json.dumps(job)


def test_a_model_with_a_counter_is_trained_from_the_record_and_served(client, tmp_path):
    rng, orders, frauds = np.random.default_rng(0), [], []
    for n in range(400):
        in_burst = n % 20 >= 15
        device = f"burst{n // 20}" if in_burst else f"own{n}"
        at = OLD + timedelta(minutes=7 * n)
        orders.append(order(f"o{n}", int(rng.integers(5000, 60000)), at, identifiers={"device": device}))
        if rng.random() < (0.7 if in_burst else 0.05):
            frauds.append({"order_id": f"o{n}", "fraud": True})
    post(client, "/score/fraud/batch", items=[*orders, order("young", at=None)])
    post(client, "/outcomes", outcomes=frauds)
    options = {"mode": "linear", "activate": "always", "counters": ["on_device=orders by device in 1h"]}
    job = post(client, "/train?wait=true", model="fraud", source="record", **options)
    assert job["status"] == "succeeded", job
    assert job["report"]["rows"]["used"] == 400
    burst = [
        post(client, "/score/fraud", **order(None, at=None, identifiers={"device": "x"})) for _ in range(5)
    ]
    assert burst[0]["probability"] < 0.3 < 0.7 < burst[-1]["probability"]
    assert "device" in written(client, tmp_path / "rows", model="fraud")[0]
    assert "device" not in written(client, tmp_path / "rows", model="fraud", counters=[])[0]


def test_delivery_is_trained_on_parcels_arrived_or_on_their_way(client, tmp_path):
    start, requests, reports = datetime.now(UTC) - timedelta(days=60), [], []
    for n in range(120):
        at, distance = start + timedelta(hours=12 * n), 100 + n * 37 % 500
        features = {"distance_km": distance, "weight_kg": 1 + n % 7}
        requests.append({"order_id": f"p{n}", "ordered_at": at.isoformat(), "features": features})
        arrival = at + timedelta(days=1 + distance / 100)
        news = {"delivered_at": arrival} if arrival < datetime.now(UTC) else {"shipped_at": at}
        reports.append({"order_id": f"p{n}"} | {name: time.isoformat() for name, time in news.items()})
    post(client, "/predict/delivery/batch", items=[*requests, requests[0] | {"order_id": "only a quote"}])
    post(client, "/outcomes", outcomes=reports)
    rows = written(client, tmp_path / "rows", model="delivery")
    assert [row["delivered_at"] is None for row in rows] == ["shipped_at" in report for report in reports]
    job = post(
        client, "/train?wait=true", model="delivery", source="record", mode="linear", activate="always"
    )
    assert job["status"] == "succeeded", job
    reply = post(client, "/predict/delivery", features={"distance_km": 400, "weight_kg": 3})
    assert reply["estimate"] == pytest.approx(5, abs=0.1)
