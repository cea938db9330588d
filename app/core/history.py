"""Walks through past orders in order of time, knowing at each only what had arrived by then."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from app.core.calibrating import Parcels
from app.core.columns import Floats, Ints
from app.core.percentiles import Calibration
from app.core.recalibrating import FEWEST_PARCELS, MOST_PARCELS, Recent, interval, recalibrate, window

# A calibration serves at least this many orders, and this share of those it rests on, which bounds the work.
_FEWEST_SERVED, _SHARE_SERVED = 20, 0.02


def replay(
    hold_out: Calibration | None, parcels: Parcels, times: Floats
) -> Iterator[tuple[Ints, Calibration | None]]:
    """Runs of rows, each with the calibration then in force. Rows with no time are left out.

    `times` is in the model's unit. A row counts as shipped when it was ordered, unless its weight is 0.
    """
    order = np.argsort(times, kind="stable")[: np.count_nonzero(~np.isnan(times))]
    parcels, times = parcels[order], times[order]
    start, current, served = 0, hold_out, _FEWEST_SERVED
    while start < len(times):
        if start:
            reach = window(current) if current else np.inf
            known = _known(parcels, times, start, reach)
            current = recalibrate(hold_out, known) or hold_out
            served = max(_FEWEST_SERVED, int(_SHARE_SERVED * len(known.ages)))
        stale = times[start] + (interval(current) if current else 0.0)
        end = max(int(np.searchsorted(times, stale, side="right")), start + served)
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
    return Recent(seen, ages, shipped=earlier.weights > 0)
