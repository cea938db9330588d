"""How well recorded probabilities told fraud from good orders, where it is too late for a chargeback."""

from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise

import numpy as np

from app.core import clock, metrics
from app.core.columns import Floats
from app.services.labels import final_before, fraud_label
from app.services.runtime import Runtime
from app.storage import past_orders
from app.storage.past_orders import Period

DAYS = 30
_SAMPLE = 5_000
_BANDS = (0.0, 0.01, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.7, 0.9, 1.0)


@dataclass(frozen=True)
class Band:
    low: float
    high: float
    orders: int
    predicted: float
    observed: float


@dataclass(frozen=True)
class LiveAccuracy:
    since: datetime
    until: datetime
    # Estimated from a sample where the period holds many orders.
    orders: int
    frauds: int
    model_versions: list[int]
    # Null until there are both frauds and good orders.
    auc: float | None
    log_loss: float | None
    predicted_rate: float | None
    observed_rate: float | None
    calibration: list[Band]


def live_accuracy(runtime: Runtime, days: int = DAYS) -> LiveAccuracy:
    until = final_before(runtime.settings)
    period = Period("fraud", max(until - days * clock.DAY, 0), until)
    with runtime.database.read() as connection:
        labelled = [
            (order.score, label, weight, order.model_version)
            for order, weight in past_orders.sample(connection, period, _SAMPLE, _SAMPLE)
            if (label := fraud_label(order, order.at, until).fraud) is not None
        ]
    scores, fraud, weights, versions = np.array(labelled, dtype=float).reshape(-1, 4).T

    def measured(weighed: metrics.Weighed) -> float | None:
        return weighed(weights) if 0 < fraud.sum() < len(fraud) else None

    return LiveAccuracy(
        since=clock.to_datetime(period.since),
        until=clock.to_datetime(until),
        orders=round(weights.sum()),
        frauds=round(weights @ fraud),
        model_versions=[int(version) for version in np.unique(versions)],
        auc=measured(metrics.auc(scores, fraud)),
        log_loss=measured(metrics.log_loss(scores, fraud)),
        predicted_rate=measured(metrics.mean_of(scores)),
        observed_rate=measured(metrics.mean_of(fraud)),
        calibration=_calibration(scores, fraud, weights),
    )


def _calibration(scores: Floats, fraud: Floats, weights: Floats) -> list[Band]:
    places = np.searchsorted(_BANDS[1:-1], scores, side="right")
    bands = ((low, high, weights * (places == place)) for place, (low, high) in enumerate(pairwise(_BANDS)))
    return [
        Band(low, high, round(within.sum()), metrics.mean_of(scores)(within), metrics.mean_of(fraud)(within))
        for low, high, within in bands
        if within.any()
    ]
