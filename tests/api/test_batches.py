"""Each item is answered as it would be alone, and a batch of countless items takes little memory."""

import tracemalloc

import pytest

from app.api.batches import items_of
from app.errors import TooLarge
from tests import handmade
from tests.servers import in_thread

GOOD = b'{"order_id": "NaN \\ud83d\\ude00", "features": {"amount": 35000, "new_account": true}}'
MEBIBYTE = 2**20


def batch(*items):
    return b'{"items": [%s]}' % b" , ".join(items)


BAD_ITEMS = [
    (b"null", 422),
    (b"[]", 422),
    (b'{"features": {"amount": NaN, "new_account": true}}', 422),
    (b'{"features": {"amount": -Infinity, "new_account": true}}', 422),
    (b'{"features": {"amount": %s}}' % (b"9" * 5000), 400),
    (b'{"order_id": "caf\xe9"}', 400),
    (b'{"order_id": "\\ud83d"}', 400),
    (b"[" * 300 + b"]" * 300, 400),
    (b"[" * 100_000 + b"]" * 100_000, 400),
]


def test_a_bad_item_gets_the_error_that_it_would_get_alone(client):
    for item, status in BAD_ITEMS:
        alone = client.post("/score/fraud", content=item)
        together = client.post("/score/fraud/batch", content=batch(GOOD, item, GOOD))
        first, bad, last = together.json()["results"]
        assert (alone.status_code, bad) == (status, alone.json())
        assert first["decision_id"] == last["decision_id"]
    assert [found["order_id"] for found in client.get("/decisions").json()["decisions"]] == ["NaN 😀"]


def test_an_item_larger_than_one_order_may_be_is_refused_alone(client):
    largest, too_large = (GOOD[:-1].ljust(size - 1) + b"}" for size in (MEBIBYTE, MEBIBYTE + 1))
    refused, scored = client.post("/score/fraud/batch", content=batch(too_large, largest)).json()["results"]
    assert (refused["status"], "1,048,576 bytes" in refused["detail"]) == (413, True)
    assert scored == client.post("/score/fraud", content=largest).json()


def fraud_features(number):
    return {
        "amount": 370.1 * number or None,
        "new_account": number % 3 == 0,
        "country": ["DE", " fr", 7][number % 3],
    }


def delivery_features(number):
    return {"distance_km": 3.7 * number or None, "weight_kg": number % 11}


@pytest.mark.parametrize("bad", [{"stray": 1}, {"placed": "noon"}])
@pytest.mark.parametrize(
    ("path", "model", "features"),
    [
        ("/score/fraud", handmade.fraud_model, fraud_features),
        ("/predict/delivery", handmade.delivery_model, delivery_features),
    ],
)
def test_a_long_batch_gives_each_order_the_reply_that_it_gets_alone(
    make_settings, path, model, features, bad
):
    orders = [
        {
            "order_id": f"A-{number}",
            "features": features(number) | {"placed": f"2027-01-04T{number % 24:02}:10"},
        }
        for number in range(130)
    ]
    orders[5]["features"] |= bad
    with in_thread(make_settings(handmade.timed(model()))) as client:
        together = client.post(f"{path}/batch", json={"items": orders}).json()["results"]
        # A retry is worked out again from the record, one order at a time.
        assert together == [client.post(path, json=order).json() for order in orders]
    assert [place for place, result in enumerate(together) if "explanation" not in result] == [5]


@pytest.mark.parametrize(
    ("body", "status"),
    [
        (batch(GOOD)[:-1], 400),
        (batch(GOOD, b"[" * 1_000_000 + b"]" * 1_000_000), 400),
        (b'{"items": NaN}', 422),
        (b'{"items": {}}'.ljust(5 * MEBIBYTE), 422),
    ],
    ids=["cut short", "bottomless", "no list", "large and no list"],
)
def test_a_batch_that_is_refused_whole_stores_nothing(client, body, status):
    assert client.post("/score/fraud/batch", content=body).status_code == status
    assert client.get("/decisions").json()["decisions"] == []


def test_a_large_body_may_hold_ten_thousand_items_and_no_more():
    assert len(items_of(batch(*[GOOD] * 10_000).ljust(5 * MEBIBYTE))) == 10_000
    with pytest.raises(TooLarge):
        items_of(batch(*[b"null"] * 10_001).ljust(5 * MEBIBYTE))


@pytest.mark.parametrize("first", [b"0", b"NaN"])
def test_millions_of_tiny_items_are_refused_without_being_listed(first):
    body = batch(first, b"0," * 4_000_000 + b"0")
    tracemalloc.start()
    try:
        with pytest.raises(TooLarge):
            items_of(body)
        assert tracemalloc.get_traced_memory()[1] < 4 * len(body)
    finally:
        tracemalloc.stop()
