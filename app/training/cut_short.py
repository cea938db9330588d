"""Spots an export of delivered orders alone. Its last weeks hold only the quick parcels.

The slow ones were still on their way when it was written, and promises learned from it would be broken.
"""

import numpy as np

from app.core.columns import Floats

# A whole file is expected to lack about one later arrival, by chance.
_FEWEST_MISSING = 10
_SLOW = 0.99
_MOST_LEFT_OUT = 1 / 3


def complete_until(ordered: Floats, durations: Floats) -> float:
    """The last time of ordering from which slow parcels too are in the file. Both are in seconds."""
    written = (ordered + durations).max()
    # In a whole file, arrivals trail off long after the last order.
    if written - ordered.max() >= np.median(durations):
        return np.inf
    slower = len(durations) - np.searchsorted(np.sort(durations), written - ordered, side="right")
    if slower.sum() / len(durations) < _FEWEST_MISSING:
        return np.inf
    return float(max(written - np.quantile(durations, _SLOW), np.quantile(ordered, 1 - _MOST_LEFT_OUT)))
