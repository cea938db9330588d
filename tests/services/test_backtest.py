from dataclasses import replace

import pytest

from app.core.features import Feature
from app.services import rescoring
from tests import handmade
from tests.counting_model import counting_model, register

COSTS = {"margin": 0.25, "chargeback_fee": 1000, "review_cost": 300}
OLD = "2020-01-01T00:00:00Z"


def post(client, path, **body):
    return client.post(path, json=body).raise_for_status().json()


def order(name, amount, **more):
    """From a new account, 10,000 scores 0.308, 15,000 scores 0.404 and 35,000 scores 0.785."""
    return {"order_id": name, "features": {"amount": amount, "new_account": True}, **more}


def record(client, *orders, fraud=(), good=()):
    assert all("decision" in reply for reply in post(client, "/score/fraud/batch", items=orders)["results"])
    outcomes = [{"order_id": name, "fraud": name in fraud} for name in (*fraud, *good)]
    if outcomes:
        post(client, "/outcomes", outcomes=outcomes)


def shadow(client, model):
    client.put(f"/models/{model.name}/shadow", json={"version": register(client, model)}).raise_for_status()


def test_a_lower_threshold_beside_what_happened(any_client):
    record(
        any_client,
        order("caught", 5000, ordered_at=OLD),  # Sent again below: only its last attempt counts.
        order("caught", 35000, ordered_at=OLD),
        order("missed", 15000, ordered_at=OLD),
        order("silent", 15000, ordered_at="2020-01-03T00:00:00Z"),
        order("cleared", 10000, ordered_at=OLD),
        order(None, 15000, ordered_at=OLD),
        fraud=["caught", "missed"],
        good=["cleared"],
    )
    result = post(
        any_client, "/policy/backtest", policy={"review_at": 0.4, "value_feature": "amount"}, costs=COSTS
    )
    assert result["outcomes"] == {
        "fraud": 2,
        "good": 2,
        "presumed_good": 1,
        "unknown": 1,
        "unknown_share": 0.2,
    }
    assert (result["orders"], result["sampled"], result["changed"], result["changed_unknown"]) == (
        5,
        False,
        3,
        1,
    )
    recorded, proposed = result["recorded"], result["proposed"]
    assert recorded == result["current"]
    assert (recorded["fraud_caught"], recorded["good_held"], recorded["fraud_value_missed"]) == (1, 0, 15000)
    assert (proposed["fraud_caught"], proposed["good_held"], proposed["unknown_held"]) == (2, 1, 1)
    assert (proposed["reviews_per_day"], proposed["cost"]) == (2, 4 * 300)
    assert recorded["cost_from_unknown"] == pytest.approx(0.404 * 12250, rel=2e-3)
    assert recorded["cost"] == pytest.approx(300 + 12250 + recorded["cost_from_unknown"])
    assert "1 of 5 orders (20%) have no known outcome" in result["notes"][0]
    assert any_client.get("/policy").json()["version"] == 1


def test_lists_the_period_and_new_outcomes_are_heeded(client):
    assert post(client, "/policy/backtest")["notes"] == ["No orders were recorded in this period."]
    record(client, order("a", 10000, identifiers={"card": "x"}), order("b", 35000, customer_id="vip"))
    lists = {"block": {"card": ["x"]}, "allow": {"customer_id": ["vip"]}}
    proposed = post(client, "/policy/backtest", policy=lists)["proposed"]
    assert (proposed["approved"], proposed["reviewed"], proposed["declined"]) == (1, 0, 1)
    post(client, "/outcomes", outcomes=[{"order_id": "a", "fraud": True}])
    assert post(client, "/policy/backtest", policy=lists)["proposed"]["fraud_caught"] == 1
    assert post(client, "/policy/backtest", until=OLD)["orders"] == 0
    assert client.post("/policy/backtest", json={"model_version": 9}).status_code == 404


def test_a_large_record_is_sampled_but_its_fraud_is_all_read(any_client, monkeypatch):
    monkeypatch.setattr(rescoring, "_SAMPLE", 200)
    orders = [order(f"o{n}", 35000 if n % 4 == 0 else 10000) for n in range(1600)]
    record(any_client, *orders, fraud=[f"o{n}" for n in range(12)])
    result = post(any_client, "/policy/backtest")
    assert result["sampled"] and result["examined"] < 250 and "sample" in result["notes"][0]
    assert (result["recorded"]["fraud_caught"], result["recorded"]["fraud_missed"]) == (3, 9)
    assert (result["orders"], result["recorded"]["reviewed"]) == pytest.approx((1600, 400), rel=0.1)


@pytest.mark.parametrize(("orders_read", "sampled"), [(400, True), (800, False)])
def test_much_fraud_is_sampled_too_unless_the_period_is_read_whole(
    any_client, monkeypatch, orders_read, sampled
):
    monkeypatch.setattr(rescoring, "_SAMPLE", orders_read)
    monkeypatch.setattr(rescoring, "_FRAUDS", 300)
    record(any_client, *(order(f"o{n}", 35000) for n in range(800)), fraud=[f"o{n}" for n in range(600)])
    result = post(any_client, "/policy/backtest")
    assert result["sampled"] == sampled
    assert result["examined"] == pytest.approx(orders_read, rel=0.05)
    assert result["recorded"]["fraud_caught"] == pytest.approx(600, rel=0.05 * sampled)


def test_a_shadow_is_compared_on_the_orders_since_that_carry_its_features(any_client):
    assert any_client.get("/models/fraud/shadow/comparison").status_code == 404
    record(any_client, order("before", 10000))
    model = handmade.fraud_model()
    features, terms = (
        (*model.features, Feature("risk", "number")),
        (*model.terms, handmade.line("risk", 5, 0)),
    )
    shadow(any_client, replace(model, features=features, terms=terms))
    bad, good = order("bad", 10000), order("good", 35000)
    bad["features"]["risk"], good["features"]["risk"] = 1, -1
    record(any_client, bad, good, order("without", 10000), fraud=["bad"], good=["good"])
    result = any_client.get("/models/fraud/shadow/comparison").json()
    assert (result["shadow_version"], result["orders"], result["unscorable"], result["changed"]) == (
        2,
        2,
        1,
        2,
    )
    assert (result["accuracy"]["recorded"]["auc"], result["accuracy"]["proposed"]["auc"]) == (0, 1)
    assert (result["current"]["fraud_caught"], result["proposed"]["fraud_caught"]) == (0, 1)


def test_a_shadows_counters_are_counted_as_they_stood(any_client):
    version = register(any_client, counting_model())
    assert "shadow first" in any_client.post("/policy/backtest", json={"model_version": version}).text
    shadow(any_client, counting_model())
    record(any_client, *(order(f"o{n}", 10000, identifiers={"device": "d"}) for n in range(5)))
    # Log-odds of -0.81, and 0.5 for each earlier order: the third is the first to be held.
    assert any_client.get("/models/fraud/shadow/comparison").json()["proposed"]["reviewed"] == 3


def test_a_delivery_shadow_is_compared_on_the_parcels_that_arrived(client):
    shadow(client, handmade.delivery_model(shift=1.0))
    parcel = {"ordered_at": OLD, "features": {"distance_km": 450, "weight_kg": 6}}
    post(client, "/predict/delivery/batch", items=[parcel | {"order_id": name} for name in "ab"])
    post(client, "/outcomes", outcomes=[{"order_id": "a", "delivered_at": "2020-01-09T00:00:00Z"}])
    result = client.get("/models/delivery/shadow/comparison").json()
    assert (result["orders"], result["arrived"]) == (2, 1)
    figures = [result[name] for name in ("mean_difference", "recorded_error", "shadow_error")]
    assert figures == pytest.approx([1, 1.3726, 0.3726], abs=1e-4)


def test_a_retry_with_a_past_shadows_feature_gets_its_first_answer(client):
    model = handmade.fraud_model()
    shadow(client, replace(model, features=(*model.features, Feature("risk", "number"))))
    request = {"order_id": "a", "features": {"amount": 10000, "new_account": True, "risk": 1}}
    first = post(client, "/score/fraud", **request)
    client.delete("/models/fraud/shadow").raise_for_status()
    assert post(client, "/score/fraud", **request) == first
