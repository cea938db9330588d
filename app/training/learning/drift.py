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
WINDOWS = (0.5, 0.3, 0.15, 0.05)
HALF_LIVES = (0.5, 0.15)


def has_clock(examples: Examples) -> bool:
    return examples.times is not None and len(np.unique(examples.times[~np.isnan(examples.times)])) > 5


def with_clock(examples: Examples) -> Examples:
    assert examples.times is not None
    return replace(examples, columns={**examples.columns, CLOCK.name: examples.times})


def forecast(effects: Floats) -> float:
    """The clock's recent average, over the window that would have forecast best in the past. Rows are in order."""
    sums = np.concatenate([[0.0], effects.cumsum()])

    def average(start: Floats, end: Floats) -> Floats:
        first, last = (np.interp(share * len(effects), np.arange(len(sums)), sums) for share in (start, end))
        return (last - first) / ((end - start) * len(effects))

    origins = np.linspace(0.3, 0.95, 27)
    ahead = average(origins, np.minimum(origins + _HORIZON, 1.0))
    window = min(WINDOWS, key=lambda w: np.abs(average(np.maximum(origins - w, 0.0), origins) - ahead).mean())
    return float(average(np.array([1 - window]), np.ones(1))[0])


@dataclass(frozen=True)
class Recency:
    """A row's weight halves with every `half_life` of its age, both in the units of the times."""

    half_life: float
    latest: float

    @classmethod
    def over(cls, times: Floats, share: float) -> "Recency":
        """The half-life is the time that the last `share` of the rows took."""
        first, start, latest = np.nanquantile(times, [0.02, 0.99 - share, 0.99])
        return cls(float(max(latest - start, (latest - first) * share / 4)) or 1.0, float(latest))

    def weights(self, times: Floats) -> Floats:
        return 0.5 ** np.clip(np.nan_to_num((self.latest - times) / self.half_life, nan=1.0), 0.0, 10.0)
