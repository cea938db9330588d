"""Lays shapes out as tables with priors, for one set of rows."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import reduce

import numpy as np

from app.core.axes import MISSING, OTHER, Axis, Knots, Levels
from app.core.columns import Bools, Floats
from app.core.features import Feature
from app.core.sources import Plain, Relative, Source
from app.training.examples import Examples
from app.training.learning.centring import cell_masses
from app.training.learning.declarations import Shape, Wishes, columns_read
from app.training.learning.design import Block
from app.training.learning.grids import Grids
from app.training.learning.losses import LogLoss, RobustLog
from app.training.learning.priors import Prior
from app.training.learning.smoothing import Draft, Part
from app.training.learning.usual import relatives

# A new table's prior variance, as a share of one row's noise.
_FIRST_VARIANCE = 0.1


class Drafter:
    def __init__(
        self, features: Sequence[Feature], examples: Examples, wishes: Wishes, fraud: bool, most_knots: int
    ) -> None:
        self.examples, self.wishes, self._fraud = examples, wishes, fraud
        self.grids = Grids(features, examples, fraud, most_knots)
        self._shares: dict[Axis, Floats] = {}

    def first_draft(self, shapes: Iterable[Shape]) -> Draft:
        """The constant model, with an empty table for each shape."""
        target, weights, arrived = self.examples.target, self.examples.weights, self.examples.arrived
        if self._fraud:
            odds = (weights @ target + 0.5) / (weights @ (1 - target) + 0.5)
            return self.extended(Draft(LogLoss(), float(np.log(odds)), ()), shapes)
        positive = target[target > 0] if (target > 0).any() else np.full(1, 1e-6)
        floor = max(float(positive.min()) / 2, float(np.median(positive)) / 100)
        middle = float(np.log(max(np.median(target), floor)))
        loss = RobustLog(floor, 1.0, 1.0, 1.0).rescaled(
            np.full(len(target), middle), target, arrived, weights, 1.0
        )
        return self.extended(Draft(loss, middle, ()), shapes)

    def extended(self, draft: Draft, shapes: Iterable[Shape]) -> Draft:
        variance = _FIRST_VARIANCE * (1.0 if isinstance(draft.loss, LogLoss) else 1 / draft.loss.curvature)
        return replace(draft, parts=(*draft.parts, *(self._part(shape, variance, {}) for shape in shapes)))

    def carried_over(self, draft: Draft) -> Draft:
        """A draft from other rows, moved onto these rows' knots and levels."""
        parts = []
        for old in draft.parts:
            if not self.grids.features.keys() >= set(columns_read(old.block.shape)):
                continue
            known = dict(zip(old.prior.kinds, old.prior.variances.tolist(), strict=True))
            part = self._part(tuple(map(self._remeasured, old.block.shape)), max(known.values()), known)
            table = old.block.table(old.weights)
            for along, (before, after) in enumerate(zip(old.block.axes, part.block.axes, strict=True)):
                table = np.apply_along_axis(resampled, along, table, before, after)
            parts.append(replace(part, weights=table.ravel()[part.block.free]))
        return replace(draft, parts=tuple(parts))

    def shares(self, axis: Axis) -> Floats:
        """The share of rows in each slot."""
        if axis not in self._shares:
            (self._shares[axis],) = cell_masses([Block((axis,), np.arange(0))], self.examples, None)
        return self._shares[axis]

    def _remeasured(self, source: Source) -> Source:
        if not isinstance(source, Relative):
            return source
        category = self.grids.fine(Plain(source.category))
        assert isinstance(category, Levels)
        return next(relatives([source.amount], [category], self.examples.columns))

    def _part(self, shape: Shape, variance: float, known: dict[str, float]) -> Part:
        axes = self.grids.axes(shape)
        free = np.flatnonzero(reduce(np.multiply.outer, map(self._free_slots, axes)))
        tied = len(axes) > 1 or isinstance(axes[0], Knots) or len(free) <= 2 * self.grids.most_knots
        block = Block(axes, free, direction=self.wishes.direction(shape), tied=tied)
        return Part(
            block, Prior.of(block, [self.shares(axis) for axis in axes], variance, known), np.zeros(len(free))
        )

    def _free_slots(self, axis: Axis) -> Bools:
        free = np.ones(axis.size, bool)
        gaps = isinstance(axis.source, Plain) and self.grids.features[axis.source.name].missing_share > 0
        free[MISSING] = gaps or self.shares(axis)[MISSING] > 0
        free[OTHER] = not isinstance(axis, Levels) or not axis.levels
        return free


def resampled(values: Floats, before: Axis, after: Axis) -> Floats:
    """A curve's values on another axis of the same source. Exact where `after` refines `before`."""
    if isinstance(before, Knots) and isinstance(after, Knots):
        return np.concatenate(
            [values[: MISSING + 1], np.interp(after.knots, before.knots, values[MISSING + 1 :])]
        )
    assert isinstance(before, Levels) and isinstance(after, Levels)
    slots = np.arange(after.size)
    slots[list(after.slots)] = (
        before.slots if before.levels == after.levels else list(map(before.slot_of, after.levels))
    )
    return values[slots]
