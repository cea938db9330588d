"""How far real deliveries fall from their estimates, and the percentiles that follow.

An error is a log ratio, log((actual + offset) / (estimate + offset)). Its percentile is

    shift(estimate) + stretch(estimate) * table(segment)[coverage]

Tables rise and stretches are positive, so percentiles cannot cross.
"""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from app.core.columns import Columns, Floats, Row, coded, level_key
from app.core.links import answers, multiplier
from app.core.stored import stored

# The percentiles that every reply and every scored file holds.
STANDARD = {"p50": 0.5, "p80": 0.8, "p90": 0.9, "p95": 0.95}

Table = tuple[float, ...]


def _place(knots: Sequence[float], x: float) -> tuple[int, int, float]:
    """The knots on either side of x, and how far along it lies. Flat past the ends."""
    right = bisect_right(knots, x)
    if right == 0 or right == len(knots):
        end = right and right - 1
        return end, end, 0.0
    return right - 1, right, (x - knots[right - 1]) / (knots[right] - knots[right - 1])


@stored("bands")
@dataclass(frozen=True, eq=False)
class Bands:
    """How errors move and widen with the estimate. Each knot is a log(estimate + offset)."""

    knots: tuple[float, ...] = (0.0,)
    shifts: tuple[float, ...] = (0.0,)
    stretches: tuple[float, ...] = (1.0,)

    def at(self, position: float) -> tuple[float, float]:
        left, right, along = _place(self.knots, position)
        shifts, stretches = self.shifts, self.stretches
        return (
            shifts[left] + along * (shifts[right] - shifts[left]),
            stretches[left] + along * (stretches[right] - stretches[left]),
        )

    def at_each(self, positions: Floats) -> tuple[Floats, Floats]:
        return np.interp(positions, self.knots, self.shifts), np.interp(positions, self.knots, self.stretches)


@dataclass(slots=True)
class Spread:
    """The distribution of one order's duration."""

    coverages: tuple[float, ...]
    standard_places: tuple[tuple[str, int | None], ...]
    table: Table
    centre: float
    stretch: float
    offset: float

    def percentile(self, coverage: float) -> float | None:
        """The duration met that often, or None where too few parcels were seen to say."""
        if coverage > self.coverages[-1]:
            return None
        left, right, along = _place(self.coverages, coverage)
        error = self.table[left] + along * (self.table[right] - self.table[left])
        return self._duration(error)

    def standard(self) -> dict[str, float | None]:
        """As `percentile` for each of STANDARD. These lie on the table's own coverages, so need no search."""
        table = self.table
        return {
            name: None if index is None else self._duration(table[index])
            for name, index in self.standard_places
        }

    def _duration(self, error: float) -> float:
        duration = multiplier(self.centre + self.stretch * error) - self.offset
        return duration if duration > 0 else 0.0

    def chance(self, duration: float) -> float:
        """The chance of arriving within `duration`: at most the highest coverage that is supported."""
        if duration <= 0:
            return 0.0
        error = (math.log(duration + self.offset) - self.centre) / self.stretch
        left, right, along = _place(self.table, error)
        return self.coverages[left] + along * (self.coverages[right] - self.coverages[left])


@stored("calibration")
@dataclass(frozen=True, eq=False)
class Calibration:
    # How many parcels it rests on, and how many of those had not arrived.
    parcels: int
    on_their_way: int
    # Keeps the ratio finite for durations near zero. In the model's unit, like `usual_estimate`.
    offset: float
    usual_estimate: float
    # Rising from 0 to the highest coverage that the parcels support. A table has one error for each.
    coverages: tuple[float, ...]
    table: Table
    bands: Bands = Bands()
    # The category whose levels differ most, and the levels (as `level_key`s) with a table of their own.
    segment: str | None = None
    levels: tuple[str, ...] = ()
    tables: tuple[Table, ...] = ()
    # The categories that the segment was chosen from. A refresh chooses again among the same.
    candidates: tuple[str, ...] = ()

    @cached_property
    def table_by_level(self) -> dict[str, Table]:
        return dict(zip(self.levels, self.tables, strict=True))

    @cached_property
    def _standard_places(self) -> tuple[tuple[str, int | None], ...]:
        places = {coverage: index for index, coverage in enumerate(self.coverages)}
        return tuple((name, places.get(coverage)) for name, coverage in STANDARD.items())

    def spread(self, estimate: float, row: Row) -> Spread:
        position = math.log((estimate if estimate > 0 else 0.0) + self.offset)
        shift, stretch = self.bands.at(position)
        table, own = self.table, self.table_by_level
        if self.segment and (level := row.get(self.segment)) is not None:
            table = own.get(level) or own.get(level_key(level), table)
        return Spread(self.coverages, self._standard_places, table, position + shift, stretch, self.offset)

    def percentiles(self, estimates: Floats, columns: Columns, coverage: float) -> Floats:
        """Each row's percentile, or NaN where too few parcels were seen to say."""
        if coverage > self.coverages[-1]:
            return np.full(len(estimates), np.nan)
        pooled = float(np.interp(coverage, self.coverages, self.table))
        errors: Floats | float = pooled
        if self.segment:
            own = {level: np.interp(coverage, self.coverages, t) for level, t in self.table_by_level.items()}
            column = coded(columns[self.segment])
            errors = column.mapped(lambda label: own.get(level_key(label), pooled), pooled)
        positions = log_scale(estimates, self.offset)
        shifts, stretches = self.bands.at_each(positions)
        return np.maximum(answers("log", positions + shifts + stretches * errors) - self.offset, 0.0)


def log_scale(durations: Floats, offset: float) -> Floats:
    return np.log(np.maximum(durations, 0.0) + offset)
