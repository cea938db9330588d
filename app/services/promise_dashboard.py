"""How well promises are being kept, and which parcels are overdue."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import UTC, date, datetime, time, timedelta
from typing import Any, Literal

from pydantic import BaseModel, Field

from app.core import clock
from app.core.columns import level_key
from app.core.model import SECONDS, Unit
from app.core.percentiles import STANDARD
from app.errors import FieldFault, InvalidInput
from app.services.deployed import DELIVERY
from app.services.promise_delivery import CALIBRATION, calibration_of
from app.services.runtime import Runtime
from app.storage import kept_promises, parcels
from app.storage.calibrations import HOLD_OUT
from app.storage.kept_promises import PROMISE, Tally
from app.storage.records import public_id

MOST_PARCELS = 50_000
MOST_LEVELS = 50


class Keeping(BaseModel):
    promised: float | None = Field(description="The share of these promises that should be kept.")
    achieved: float | None = Field(description="kept / due.")
    due: int
    kept: int
    not_yet_due: int


class Performance(BaseModel):
    parcels: int
    arrived: int
    promise: Keeping
    percentiles: dict[str, Keeping]
    mean_absolute_error: float | None = Field(description="Of p50, over the parcels that have arrived.")
    mean_error: float | None = Field(description="Positive where parcels took longer than p50.")
    mean_promised: float | None = Field(description="From the order to the end of its promise.")


class Week(Performance):
    week: date


class Segment(Performance):
    level: str | None


class CalibrationSummary(BaseModel):
    version: int
    source: Literal["training", "outcomes"]
    created_at: datetime | None
    parcels: int
    on_their_way: int
    segment: str | None


class Dashboard(BaseModel):
    unit: Unit
    since: date
    sample_share: float = Field(
        description="Below 1, figures come from an even sample, and counts are scaled up."
    )
    segment: str | None
    segments_available: list[str]
    calibration: CalibrationSummary
    overdue: int
    total: Performance
    weeks: list[Week]
    segments: list[Segment]


class OverdueParcel(BaseModel):
    order_id: str
    prediction_id: str
    ordered_at: datetime
    shipped_at: datetime | None
    promised: str | None
    coverage: float
    days_overdue: float


class Overdue(BaseModel):
    count: int
    parcels: list[OverdueParcel]


def dashboard(runtime: Runtime, weeks: int, segment: str | None, sample: int = MOST_PARCELS) -> Dashboard:
    """Orders of this week and the `weeks - 1` before it: all, or about `sample` of their parcels."""
    model, calibration, now = runtime.current(DELIVERY).model, calibration_summary(runtime), clock.now()
    available = [feature.name for feature in model.request_features if feature.kind == "category"]
    if segment is not None and segment not in available:
        raise InvalidInput.of(FieldFault("segment", f"Input should be a category of the model: {available}"))
    segment = segment or calibration.segment or next(iter(available), None)
    today = clock.to_datetime(now).astimezone(runtime.settings.time_zone).date()
    since = today - timedelta(days=today.weekday(), weeks=weeks - 1)
    # An order's week is that of its own zone, which may be up to a day from UTC.
    earliest = clock.to_instant(datetime.combine(since, time.min, UTC)) - clock.DAY
    with runtime.database.read() as connection:
        chosen = parcels.sample(connection, earliest, now + clock.DAY, sample)
        tallies = [
            t for t in kept_promises.tallies(connection, chosen, segment, now) if t.week >= since.isoformat()
        ]
        overdue_count = parcels.count_overdue(connection, now)

    def figures(group: Iterable[Tally]) -> dict[str, Any]:
        return _performance(group, chosen.share, SECONDS[model.unit] * clock.SECOND)

    by_week, by_level = defaultdict(list), defaultdict(list)
    for tally in tallies:
        by_week[tally.week].append(tally)
        by_level[level_key(tally.level or "")].append(tally)
    largest = sorted(by_level.values(), key=lambda group: -sum(tally.sums["parcels"] for tally in group))
    return Dashboard(
        unit=model.unit,
        since=since,
        sample_share=chosen.share,
        segment=segment,
        segments_available=available,
        calibration=calibration,
        overdue=overdue_count,
        total=Performance(**figures(tallies)),
        weeks=[Week(week=date.fromisoformat(week), **figures(by_week[week])) for week in sorted(by_week)],
        segments=[
            Segment(level=group[0].level, **figures(group)) for group in largest[:MOST_LEVELS] if segment
        ],
    )


def calibration_summary(runtime: Runtime) -> CalibrationSummary:
    newest = runtime.current(CALIBRATION)
    version, calibration = calibration_of(runtime.current(DELIVERY), newest)
    return CalibrationSummary(
        version=version,
        source="training" if version == HOLD_OUT else "outcomes",
        created_at=clock.to_datetime(newest.created_at) if newest and version != HOLD_OUT else None,
        parcels=calibration.parcels if calibration else 0,
        on_their_way=calibration.on_their_way if calibration else 0,
        segment=calibration.segment if calibration else None,
    )


def overdue(runtime: Runtime, limit: int, offset: int) -> Overdue:
    now = clock.now()
    with runtime.database.read() as connection:
        count, late = parcels.count_overdue(connection, now), parcels.overdue(connection, now, limit, offset)
    listed = [
        OverdueParcel(
            order_id=parcel.order_id,
            prediction_id=public_id(parcel.record_id),
            ordered_at=clock.to_datetime(parcel.ordered_at),
            shipped_at=None if parcel.shipped_at is None else clock.to_datetime(parcel.shipped_at),
            promised=parcel.promised,
            coverage=parcel.coverage,
            days_overdue=(now - (parcel.due_at or now)) / clock.DAY,
        )
        for parcel in late
    ]
    return Overdue(count=count, parcels=listed)


def _performance(group: Iterable[Tally], share: float, unit: int) -> dict[str, Any]:
    sums: dict[str, float] = defaultdict(float)
    for tally in group:
        for name, value in tally.sums.items():
            sums[name] += value / share

    def keeping(name: str, promised: float | None) -> Keeping:
        made, due, kept = (sums[f"{name}_{part}"] for part in ("made", "due", "kept"))
        return Keeping(
            promised=promised,
            achieved=_ratio(kept, due),
            due=round(due),
            kept=round(kept),
            not_yet_due=round(made - due),
        )

    coverage = _ratio(sums["coverage"], sums[f"{PROMISE}_due"])
    return {
        "parcels": round(sums["parcels"]),
        "arrived": round(sums["arrived"]),
        "promise": keeping(PROMISE, coverage and round(coverage, 6)),
        "percentiles": {name: keeping(name, promised) for name, promised in STANDARD.items()},
        "mean_absolute_error": _ratio(sums["absolute_error"] / unit, sums["errors"]),
        "mean_error": _ratio(sums["error"] / unit, sums["errors"]),
        "mean_promised": _ratio(sums["wait"] / unit, sums[f"{PROMISE}_made"]),
    }


def _ratio(top: float, bottom: float) -> float | None:
    return top / bottom if bottom else None
