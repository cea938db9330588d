"""Averages a fraud model with its own simpler self: the same rows, without the ratios and crosses it found.

Where a ratio or cross all but decides the answer, the columns beside it are left with little to learn from.
The simpler fit has had to use them, and ranks the cases that the ratio or cross misses.
"""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from app.core.columns import Floats
from app.core.links import answers
from app.training.examples import Examples
from app.training.learning.declarations import Shape, shape_key
from app.training.learning.design import Block, Design
from app.training.learning.losses import LogLoss
from app.training.learning.newton import minimise
from app.training.learning.objective import Batch, Objective
from app.training.learning.smoothing import Draft, smooth

_SIMPLER_SHARE = 0.25


def hedged(draft: Draft, given: Iterable[Shape], rows: Examples) -> Draft:
    """`given` are the shapes that were there before the search."""
    keys = set(map(shape_key, given))
    parts = tuple(part for part in draft.parts if shape_key(part.block.shape) in keys)
    if len(parts) == len(draft.parts):
        return draft
    simpler = smooth(replace(draft, parts=parts), rows, turns=2).draft
    own = {part.block: part.weights for part in simpler.parts}
    theirs = np.concatenate([[simpler.intercept], *(own.get(p.block, 0 * p.weights) for p in draft.parts)])
    average = (1 - _SIMPLER_SHARE) * draft.weights + _SIMPLER_SHARE * theirs
    batch = Batch.of(draft.design, rows)
    shift, scale = _nearest_line(batch.matrix @ average, batch.matrix @ draft.weights, rows.weights)
    weights = scale * average
    weights[0] += shift
    return draft.with_weights(weights)


def _nearest_line(totals: Floats, aims: Floats, weights: Floats) -> Floats:
    """The shift and scale that bring the probabilities of `totals` nearest to those of `aims`.

    An average is less sure of itself than the full fit is, and without this would be poorly calibrated.
    """
    design = Design([Block((), np.arange(1))], levels_in_full=0)
    matrix = csr_array(np.column_stack([np.ones(len(totals)), totals]))
    rows = Batch(matrix, answers("logit", aims), weights, None)
    return minimise(Objective(design, rows, LogLoss(), csr_array((2, 2))), np.array([0.0, 1.0]), 1e-9)
