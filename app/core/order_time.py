"""The calendar features that a model takes from an order's time, on the order's own wall clock."""

from datetime import datetime

import numpy as np
from numpy.typing import NDArray

from app.core.columns import Coded, Column

HOUR = "order_hour"
WEEKDAY = "order_weekday"
WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def calendar_row(local: datetime) -> dict[str, float | str]:
    return {HOUR: float(local.hour), WEEKDAY: WEEKDAYS[local.weekday()]}


def calendar_columns(local: NDArray[np.datetime64]) -> dict[str, Column]:
    """`local` holds wall-clock times, with NaT where missing."""
    missing = np.isnat(local)
    days, hours = np.divmod(local.astype("datetime64[h]").astype(np.int64), 24)
    weekday = (days + 3) % 7  # Day 0, 1 January 1970, was a Thursday.
    return {
        HOUR: np.where(missing, np.nan, hours),
        WEEKDAY: Coded(np.where(missing, -1, weekday), WEEKDAYS),
    }
