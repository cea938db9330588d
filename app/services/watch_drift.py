"""Measures drift on the latest recorded requests. Checkout pays nothing for it."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime

import orjson

from app.core import clock
from app.core.drift import Drift, measure
from app.core.features import columns_of
from app.services.deployed import ACTIVE, ModelStamp
from app.services.runtime import Runtime
from app.storage import volumes

WINDOW = 500


@dataclass(frozen=True)
class DriftReport:
    model: ModelStamp
    # How many of the latest requests this version answered, and since when.
    requests: int
    since: datetime | None
    alarms: list[str]
    score: Drift | None
    features: list[Drift]


def drift_report(runtime: Runtime, kind: str, window: int = WINDOW) -> DriftReport:
    deployed = runtime.current(ACTIVE[kind])
    with runtime.database.read() as connection:
        latest = volumes.latest_inputs(connection, kind, window)
    answered = [inputs for inputs in latest if inputs.model_version == deployed.version and inputs.request]
    rows = [orjson.loads(it.request or "")["features"] | orjson.loads(it.derived or "{}") for it in answered]
    since = answered[-1].at if len(answered) == window else 0
    refused = Counter(
        refusal.feature
        for refusal in runtime.traffic.totals().refusals
        if (refusal.kind, refusal.version) == (kind, deployed.version) and refusal.at >= since
    )
    score, features = measure(deployed.model, columns_of(deployed.model.features, rows), refused)
    alarms = [drift.feature for drift in (*features, score) if drift and drift.alarm]
    first = clock.to_datetime(answered[-1].at) if answered else None
    return DriftReport(deployed.stamp, len(rows), first, alarms, score, features)
