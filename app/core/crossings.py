"""Every value of one number at which an order starts or stops being flagged, all else held fixed.

The search is branch and bound over the floats themselves. On each side of zero, every source rises
or falls steadily with the number. So over a stretch in which no axis changes slot, a term lies
between its values at the corners, and the stretch is dropped if those bounds clear the threshold.
Any other stretch is cut up, until its ends are neighbouring floats. No narrow pocket is stepped over.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

import numpy as np

from app.core.axes import Touch
from app.core.columns import LARGEST_NUMBER, Bools, Columns, Floats, Ints, Row, take
from app.core.features import Feature, columns_of
from app.core.links import answers
from app.core.model import Model
from app.core.terms import Term

# A threshold that moves with the number: the least of some parts, each of which only rises or falls.
MovingThreshold = Callable[[Floats], Sequence[Floats]]

_CUTS = 16
# Terms that cancel each other while the sum runs along the threshold keep ever more stretches open.
# Past this many, only those whose ends disagree are followed.
_MOST_STRETCHES = 2_000
# Rounding can cross and recross the threshold within a few floats.
_ROUNDING = 1e-11


class Crossing(NamedTuple):
    # The last value, on the way to the flagged side, that is not flagged.
    value: float
    flagged_above: bool


def extent(feature: Feature, value: float | None) -> tuple[float, float]:
    """What is searched: the range seen in training, stretched to take in the order's own value."""
    if feature.low is None or feature.high is None:
        return -LARGEST_NUMBER if (value or 0.0) < 0 else 0.0, LARGEST_NUMBER
    ends = [feature.low, feature.high, *([] if value is None else [float(value)])]
    return min(ends), max(ends)


def crossings(
    model: Model, row: Row, feature: Feature, threshold: float | MovingThreshold = 0.5
) -> list[Crossing]:
    """The crossings within the feature's extent, in rising order."""
    moving = threshold if callable(threshold) else lambda values: [np.full(len(values), threshold)]
    line = _Line.through(model, row, feature.name, moving)
    low, high = extent(feature, row.get(feature.name))
    ends = _ranks(np.array([low, min(max(0.0, low), high), high], float))
    starts, stops = ends[:-1], ends[1:]
    found: list[Crossing] = []
    while len(starts):
        starts, stops = _cut(starts, stops)
        at_start, at_stop, unsettled = line.examine(_floats(starts), _floats(stops))
        differ, narrow = at_start != at_stop, stops - starts == 1
        passing = _floats(np.where(at_start, stops, starts))
        found += map(
            Crossing, passing[differ & narrow].tolist(), at_stop[differ & narrow].tolist(), strict=True
        )
        followed = (differ | unsettled if unsettled.sum() <= _MOST_STRETCHES else differ) & ~narrow
        starts, stops = starts[followed], stops[followed]
    return _without_rounding(sorted(found))


@dataclass(frozen=True)
class _Line:
    """A model seen along one feature: `model` keeps the terms that read it, the rest are in its baseline."""

    model: Model
    order: Columns
    name: str
    threshold: MovingThreshold

    @classmethod
    def through(cls, model: Model, row: Row, name: str, threshold: MovingThreshold) -> _Line:
        order = columns_of(model.features, [row])
        moving = tuple(term for term in model.terms if name in term.features)
        fixed = replace(model, terms=tuple(term for term in model.terms if term not in moving))
        read = {other: order[other] for term in moving for other in term.features}
        return cls(replace(model, terms=moving, baseline=fixed.totals(order)[0]), read, name, threshold)

    def examine(self, starts: Floats, stops: Floats) -> tuple[Bools, Bools, Bools]:
        """For each stretch: is its start flagged, is its stop, and might the answer change within it."""
        same = take(self.order, np.zeros(len(starts), np.intp))
        ends = [same | {self.name: starts}, same | {self.name: stops}]
        first, last, least, most = np.full((4, len(starts)), self.model.baseline)
        bends = np.zeros(len(starts), bool)
        for term in self.model.terms:
            places = [[axis.touches(end) for end in ends] for axis in term.axes]
            corners = np.array([_effect(term, corner) for corner in product(*places)])
            first, last = first + corners[0], last + corners[-1]
            least, most = least + corners.min(axis=0), most + corners.max(axis=0)
            for at_start, at_stop in places:
                bends |= at_start[0][0] != at_stop[0][0]
        first, last, least, most = (answers("logit", total) for total in (first, last, least, most))
        parts = np.array([self.threshold(starts), self.threshold(stops)])
        start_threshold, stop_threshold = parts.min(axis=1)
        clear = (most < parts.min(axis=(0, 1))) | (least >= parts.max(axis=0).min(axis=0))
        return first >= start_threshold, last >= stop_threshold, bends | ~clear


def _effect(term: Term, places: Sequence[list[Touch]]) -> Floats:
    """A term's effect with each axis placed on its own, as at a corner that no real order reaches."""
    cells = (zip(*touches, strict=True) for touches in product(*places))
    effect: Floats = np.sum(
        [term.table[slots] * np.prod(weights, axis=0) for slots, weights in cells], axis=0
    )
    return effect


def _cut(starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    steps = -((starts - stops) // _CUTS)
    points = np.minimum(starts[:, None] + steps[:, None] * np.arange(_CUTS + 1), stops[:, None])
    real = points[:, :-1] < points[:, 1:]
    return points[:, :-1][real], points[:, 1:][real]


def _ranks(values: Floats) -> Ints:
    """Floats as integers in the same order, with neighbours one apart."""
    return np.where(values < 0, -1, 1) * np.abs(values).view(np.int64)


def _floats(ranks: Ints) -> Floats:
    return np.where(ranks < 0, -1.0, 1.0) * np.abs(ranks).view(np.float64)


def _without_rounding(found: list[Crossing]) -> list[Crossing]:
    kept: list[Crossing] = []
    for crossing in found:
        if kept and math.isclose(kept[-1].value, crossing.value, rel_tol=_ROUNDING):
            kept.pop()
        else:
            kept.append(crossing)
    return kept
