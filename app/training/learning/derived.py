"""Proposes derived numbers: ratios, differences, and amounts against the usual for their category."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from itertools import combinations

import numpy as np

from app.core.axes import Axis, Knots, Levels
from app.core.columns import Columns, Floats, Ints, numbers
from app.core.sources import Difference, Plain, Ratio, Source
from app.training.learning.priors import cross_kernel
from app.training.learning.screening import PATTERNS, Candidate, Screen, Singles, rough_score
from app.training.learning.usual import relatives

_MOST_AMOUNTS = 24
_MOST_CATEGORIES = 4
_MOST_RELATIVE_AMOUNTS = 5
_BINS = 20


class DerivedNumbers:
    """Each is binned once. In each round a histogram of the residuals then gives its rough score."""

    def __init__(self, axes: Sequence[Axis], columns: Columns, every_row: Columns, screen: Screen) -> None:
        """`axes` are the plain columns', strongest first.

        What is usual comes from `every_row`, of which `columns` may be only a sample.
        """
        self._columns, self._bins = columns, dict[Source, Ints]()
        # Bins are equal in curvature, not in rows, so that they are fine where the answer is in doubt.
        shares = screen.curvatures.cumsum() / screen.curvatures.sum()
        self._edge_rows = screen.rows[np.searchsorted(shares, (np.arange(1000) + 0.5) / 1000)]
        amounts = [axis.source.name for axis in axes if isinstance(axis, Knots) and len(axis.knots) > 4]
        self._add(_pairs(amounts[:_MOST_AMOUNTS], columns))

        ranked = sorted(self.candidates(screen), key=lambda candidate: -candidate.promise)
        ratios = [source for candidate in ranked if isinstance(source := candidate.shape[0], Ratio)]
        plain = [Plain(name) for name in amounts if _is_positive(numbers(columns[name]))]
        categories = [axis for axis in axes if isinstance(axis, Levels) and len(axis.levels) > 2]
        categories.sort(key=lambda axis: -axis.size)
        bases: list[Plain | Ratio] = [*plain[:_MOST_RELATIVE_AMOUNTS], *ratios[:_MOST_RELATIVE_AMOUNTS]]
        self._add(relatives(bases, categories[:_MOST_CATEGORIES], every_row))

    def candidates(self, screen: Screen) -> Iterator[Candidate]:
        shapes = _bin_patterns()
        singles = shapes.astype(np.float32)
        for source, all_bins in self._bins.items():
            bins = all_bins[screen.rows]
            slopes, curvatures = (
                np.bincount(bins, part, _BINS + 2) for part in (screen.slopes, screen.curvatures)
            )
            promise = rough_score(shapes @ slopes, shapes**2 @ curvatures, screen.variances[3]).sum()
            yield Candidate((source,), promise, partial(_by_row, singles, bins))

    def _add(self, sources: Iterable[Source]) -> None:
        for source in sources:
            values = numbers(source.column(self._columns))
            self._bins[source] = _binned(values, values[self._edge_rows])


def _by_row(by_bin: Singles, bins: Ints) -> Singles:
    return by_bin.take(bins, axis=1)


def _bin_patterns() -> Floats:
    """The likeliest shapes of a curve over the bins."""
    axis = Knots(Plain("bin"), tuple(range(_BINS + 1)))
    kernel = cross_kernel(axis, np.ones(axis.size))
    kernel[1, 1] += 0.5
    variances, directions = np.linalg.eigh(kernel)
    patterns: Floats = (directions[:, -PATTERNS:] * np.sqrt(variances[-PATTERNS:])).T
    return patterns


def _pairs(amounts: Sequence[str], columns: Columns) -> Iterator[Source]:
    values = {name: numbers(columns[name]) for name in amounts}
    sizes = {name: np.median(np.abs(column[np.abs(column) > 0])) for name, column in values.items()}
    zeros = {name: (column == 0).mean() for name, column in values.items()}
    positive = {name: _is_positive(column) for name, column in values.items()}
    for pair in combinations(amounts, 2):
        # The divisor is the one that is less often zero, or else the smaller, as in a price per unit.
        top, bottom = sorted(pair, key=lambda name: (-zeros[name], -sizes[name]))
        if positive[top] and positive[bottom]:
            yield Ratio(top, bottom)
        if 1 / 4 < sizes[top] / sizes[bottom] < 4:
            yield Difference(top, bottom)


def _is_positive(values: Floats) -> bool:
    """But for a few refunds."""
    return bool((values < 0).mean() < 0.05)


def _binned(values: Floats, sample: Floats) -> Ints:
    """Bins that are equally full in the sample, with one more for its lowest value. Bin 0 is "missing"."""
    ordered = np.sort(sample[~np.isnan(sample)])
    edges = ordered[np.arange(_BINS) * len(ordered) // _BINS] if len(ordered) else ordered
    bins: Ints = (values > edges[:, None]).sum(axis=0, dtype=np.uint8) + ~np.isnan(values)
    return bins
