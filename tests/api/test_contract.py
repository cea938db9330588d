"""The worked examples, trained and scored over HTTP on a new installation."""

import math

import pytest
from pytest import approx

from app.settings import Settings
from tests import worked_examples as worked
from tests.servers import ADMIN_KEY, in_thread

ORDER = {"order_id": "A-1001", "customer_id": "c-77", "features": {"amount": 35000, "new_account": True}}
PARCEL = {
    "order_id": "A-1001",
    "ordered_at": "2027-01-04T18:30:00+05:30",
    "features": {"distance_km": 450, "weight_kg": 6},
}


def train(client, model, target, rows, **options):
    body = {"model": model, "target": target, "mode": "linear", "activate": "always", "rows": rows} | options
    job = client.post("/train?wait=true", json=body).raise_for_status().json()
    assert (job["status"], job["activated"]) == ("succeeded", True), job["error"]
    return client.get(f"/models/{model}").json()


def score(client, amount, new_account):
    return client.post(
        "/score/fraud", json={"features": {"amount": amount, "new_account": new_account}}
    ).json()


@pytest.fixture
def new(tmp_path):
    with in_thread(Settings(data_dir=tmp_path, admin_key=ADMIN_KEY)) as client:
        yield client


def test_the_demo_models_answer_the_examples_as_typed_and_say_that_they_are_demos(new):
    for path, body in [
        ("/score/fraud", ORDER),
        ("/predict/delivery", PARCEL),
        ("/route/support", {"text": "Where is my parcel?"}),
    ]:
        reply = new.post(path, json=body).raise_for_status().json()
        assert reply["model"]["demo"] is True
        assert reply["warnings"] == []


@pytest.mark.parametrize("solver", ["newton", "sgd"])
def test_the_fraud_example(new, solver):
    card = train(new, "fraud", "fraud", worked.FRAUD, solver=solver)
    assert card["weights"] == approx({"amount": 0.83993e-4, "new_account": 1.58768}, rel=1e-4)
    assert card["intercept"] == approx(-3.23497, abs=1e-4)
    for figure in ("2.32", "4.89", "19,612", "38,515"):
        assert figure in " ".join(card["sentences"])

    reply = new.post("/score/fraud", json=ORDER).json()
    assert reply["model"] == {"name": "fraud", "version": 2, "demo": False}
    assert (reply["decision"], reply["flagged"], reply["threshold"], reply["policy_version"]) == (
        "review",
        True,
        0.5,
        1,
    )
    assert (reply["probability"], reply["log_odds"]) == approx((0.78456, 1.2925), abs=1e-4)
    assert reply["probability"] == approx(1 / (1 + math.exp(-reply["log_odds"])), abs=1e-15)
    explanation = reply["explanation"]
    assert explanation["baseline_log_odds"] == approx(-0.3947, abs=1e-4)
    assert explanation["contributions"] == [
        approx(
            {"feature": "new_account", "value": True, "log_odds": 0.9072, "odds_multiplier": 2.4775}, abs=1e-4
        ),
        approx(
            {"feature": "amount", "value": 35000, "log_odds": 0.7799, "odds_multiplier": 2.1813}, abs=1e-4
        ),
    ]
    assert score(new, 35000, False)["probability"] == approx(0.42673, abs=1e-5)
    assert score(new, 10000, True)["probability"] == approx(0.30845, abs=1e-5)

    below_average = score(new, 22000, True)["explanation"]
    assert [part["log_odds"] for part in below_average["contributions"]] == approx([0.907, -0.312], abs=1e-3)
    assert ["new account" in reason.lower() for reason in below_average["reasons"]] == [True]


def test_the_delivery_examples(new):
    card = train(new, "delivery", "days", worked.DELIVERY)
    assert card["weights"] == approx({"distance_km": 0.0109578652, "weight_kg": 0.16994382})
    assert card["intercept"] == approx(0.67668539)
    assert "100 km adds 1.1 days" in " ".join(card["sentences"])

    reply = new.post("/predict/delivery", json=PARCEL).json()
    explanation = reply["explanation"]
    assert (reply["estimate"], reply["unit"]) == (approx(6.62739, abs=1e-5), "days")
    assert (explanation["baseline"], explanation["scale"]) == (approx(5.3333, abs=1e-4), "additive")
    assert explanation["baseline"] + sum(part["effect"] for part in explanation["contributions"]) == approx(
        reply["estimate"], abs=1e-9
    )
    assert reply["percentiles"]["p95"] is None

    far = new.post("/predict/delivery", json={"features": {"distance_km": 5000, "weight_kg": 6}}).json()
    assert far["estimate"] == approx(56.5, abs=0.05)
    assert any("distance_km" in warning and "100 to 600" in warning for warning in far["warnings"])

    card = train(new, "delivery", "days", worked.DISTANCE_ALONE)
    assert (card["weights"], card["intercept"]) == (approx({"distance_km": 0.014}), approx(0.5))
