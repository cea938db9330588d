"""Counters: features that count a customer's, card's or device's earlier orders.

Serving uses the one-row form, `span` then `count`, and training the many-row form, `counts`.
Times are whole microseconds since the epoch, so that both agree at a window's very edge.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from app.core.clock import SECOND
from app.core.columns import Floats, Ints
from app.core.stored import stored

# The name of a kind of identifier. It is put into SQL, as part of an index's name.
IDENTIFIER_KIND = r"[a-z][a-z0-9_]{0,31}"
# Attempts that share this identifier are one order.
ORDER_ID = "order_id"
# A counter looks at no more than this many of the latest attempts, which bounds a request's work.
MOST_ATTEMPTS = 1_000
# Requests race and clocks differ, so an order that was recorded first may be dated a little later.
CLOCK_SLACK = 60 * SECOND


@stored("counter")
@dataclass(frozen=True)
class Counter:
    """Earlier orders that share the identifier `by`, or the distinct values of `distinct` among them.

    An order sent several times is one order, and is not earlier than itself; but every card that it
    was tried with is a card tried. An order without `by` has no count.
    """

    name: str
    by: str
    window_seconds: int
    distinct: str | None = None

    def __post_init__(self) -> None:
        if self.by in (self.distinct, ORDER_ID) or not all(
            re.fullmatch(IDENTIFIER_KIND, kind) for kind in self.identifiers
        ):
            raise ValueError(f"the counter {self.name} cannot be kept by {self.by}")

    @property
    def identifiers(self) -> tuple[str, ...]:
        return (self.by,) if self.distinct is None else (self.by, self.distinct)

    def span(self, ordered_at: int) -> tuple[int, int]:
        """Attempts already on record count if they are dated after the first time, up to the second."""
        return ordered_at - self.window_seconds * SECOND, ordered_at + CLOCK_SLACK

    def count(self, earlier: Sequence[str | None], order_id: str | None) -> int:
        """`earlier` holds each attempt's value of `distinct`, or its order id where orders are counted."""
        if self.distinct is not None:
            return len(set(earlier) - {None})
        return len(set(earlier) - {None, order_id}) + earlier.count(None)

    def counts(self, times: Ints, keys: Ints, counted: Ints) -> Floats:
        """Each row's count, as if the rows had been served in order of time, and ties in row order.

        `keys` codes `by`, and `counted` codes `distinct` or the order id. Codes are below 2**31, and
        -1 where missing.
        """
        rows = np.flatnonzero(keys >= 0)
        rows = rows[np.lexsort((times[rows], keys[rows]))]
        starts, values = self._window_starts(times[rows], keys[rows]), counted[rows]
        previous = _previous_alike(values)
        if self.distinct is None:
            found = _first_sightings(starts, previous, np.arange(len(rows))) - (previous >= starts)
        else:
            found = _first_sightings(starts, previous, np.flatnonzero(values >= 0))
        counts = np.full(len(keys), np.nan)
        counts[rows] = found
        return counts

    def _window_starts(self, times: Ints, keys: Ints) -> Ints:
        """For rows sorted by key and time, the first row of each one's window. These never fall."""
        # With times as ranks, a key and a time fit one integer, and one search serves every key.
        clock, base = np.sort(times), keys.astype(np.int64) * (len(times) + 1)
        ranks = np.searchsorted(clock, times, side="right")
        opens = np.searchsorted(clock, times - self.window_seconds * SECOND, side="right")
        starts = np.searchsorted(base + ranks, base + opens, side="right")
        return np.maximum(starts, np.arange(len(times)) - MOST_ATTEMPTS)


def _previous_alike(values: Ints) -> Ints:
    """The last earlier row with the same value, or -1. A missing value is like no other."""
    order = np.argsort(values, kind="stable")
    alike = (np.diff(values[order]) == 0) & (values[order[1:]] >= 0)
    previous = np.full(len(values), -1)
    previous[order[1:][alike]] = order[:-1][alike]
    return previous


def _first_sightings(starts: Ints, previous: Ints, rows: Ints) -> Ints:
    """For each row i, how many of `rows` are the first with their value in the window [starts[i], i)."""
    # Row j is such a first where previous[j] < starts[i] <= j < i, which is one unbroken run of i.
    first = np.maximum(np.searchsorted(starts, previous[rows], side="right"), rows + 1)
    past = np.searchsorted(starts, rows, side="right")
    size = len(starts) + 1
    return np.cumsum(np.bincount(first, minlength=size) - np.bincount(past, minlength=size))[:-1]
