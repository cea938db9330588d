"""The axes of auto mode's tables: fine for a curve, and for a cross a few of the same knots or levels."""

from collections.abc import Sequence

import numpy as np

from app.core.axes import OTHER, Axis, Knots, Levels
from app.core.columns import Floats, numbers
from app.core.features import Feature
from app.core.sources import Plain, Source
from app.training.examples import Examples
from app.training.learning.declarations import Shape

_CROSS_KNOTS = 7
_CROSS_LEVELS = 10
# The end knots leave out this share of the rows each, so that no lone extreme value gets one.
_END_SHARE = 0.002
# X'WX grows with the square of the knots, so many columns get fewer each.
_KNOTS_IN_ALL = 1200


class Grids:
    def __init__(
        self, features: Sequence[Feature], examples: Examples, balanced: bool, most_knots: int
    ) -> None:
        """With `balanced`, knots follow the rarer class as much as the commoner."""
        self.features = {feature.name: feature for feature in features}
        self.most_knots = int(
            np.clip(min(_KNOTS_IN_ALL / max(len(features), 1), len(examples) ** 0.5 / 2), 6, most_knots)
        )
        self._columns, self._emphasis = examples.columns, np.ones(len(examples))
        if balanced and 0 < (rate := examples.target.mean()) < 1:
            self._emphasis = np.where(examples.target > 0, 1 / rate, 1 / (1 - rate))
        self._fine: dict[str, Knots | Levels] = {}
        self._coarse: dict[str, Knots | Levels] = {}

    def axes(self, shape: Shape) -> tuple[Axis, ...]:
        return (self.fine(shape[0]),) if len(shape) == 1 else tuple(map(self.coarse, shape))

    def fine(self, source: Source) -> Knots | Levels:
        if source.name not in self._fine:
            if isinstance(source, Plain) and (feature := self.features[source.name]).kind == "category":
                self._fine[source.name] = Levels.one_each(feature.name, feature.levels)
            else:
                values = numbers(source.column(self._columns))
                self._fine[source.name] = Knots(source, _knots(values, self._emphasis, self.most_knots))
        return self._fine[source.name]

    def coarse(self, source: Source) -> Knots | Levels:
        if source.name not in self._coarse:
            self._coarse[source.name] = _coarsened(self.fine(source))
        return self._coarse[source.name]


def _knots(values: Floats, emphasis: Floats, most: int) -> tuple[float, ...]:
    present = ~np.isnan(values)
    distinct, which = np.unique(values[present], return_inverse=True)
    if len(distinct) < 2:
        only = float(distinct[0]) if len(distinct) else 0.0
        return (only, only + max(abs(only), 1.0))
    if len(distinct) <= most:
        return tuple(distinct.tolist())
    mass = np.bincount(which, emphasis[present])
    # A value that many rows share, such as 0, gets a knot, and so do its neighbours, to allow a step.
    heavy = np.flatnonzero(mass > 2 * mass.sum() / most)
    mass[heavy] = (mass.sum() - mass[heavy].sum()) / most
    steps = np.clip(np.concatenate([heavy - 1, heavy, heavy + 1]), 0, len(distinct) - 1)
    # Knots lie closer in rank towards the tails, where values lie further apart.
    even = np.linspace(0, 1, max(most - 2 * len(heavy), 4))
    ranks = np.clip(even - 0.3 * np.sin(2 * np.pi * even) / np.pi, _END_SHARE, 1 - _END_SHARE)
    picked = np.union1d(np.searchsorted(mass.cumsum(), ranks * mass.sum()), steps)
    return tuple(distinct[picked].tolist())


def _coarsened(axis: Knots | Levels) -> Knots | Levels:
    if isinstance(axis, Levels):
        return Levels(
            axis.source, axis.levels, tuple(min(slot, OTHER + _CROSS_LEVELS) for slot in axis.slots)
        )
    picked = np.unique(np.linspace(0, len(axis.knots) - 1, _CROSS_KNOTS).round().astype(int))
    return Knots(axis.source, tuple(axis.knots[index] for index in picked))
