"""A term is a small table, and its effect on an order is one lookup in it.

`scorer` gives the one-row form, in plain floats because NumPy's call overhead would dominate.
`effects` gives the many-row form. Both do the same arithmetic in the same order, and agree to the last digit.
"""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from app.core.axes import MISSING, Axis, Knots
from app.core.columns import Columns, Floats, Row, numbers
from app.core.stored import stored

Scorer = Callable[[Row], float]


class _Table:
    table: Floats

    @property
    def axes(self) -> tuple[Axis, ...]:
        raise NotImplementedError

    def __post_init__(self) -> None:
        if self.table.shape != tuple(axis.size for axis in self.axes) or not np.isfinite(self.table).all():
            raise ValueError(f"the table of {self.name} does not fit its axes, or is not finite")

    @property
    def name(self) -> str:
        return " × ".join(axis.source.name for axis in self.axes)

    @property
    def features(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for axis in self.axes for name in axis.source.features))

    def _padded(self) -> Floats:
        """A locator always names two slots, so the last slot needs a neighbour."""
        return np.pad(self.table, (0, 1))


@stored("curve")
@dataclass(frozen=True, eq=False)
class Curve(_Table):
    axis: Axis
    table: Floats

    @property
    def axes(self) -> tuple[Axis, ...]:
        return (self.axis,)

    def scorer(self) -> Scorer:
        if isinstance(self.axis, Knots):
            return self._along_knots(self.axis)
        locate = self.axis.locator()
        cells: list[float] = self._padded().tolist()

        def effect(row: Row) -> float:
            slot, here, beside = locate(row)
            return here * cells[slot] + beside * cells[slot + 1]

        return effect

    @cached_property
    def _pieces(self) -> Floats:
        """The left ends, heights and slopes of the straight pieces before, between and after the knots."""
        assert isinstance(self.axis, Knots)
        ends = np.array([self.axis.knots, self.table[MISSING + 1 :]])
        runs, rises = np.diff(ends)
        return np.vstack([np.pad(ends, ((0, 0), (1, 0)), "edge"), np.pad(rises / runs, 1)])

    def _along_knots(self, axis: Knots) -> Scorer:
        """The commonest term, in half the time: each straight piece is worked out beforehand."""
        read, knots, missing = axis.source.reader(), axis.knots, float(self.table[MISSING])
        pieces: list[tuple[float, float, float]] = list(zip(*self._pieces.tolist(), strict=True))

        def effect(row: Row) -> float:
            x: float | None = read(row)
            if x is None:
                return missing
            left, height, slope = pieces[bisect_right(knots, x)]
            return slope * (x - left) + height

        return effect

    def effects(self, columns: Columns) -> Floats:
        if isinstance(self.axis, Knots):
            values = numbers(self.axis.source.column(columns))
            # np.interp would round otherwise on processors that fuse a multiplication with an addition.
            left, height, slope = self._pieces.take(self.axis.passed(values), axis=1)
            curve: Floats = slope * (values - left) + height
            return np.where(np.isnan(values), self.table[MISSING], curve)
        return _total([weights * self.table[slots] for slots, weights in self.axis.touches(columns)])


@stored("cross")
@dataclass(frozen=True, eq=False)
class Cross(_Table):
    down: Axis
    across: Axis
    table: Floats

    @property
    def axes(self) -> tuple[Axis, ...]:
        return (self.down, self.across)

    def scorer(self) -> Scorer:
        locate_down, locate_across = self.down.locator(), self.across.locator()
        cells: list[list[float]] = self._padded().tolist()

        def effect(row: Row) -> float:
            i, upper_weight, lower_weight = locate_down(row)
            j, left, right = locate_across(row)
            upper, lower = cells[i], cells[i + 1]
            return upper_weight * (left * upper[j] + right * upper[j + 1]) + lower_weight * (
                left * lower[j] + right * lower[j + 1]
            )

        return effect

    def effects(self, columns: Columns) -> Floats:
        across = self.across.touches(columns)
        return _total(
            [
                row_weights * _total([weights * self.table[i, j] for j, weights in across])
                for i, row_weights in self.down.touches(columns)
            ]
        )


def _total(parts: list[Floats]) -> Floats:
    return sum(parts[1:], parts[0])


Term = Curve | Cross
