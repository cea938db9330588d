"""Metrics, volumes, drift and live accuracy, over HTTP."""

import shutil
import subprocess
from pathlib import Path

import pytest
from prometheus_client.parser import text_string_to_metric_families
from sklearn.metrics import roc_auc_score

from app.core.explanation import Explainer
from tests.servers import in_thread
from tests.training.runs import fit, orders, parcels

ORDER = {"features": {"amount": 35000, "new_account": True}}
DEPLOY = Path(__file__).parents[2] / "deploy"


def samples(client, name):
    families = text_string_to_metric_families(client.get("/metrics").raise_for_status().text)
    found = (
        sample for family in families for sample in family.samples if sample.name == f"plainscore_{name}"
    )
    return {tuple(value for _, value in sorted(sample.labels.items())): sample.value for sample in found}


def send(client, path, table, **fields):
    items = [
        {"order_id": f"{len(table)}-{n}", "features": row} | fields for n, row in enumerate(table.to_dicts())
    ]
    return client.post(f"{path}/batch", json={"items": items}).json()["results"]


def test_each_request_is_counted_once_under_its_own_status_with_bounded_labels(client, monkeypatch):
    client.post("/score/fraud", json=ORDER)
    client.post("/score/fraud", json={})
    client.get("/decisions/marker-123")
    client.get("/marker-123")
    monkeypatch.setattr(Explainer, "explain", lambda *_: 1 / 0)
    for path in ("/score/fraud", "/try/fraud"):
        assert client.post(path, json=ORDER).json()["status"] == 500
    counted = samples(client, "requests_total")
    assert {key: count for key, count in counted.items() if "fraud" in key[0]} == {
        ("/score/fraud", "200"): 1,
        ("/score/fraud", "422"): 1,
        ("/score/fraud", "500"): 1,
        ("/try/fraud", "500"): 1,
    }
    assert "marker-123" not in str(counted)
    requests = client.get("/monitoring/overview").json()["requests"]
    assert (requests["answered"], requests["refused"], requests["failed"]) == (1, 1, 1)


def test_a_switch_to_grams_and_a_feature_gone_missing_are_named(make_settings, database_url, tmp_path):
    model = fit(tmp_path, parcels(3000))
    with in_thread(make_settings(model, database_url=database_url)) as client:
        send(client, "/predict/delivery", parcels(500, seed=1).drop("days"))
        assert client.get("/monitoring/delivery/drift").json()["alarms"] == []

        light = parcels(150, seed=2).drop("days")
        send(client, "/predict/delivery", light.with_columns(light["weight_kg"] * 1000))
        worst = client.get("/monitoring/delivery/drift").json()["features"][0]
        assert (worst["feature"], worst["alarm"], worst["out_of_range_share"]) == (
            "weight_kg",
            True,
            pytest.approx(0.3, abs=0.01),
        )
        assert samples(client, "feature_alarm")["weight_kg", "delivery"] == 1
        assert "distance_km" not in client.get("/monitoring/delivery/drift").json()["alarms"]

        send(client, "/predict/delivery", parcels(50, seed=3).drop("days", "distance_km"))
        assert "distance_km" in client.get("/monitoring/delivery/drift").json()["alarms"]


def test_live_accuracy_counts_mature_orders_only(make_settings, database_url):
    table = orders(400)
    with in_thread(make_settings(database_url=database_url)) as client:
        scores = [result["probability"] for result in send(client, "/score/fraud", table.drop("fraud"))]
        frauds = [{"order_id": f"400-{n}", "fraud": True} for n, fraud in enumerate(table["fraud"]) if fraud]
        client.post("/outcomes", json={"outcomes": frauds}).raise_for_status()
        assert client.get("/monitoring/fraud/accuracy").json()["auc"] is None
    with in_thread(make_settings(database_url=database_url, chargeback_days=0)) as client:
        live = client.get("/monitoring/fraud/accuracy").json()
        assert live["auc"] == pytest.approx(roc_auc_score(table["fraud"], scores))
        assert (live["orders"], live["frauds"]) == (400, len(frauds))
        assert sum(band["orders"] * band["observed"] for band in live["calibration"]) == pytest.approx(
            len(frauds)
        )


@pytest.mark.skipif(not shutil.which("promtool"), reason="needs promtool")
def test_promtool_accepts_the_metrics_and_the_alert_rules(client):
    client.post("/score/fraud", json=ORDER)
    subprocess.run(["promtool", "check", "metrics"], input=client.get("/metrics").content, check=True)
    subprocess.run(["promtool", "check", "rules", DEPLOY / "alerts.yml"], check=True)
    subprocess.run(["promtool", "test", "rules", DEPLOY / "alerts.test.yml"], check=True)
