"""Spots an export of delivered orders alone. Its last weeks hold only the quick parcels.

The slow ones were still on their way when it was written, and promises learned from it would be broken.
In such a file the orders trail off and the arrivals stop dead. In a whole file it is the other way round.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from app.core.columns import Bools, Columns, Floats, numbers
from app.core.model import SECONDS
from app.training.findings import Finding
from app.training.roles import Roles
from app.training.targets import Label, Target, outlier_fence
from app.training_options import TrainingOptions

# Fewer arrivals than this show no shape.
_FEWEST = 10
# So many of the very last times, and this share of those compared, may be mistyped.
_MISTYPED, _MISTYPED_SHARE = 2, 0.02
# The very last events are this share of those compared.
_FINAL_SHARE = 0.15
# How much rarer than the other kind the last orders of a cut file are, and the last arrivals of a whole one.
_ORDERS_RARER, _ARRIVALS_RARER = 1.15, 3.0
_SLOW = 0.99
_MOST_LEFT_OUT = 1 / 3


class _End(NamedTuple):
    """When the last of some events came, and the mean gap between them, and between the very last."""

    at: float
    gap: float
    final_gap: float


@dataclass(frozen=True)
class Cut:
    column: str
    # Orders up to this time had time to arrive.
    until: float
    leaves_out: bool

    def unusable(self, columns: Columns) -> dict[str, Bools]:
        recent = f"{self.column} too recent for a slow parcel to be in the file"
        return {recent: numbers(columns[self.column]) > self.until} if self.leaves_out else {}

    def finding(self) -> Finding:
        noticed = (
            "The last orders trail off while arrivals stop dead, as in an export of delivered orders alone. "
            "Add the parcels still on their way, each with a blank time of arrival."
        )
        left_out = f"The latest orders were left out. If the file is whole, say --keep {self.column}."
        kept = "Every order was kept, so promises may be too short."
        return Finding("cut short", noticed, left_out if self.leaves_out else kept, (self.column,))


def find_cut(columns: Columns, roles: Roles, target: Target, options: TrainingOptions) -> Cut | None:
    if isinstance(target, Label) or roles.calendar is None:
        return None
    truth, ordered = target.read(columns), numbers(columns[roles.calendar])
    usable = ~np.any([np.isnan(ordered), *truth.unusable.values()], axis=0)
    arrived = usable if truth.arrived is None else usable & truth.arrived
    until = complete_until(
        ordered[arrived], truth.values[arrived] * SECONDS[options.unit], int((usable & ~arrived).sum())
    )
    if until is None:
        return None
    return Cut(roles.calendar, until, options.mode == "auto" and roles.calendar not in roles.kept)


def complete_until(ordered: Floats, durations: Floats, on_their_way: int = 0) -> float | None:
    """The last time of ordering from which slow parcels too are in the file. None if none seem missing."""
    ends = _ends(ordered, durations)
    if ends is None:
        return None
    orders, arrivals = ends
    slower = len(durations) - np.searchsorted(np.sort(durations), arrivals.at - ordered, side="right")
    missing = slower.sum() / len(durations)
    if orders.gap <= _ORDERS_RARER * arrivals.gap or missing < max(_FEWEST, 2 * on_their_way):
        return None
    return float(max(arrivals.at - np.quantile(durations, _SLOW), np.quantile(ordered, 1 - _MOST_LEFT_OUT)))


def is_whole(ordered: Floats, durations: Floats) -> bool:
    """Whether the very last orders plainly had time to arrive."""
    ends = _ends(ordered, durations)
    return ends is not None and ends[1].final_gap > _ARRIVALS_RARER * ends[0].gap


def _ends(ordered: Floats, durations: Floats) -> tuple[_End, _End] | None:
    """Of as many orders, and arrivals, as there are orders in the time by which durations differ."""
    if len(durations) < 4 * _FEWEST:
        return None
    quick, slow = np.quantile(durations, [0.1, 0.9])
    usual = durations <= outlier_fence(durations)
    orders, arrivals = (np.sort(times[usual])[::-1] for times in (ordered, ordered + durations))
    lately = max(int((times > times[_MISTYPED] - (slow - quick)).sum()) for times in (orders, arrivals))
    count = min(max(lately, _FEWEST), len(orders) // 2)
    last = max(_MISTYPED, int(_MISTYPED_SHARE * count))
    final = last + int(_FINAL_SHARE * count)

    def end(times: Floats) -> _End:
        gaps = -np.diff(times[: count + 1])
        return _End(times[last], gaps[last:].mean(), gaps[last:final].mean())

    return end(orders), end(arrivals)
