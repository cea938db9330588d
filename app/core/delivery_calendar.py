"""From a duration to a promised date, and from a deadline back to a duration.

A duration is elapsed time, as in training: it already holds the weekends that parcels usually
wait through. So closed days are never added to it. Only an arrival that falls on one is moved.
"""

import math
from dataclasses import dataclass
from datetime import UTC, date, datetime, time, timedelta, tzinfo

from app.core.model import SECONDS, Unit

_DAY = timedelta(days=1)
# No date is promised for a longer duration, in seconds: it comes only from nonsense input.
LONGEST = 100 * 365 * SECONDS["days"]


@dataclass(slots=True)
class Promise:
    date: date
    # The time to be met, for models in hours or minutes.
    by: datetime | None

    def broken_at(self, zone: tzinfo | None) -> float:
        """The first instant that is too late, in seconds since the epoch."""
        return self.by.timestamp() + 1 if self.by else _end_of(self.date, zone)


@dataclass(frozen=True)
class DeliveryCalendar:
    # Days on which parcels arrive, in the order's zone. Monday is 0. There is at least one.
    weekdays: frozenset[int] = frozenset(range(7))
    holidays: frozenset[date] = frozenset()
    # The hours in which the shop starts on an order, on the clock of `zone`.
    opens_at: time | None = None
    cut_off: time | None = None
    zone: tzinfo = UTC

    def delivers_on(self, day: date) -> bool:
        return day.weekday() in self.weekdays and day not in self.holidays

    def start(self, ordered: datetime, unit: Unit) -> float:
        """When the order's duration starts to run, in seconds since the epoch."""
        if self.opens_at is None and self.cut_off is None and unit != "minutes":
            return ordered.timestamp()
        local = ordered.astimezone(self.zone if self.opens_at or self.cut_off else ordered.tzinfo)
        day = local.date() + _DAY if self.cut_off and local.time() > self.cut_off else local.date()
        if unit == "minutes":  # Too short to hold a closed day, so here the wait is added.
            day = self._delivery_day(day, _DAY)
        return max(
            ordered.timestamp(), datetime.combine(day, self.opens_at or time.min, local.tzinfo).timestamp()
        )

    def promise(self, ordered: datetime, duration: float, unit: Unit) -> Promise | None:
        """The date, in the zone of `ordered`, by which `duration` will have passed."""
        seconds, zone = duration * SECONDS[unit], ordered.tzinfo
        if seconds > LONGEST:
            return None
        # Adding to the instant, not the wall clock, keeps clock changes right.
        arrival = round(self.start(ordered, unit) + seconds)
        if unit != "days":
            arrival = math.ceil(arrival / 60) * 60
        by = datetime.fromtimestamp(arrival, zone)
        day = by.date() if unit == "minutes" else self._delivery_day(by.date(), _DAY)
        if unit == "days":
            return Promise(day, None)
        if day != by.date():
            by = datetime.combine(day, time(23, 59), zone)
        return Promise(day, by)

    def time_allowed(self, ordered: datetime, deadline: date | datetime, unit: Unit) -> float:
        """The longest duration that meets the deadline. A date is met until its end."""
        zone = ordered.tzinfo
        if isinstance(deadline, datetime):
            day, end = deadline.astimezone(zone).date(), deadline.timestamp()
        else:
            day, end = deadline, _end_of(deadline, zone)
        if unit != "minutes":
            end = min(end, _end_of(self._delivery_day(day, -_DAY), zone))
        return (end - self.start(ordered, unit)) / SECONDS[unit]

    def _delivery_day(self, day: date, step: timedelta) -> date:
        while not self.delivers_on(day):
            day += step
        return day


def _end_of(day: date, zone: tzinfo | None) -> float:
    return datetime.combine(day + _DAY, time.min, zone).timestamp()
