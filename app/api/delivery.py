"""POST /predict/delivery, its batch and its try; the calendar; and how well promises are kept."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from app.api.access import TheCaller, TheRuntime, allow
from app.api.answers import add_routes
from app.core.model import Unit
from app.services import promise_dashboard, recalibrate, shop_calendar
from app.services.deployed import ModelStamp
from app.services.promise_dashboard import MOST_PARCELS, CalibrationSummary, Dashboard, Overdue
from app.services.promise_delivery import DELIVERY_QUESTION
from app.services.shop_calendar import CalendarRules, CalendarSummary


class Percentiles(BaseModel):
    """Durations in the model's unit. Null where too few deliveries have been seen."""

    p50: float | None
    p80: float | None
    p90: float | None
    p95: float | None


class DeliveryPromise(BaseModel):
    coverage: float
    date: str = Field(description="In the order's time zone.")
    duration: float = Field(description="The percentile at this coverage.")
    time: str | None = Field(None, description="The time of day, for a model in hours or minutes.")
    by: str | None = Field(None, description="That date and time with their offset.")


class Deadline(BaseModel):
    by: str
    chance: float | None = Field(description="Of arriving by then.")


class DeliveryContribution(BaseModel):
    feature: str
    value: float | bool | str | None
    effect: float | None = Field(None, description="On the additive scale, in the model's unit.")
    multiplier: float | None = Field(None, description="On the multiplicative scale.")


class DeliveryExplanation(BaseModel):
    baseline: float = Field(description="The estimate for the average training row.")
    scale: Literal["additive", "multiplicative"]
    contributions: list[DeliveryContribution] = Field(description="With the baseline, these give `estimate`.")


class DeliveryReply(BaseModel):
    prediction_id: str | None = Field(description="Null for a try.")
    previous_id: str | None = Field(None, description="The same order's earlier prediction, if it has one.")
    model: ModelStamp
    calibration_version: int = Field(description="0 is the model's own, from its training hold-out.")
    calendar_version: int
    unit: Unit
    estimate: float = Field(description="The model's answer. Outcomes correct the percentiles, not this.")
    percentiles: Percentiles
    promise: DeliveryPromise | None
    deadline: Deadline | None = Field(None, description="Only if the request gave one.")
    explanation: DeliveryExplanation
    warnings: list[str]


router = APIRouter(tags=["delivery"])
add_routes(router, "/predict/delivery", DELIVERY_QUESTION, DeliveryReply, "Promise a delivery date")


@router.get("/calendar", dependencies=[allow("read_models")])
def show_calendar(
    runtime: TheRuntime, version: Annotated[int | None, Query(ge=0, lt=2**31)] = None
) -> CalendarSummary:
    """The delivery calendar in force, or an earlier version."""
    return shop_calendar.show_calendar(runtime, version)


@router.put("/calendar", dependencies=[allow("set_policy")])
def set_calendar(rules: CalendarRules, runtime: TheRuntime, caller: TheCaller) -> CalendarSummary:
    """Replace the calendar whole. Promises already made keep the version that they were made under."""
    return shop_calendar.set_calendar(runtime, rules, caller.actor)


@router.get("/promises", dependencies=[allow("monitor")])
def promises_kept(
    runtime: TheRuntime,
    weeks: Annotated[int, Query(ge=1, le=2600, description="This week and those before it.")] = 12,
    segment: Annotated[str | None, Query(description="A category of the model.")] = None,
    sample: Annotated[
        int, Query(ge=500, le=MOST_PARCELS, description="Read about this many parcels at most.")
    ] = MOST_PARCELS,
) -> Dashboard:
    """Promised against achieved coverage, and error, by week and by segment."""
    return promise_dashboard.dashboard(runtime, weeks, segment, sample)


@router.get("/promises/overdue", dependencies=[allow("monitor")])
def overdue_parcels(
    runtime: TheRuntime,
    limit: Annotated[int, Query(ge=1, le=1000)] = 100,
    offset: Annotated[int, Query(ge=0, le=1_000_000)] = 0,
) -> Overdue:
    """Shipped parcels that are past their promise, the latest to fall due first."""
    return promise_dashboard.overdue(runtime, limit, offset)


@router.post("/promises/recalibrate", dependencies=[allow("train")])
def recalibrate_now(runtime: TheRuntime) -> CalibrationSummary:
    """Refresh the percentiles from outcomes now. The service also does so by itself."""
    recalibrate.refresh_now(runtime)
    return promise_dashboard.calibration_summary(runtime)
