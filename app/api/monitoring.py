"""Volume, latency, drift and live accuracy, as JSON and for Prometheus."""

from typing import Annotated, Literal

from fastapi import APIRouter, Query
from fastapi.responses import PlainTextResponse

from app.api.access import TheRuntime, allow
from app.services.live_accuracy import DAYS, LiveAccuracy, live_accuracy
from app.services.overview import Overview, overview
from app.services.watch_drift import WINDOW, DriftReport, drift_report

router = APIRouter(tags=["monitoring"], dependencies=[allow("monitor")])

Days = Annotated[int, Query(ge=1, le=366)]


@router.get("/monitoring/overview")
def volumes_and_latency(runtime: TheRuntime, days: Days = 28) -> Overview:
    return overview(runtime, days)


@router.get("/monitoring/fraud/accuracy")
def accuracy(runtime: TheRuntime, days: Days = DAYS) -> LiveAccuracy:
    """AUC and calibration over the last `days` of orders that are older than the chargeback window."""
    return live_accuracy(runtime, days)


@router.get("/monitoring/{name}/drift")
def drift(
    name: Literal["fraud", "delivery"],
    runtime: TheRuntime,
    window: Annotated[int, Query(ge=1, le=10_000)] = WINDOW,
) -> DriftReport:
    """The latest `window` requests against the active model's training rows."""
    return drift_report(runtime, name, window)


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(runtime: TheRuntime) -> PlainTextResponse:
    from app.services.prometheus import exposition

    return PlainTextResponse(exposition(runtime), media_type="text/plain; version=0.0.4")
