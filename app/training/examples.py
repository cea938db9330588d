"""Rows ready to learn from, and the one operation that a fit needs of them: a sum over chunks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from app.core.columns import Bools, Columns, Floats, Ints, take

Sums = tuple[Floats, ...]


@dataclass(frozen=True, eq=False)
class Examples:
    columns: Columns
    # 0 or 1, or a duration.
    target: Floats
    weights: Floats
    # When each order was placed, in seconds since the epoch.
    times: Floats | None = None
    # False for a parcel still on its way, whose target means "at least this long".
    arrived: Bools | None = None
    # In the chunks of a large table, true for the rows that its sample holds.
    drawn: Bools | None = None

    def __len__(self) -> int:
        return len(self.target)

    @property
    def has_arrived(self) -> Bools:
        return np.ones(len(self), bool) if self.arrived is None else self.arrived

    def __getitem__(self, rows: Ints | Bools | slice) -> Examples:
        return Examples(
            take(self.columns, rows),
            self.target[rows],
            self.weights[rows],
            None if self.times is None else self.times[rows],
            None if self.arrived is None else self.arrived[rows],
            None if self.drawn is None else self.drawn[rows],
        )


class Chunks(Protocol):
    """Rows in memory, on disk or on a cluster."""

    def total(self, measure: Callable[[Examples], Sums]) -> Sums:
        """The sum of `measure` over the chunks, taken in their order. `measure` must be picklable."""
