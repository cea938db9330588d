"""The design matrix: which of the solver's weights each row touches, and how strongly.

Weight 0 is the intercept. Every other weight is one cell of one term's table.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import prod

import numpy as np
from scipy.sparse import csr_array, vstack

from app.core.axes import MISSING, Axis, Levels, Line, Touch
from app.core.columns import Bools, Columns, Floats, Ints, numbers, take
from app.training.learning.declarations import Shape

AT_ZERO, SLOPE = 1, 2
# Rows times terms. Laying them out takes several times the memory of the result.
_CELLS_AT_ONCE = 1_000_000


@dataclass(frozen=True, eq=False)
class Block:
    """A term whose table is still to be fitted."""

    axes: tuple[Axis, ...]
    # The cells that get a weight, as flat indices. The others stay at zero.
    free: Ints
    # The solver sees a line's value as (value - shift) / scale, which keeps X'WX well conditioned.
    shift: float = 0.0
    scale: float = 1.0
    # 1 if the table must rise along its axis, -1 if it must fall.
    direction: int = 0
    # True where a prior ties the cells to each other, so that their X'WX must be kept in full.
    tied: bool = False

    @property
    def shape(self) -> Shape:
        return tuple(axis.source for axis in self.axes)

    @property
    def sizes(self) -> tuple[int, ...]:
        return tuple(axis.size for axis in self.axes)

    @property
    def has_levels(self) -> bool:
        return any(isinstance(axis, Levels) for axis in self.axes)

    @cached_property
    def slopes(self) -> Bools:
        """For each cell, whether it is multiplied by a line's value."""
        slopes = np.zeros(self.sizes, bool)
        if any(isinstance(axis, Line) for axis in self.axes):
            slopes[tuple(SLOPE if isinstance(axis, Line) else slice(None) for axis in self.axes)] = True
        return slopes.ravel()

    def touches(self, columns: Columns, known: dict[Axis, list[Touch]]) -> list[Touch]:
        """Each row's flat cells and their weights. `known` shares the look-ups between blocks."""
        for axis in self.axes:
            if axis not in known:
                known[axis] = _touches(axis, columns)
        touches = known[self.axes[0]]
        for axis in self.axes[1:]:
            touches = [(i * axis.size + j, u * v) for i, u in touches for j, v in known[axis]]
        if self.slopes.any():
            return [(at, np.where(self.slopes[at], (v - self.shift) / self.scale, v)) for at, v in touches]
        return touches

    def table(self, weights: Floats) -> Floats:
        """The table in the user's units."""
        table = np.zeros(prod(self.sizes))
        table[self.free] = weights
        table[self.slopes] /= self.scale
        table = table.reshape(self.sizes)
        if self.shift:
            table[(AT_ZERO,) * table.ndim] = -self.shift * table[(SLOPE,) * table.ndim]
        return table

    def steps(self) -> Floats:
        """Rows d for which the pin holds when d @ weights >= 0."""
        cells = np.eye(len(self.free))
        steps = (
            cells[self.free == SLOPE] if self.slopes.any() else np.diff(cells[self.free > MISSING], axis=0)
        )
        return self.direction * steps


def _touches(axis: Axis, columns: Columns) -> list[Touch]:
    if not isinstance(axis, Line):
        return axis.touches(columns)
    # A line's value at zero is the intercept's job, so it needs only one touch.
    values = numbers(axis.source.column(columns))
    missing = np.isnan(values)
    return [(np.where(missing, MISSING, SLOPE), np.where(missing, 1.0, values))]


class Design:
    def __init__(self, blocks: Sequence[Block], levels_in_full: int) -> None:
        """X'WX is dense, so past `levels_in_full` levels in all, the rarer keep only their diagonal entry."""
        self.blocks, self._levels_in_full = tuple(blocks), levels_in_full
        ends = np.cumsum([1, *(len(block.free) for block in blocks)]).tolist()
        self.spans = tuple(map(slice, ends[:-1], ends[1:], strict=True))
        self.size: int = ends[-1]

    def __iter__(self) -> Iterator[tuple[Block, slice]]:
        return zip(self.blocks, self.spans, strict=True)

    @cached_property
    def dense(self) -> Ints:
        """The weights whose X'WX is kept in full. Levels are listed commonest first."""
        wide = [span for block, span in self if block.has_levels and not block.tied]
        widths = np.array([span.stop - span.start for span in wide])
        most = self._levels_in_full
        while most > 1 and np.minimum(widths, most).sum() > self._levels_in_full:
            most //= 2
        dense = np.ones(self.size, bool)
        for span in wide:
            dense[span][most:] = False
        return np.flatnonzero(dense)

    @property
    def steps_per_gram(self) -> int:
        """Where X'WX is not known in full, the solver needs a run of steps to learn the rest."""
        return 1 if len(self.dense) == self.size else 12

    @cached_property
    def steps(self) -> Floats:
        """Every pin's rows, over all the weights."""
        rows = [np.zeros((0, self.size))]
        for block, span in self:
            if block.direction:
                rows.append(np.pad(block.steps(), ((0, 0), (span.start, self.size - span.stop))))
        return np.vstack(rows)

    def matrix(self, columns: Columns, rows: int) -> csr_array:
        step = max(_CELLS_AT_ONCE // (len(self.blocks) + 1), 1)
        if rows <= step:
            return self._laid_out(columns, rows)
        parts = np.array_split(np.arange(rows), -(-rows // step))
        return vstack([self._laid_out(take(columns, part), len(part)) for part in parts], format="csr")

    def _laid_out(self, columns: Columns, rows: int) -> csr_array:
        known: dict[Axis, list[Touch]] = {}
        places, values = [np.zeros(rows, np.int32)], [np.ones(rows)]
        for block, span in self:
            place_of = np.zeros(prod(block.sizes), np.int32)
            place_of[block.free] = np.arange(span.start, span.stop)
            for cells, weights in block.touches(columns, known):
                places.append(place_of[cells])
                values.append(weights * (places[-1] > 0))
        starts = np.arange(rows + 1, dtype=np.int32) * len(places)
        entries = (np.array(values).T.ravel(), np.array(places).T.ravel(), starts)
        matrix = csr_array(entries, shape=(rows, self.size))
        matrix.eliminate_zeros()
        return matrix
