import orjson
import pytest

from app.storage import records
from tests.servers import plainscore

FRAUD_ORDER = {"features": {"amount": 35000, "new_account": True}}


def report(client, *outcomes):
    response = client.post("/outcomes", json={"outcomes": outcomes})
    assert response.status_code == 200, response.text
    reply = response.json()
    return reply["recorded"], reply["corrected"], reply["repeated"]


def outcome_of(client, order_id):
    return client.get("/outcomes", params={"order_id": order_id}).json()


def test_repeats_are_harmless_and_corrections_are_history(any_client):
    cleared, chargeback = {"order_id": "A", "fraud": False}, {"order_id": "A", "fraud": True}
    assert report(any_client, cleared, cleared) == (1, 0, 1)
    assert report(any_client, cleared | {"cancelled": False, "shipped_at": None}) == (0, 0, 2)
    assert report(any_client, cleared, chargeback) == (0, 1, 1)
    assert report(any_client, cleared, chargeback) == (0, 0, 2)
    outcome = outcome_of(any_client, "A")
    assert outcome["fraud"] is True
    assert [past["value"] for past in outcome["history"]] == [False, True]


def test_one_instant_in_two_zones_is_a_repeat_and_can_be_withdrawn(client):
    assert report(
        client, {"order_id": 7, "delivered_at": "2026-06-09T12:00:00+02:00", "cancelled": True}
    ) == (2, 0, 0)
    assert report(client, {"order_id": "7", "delivered_at": "2026-06-09T10:00:00"}) == (0, 0, 1)
    assert outcome_of(client, "7")["delivered_at"] == "2026-06-09T10:00:00Z"
    wrong = {"order_id": "7", "withdraw": ["delivered_at", "cancelled"]}
    assert (report(client, wrong), report(client, wrong)) == ((0, 2, 0), (0, 0, 2))
    outcome = outcome_of(client, "7")
    assert (outcome["delivered_at"], outcome["cancelled"], len(outcome["history"])) == (None, False, 4)


def test_an_override_needs_a_reviewer_and_is_on_record(any_client):
    decision = any_client.post("/score/fraud", json=FRAUD_ORDER | {"order_id": "order-9"}).json()
    override = {"order_id": "order-9", "override": "approve", "note": "Rang the customer"}
    assert any_client.as_role("checkout").post("/outcomes", json={"outcomes": [override]}).status_code == 403
    reviewer = any_client.as_role("ops")
    assert (report(reviewer, override), report(reviewer, override)) == ((1, 0, 0), (0, 0, 1))
    assert outcome_of(any_client, "order-9")["history"][0]["note"] == "Rang the customer"
    with any_client.runtime.database.read() as connection:
        (event,) = records.fetch(connection, records.records.c.decision == "decision.overridden")
    facts = orjson.loads(event.facts)
    assert facts.pop("actor").startswith("ops")
    assert facts == {"decision_id": decision["decision_id"], "override": "approve"}
    assert report(reviewer, override | {"note": "And checked the address"}) == (0, 1, 0)


def test_a_bad_outcome_is_named_and_nothing_is_stored(client):
    for bad, named in [
        ({}, "at least one of"),
        ({"fraud": "maybe"}, "outcomes.1.fraud"),
        ({"delivered": "2026-06-09"}, "outcomes.1.delivered"),
        ({"delivered_at": "Tuesday"}, "outcomes.1.delivered_at"),
        ({"override": "approve"}, "no decision"),
        ({"fraud": True, "note": "paid with 4111 1111 1111 1111"}, "card number"),
    ]:
        outcomes = [{"order_id": "good", "fraud": True}, {"order_id": "marker-123", **bad}]
        response = client.post("/outcomes", json={"outcomes": outcomes})
        assert response.status_code == 422
        assert named in response.json()["detail"]
        assert "marker-123" not in response.text
    assert client.get("/outcomes?order_id=good").status_code == 404


def test_odd_outcomes_are_kept_with_a_warning(client):
    client.post("/predict/delivery", json={"order_id": "A", "features": {"distance_km": 450, "weight_kg": 6}})
    for outcome, warning in [
        ({"order_id": "unknown", "fraud": True}, "no decision or prediction"),
        ({"order_id": "A", "delivered_at": "2020-01-01"}, "before it was ordered"),
        ({"order_id": "A", "delivered_at": "2990-01-01"}, "future"),
    ]:
        (warned,) = client.post("/outcomes", json={"outcomes": [outcome]}).json()["warnings"]
        assert warning in warned
        assert client.get("/promises").json()["total"]["arrived"] == 0


@pytest.fixture
def import_file(client, tmp_path):
    def run(text, *options):
        (tmp_path / "outcomes.csv").write_text(text)
        folder = client.settings.data_dir
        return plainscore("outcomes", "import", tmp_path / "outcomes.csv", "--data-dir", folder, *options)

    return run


def test_a_file_is_imported_once(client, import_file):
    text = "Order ID;Dispute;Delivered At\n007;chargeback;\n008;cleared;13.06.2026 14:00\n"
    options = ("--column", "fraud=Dispute", "--time-zone", "Europe/Berlin")
    assert import_file(text, *options).stdout == "3 recorded, 0 corrected, 0 repeated.\n"
    assert import_file(text, *options).stdout == "0 recorded, 0 corrected, 3 repeated.\n"
    assert outcome_of(client, "007")["fraud"] is True
    assert outcome_of(client, "008")["delivered_at"] == "2026-06-13T12:00:00Z"


def test_a_file_with_a_bad_line_imports_nothing(client, import_file):
    result = import_file("order_id,fraud\nA,yes\nB,perhaps\n")
    assert result.returncode != 0
    assert "line 3: fraud should be" in result.stderr
    assert client.get("/outcomes?order_id=A").status_code == 404


def test_a_file_may_use_the_labels_that_training_reads(client, import_file):
    result = import_file("order_id,fraud,cancelled\nY,Y,N\nN,legit,Canceled\nU,unknown,T\n")
    assert result.returncode == 0, result.stderr
    found = [outcome_of(client, order_id) for order_id in "YNU"]
    assert [(o["fraud"], o["cancelled"]) for o in found] == [(True, False), (False, True), (None, True)]


def test_ids_saved_as_floats_reach_their_orders(client, import_file):
    import_file("order_id,fraud\n7001.0,1\n7002.0,0\n")
    assert [outcome_of(client, order_id)["fraud"] for order_id in ("7001", "7002")] == [True, False]


def test_ids_of_split_orders_are_kept_as_written(client, import_file):
    import_file("order_id,fraud\n7003.0,1\n7003.1,0\n")
    assert [outcome_of(client, order_id)["fraud"] for order_id in ("7003.0", "7003.1")] == [True, False]


def test_an_id_that_a_spreadsheet_rounded_is_refused(import_file):
    result = import_file("order_id,fraud\n7004,1\n1.23457E+15,1\n")
    assert result.returncode != 0
    assert "line 3: order_id was rounded by a spreadsheet" in result.stderr
