"""Mini-batch gradient descent with a decaying rate. For logistic regression a row's gradient is (p - y)x.

Plain descent only hovers near the optimum. Two things bring it to the same weights as Newton's method:
the columns are whitened once, and each batch's gradient is corrected by its error at the start of the
epoch (SVRG). Chunks descend side by side and their moves are averaged, so an epoch is a sum like any other.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array

from app.core.columns import Floats
from app.training.examples import Sums
from app.training.learning.hessian import Hessian
from app.training.learning.losses import Loss
from app.training.learning.newton import pinned_step
from app.training.learning.objective import Batch, Objective, Point
from app.training.learning.recipe import Recipe

# The rate has halved after this many epochs.
_DECAY_EPOCHS = 200


def descend(objective: Objective, start: Floats, tolerance: float, recipe: Recipe) -> tuple[Floats, bool]:
    """The weights, and whether they settled before the epochs ran out."""
    point = objective.at(start, with_gram=True)
    assert point.gram is not None
    whitening = Hessian(point.gram, objective.penalty, objective.design.dense)
    total_weight = float(objective.rows.total(_weight)[0][0])
    pins, caution = objective.design.steps, 1.0
    for count in range(recipe.epochs):
        if -float(point.gradient @ pinned_step(whitening.solve, point, pins)) / 2 <= tolerance:
            return point.weights, True
        decay = caution / (1 + count / _DECAY_EPOCHS)
        epoch = _Epoch(
            objective.loss, objective.penalty, pins, whitening, point, total_weight, recipe, decay, count
        )
        with np.errstate(over="ignore", invalid="ignore"):
            reached = objective.at(point.weights + objective.rows.total(epoch)[0])
        # Near the optimum, rounding in the loss is larger than an epoch's gain.
        if reached.value <= point.value + 1e-13 * abs(point.value):
            point, caution = reached, min(1.0, caution * 1.1)
        else:
            caution /= 2
    return point.weights, False


def _weight(batch: Batch) -> Sums:
    return (batch.weights.sum(keepdims=True),)


@dataclass(frozen=True, eq=False)
class _Epoch:
    loss: Loss
    penalty: csr_array
    pins: Floats
    whitening: Hessian
    start: Point
    total_weight: float
    recipe: Recipe
    decay: float
    seed: int

    def __call__(self, chunk: Batch) -> Sums:
        """This chunk's share of the epoch's move."""
        rows, share = len(chunk.target), chunk.weights.sum() / self.total_weight
        if not share:
            return (np.zeros_like(self.start.weights),)
        batches = -(-rows // (self.recipe.batch_size or rows))
        rate = self.decay * (self.recipe.learning_rate or min(1.0, 4 / batches))
        weights = self.start.weights
        for picked in np.array_split(np.random.default_rng(self.seed).permutation(rows), batches):
            batch = chunk[picked]
            now, then = (batch.derivatives(self.loss, at).slope for at in (weights, self.start.weights))
            change = (now - then) @ batch.matrix * batches / share + self.penalty @ (
                weights - self.start.weights
            )
            gradient = rate * (self.start.gradient + change)
            if not np.isfinite(gradient).all():
                break
            weights = weights + pinned_step(
                self.whitening.solve, Point(weights, 0.0, gradient, None), self.pins
            )
        return (share * (weights - self.start.weights),)
