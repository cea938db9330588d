"""Awkward requests to /score/fraud, its batch and its try."""

import json
import logging
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from tests import handmade
from tests.servers import in_thread

FEATURES = {"amount": 35000, "new_account": True}
CARD_NUMBER = "4111 1111 1111 1111"


def score(client, **fields):
    return client.post("/score/fraud", json={"features": FEATURES} | fields)


def stored(client):
    return client.get("/monitoring/overview?days=2").json()["days"]


def count_stored(client):
    return sum(day["approve"] + day["review"] + day["decline"] for day in stored(client))


def test_a_value_that_is_no_finite_number_is_refused_by_name_and_nothing_is_kept(client, caplog):
    caplog.set_level(logging.DEBUG, "plainscore")
    for amount in [
        "NaN",
        "Infinity",
        "-Infinity",
        "1e999",
        "1e200",
        '"NaN"',
        "true",
        '"many"',
        "null",
        "[1]",
    ]:
        body = f'{{"customer_id": "marker-123", "features": {{"amount": {amount}, "new_account": true}}}}'
        reply = client.post("/score/fraud", content=body)
        assert (reply.status_code, reply.headers["content-type"]) == (422, "application/problem+json"), amount
        assert [error["field"] for error in reply.json()["errors"]] == ["features.amount"]
        assert "marker-123" not in reply.text
    assert caplog.records
    assert not any("marker-123" in str(vars(record)) for record in caplog.records)
    assert count_stored(client) == 0


def test_a_number_past_the_limit_is_told_the_limit_in_short(client):
    for amount, limit in [(1e200, "to 1e+100"), (-1e200, "to -1e+100")]:
        assert score(client, features=FEATURES | {"amount": amount}).json()["detail"].endswith(limit)


def test_null_for_a_required_feature_says_why_it_is_required(client):
    assert "missing in training" in score(client, features=FEATURES | {"amount": None}).json()["detail"]


def test_a_misspelt_name_is_refused_with_the_nearest_real_one(client):
    for fields, wrong, right in [
        ({"features": FEATURES | {"contry": "DE"}}, "contry", "country"),
        ({"features": {"amout": 1, "new_account": True}}, "amout", "amount"),
        ({"orderid": "A"}, "orderid", "order_id"),
    ]:
        reply = score(client, **fields)
        assert reply.status_code == 422
        assert f"{wrong}: Unknown name; did you mean {right}?" in reply.json()["detail"]


@pytest.mark.parametrize("path", ["/score/fraud", "/score/fraud/batch", "/try/fraud", "/train", "/keys"])
def test_a_body_that_is_not_an_object_of_json_is_refused(client, path):
    for body in [b"", b"amount=3", b"\xff\xfe\x00\x01", b"[]", b'"\\ud800"', b"[" * 100_000]:
        reply = client.post(path, content=body, headers={"Content-Type": "application/json"})
        assert reply.status_code in (400, 422), body[:10]
        assert reply.json()["detail"]


def test_order_spelling_and_interface_do_not_change_the_answer(client):
    features = [
        {"amount": 6000, "new_account": True, "country": "DE"},
        {"country": " de", "new_account": "Yes", "amount": 6000.0},
        {"new_account": 1, "country": "De", "amount": 6e3},
    ]
    orders = [{"features": each} for each in features]
    replies = [
        client.post(path, json=order).json() for order in orders for path in ("/score/fraud", "/try/fraud")
    ]
    replies += client.post("/score/fraud/batch", json={"items": orders}).json()["results"]
    assert len({reply["probability"] for reply in replies}) == 1
    assert all(reply["warnings"] == [] for reply in replies)
    assert count_stored(client) == 6


def test_what_training_never_saw_is_scored_with_a_warning(client):
    reply = score(client, features={"amount": 1e90, "new_account": False, "country": "FR"}).json()
    effects = {part["feature"]: part["log_odds"] for part in reply["explanation"]["contributions"]}
    assert (reply["probability"], effects["country"]) == (1.0, 0.0)
    assert "amount" in reply["warnings"][0] and "5,000 to 60,000" in reply["warnings"][0]
    assert "country" in reply["warnings"][1]


def test_a_card_number_is_neither_stored_nor_echoed(client):
    digits = CARD_NUMBER.replace(" ", "")
    for fields in [
        {"features": FEATURES | {"country": CARD_NUMBER}},
        {"features": FEATURES | {"country": int(digits)}},
        {"features": FEATURES | {digits: 1}},
        {"customer_id": digits},
        {"identifiers": {"card": CARD_NUMBER}},
    ]:
        reply = score(client, **fields)
        assert reply.status_code == 422
        assert "1111" not in reply.text
    assert count_stored(client) == 0


def test_a_column_that_training_passed_over_may_still_be_sent(make_settings):
    with in_thread(make_settings(replace(handmade.fraud_model(), passed_over=("email",)))) as client:
        with_it = score(client, features=FEATURES | {"email": "a@example.com" * 100}).json()
        assert with_it["explanation"] == score(client).json()["explanation"]


def test_a_bad_item_gets_its_own_error_and_the_rest_are_scored(any_client):
    items = [{"order_id": f"A-{n}", "features": FEATURES | {"amount": 100 * n}} for n in range(300)]
    items[1]["features"]["amount"], items[200], items[299] = float("nan"), "order", items[0]
    results = any_client.post("/score/fraud/batch", content=json.dumps({"items": items})).json()["results"]
    assert [index for index, result in enumerate(results) if result.get("status") == 422] == [1, 200]
    assert results[299] == results[0]
    assert results[150] == any_client.post("/score/fraud", json=items[150]).json()
    assert count_stored(any_client) == 297
    assert any_client.post("/score/fraud/batch", json={"items": []}).json() == {"results": []}


def test_a_retry_gets_the_first_answer_and_changed_content_a_linked_one(any_client):
    with ThreadPoolExecutor(8) as pool:
        first, *retries = pool.map(lambda _: score(any_client, order_id="A").json(), range(16))
    assert retries == [first] * 15
    assert score(any_client, order_id="A", features={"new_account": True, "amount": 35000.0}).json() == first
    changed = score(any_client, order_id="A", features=FEATURES | {"amount": 1}).json()
    assert changed["previous_id"] == first["decision_id"] != changed["decision_id"]
    assert count_stored(any_client) == 2


def test_a_retry_is_answered_even_if_the_new_model_would_refuse_it(make_settings):
    with in_thread(make_settings()) as client:
        first = score(client, order_id="A").json()
    old = handmade.fraud_model()
    with in_thread(make_settings(replace(old, features=old.features[1:], terms=old.terms[1:]))) as client:
        assert score(client, order_id="A").json() == first
        assert score(client, order_id="B").status_code == 422
