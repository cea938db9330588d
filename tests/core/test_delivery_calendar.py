from datetime import UTC, date, datetime, time, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.core.delivery_calendar import DeliveryCalendar

BERLIN = ZoneInfo("Europe/Berlin")
EVERY_DAY = DeliveryCalendar()
WORKING_DAYS = DeliveryCalendar(frozenset(range(5)), frozenset({date(2026, 6, 15)}))


def berlin(text):
    return datetime.fromisoformat(text).replace(tzinfo=BERLIN)


@pytest.mark.parametrize(
    ("ordered", "days", "promised"),
    [
        (datetime.fromisoformat("2026-06-09T23:30:00-07:00"), 2, "2026-06-11"),
        (berlin("2026-06-09T00:00"), 2 - 1e-12, "2026-06-11"),
        # 29 March has 23 hours, and 25 October has 25.
        (berlin("2026-03-27T23:30"), 2, "2026-03-30"),
        (berlin("2026-10-24T00:30"), 2, "2026-10-25"),
    ],
)
def test_the_date_is_that_of_the_orders_zone(ordered, days, promised):
    assert EVERY_DAY.promise(ordered, days, "days").date.isoformat() == promised


@pytest.mark.parametrize(
    ("ordered", "minutes", "by"),
    [
        ("2026-03-29T01:40", 30, "2026-03-29T03:10:00+02:00"),
        ("2026-10-25T02:40", 30, "2026-10-25T02:10:00+01:00"),
        ("2026-06-09T23:50", 20.2, "2026-06-10T00:11:00+02:00"),
    ],
)
def test_a_time_of_day_is_right_across_clock_changes(ordered, minutes, by):
    assert EVERY_DAY.promise(berlin(ordered), minutes, "minutes").by.isoformat() == by


def test_a_weekend_within_the_duration_is_not_added_again():
    thursday = berlin("2026-06-04T10:00")
    assert WORKING_DAYS.promise(thursday, 5, "days").date == date(2026, 6, 9)


def test_an_arrival_on_a_closed_day_moves_to_the_next_open_one():
    thursday = berlin("2026-06-11T10:00")
    assert WORKING_DAYS.promise(thursday, 2, "days").date == date(2026, 6, 16)
    assert WORKING_DAYS.promise(thursday, 48, "hours").by == berlin("2026-06-16T23:59")


def test_the_cut_off_is_on_the_shops_clock():
    calendar = DeliveryCalendar(cut_off=time(14), zone=BERLIN)
    before, after = (datetime(2026, 6, 9, hour, 30, tzinfo=UTC) for hour in (11, 12))
    assert calendar.promise(before, 2.25, "days").date == date(2026, 6, 11)
    assert calendar.promise(after, 2.25, "days").date == date(2026, 6, 12)


@pytest.mark.parametrize(
    ("ordered", "by"),
    [
        ("2026-06-11T09:00", "2026-06-11T11:30"),
        ("2026-06-11T19:00", "2026-06-11T19:30"),
        ("2026-06-12T22:30", "2026-06-15T11:30"),
    ],
)
def test_a_meal_waits_for_the_kitchen_to_open(ordered, by):
    kitchen = DeliveryCalendar(frozenset(range(5)), opens_at=time(11), cut_off=time(22), zone=BERLIN)
    assert kitchen.promise(berlin(ordered), 30, "minutes").by == berlin(by)


def test_no_date_is_promised_for_an_absurd_duration():
    assert EVERY_DAY.promise(berlin("2026-06-09T10:00"), 1e90, "days") is None


@given(
    st.datetimes(datetime(2026, 3, 1), datetime(2026, 11, 1)),  # noqa: DTZ001
    st.floats(0, 20),
    st.integers(0, 20),
    st.sampled_from(
        [EVERY_DAY, WORKING_DAYS, DeliveryCalendar(frozenset({2}), cut_off=time(12), zone=BERLIN)]
    ),
)
def test_a_deadline_is_met_exactly_when_the_promise_is_no_later(local, duration, days_ahead, calendar):
    ordered = local.replace(tzinfo=BERLIN)
    deadline = ordered.date() + timedelta(days=days_ahead)
    allowed = calendar.time_allowed(ordered, deadline, "days")
    if abs(duration - allowed) > 1e-4:
        assert (calendar.promise(ordered, duration, "days").date <= deadline) == (duration < allowed)
