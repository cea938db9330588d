"""Promises that correct themselves, through the service."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest

from app.core import clock
from app.core.features import Feature
from app.services import recalibrate
from app.services.answering import recall
from app.services.promise_delivery import DELIVERY_QUESTION
from app.services.runtime import Runtime
from app.storage import calibrations, model_files, pointers, records, registry
from tests import handmade
from tests.servers import eventually, in_thread

NOW = datetime.now(UTC)
# The estimate for these is 6.6274 days.
FEATURES = {"distance_km": 450, "weight_kg": 6}


def days_ago(days):
    return (NOW - timedelta(days=float(days))).isoformat()


def quote(client, ages, name="order", features=FEATURES):
    items = [
        {"order_id": f"{name}-{index}", "ordered_at": days_ago(age), "features": features}
        for index, age in enumerate(ages)
    ]
    return client.post("/predict/delivery/batch", json={"items": items}).json()["results"]


def ship(client, ages, durations, name="order"):
    outcomes = [
        {
            "order_id": f"{name}-{index}",
            "shipped_at": days_ago(age),
            "delivered_at": days_ago(age - duration) if duration < age else None,
        }
        for index, (age, duration) in enumerate(zip(ages, durations, strict=True))
    ]
    assert client.post("/outcomes", json={"outcomes": outcomes}).status_code == 200


def trade(client, pace=1.0, count=600, silent_share=0.0):
    """Sixty days of orders. At a pace of 1 they take as long as they did in training."""
    random = np.random.default_rng(0)
    ages, durations = random.uniform(0, 60, count), pace * 6.6274 * random.uniform(0.7, 1.5, count)
    replies = quote(client, ages)
    ship(client, ages, np.where(random.random(count) < silent_share, np.inf, durations))
    return replies


def current(client):
    return client.post("/try/delivery", json={"features": FEATURES}).json()


def refreshed(client):
    assert client.post("/promises/recalibrate").status_code == 200
    return current(client)


def test_promises_follow_a_slowdown_unaided_and_old_ones_are_recomputed(any_client):
    before = current(any_client)["percentiles"]
    first = trade(any_client, pace=1.5)[0]
    wanted = pytest.approx({name: 1.5 * days for name, days in before.items()}, rel=0.08)
    eventually(lambda: current(any_client)["percentiles"] == wanted, 30)
    (second,) = quote(any_client, [0], "second")
    ship(any_client, np.random.default_rng(0).uniform(0, 60, 600), np.full(600, 3.0))
    assert (
        first["calibration_version"]
        < second["calibration_version"]
        < refreshed(any_client)["calibration_version"]
    )
    with closing(Runtime(any_client.settings.model_copy(update={"time_zone": "Asia/Tokyo"}))) as restarted:
        for reply in (first, second):
            with restarted.database.read() as connection:
                (record,) = records.fetch(connection, records.records.c.id == int(reply["prediction_id"], 16))
            assert recall(restarted, DELIVERY_QUESTION, record) == reply


def test_quotes_that_never_ship_and_cancelled_orders_move_nothing(client):
    before = current(client)
    quote(client, np.linspace(0, 60, 500), "abandoned")
    assert refreshed(client) == before
    quote(client, [12] * 300, "cancelled")
    ship(client, [12] * 300, [np.inf] * 300, "cancelled")
    assert refreshed(client) == before
    cancellations = [{"order_id": f"cancelled-{index}", "cancelled": True} for index in range(300)]
    client.post("/outcomes", json={"outcomes": cancellations})
    trade(client)
    assert refreshed(client)["percentiles"] == pytest.approx(before["percentiles"], rel=0.06)
    assert client.get("/promises").json()["calibration"]["parcels"] <= 600


@pytest.mark.parametrize("silent_share", [0.08, 0.9])
def test_lost_parcels_and_a_tenth_of_the_outcomes_leave_promises_sane(client, silent_share):
    before = current(client)["percentiles"]
    trade(client, count=1200, silent_share=silent_share)
    after = refreshed(client)
    assert after["calibration_version"] > 0
    assert after["percentiles"] == pytest.approx(before, rel=0.08)


def test_a_new_model_is_calibrated_on_the_orders_of_the_old(client):
    trade(client, pace=1.5)
    learned = refreshed(client)
    model = handmade.delivery_model(shift=3.0)
    with client.runtime.changing() as connection:
        version = registry.add(connection, model, model_files.encode(model), "test")
        registry.activate(connection, "delivery", version, "test")
    after = eventually(lambda: (reply := current(client))["calibration_version"] and reply, 30)
    assert after["estimate"] == pytest.approx(learned["estimate"] + 3)
    assert after["percentiles"] == pytest.approx(learned["percentiles"], rel=0.02)


def test_a_refresh_that_is_asked_for_is_done_even_if_a_replica_begins_one_meanwhile(client, monkeypatch):
    monkeypatch.setattr(recalibrate, "_is_due", lambda *_: False)
    trade(client, pace=1.5, count=200)
    fit = recalibrate.recalibrate

    def overtaken_once(*arguments):
        monkeypatch.setattr(recalibrate, "recalibrate", fit)
        with client.runtime.database.write() as connection:
            assert calibrations.note_look(connection, calibrations.Look(1, clock.now(), 0))
        return fit(*arguments)

    monkeypatch.setattr(recalibrate, "recalibrate", overtaken_once)
    assert refreshed(client)["calibration_version"] == 1


def test_replicas_refresh_once_between_them(make_settings, database_url, monkeypatch):
    settings, refresh_if_due = make_settings(database_url=database_url), recalibrate.refresh_if_due
    with monkeypatch.context() as patch:
        patch.setattr(recalibrate, "_is_due", lambda *_: False)
        with in_thread(settings) as client:
            trade(client, pace=1.5, count=200)
    replicas = [Runtime(settings) for _ in range(4)]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(refresh_if_due, replicas * 2))
    with replicas[0].database.read() as connection:
        assert pointers.read(connection, calibrations.POINTER) == 1
    for replica in replicas:
        replica.close()


def test_the_dashboard_judges_only_promises_that_are_due(make_settings, database_url):
    model = handmade.delivery_model()
    carrier = Feature('the "carrier"', "category", missing_share=0.5, levels=("Post", "Haul"))
    model = replace(model, features=(*model.features, carrier))
    with in_thread(make_settings(model, database_url=database_url)) as client:
        # The promise is 9.4 days: kept, broken, overdue; then early and on its way, both not yet due.
        ages, durations = [30, 30, 30, 4, 4], [5, 20, np.inf, 3, np.inf]
        replies = quote(client, ages, features=FEATURES | {carrier.name: "Post"})
        ship(client, ages, durations)
        quote(client, [30], "other", FEATURES | {carrier.name: "Haul"})
        ship(client, [30], [6], "other")
        board, overdue = client.get("/promises").json(), client.get("/promises/overdue").json()
        assert client.get("/promises?weeks=3").json()["total"]["parcels"] == 2
        assert client.get("/promises?segment=weight_kg").status_code == 422
    assert board["total"]["promise"] == {
        "promised": 0.9,
        "achieved": 0.5,
        "due": 4,
        "kept": 2,
        "not_yet_due": 2,
    }
    p50 = replies[0]["percentiles"]["p50"]
    assert board["total"]["mean_absolute_error"] == pytest.approx(
        np.abs(np.array([5, 20, 3, 6]) - p50).mean()
    )
    assert [week["promise"]["achieved"] for week in board["weeks"]] == [0.5, None]
    by_level = {segment["level"]: segment["percentiles"]["p95"]["achieved"] for segment in board["segments"]}
    assert by_level == pytest.approx({"Post": 1 / 3, "Haul": 1.0})
    (late,) = overdue["parcels"]
    assert (board["overdue"], overdue["count"], late["order_id"]) == (1, 1, "order-2")
    assert (late["prediction_id"], late["promised"]) == (
        replies[2]["prediction_id"],
        replies[2]["promise"]["date"],
    )


def test_a_large_shop_is_sampled(client):
    trade(client, count=3000)
    whole = client.get("/promises").json()
    sampled = client.get("/promises?sample=800").json()
    assert sampled["sample_share"] < 0.6 < whole["sample_share"]
    assert sampled["total"]["parcels"] == pytest.approx(3000, rel=0.12)
    assert sampled["total"]["promise"]["achieved"] == pytest.approx(
        whole["total"]["promise"]["achieved"], abs=0.03
    )
