"""From the solver's weights to terms that average zero over the training rows."""

from collections.abc import Sequence
from functools import partial, reduce
from math import prod

import numpy as np

from app.core.axes import MISSING, OTHER, Axis, Knots, Levels, Line, Touch
from app.core.columns import Bools, Floats
from app.core.terms import Cross, Curve, Term
from app.training.examples import Chunks, Examples, Sums
from app.training.learning.design import AT_ZERO, SLOPE, Block


def cell_masses(blocks: Sequence[Block], examples: Examples, chunks: Chunks | None) -> list[Floats]:
    """For each block, the table m for which (m * table).sum() is the term's average over the rows."""
    measure = partial(_masses, [block.axes for block in blocks])
    total, *masses = measure(examples) if chunks is None else chunks.total(measure)
    return [mass / total for mass in masses]


def _masses(tables: Sequence[tuple[Axis, ...]], examples: Examples) -> Sums:
    known: dict[Axis, list[Touch]] = {}
    masses = [examples.weights.sum(keepdims=True)]
    for axes in tables:
        touches: list[Touch] = [(np.zeros(len(examples), np.intp), examples.weights)]
        for axis in axes:
            if axis not in known:
                known[axis] = axis.touches(examples.columns)
            touches = [(i * axis.size + j, u * v) for i, u in touches for j, v in known[axis]]
        sizes = [axis.size for axis in axes]
        masses.append(np.sum([np.bincount(*touch, prod(sizes)) for touch in touches], axis=0).reshape(sizes))
    return tuple(masses)


def slot_shares(axes: tuple[Axis, ...], mass: Floats) -> list[Floats]:
    """For each axis, the share of rows in each slot. A line's rows count at its value-at-zero slot."""
    shares = mass * _levelled(axes)
    return [shares] if len(axes) == 1 else [shares.sum(axis=1), shares.sum(axis=0)]


def _levelled(axes: tuple[Axis, ...]) -> Bools:
    """The cells to which a constant is added to add it to the term: all but the slopes."""
    by_axis = [(np.arange(axis.size) != SLOPE) | (not isinstance(axis, Line)) for axis in axes]
    cells: Bools = reduce(np.multiply.outer, by_axis)
    return cells


def centred(
    intercept: float, blocks: Sequence[Block], tables: Sequence[Floats], masses: Sequence[Floats]
) -> tuple[float, tuple[Term, ...]]:
    """The baseline and the terms. What the rows never showed, such as a new level, has no effect."""
    terms: list[Term] = []
    for block, uncentred, mass in zip(blocks, tables, masses, strict=True):
        average = float((mass * uncentred).sum())
        intercept += average
        table = uncentred - average * _levelled(block.axes)
        for along, (axis, shares) in enumerate(zip(block.axes, slot_shares(block.axes, mass), strict=True)):
            np.moveaxis(table, along, 0)[_unseen(axis, shares)] = 0.0
        if block.direction:
            _hold_pin(block, table)
        terms.append(
            Curve(block.axes[0], table) if table.ndim == 1 else Cross(block.axes[0], block.axes[1], table)
        )
    return intercept, tuple(terms)


def _unseen(axis: Axis, shares: Floats) -> Bools:
    unseen: Bools = shares == 0
    if isinstance(axis, Levels):
        unseen[OTHER] = True
    else:
        unseen[MISSING + 1 :] = False
    return unseen


def _hold_pin(block: Block, table: Floats) -> None:
    """The solver meets a pin to within rounding. This makes it exact."""
    if isinstance(block.axes[0], Knots):
        table[AT_ZERO:] = block.direction * np.maximum.accumulate(block.direction * table[AT_ZERO:])
    elif block.direction * table[SLOPE] < 0:
        table[SLOPE] = 0.0
