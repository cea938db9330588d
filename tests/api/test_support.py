import math

import pytest

from app.core.router import LONGEST_MESSAGE


def route(client, text):
    return client.post("/route/support", json={"text": text})


@pytest.mark.parametrize(
    ("text", "label", "word"),
    [
        ("I was charged twice for my order", "billing", "charged"),
        ("My parcel still isn't here after ten days", "delivery", "parcel"),
        ("Forgot my password!", "account", "password"),
        ("The mug is smashed and I'd like a refund", "returns", "refund"),
    ],
)
def test_the_demo_routes_a_message_and_its_words_add_up(client, text, label, word):
    reply = route(client, text).json()
    words = reply["explanation"]["words"]
    assert (reply["label"], reply["unsure"], words[0]["word"]) == (label, False, word)
    assert reply["model"] == {"name": "support", "version": 1, "demo": True}
    total = sum(part["score"] for part in words) + reply["explanation"]["other_words"]
    assert total == pytest.approx(reply["score"], abs=1e-9)
    probabilities = [queue["probability"] for queue in (reply, *reply["runners_up"])]
    assert probabilities == sorted(probabilities, reverse=True)
    assert sum(probabilities) == pytest.approx(1)
    logs = [math.log(probability) for probability in probabilities]
    assert reply["score"] == pytest.approx(logs[0] - sum(logs) / 4, abs=1e-3)


def test_a_message_of_no_queue_is_unsure(client):
    for text in ("Who won the football last night?", "?!", "今日は良い天気"):
        reply = route(client, text).json()
        assert reply["unsure"]
        assert reply["warnings"]


def test_a_card_number_is_not_echoed(client):
    for number in ("4111111111111111", "4111 1111 1111 1111"):
        assert "4111" not in route(client, f"my card {number} was declined").text


def test_a_long_message_is_routed_and_a_longer_one_refused(client):
    text = ("Where is my parcel? " * LONGEST_MESSAGE)[:LONGEST_MESSAGE]
    assert route(client, text).json()["label"] == "delivery"
    assert route(client, text + "!").status_code == 422


def test_a_bad_request_names_the_field(client):
    for body in ({"text": " \n"}, {"text": 5}, {}, {"txt": "marker-123"}):
        response = client.post("/route/support", json=body)
        assert response.status_code == 422
        assert "text" in response.json()["detail"]
        assert "marker-123" not in response.text


def test_a_trained_router_replaces_the_demo(client):
    rows = [
        {"message": f"{word} problem", "team": word} for word in ("printer", "wifi", "badge") for _ in "abc"
    ]
    job = client.post("/train?wait=true", json={"model": "support", "target": "team", "rows": rows}).json()
    assert job["activated"]
    assert route(client, "the wifi is down").json()["label"] == "wifi"
    assert [queue["label"] for queue in client.get("/models/support").json()["queues"]] == [
        "badge",
        "printer",
        "wifi",
    ]
