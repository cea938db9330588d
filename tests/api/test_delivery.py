import math
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

from app.core.calibrating import calibrate
from tests import handmade
from tests.carrier import deliveries
from tests.servers import in_thread

FEATURES = {"distance_km": 450, "weight_kg": 6}
ORDER = {"ordered_at": "2027-01-04T18:30:00+05:30", "features": FEATURES}


def predict(client, path="/predict/delivery", **changes):
    response = client.post(path, json=ORDER | changes)
    assert response.status_code == 200, response.text
    return response.json()


def two_day_model(**changes):
    exact = calibrate(deliveries(100, 0, spread=0))
    return replace(handmade.delivery_model(), terms=(), baseline=2.0, calibration=exact, **changes)


def test_the_worked_example(client):
    reply = predict(client, order_id="A-1001")
    assert (reply["unit"], reply["estimate"]) == ("days", pytest.approx(6.62739, abs=1e-5))
    explanation = reply["explanation"]
    assert explanation["scale"] == "additive"
    assert [part["feature"] for part in explanation["contributions"]] == ["distance_km", "weight_kg"]
    total = explanation["baseline"] + sum(part["effect"] for part in explanation["contributions"])
    assert total == pytest.approx(reply["estimate"], abs=1e-9)
    wanted = [reply["estimate"] * (0.7 + 0.8 * coverage) for coverage in (0.5, 0.8, 0.9, 0.95)]
    assert list(reply["percentiles"].values()) == pytest.approx(wanted, rel=0.05)
    p90 = reply["percentiles"]["p90"]
    arrival = datetime.fromisoformat(ORDER["ordered_at"]) + timedelta(days=p90)
    assert reply["promise"] == {"coverage": 0.9, "date": arrival.date().isoformat(), "duration": p90}
    assert reply["warnings"] == []
    assert "100 to 600" in predict(client, features=FEATURES | {"distance_km": 5000})["warnings"][0]


def test_multipliers_give_the_estimate(make_settings):
    with in_thread(make_settings(replace(handmade.delivery_model(-4), link="log"))) as client:
        reply = predict(client)
    explanation = reply["explanation"]
    product = math.prod(part["multiplier"] for part in explanation["contributions"])
    assert explanation["scale"] == "multiplicative"
    assert explanation["baseline"] * product == pytest.approx(reply["estimate"], rel=1e-12)


def test_whose_date_it_is(make_settings):
    with in_thread(make_settings(two_day_model(), time_zone="Asia/Tokyo")) as client:
        late = "2026-06-09T23:30:00-07:00"
        assert predict(client, ordered_at=late)["promise"]["date"] == "2026-06-11"
        assert predict(client, ordered_at=late, time_zone="Europe/Paris")["promise"]["date"] == "2026-06-12"
        naive = predict(client, ordered_at="2026-06-09T23:30:00", deadline="2026-06-11T23:00")
        assert (naive["promise"]["date"], naive["deadline"]["by"]) == (
            "2026-06-11",
            "2026-06-11T23:00:00+09:00",
        )
        before = datetime.now(client.settings.time_zone)
        promised = predict(client, ordered_at=None)["promise"]["date"]
        assert promised in {str((before + timedelta(days=2, minutes=m)).date()) for m in (0, 2)}


def test_a_model_in_minutes_promises_a_time_of_day(make_settings):
    with in_thread(make_settings(two_day_model(unit="minutes"))) as client:
        promise = predict(client)["promise"]
    assert (promise["date"], promise["time"], promise["by"]) == (
        "2027-01-04",
        "18:32",
        "2027-01-04T18:32:00+05:30",
    )


def test_a_coverage_and_a_deadline_agree(client):
    promise = predict(client, coverage=0.65)["promise"]
    day_before = (datetime.fromisoformat(promise["date"]) - timedelta(days=1)).date().isoformat()
    chances = [
        predict(client, deadline=day)["deadline"]["chance"]
        for day in ("2026-01-01", day_before, promise["date"])
    ]
    assert promise["coverage"] == 0.65
    assert 0 == chances[0] < chances[1] < 0.65 <= chances[2] < 1


def test_what_too_few_rows_cannot_support_is_null(make_settings):
    model = replace(handmade.delivery_model(), calibration=calibrate(deliveries(6, 0)))
    with in_thread(make_settings(model)) as client:
        reply, modest = predict(client), predict(client, coverage=0.8, deadline="2028-01-01")
    assert [value is None for value in reply["percentiles"].values()] == [False, False, True, True]
    assert reply["promise"] is None
    assert "p90, p95" in reply["warnings"][0]
    assert modest["promise"]["duration"] == reply["percentiles"]["p80"]
    assert modest["deadline"]["chance"] == 0.85
    assert "may be higher" in modest["warnings"][-1]


def test_absurd_distances_are_answered_with_warnings(client):
    negative, huge = (predict(client, features=FEATURES | {"distance_km": km}) for km in (-1e6, 1e99))
    assert min(negative["percentiles"].values()) >= 0
    assert "negative" in negative["warnings"][-1]
    assert huge["promise"] is None
    assert "century" in huge["warnings"][-1]


def test_bad_requests_name_the_field(client):
    for field, value in [
        ("coverage", 95),
        ("coverage", 1),
        ("deadline", "Christmas"),
        ("time_zone", "Mars/Olympus"),
        ("ordered_at", "9999-12-31T00:00:00"),
    ]:
        response = client.post("/predict/delivery", json=ORDER | {field: value})
        assert (response.status_code, response.json()["detail"].split(":")[0]) == (422, field)


def test_batches_and_tries_give_the_same_numbers(client):
    one, tried = predict(client), predict(client, "/try/delivery", order_id="tried")
    first, bad = client.post("/predict/delivery/batch", json={"items": [ORDER, {"features": {}}]}).json()[
        "results"
    ]
    assert first | {"prediction_id": None} == one | {"prediction_id": None} == tried
    assert bad["status"] == 422
    assert "previous_id" not in predict(client, order_id="tried")


def test_the_calendar_moves_new_promises_and_not_old_ones(any_client):
    first = predict(any_client, order_id="A", ordered_at="2027-12-15T23:30:00+01:00")
    assert first["promise"]["date"] == "2027-12-25"
    rules = {
        "weekdays": ["Monday", "tuesday"],
        "holidays": ["2027-12-27"],
        "country": "GB",
        "subdivision": "ENG",
    }
    assert any_client.as_role("checkout").put("/calendar", json=rules).status_code == 403
    assert any_client.as_role("ops").put("/calendar", json=rules).json()["version"] == 1
    # 28 December and 3 January are the days off in place of Boxing Day and New Year's Day.
    assert predict(any_client, ordered_at="2027-12-15T23:30:00+01:00")["promise"]["date"] == "2028-01-04"
    assert predict(any_client, order_id="A", ordered_at="2027-12-15T23:30:00+01:00") == first
    assert any_client.get("/calendar").json()["created_by"].startswith("ops")
    assert any_client.get("/calendar?version=0").json()["rules"]["holidays"] == []


def test_bad_calendars_are_refused(client):
    for rules, named in [
        ({"weekdays": []}, "weekdays"),
        ({"country": "XX"}, "country"),
        ({"country": "DE", "subdivision": "ZZ"}, "subdivision"),
        ({"cut_off": 14}, "cut_off"),
        ({"cut_off": "14:00+02:00"}, "cut_off"),
        ({"opens_at": "15:00", "cut_off": "14:00"}, "opens_at"),
    ]:
        response = client.put("/calendar", json=rules)
        assert response.status_code == 422
        assert named in response.json()["detail"]
    assert client.get("/calendar").json()["version"] == 0


def test_a_retry_without_a_time_keeps_its_first_date(client):
    first = predict(client, order_id="A", ordered_at=None)
    assert predict(client, order_id="A", ordered_at=None) == first
    assert first["promise"]["date"] > datetime.now(UTC).date().isoformat()
    assert predict(client, order_id="A", coverage=0.5)["previous_id"] == first["prediction_id"]
