"""Takes tables that were fitted to a sample on to the optimum for every row, in a few passes."""

from dataclasses import replace
from functools import partial

import numpy as np

from app.core.columns import Floats
from app.training.examples import Chunks, Examples, Sums
from app.training.learning.hessian import Hessian
from app.training.learning.losses import Loss
from app.training.learning.newton import minimise
from app.training.learning.objective import Batch, Gram, Objective, Streamed, gram_of
from app.training.learning.smoothing import Draft

# In units of log-likelihood: far less than the weights' own uncertainty.
_TOLERANCE = 1.0
_MOST_STEPS = 12


def polished(
    draft: Draft, sample: Examples, chances: tuple[float, float], rows: Examples, chunks: Chunks | None
) -> Draft:
    """`sample` was thinned from `rows` with these `chances`. `chunks`, if given, hold more rows still."""
    draft = replace(draft, intercept=draft.intercept - float(np.log(chances[1] / chances[0])))
    design, start = draft.design, draft.weights
    objective = Objective(design, Streamed(design, chunks or rows), draft.loss, draft.penalty())

    # X'WX over every row would cost more than all the rest, so the sample's is scaled up. A rare level
    # that the sample missed would then be overshot: there the true diagonal takes over.
    restored = replace(sample, weights=sample.weights / np.where(sample.target > 0, chances[1], chances[0]))
    batch = Batch.of(design, restored)
    sampled = gram_of(batch.matrix, batch.derivatives(draft.loss, start).curvature, design.dense)
    (diagonal,) = objective.rows.total(partial(_diagonal, draft.loss, start))
    sampled = sampled.times(diagonal[0] / sampled.diagonal[0])
    diagonal[design.dense] = np.maximum(sampled.diagonal, diagonal / 1.5)[design.dense]
    hessian = Hessian(Gram(sampled.dense, diagonal), objective.penalty, design.dense)
    weights = minimise(
        objective, start, _TOLERANCE, hessian=hessian, steps_per_gram=None, most_steps=_MOST_STEPS
    )
    return draft.with_weights(weights)


def _diagonal(loss: Loss, weights: Floats, batch: Batch) -> Sums:
    return (batch.derivatives(loss, weights).curvature @ batch.matrix.power(2),)
