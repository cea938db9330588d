"""Refreshes the delivery calibration from outcomes. Any replica may; one does, and all follow."""

from collections.abc import Sequence

import numpy as np
import orjson
from sqlalchemy import Connection

from app.core import clock
from app.core.calibrating import Parcels, segment_columns
from app.core.columns import Row
from app.core.features import columns_of
from app.core.model import SECONDS, Model
from app.core.percentiles import Calibration
from app.core.recalibrating import FEWEST_PARCELS, MOST_PARCELS, Recent, interval, recalibrate, window
from app.core.stored import to_plain
from app.services.deployed import DELIVERY, Deployed
from app.services.promise_delivery import CALIBRATION, calibration_of
from app.services.runtime import Runtime
from app.storage import calibrations, parcels, pointers, registry
from app.storage.calibrations import Look
from app.storage.parcels import WithInputs

# Reading and fitting take some 20 microseconds a parcel. Resting this long for each keeps that under 1%.
_REST_A_PARCEL = 3_000
# News of this share of the window's parcels is acted on at once; less waits for the calibration's interval.
_NEWS_SHARE = 0.01


def refresh_if_due(runtime: Runtime) -> None:
    """For a background thread. With no news it costs a few small reads."""
    deployed = runtime.current(DELIVERY)
    with runtime.database.read() as connection:
        last = calibrations.last_look(connection)
        due = _is_due(connection, deployed, _in_force(runtime, deployed), last)
    if due:
        with runtime.database.write() as connection:
            look = Look(deployed.version, clock.now(), last.parcels if last else 0)
            claimed = calibrations.claim(connection, last, look)
        if claimed:
            refresh(runtime)


def refresh_now(runtime: Runtime) -> None:
    """For a caller who waits for the result, which a look that overtakes this one may not have yet."""
    if not refresh(runtime):
        refresh(runtime)


def refresh(runtime: Runtime) -> bool:
    """Store a new version if recent parcels give other percentiles. False if a later look has begun."""
    deployed, now = runtime.current(DELIVERY), clock.now()
    model, before = deployed.model, _in_force(runtime, deployed)
    with runtime.database.read() as connection:
        chosen = parcels.sample(connection, _window_start(connection, model, before, now), now, MOST_PARCELS)
        rows = parcels.with_inputs(connection, chosen)
    recent = _as_known(model, rows, now)
    calibration = recalibrate(model.calibration, recent) if recent else None
    changed = to_plain(calibration or model.calibration) != to_plain(before)
    with runtime.changing() as connection:
        look = Look(deployed.version, now, int(len(rows) / chosen.share))
        is_latest = calibrations.note_look(connection, look)
        if is_latest and changed and _is_active(connection, deployed):
            calibrations.add(connection, deployed.version, calibration)
    return is_latest


def _in_force(runtime: Runtime, deployed: Deployed[Model]) -> Calibration | None:
    return calibration_of(deployed, runtime.current(CALIBRATION))[1]


def _is_active(connection: Connection, deployed: Deployed[Model]) -> bool:
    return pointers.read(connection, registry.active_pointer("delivery")) == deployed.version


def _is_due(
    connection: Connection, deployed: Deployed[Model], current: Calibration | None, last: Look | None
) -> bool:
    if last is None or last.model_version != deployed.version:
        return _is_active(connection, deployed) and parcels.changed_since(connection, 0, 1) > 0
    rested = clock.now() - last.at
    if rested < _REST_A_PARCEL * min(last.parcels, MOST_PARCELS):
        return False
    stale = current is None or rested >= interval(current) * _tick(deployed.model)
    enough = 1 if stale else max(int(_NEWS_SHARE * last.parcels), 1)
    return parcels.changed_since(connection, last.at, enough) == enough


def _tick(model: Model) -> int:
    """The model's unit on the clock."""
    return SECONDS[model.unit] * clock.SECOND


def _window_start(connection: Connection, model: Model, current: Calibration | None, now: int) -> int:
    """The window ends at the newest parcel, so that a pause in trade or in reports does not empty it."""
    for_enough = parcels.time_of_newest(connection, now, skip=FEWEST_PARCELS - 1)
    if for_enough is None or current is None:
        return for_enough or 0
    newest = parcels.time_of_newest(connection, now) or now
    return min(for_enough, int(max(newest - window(current) * _tick(model), 0)))


def _as_known(model: Model, rows: Sequence[WithInputs], now: int) -> Recent | None:
    """The parcels under this model's estimates, whichever model answered at the time."""
    scored = [(row, inputs) for row in rows if _suits(model, inputs := _inputs(row))]
    reported = [row.updated_at for row, _ in scored if row.delivered_at is not None]
    if not reported:
        return None
    times = np.array([(row.ordered_at, row.shipped_at, row.delivered_at) for row, _ in scored], float)
    ordered, shipped, delivered = times.T
    # Silence means "not yet" only up to the last time that arrivals were reported, as by a nightly import.
    heard = min(max(reported), now)
    columns = columns_of(model.features, [inputs for _, inputs in scored])
    arrived, ages = delivered <= heard, (heard - ordered) / _tick(model)
    elapsed = np.where(arrived, (delivered - ordered) / _tick(model), ages)
    categories = segment_columns(model.features, columns)
    known = Parcels(model.predict(columns), elapsed, arrived, np.ones(len(ages)), categories)
    placed = ages >= 0
    return Recent(known[placed], ages[placed], (shipped <= now)[placed])


def _inputs(row: WithInputs) -> Row:
    features: dict[str, object] = orjson.loads(row.request)["features"]
    return features | orjson.loads(row.derived) if row.derived else features


def _suits(model: Model, inputs: Row) -> bool:
    """An order that was sent to an earlier model may lack a feature, or hold text where a number now goes."""
    for feature in model.features:
        value = inputs.get(feature.name)
        if feature.required if value is None else isinstance(value, str) and feature.kind != "category":
            return False
    return True
