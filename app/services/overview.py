"""Are we healthy? Volumes from the record, and this replica's latency and errors."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise

import numpy as np

from app.core import clock
from app.services.deployed import ACTIVE, ModelStamp
from app.services.runtime import Runtime
from app.services.traffic import BOUNDS, Timings
from app.storage import volumes

_CHECKOUT_ROUTES = ("/score/fraud", "/predict/delivery", "/route/support")


@dataclass(frozen=True)
class Span:
    start: datetime
    approve: int
    review: int
    decline: int
    deliveries: int


@dataclass(frozen=True)
class Requests:
    """Checkout's single requests to this replica since it started."""

    answered: int
    refused: int
    failed: int
    p50_ms: float | None
    p99_ms: float | None


@dataclass(frozen=True)
class Overview:
    models: list[ModelStamp]
    # Oldest first, in the shop's time zone. The last of each is still under way.
    days: list[Span]
    hours: list[Span]
    requests: Requests


def overview(runtime: Runtime, days: int) -> Overview:
    now = clock.to_datetime(clock.now()).astimezone(runtime.settings.time_zone)
    this_hour = now.replace(minute=0, second=0, microsecond=0)
    midnights = [
        clock.to_instant(this_hour.replace(hour=0) + timedelta(days=day)) for day in range(1 - days, 2)
    ]
    hours = [clock.to_instant(this_hour) + hour * clock.HOUR for hour in range(-23, 2)]
    return Overview(
        models=[runtime.current(followed).stamp for followed in ACTIVE.values()],
        days=_spans(runtime, midnights),
        hours=_spans(runtime, hours),
        requests=_requests(runtime.traffic.totals().timings),
    )


def _spans(runtime: Runtime, edges: list[int]) -> list[Span]:
    zone = runtime.settings.time_zone
    with runtime.database.read() as connection:
        return [
            Span(clock.to_datetime(since).astimezone(zone), *volumes.volume(connection, since, until))
            for since, until in pairwise(edges)
        ]


def _requests(timings: Timings) -> Requests:
    by_class = np.zeros((6, len(BOUNDS) + 1))
    for (route, status), timing in timings.items():
        if route in _CHECKOUT_ROUTES:
            by_class[status // 100] += timing[:-1]
    counts, within = by_class.sum(axis=1), np.cumsum([0, *by_class[2, :-1]])

    def milliseconds(share: float) -> float | None:
        return 1000 * float(np.interp(share * counts[2], within, (0, *BOUNDS))) if counts[2] else None

    return Requests(int(counts[2]), int(counts[4]), int(counts[5]), milliseconds(0.5), milliseconds(0.99))
