"""An axis turns a value into a place in a table: at most two neighbouring slots, each with a weight.

`locator` gives the one-row form: (slot, its weight, the next slot's weight).
`touches` gives the many-row form: one or two (slots, weights) pairs.
Slot 0 of every axis stands for "missing".
"""

from bisect import bisect_right
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from app.core.columns import Columns, Floats, Ints, Row, coded, level_key, numbers
from app.core.sources import Plain, Source
from app.core.stored import stored

MISSING = 0
OTHER = 1

Place = tuple[int, float, float]
Locator = Callable[[Row], Place]
Touch = tuple[Ints, Floats]

_AT_MISSING: Place = (MISSING, 1.0, 0.0)
# Within these, comparing each value with every knot is several times as quick as a binary search.
_MOST_KNOTS_COMPARED, _FEWEST_ROWS_COMPARED = 64, 1000


@stored("line")
@dataclass(frozen=True, eq=False)
class Line:
    """A straight line. Slots: missing, the value at zero, the slope."""

    source: Source

    @property
    def size(self) -> int:
        return 3

    def locator(self) -> Locator:
        read = self.source.reader()
        return lambda row: _AT_MISSING if (x := read(row)) is None else (1, 1.0, x)

    def touches(self, columns: Columns) -> list[Touch]:
        values = numbers(self.source.column(columns))
        present = ~np.isnan(values)
        slots = present.astype(np.intp)
        return [(slots, np.ones(len(values))), (slots + 1, np.where(present, values, 0.0))]


@stored("knots")
@dataclass(frozen=True, eq=False)
class Knots:
    """Straight pieces between rising knots, flat past the ends. Slots: missing, then one for each knot."""

    source: Source
    knots: tuple[float, ...]

    def __post_init__(self) -> None:
        if len(self.knots) < 2 or not (np.diff(self.knots) > 0).all():
            raise ValueError(f"the knots of {self.source.name} do not rise")

    @property
    def size(self) -> int:
        return 1 + len(self.knots)

    def locator(self) -> Locator:
        read, knots, count = self.source.reader(), self.knots, len(self.knots)
        first, last = (1, 1.0, 0.0), (count - 1, 0.0, 1.0)

        def locate(row: Row) -> Place:
            x = read(row)
            if x is None:
                return _AT_MISSING
            slot = bisect_right(knots, x)
            if slot == 0:
                return first
            if slot == count:
                return last
            left = knots[slot - 1]
            along = (x - left) / (knots[slot] - left)
            return slot, 1.0 - along, along

        return locate

    def passed(self, values: Floats) -> Ints:
        """How many knots lie at or below each value. For NaN it is either none or all."""
        knots = np.array(self.knots)
        if len(knots) > _MOST_KNOTS_COMPARED or len(values) < _FEWEST_ROWS_COMPARED:
            return knots.searchsorted(values, "right")
        counts: Ints = np.add.reduce((values >= knots[:, None]).view(np.uint8), 0, np.uint8)
        return counts.astype(np.intp)

    def touches(self, columns: Columns) -> list[Touch]:
        knots = np.array(self.knots)
        values = np.clip(numbers(self.source.column(columns)), knots[0], knots[-1])
        missing = np.isnan(values)
        slots = np.minimum(self.passed(values), len(knots) - 1)
        left = knots[slots - 1]
        along = (values - left) / (knots[slots] - left)
        slots[missing], along[missing] = MISSING, 0.0
        return [(slots, 1.0 - along), (slots + 1, along)]


@stored("levels")
@dataclass(frozen=True, eq=False)
class Levels:
    """A category. Slots: missing, any other level (neutral), then the listed levels.

    `slots[i]` is the slot of `levels[i]`, from 2 up. Levels that are pooled share a slot.
    """

    source: Plain
    levels: tuple[str, ...]
    slots: tuple[int, ...]

    @classmethod
    def one_each(cls, feature: str, levels: tuple[str, ...]) -> Levels:
        return cls(Plain(feature), levels, tuple(range(OTHER + 1, OTHER + 1 + len(levels))))

    @cached_property
    def size(self) -> int:
        return 1 + max(self.slots, default=OTHER)

    @cached_property
    def _slot_by_spelling(self) -> dict[object, int]:
        spellings = (*map(level_key, self.levels), *self.levels)
        return {None: MISSING, "": MISSING} | dict(zip(spellings, self.slots * 2, strict=True))

    def slot_of(self, level: object) -> int:
        slots = self._slot_by_spelling
        return slots.get(level_key(level), OTHER) if (slot := slots.get(level)) is None else slot

    def locator(self) -> Locator:
        feature, slot_of, known = self.source.feature, self.slot_of, self._slot_by_spelling.get
        return lambda row: (known(row[feature]) or slot_of(row[feature]), 1.0, 0.0)

    def touches(self, columns: Columns) -> list[Touch]:
        column = coded(self.source.column(columns))
        return [(column.mapped(self.slot_of, MISSING), np.ones(len(column)))]


Axis = Line | Knots | Levels
