import csv
import io
import json
from base64 import b64encode
from dataclasses import replace
from datetime import UTC, datetime
from hashlib import sha256

import pytest

from app.core import clock
from app.storage import model_files, registry
from app.storage.records import records
from tests import handmade
from tests.recorded import PASSED, all_pages, ids, ok, order, predict, record_at, report, score, score_all
from tests.servers import in_thread

MARCH = clock.to_instant(datetime(2026, 3, 1, tzinfo=UTC))


def test_each_filter_finds_its_records_newest_first(any_client):
    client = any_client
    ok(client.put("/policy", json={"decline_at": 0.9}))
    held = score(client, "A", "ann")["decision_id"]
    parcel = predict(client, "A", "ann")["prediction_id"]
    passed = score(client, "B", "ann", PASSED)["decision_id"]
    declined = score(client, "C", "bob", 60000)["decision_id"]
    nameless = score(client)["decision_id"]
    waiting = score(client, "D")["decision_id"]
    report(client, "A", override="approve")

    assert ids(client) == [waiting, nameless, declined, passed, parcel, held]
    assert ids(client, order_id="A") == ids(client, order_id="A", customer_id="") == [parcel, held]
    assert ids(client, customer_id="ann") == [passed, parcel, held]
    assert ids(client, customer_id="ann", decision="review") == [held]
    assert ids(client, customer_id="ann", kind="delivery") == ids(client, kind="delivery") == [parcel]
    assert ids(client, decision="review", limit=1) == [waiting, nameless, held]
    assert ids(client, decision="decline") == [declined]
    assert ids(client, decision="approve") == [passed]
    assert (
        ids(client, order_id="A", customer_id="bob") == ids(client, kind="delivery", decision="review") == []
    )


def test_pages_neither_skip_nor_repeat_records_of_one_instant(any_client):
    written = record_at(any_client.runtime, [(MARCH + n // 5, order(f"o{n}")) for n in range(12)])
    assert ids(any_client, limit=3) == written[::-1]
    assert ids(any_client, "/review-queue", limit=3) == written


def test_a_period_is_read_in_the_shops_zone_and_excludes_its_end(make_settings):
    with in_thread(make_settings(time_zone="Asia/Kolkata")) as client:
        midnight = MARCH - 11 * clock.HOUR // 2
        before, first, late = record_at(
            client.runtime, [(at, order()) for at in (midnight - 1, midnight, MARCH)]
        )
        assert ids(client, until="2026-03-01") == [before]
        assert ids(client, since="2026-03-01") == [late, first]
        assert ids(client, since="2026-03-01", until="2026-03-01T00:00:00Z") == [first]


@pytest.mark.parametrize(
    ("name", "value"),
    [("orderid", "marker"), ("customer_id", ""), ("since", "marker"), ("cursor", "f" * 32), ("limit", 501)],
)
def test_a_wrong_filter_is_refused_and_never_means_everything(client, name, value):
    for path in ("/decisions", "/decisions/export"):
        response = client.get(path, params={name: value})
        assert response.status_code == 422
        assert name in response.text
        assert "marker" not in response.text


def test_a_decision_is_explained_as_it_was_after_model_and_policy_change(any_client):
    client = any_client
    earlier = score(client, "A", "ann", 36000)
    sent = score(client, "A", "ann", identifiers={"card": "fp1"})
    ok(client.put("/policy", json={"review_at": 0.99}))
    with client.runtime.changing() as connection:
        model = handmade.fraud_model(shift=2)
        registry.activate(
            connection, "fraud", registry.add(connection, model, model_files.encode(model), "t"), "t"
        )
    report(client, "A", override="decline", note="Stolen card")

    stored = ok(client.get(f"/decisions/{sent['decision_id']}"))
    assert {name: stored[name] for name in sent} == sent
    assert stored["request"] == order("A", "ann", identifiers={"card": "fp1"})
    assert (stored["verified"], stored["erased"], stored["outcome"]["override"]) == (True, False, "decline")
    assert (stored["policy"]["review_at"], stored["model_card"]["version"]) == (0.5, 1)
    assert [other["id"] for other in stored["related"]] == [earlier["decision_id"]] == [stored["previous_id"]]
    assert [(past["value"], past["note"]) for past in stored["history"]] == [("decline", "Stolen card")]
    change = next(change for change in stored["nearest_changes"] if change["feature"] == "amount")
    assert change["boundary"] == pytest.approx(19612, abs=1)
    assert all_pages(client, order_id="A")[0]["explanation"] == sent["explanation"]


@pytest.mark.parametrize(("link", "total"), [("identity", "Sum"), ("log", "Product")])
def test_a_prediction_is_explained_too(make_settings, link, total):
    with in_thread(make_settings(replace(handmade.delivery_model(shift=-4), link=link))) as client:
        sent = predict(client, "A")
        report(client, "A", shipped_at="2026-03-01T10:00:00Z")
        stored = ok(client.get(f"/decisions/{sent['prediction_id']}"))
        page = client.get(f"/decisions/{sent['prediction_id']}/page").text
    assert {name: stored[name] for name in sent} == sent
    assert f'{total}</td><td class="number">{sent["estimate"]:.4f}' in page
    assert sent["promise"]["date"] in page
    assert "2026-03-01 10:00:00+00:00" in page


@pytest.mark.parametrize("unknown", ["0000000000000001", "7fffffffffffffff", "ffffffffffffffff", "A-1001"])
def test_an_unknown_id_or_an_events_is_not_found(client, unknown):
    assert client.get(f"/decisions/{unknown}").status_code == 404


def test_an_altered_record_shows_what_is_stored_and_says_that_it_does_not_hold(client):
    path = f"/decisions/{score(client, 'A')['decision_id']}"
    with client.runtime.database.write() as connection:
        connection.execute(records.update().where(records.c.kind == "fraud").values(decision="approve"))
    stored = ok(client.get(path))
    assert (stored["decision"], stored["verified"]) == ("approve", False)
    assert "has been altered" in client.get(f"{path}/page").text


def test_the_page_holds_the_case_and_keeps_users_text_as_text(client):
    script = "<script>alert(1)</script>"
    sent = score(client, script, script, country=script)
    report(client, script, override="approve", note=script)
    response = client.get(f"/decisions/{sent['decision_id']}/page")
    assert "<script" not in response.text
    for expected in ("&lt;script&gt;", "Held for review", "19,612", *sent["explanation"]["reasons"]):
        assert expected in response.text
    style = response.text.split("<style>")[1].split("</style>")[0]
    digest = b64encode(sha256(style.encode()).digest()).decode()
    assert response.headers["content-security-policy"].startswith(
        f"default-src 'none'; style-src 'sha256-{digest}'"
    )


def test_a_decision_by_cost_says_so_and_names_the_order_value_that_would_have_passed(client):
    ok(
        client.put(
            "/policy",
            json={
                "costs": {"margin": 0.2, "chargeback_fee": 15, "review_cost": 40, "lost_customer_cost": 100}
            },
        )
    )
    path = f"/decisions/{score(client, amount=PASSED, order_value=5000)['decision_id']}"
    (change,) = [it for it in ok(client.get(path))["nearest_changes"] if it["feature"] == "order_value"]
    assert score(client, amount=PASSED, order_value=change["passing_value"])["decision"] == "approve"
    assert "Expected cost" in client.get(f"{path}/page").text


def test_the_queue_holds_each_orders_latest_decision_until_it_is_settled(any_client):
    client = any_client
    held = {name: score(client, name)["decision_id"] for name in "ABCDEF"}
    score(client)
    score(client, "A", amount=PASSED)
    held["B"] = score(client, "B", amount=40000)["decision_id"]
    predict(client, "F")
    report(client, "C", override="approve")
    report(client, "D", fraud=True)
    report(client, "E", cancelled=True)
    assert ids(client, "/review-queue") == [held["F"], held["B"]]
    assert ok(client.get("/review-queue", params={"limit": 1}))["waiting"] == 2

    report(client, "D", withdraw=["fraud"])
    assert ids(client, "/review-queue") == [held["D"], held["F"], held["B"]]


def test_an_approved_order_that_changes_is_held_again_and_can_be_approved_again(client):
    score(client, "A")
    report(client, "A", override="approve")
    again = score(client, "A", amount=59000)["decision_id"]
    assert ids(client, "/review-queue") == [again]
    report(client, "A", override="approve")
    assert ids(client, "/review-queue") == []


def test_an_export_holds_every_match_oldest_first_and_is_itself_recorded(any_client):
    client = any_client
    sent = score_all(client, [order(f"o{n}", "ann" if n else "bob") for n in range(251)])
    lines = client.get(
        "/decisions/export", params={"format": "jsonl", "customer_id": "ann"}
    ).text.splitlines()
    assert [{name: json.loads(line)[name] for name in sent[0]} for line in lines] == sent[1:]
    (event,) = all_pages(client, "/audit/events", "events", action="records.exported")
    assert event["details"]["filters"] == ["customer_id"]
    assert "ann" not in json.dumps(event)


def test_csv_keeps_formulas_as_text_and_numbers_exact(client):
    sent, promised = score(client, "=1+1", '@a,"b"\nc'), predict(client)
    fraud, delivery = csv.DictReader(io.StringIO(client.get("/decisions/export").text))
    assert (fraud["order_id"], fraud["customer_id"]) == ("'=1+1", '\'@a,"b"\nc')
    assert float(fraud["probability"]) == sent["probability"]
    assert json.loads(fraud["request"])["order_id"] == "=1+1"
    assert (float(delivery["p90"]), delivery["decision"]) == (promised["percentiles"]["p90"], "")
