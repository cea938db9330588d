import csv
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
import sqlalchemy as sa

from app.storage import attempts
from app.storage.database import run
from app.storage.records import records
from app.training.counters import derive
from app.training.tables import open_table
from tests import handmade
from tests.counting_model import counting_model, register
from tests.servers import in_thread

FEATURES = {"amount": 10000, "new_account": False}


def order(customer="c", card="k", device="d", **more):
    return {
        "customer_id": customer,
        "identifiers": {kind: value for kind, value in (("card", card), ("device", device)) if value},
        "features": FEATURES,
        **more,
    }


def counts(reply):
    values = {part["feature"]: part["value"] for part in reply["explanation"]["contributions"]}
    return values["cards"], values["on_device"]


def send(client, request, path="/score/fraud"):
    return client.post(path, json=request).raise_for_status().json()


@pytest.fixture
def settings(make_settings, database_url):
    return make_settings(counting_model(), database_url=database_url)


def test_training_and_serving_count_alike(settings, tmp_path):
    rng, start = np.random.default_rng(0), datetime(2026, 3, 1, tzinfo=UTC)
    # Steps of 20 minutes put many orders exactly one window apart, and many at one instant.
    steps = np.cumsum(rng.choice([0, 1, 3, 72], 300, p=[0.5, 0.4, 0.05, 0.05])).tolist()

    def pick(prefix, kinds):
        return None if rng.random() < 0.1 else f"{prefix}{rng.integers(kinds)}"

    rows = [
        {
            "order_id": f"o{index // 2}" if index % 10 < 8 else None,
            "ordered_at": (start + timedelta(minutes=20 * step)).isoformat(),
            "customer_id": pick("c", 6),
            "card": pick("k", 15),
            "device": pick("d", 3),
            "amount": index,
        }
        for index, step in enumerate(steps)
    ]
    with (tmp_path / "orders.csv").open("w") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)
    derived = derive(counting_model().counters, open_table([tmp_path / "orders.csv"]), "ordered_at")
    requests = [
        order(
            row["customer_id"],
            row["card"],
            row["device"],
            order_id=row["order_id"],
            ordered_at=row["ordered_at"],
        )
        | {"features": FEATURES | {"amount": row["amount"]}}
        for row in rows
    ]
    with in_thread(settings) as client:
        replies = [send(client, request) for request in requests[:40]]
        replies += send(client, {"items": requests[40:]}, "/score/fraud/batch")["results"]
    served = np.array([counts(reply) for reply in replies], float)
    np.testing.assert_array_equal(served.T, [derived["cards"], derived["on_device"]])
    assert (np.nanmax(served, axis=0) >= 3).all()


def test_a_burst_across_replicas_is_counted_exactly(settings):
    with in_thread(settings) as one, in_thread(settings) as other, ThreadPoolExecutor(16) as pool:
        replies = pool.map(lambda n: send((one, other)[n % 2], order(card=f"k{n}")), range(80))
        assert sorted(map(counts, replies)) == [(n, n) for n in range(80)]


def test_retries_and_tries_move_no_counter(settings):
    with in_thread(settings) as client:
        first = send(client, order(order_id="A"))
        assert counts(send(client, order(card="tried"), "/try/fraud")) == (1, 1)
        assert counts(send(client, order(order_id="B", card="second"))) == (1, 1)
        assert send(client, order(order_id="A")) == first
        assert counts(send(client, order(order_id="C"))) == (2, 2)


def test_an_order_sent_again_with_another_card_is_one_order_and_two_cards(settings):
    with in_thread(settings) as client:
        replies = [send(client, order(order_id=name, card=card)) for name, card in ("A1", "A2", "B3")]
    assert list(map(counts, replies)) == [(0, 0), (1, 0), (2, 1)]


def test_an_erased_customer_leaves_no_count_or_entry_and_others_keep_theirs(settings):
    with in_thread(settings) as client:
        client.put("/policy", json={"block": {"card": ["their-card"]}}).raise_for_status()
        send(client, order("leaver", "their-card", order_id="A"))
        other = send(client, order("other", order_id="B"))
        send(client, {"customer_id": "leaver"}, "/audit/erasures")
        assert counts(send(client, order("leaver"), "/try/fraud")) == (0, 1)
        stored = client.get(f"/decisions/{other['decision_id']}").json()
        assert stored["verified"] and counts(stored) == (0, 1)
    assert not any(b"their-card" in path.read_bytes() for path in settings.data_dir.glob("*.db*"))


def test_an_order_without_the_identifier_has_no_count_and_is_told(settings):
    with in_thread(settings) as client:
        reply = send(client, order(device=None))
    assert counts(reply) == (0, None)
    assert reply["warnings"] == ["identifiers.device was not sent, so counters cannot use it."]


def test_earlier_orders_count_and_only_a_counting_model_keeps_an_index(any_client):
    def indexed():
        with any_client.runtime.database.read() as connection:
            return attempts.indexed(connection)

    send(any_client, order(device="d\\u0000") | {"features": FEATURES | {"country": "\0"}})
    delivery = {
        "customer_id": "c",
        "identifiers": {"card": "other"},
        "features": {"distance_km": 1, "weight_kg": 1},
    }
    send(any_client, delivery, "/predict/delivery")
    version = register(any_client, counting_model())
    assert indexed() == {"customer_id"}
    send(any_client, {"version": version}, "/models/fraud/activate")
    assert indexed() == {"customer_id", "device"}
    assert counts(send(any_client, order(device="d\\u0000"))) == (1, 1)
    any_client.post("/models/fraud/rollback")
    assert indexed() == {"customer_id"}


@pytest.mark.parametrize(("kind", "index"), [("customer_id", "by_customer"), ("device", "by_device")])
def test_a_count_is_read_through_its_index(settings, monkeypatch, kind, index):
    with in_thread(settings) as client, client.runtime.database.read() as connection:
        explain = "EXPLAIN QUERY PLAN "
        if not client.runtime.database.is_sqlite:
            connection.exec_driver_sql("SET LOCAL enable_seqscan = off")  # The table is tiny.
            explain = "EXPLAIN "
        monkeypatch.setattr(attempts, "run", lambda on, query, values: run(on, explain + query, values))
        assert index in str(attempts.latest(connection, (kind, "x"), 0, None))


def test_a_long_reader_does_not_hold_up_the_change_to_a_model_without_counters(settings):
    with in_thread(settings) as client:
        version = register(client, handmade.fraud_model())
        with client.runtime.database.read() as reader:
            reader.execute(sa.select(records))
            send(client, {"version": version}, "/models/fraud/activate")
            assert send(client, order())["model"]["version"] == version
