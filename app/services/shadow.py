"""Compares the shadow model with what was answered, on the orders recorded since it went into shadow.

The shadow's answers are worked out from the record when they are asked for, so checkout pays nothing.
"""

from dataclasses import dataclass
from datetime import datetime

import numpy as np

from app.core import clock
from app.core.metrics import mean_absolute_error
from app.core.model import SECONDS
from app.errors import NotFound
from app.services.backtest import Backtest, Proposal, backtest
from app.services.deployed import DELIVERY
from app.services.policy import read_policy
from app.services.rescoring import sampled
from app.services.runtime import Runtime
from app.storage import pointers, registry
from app.storage.past_orders import Period


@dataclass(frozen=True)
class FraudComparison(Backtest):
    """`current` is the active model and `proposed` the shadow, both under the policy in force."""

    shadow_version: int
    since: datetime


@dataclass(frozen=True)
class DeliveryComparison:
    shadow_version: int
    since: datetime
    orders: int
    examined: int
    unscorable: int
    arrived: int
    # The shadow's estimate less the recorded one, on average. This and the errors are in `unit`.
    unit: str
    mean_difference: float | None
    # Mean absolute errors, on the parcels that have arrived.
    recorded_error: float | None
    shadow_error: float | None


def compare_fraud(runtime: Runtime) -> FraudComparison:
    version, since = _shadow(runtime, "fraud")
    policy = read_policy(runtime).policy
    result = backtest(runtime, Period("fraud", since), policy, Proposal(policy, version))
    return FraudComparison(**vars(result), shadow_version=version, since=clock.to_datetime(since))


def compare_delivery(runtime: Runtime) -> DeliveryComparison:
    version, since = _shadow(runtime, "delivery")
    shadow = runtime.version(DELIVERY, version)
    seconds = SECONDS[shadow.model.unit]
    rows = [
        (
            weight,
            past.score * SECONDS[runtime.version(DELIVERY, past.model_version).model.unit] / seconds,
            score,
            None if past.delivered_at is None else (past.delivered_at - ordered_at) / clock.SECOND / seconds,
        )
        for past, _, ordered_at, weight, score in sampled(runtime, Period("delivery", since), shadow)
    ]
    table = np.array(rows, float).reshape(-1, 4)
    refused = np.isnan(table[:, 2])
    weights, recorded, proposed, took = table[~refused].T
    arrived = ~np.isnan(took)
    errors = [
        mean_absolute_error(estimates[arrived], took[arrived])(weights[arrived]) if arrived.any() else None
        for estimates in (recorded, proposed)
    ]
    return DeliveryComparison(
        shadow_version=version,
        since=clock.to_datetime(since),
        orders=round(weights.sum()),
        examined=len(weights),
        unscorable=round(table[refused, 0].sum()),
        arrived=round(weights[arrived].sum()),
        unit=shadow.model.unit,
        mean_difference=float(np.average(proposed - recorded, weights=weights)) if len(weights) else None,
        recorded_error=errors[0],
        shadow_error=errors[1],
    )


def _shadow(runtime: Runtime, name: str) -> tuple[int, int]:
    with runtime.database.read() as connection:
        since = registry.shadow_since(connection, name)
        if since is None:
            raise NotFound(f"No {name} model is in shadow.")
        return pointers.read(connection, registry.shadow_pointer(name)), since
