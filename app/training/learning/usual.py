"""What is usual for each level of a category: the median of its honest orders.

A new order is no part of that median, so while learning no row is part of its own. Otherwise the honest rows
would look more ordinary than new ones do, which gives their label away.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from app.core.axes import OTHER, Knots, Levels
from app.core.columns import Columns, Floats, Ints, numbers
from app.core.sources import Plain, Ratio, Relative, quotients
from app.training.examples import Examples
from app.training.learning.design import Block

# Each row's label (0 for a duration), or NaN outside a large table's sample. No table has such a column.
_LABELS = "\0"
# Past this share of frauds that repeat another's level and amount, orders come in copies, as retries do.
_MOST_REPEATED = 0.05
# A level with more than this many rows, and this share of them, keeps its whole median: a table could learn
# the slight move that only its honest rows make. Such levels are too few for their own rows to be a clue.
_MOST_LEFT_OUT_OF, _LARGEST_SHARE_LEFT_OUT_OF = 20, 0.05


def with_labels(examples: Examples, fraud: bool) -> Examples:
    labels = examples.target if fraud else np.zeros(len(examples))
    if examples.drawn is not None:
        labels = np.where(examples.drawn, labels, np.nan)
    return replace(examples, columns={**examples.columns, _LABELS: labels})


@dataclass(frozen=True, eq=False)
class AgainstOthers(Relative):
    """Reads the rows of `with_labels`, and leaves each out of the median that it is set against."""

    axis: Levels
    # Rows with labels up to this one are in the medians.
    highest_label: int
    # For each slot of the axis: its median, and the two pairs of neighbours that a median of one row
    # fewer is taken from.
    medians: Floats
    middles: Floats

    def column(self, columns: Columns) -> Floats:
        values, slots = numbers(self.amount.column(columns)), self.axis.touches(columns)[0][0]
        # Without the row, the values from its own upwards each move down a place.
        first, second = (
            np.where(lower[slots] < values, lower[slots], upper[slots]) for lower, upper in self.middles
        )
        usual = np.where(
            numbers(columns[_LABELS]) <= self.highest_label, (first + second) / 2, self.medians[slots]
        )
        return quotients(values, np.maximum(usual, 0.0))


def relatives(
    amounts: Sequence[Plain | Ratio], categories: Sequence[Levels], columns: Columns
) -> Iterator[AgainstOthers]:
    """Each amount against its median in each level."""
    slots_of = [category.touches(columns)[0][0] for category in categories]
    labels = numbers(columns[_LABELS])
    for amount in amounts if categories else ():
        values = numbers(amount.column(columns))
        rising = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
        for category, slots in zip(categories, slots_of, strict=True):
            rows = rising[np.argsort(slots[rising].astype(np.min_scalar_type(category.size)), kind="stable")]
            frauds = rows[labels[rows] == 1]
            repeats = np.count_nonzero((np.diff(slots[frauds]) == 0) & (np.diff(values[frauds]) == 0))
            # An honest order's copy would stay in its median, and give its label away. Then every row counts.
            highest_label = int(repeats > _MOST_REPEATED * len(frauds))
            rows = rows[labels[rows] <= highest_label]
            yield _against_others(amount, category, highest_label, values[rows], slots[rows])


def _against_others(
    amount: Plain | Ratio, axis: Levels, highest_label: int, grouped: Floats, slots: Ints
) -> AgainstOthers:
    """`grouped` holds the values of each slot in turn, rising."""
    counts = np.bincount(slots, minlength=axis.size)
    starts = counts.cumsum() - counts
    padded: Floats = np.append(grouped, np.nan)
    is_level = np.arange(axis.size) > OTHER

    def ranked(ranks: Ints) -> Floats:
        places: Ints = np.where(is_level & (ranks >= 0) & (ranks < counts), starts + ranks, -1)
        return padded[places]

    medians = (ranked((counts - 1) // 2) + ranked(counts // 2)) / 2
    middles = np.array([(ranked(k), ranked(k + 1)) for k in ((counts - 2) // 2, (counts - 1) // 2)])
    middles[..., counts < 2] = np.nan
    is_large = counts > max(_MOST_LEFT_OUT_OF, _LARGEST_SHARE_LEFT_OUT_OF * len(grouped))
    middles = np.where(is_large, medians, middles)
    known = np.flatnonzero(medians > 0)
    levels = tuple(axis.levels[slot - OTHER - 1] for slot in known.tolist())
    usual = tuple(medians[known].tolist())
    return AgainstOthers(amount, axis.source.feature, levels, usual, axis, highest_label, medians, middles)


def as_served(block: Block) -> Block:
    """The block for new orders, which are set against whole medians."""
    axes = (
        Knots(Relative(s.amount, s.category, s.levels, s.usual), axis.knots)
        if isinstance(axis, Knots) and isinstance(s := axis.source, AgainstOthers)
        else axis
        for axis in block.axes
    )
    return replace(block, axes=tuple(axes))
