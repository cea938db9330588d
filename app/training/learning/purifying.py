"""Moves what a cross says of one source alone into that source's curve. No row's sum changes."""

from collections.abc import Sequence

import numpy as np

from app.core.columns import Floats
from app.core.terms import Cross
from app.training.examples import Examples
from app.training.learning.declarations import shape_key
from app.training.learning.design import Block, Design
from app.training.learning.drafting import resampled
from app.training.learning.objective import gram_of

# Keeps the two curves modest where the two sources are nearly the same.
_RIDGE = 1e-4


def purified(
    blocks: Sequence[Block], tables: Sequence[Floats], examples: Examples
) -> tuple[list[Block], list[Floats]]:
    """Curves first, then crosses. A source that had no curve gains one."""
    pairs = list(zip(blocks, tables, strict=True))
    curves = {shape_key(block.shape): (block, table) for block, table in pairs if len(block.axes) == 1}
    crosses = []
    for block, table in pairs:
        if len(block.axes) == 1:
            continue
        sides = [Block((axis,), np.arange(axis.size)) for axis in block.axes]
        down, across = _best_curves(sides, Cross(block.axes[0], block.axes[1], table), examples)
        crosses.append((block, table - down[:, None] - across))
        for side, moved in zip(sides, (down, across), strict=True):
            curve, values = curves.get(shape_key(side.shape), (side, np.zeros(len(moved))))
            curves[shape_key(side.shape)] = (curve, values + resampled(moved, side.axes[0], curve.axes[0]))
    pairs = [*curves.values(), *crosses]
    return [block for block, _ in pairs], [table for _, table in pairs]


def _best_curves(sides: Sequence[Block], cross: Cross, examples: Examples) -> list[Floats]:
    """The two curves whose sum is nearest to the cross, by least squares."""
    design = Design(sides, levels_in_full=0)
    matrix = design.matrix(examples.columns, len(examples))
    gram = gram_of(matrix, examples.weights, np.arange(design.size))
    ridge = np.diag(_RIDGE * gram.diagonal + 1e-9 * gram.diagonal[0])
    weights = np.linalg.solve(
        gram.dense + ridge, (examples.weights * cross.effects(examples.columns)) @ matrix
    )
    return [weights[span] for span in design.spans]
