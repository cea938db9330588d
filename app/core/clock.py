"""Instants as the database keeps them: whole microseconds since the epoch."""

import time
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

SECOND = 1_000_000
HOUR = 3_600 * SECOND
DAY = 24 * HOUR

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MICROSECOND = timedelta(microseconds=1)


def now() -> int:
    return time.time_ns() // 1000


def is_zone(name: str) -> bool:
    try:
        ZoneInfo(name)
    except KeyError, ValueError, OSError:
        return False
    return True


def to_datetime(instant: int) -> datetime:
    return _EPOCH + _MICROSECOND * instant


def to_instant(moment: datetime) -> int:
    return (moment - _EPOCH) // _MICROSECOND
