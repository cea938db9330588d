"""Walks through past orders in order of time, knowing at each only what had arrived by then."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from app.core.calibrating import Parcels
from app.core.columns import Floats, Ints
from app.core.percentiles import Calibration
from app.core.recalibrating import FEWEST_PARCELS, MOST_PARCELS, Recent, interval, recalibrate, window

# A calibration serves at least this many orders, which bounds the work for each.
_FEWEST_SERVED = 20


def replay(
    hold_out: Calibration | None, parcels: Parcels, times: Floats
) -> Iterator[tuple[Ints, Calibration | None]]:
    """Runs of rows, each with the calibration then in force.

    `times` is in the model's unit. Every row counts as shipped when it was ordered.
    """
    order = np.argsort(times, kind="stable")
    parcels, times = parcels[order], times[order]
    start, current = 0, hold_out
    while start < len(times):
        if start:
            reach = window(current) if current else np.inf
            current = recalibrate(hold_out, _known(parcels, times, start, reach)) or current
        stale = times[start] + (interval(current) if current else 0.0)
        end = max(int(np.searchsorted(times, stale, side="right")), start + _FEWEST_SERVED)
        yield order[start:end], current
        start = end


def _known(parcels: Parcels, times: Floats, row: int, reach: float) -> Recent:
    """The earlier rows as they stood when `row` was ordered."""
    now = times[row]
    end = int(np.searchsorted(times, now))
    first = min(int(np.searchsorted(times, now - reach)), max(end - FEWEST_PARCELS, 0))
    rows = np.linspace(first, end, min(end - first, MOST_PARCELS), endpoint=False).astype(np.intp)
    earlier, ages = parcels[rows], now - times[rows]
    arrived = earlier.arrived & (earlier.elapsed <= ages)
    seen = replace(earlier, elapsed=np.where(arrived, earlier.elapsed, ages), arrived=arrived)
    return Recent(seen, ages, shipped=np.ones(len(rows), bool))
