"""Allows for change over time: a curve on the clock, and more weight for recent rows.

The clock's curve takes up busy and quiet spells, so that they are not blamed on whichever columns happened
to go with them. It is no part of the finished model: its forecast is added to the baseline.
"""

from dataclasses import dataclass, replace

import numpy as np

from app.core.columns import Floats
from app.core.features import Feature
from app.training.examples import Examples

# No column of a table has an empty name.
CLOCK = Feature("", "number")

# As shares of the history.
_HORIZON = 0.2
_WINDOWS = (0.3, 0.15, 0.05)
HALF_LIVES = (0.5, 0.15)


def has_clock(examples: Examples) -> bool:
    return examples.times is not None and len(np.unique(examples.times[~np.isnan(examples.times)])) > 5


def with_clock(examples: Examples) -> Examples:
    assert examples.times is not None
    return replace(examples, columns={**examples.columns, CLOCK.name: examples.times})


def forecast(effects: Floats, fraud: bool) -> float:
    """The clock's effect on the orders to come, from its effect on each past row, in order."""
    if not fraud:
        return _recent_average(effects)
    # Averaged as odds, a spell without fraud cannot drag the level towards zero. The latest rows are only
    # half believed, since their chargebacks may still be to come.
    odds = np.exp(effects)
    return float(np.log((_recent_average(odds) + odds.mean()) / 2))


def _recent_average(values: Floats) -> float:
    """Over the window that would have forecast best in the past."""
    sums = np.concatenate([[0.0], values.cumsum()])

    def average(start: Floats, end: Floats) -> Floats:
        first, last = (np.interp(share * len(values), np.arange(len(sums)), sums) for share in (start, end))
        averages: Floats = (last - first) / ((end - start) * len(values))
        return averages

    origins = np.linspace(max(_WINDOWS), 0.95, 27)
    ahead = average(origins, np.minimum(origins + _HORIZON, 1.0))
    window = min(_WINDOWS, key=lambda window: np.abs(average(origins - window, origins) - ahead).mean())
    return float(average(np.array([1 - window]), np.ones(1))[0])


@dataclass(frozen=True)
class Recency:
    """A row's weight halves with every `half_life` of its age, both in the units of the times."""

    half_life: float
    latest: float

    @classmethod
    def over(cls, times: Floats, share: float) -> Recency:
        """The half-life is the time that the last `share` of the rows took."""
        first, start, latest = np.nanquantile(times, [0.02, 0.99 - share, 0.99])
        return cls(float(max(latest - start, (latest - first) * share / 4)) or 1.0, float(latest))

    def weights(self, times: Floats) -> Floats:
        return 0.5 ** np.clip(np.nan_to_num((self.latest - times) / self.half_life, nan=1.0), 0.0, 10.0)
