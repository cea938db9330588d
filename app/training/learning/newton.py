"""Newton's method with a line search. For least squares its first step solves the normal equations.

X'WX costs far more than a gradient, so it may be kept for several steps. The steps between are
corrected by what the gradients have shown since (L-BFGS), which also makes up for the levels whose
X'WX is only a diagonal.
"""

from collections import deque
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from app.core.columns import Floats
from app.training.learning.hessian import Hessian
from app.training.learning.objective import Objective, Point

_SUFFICIENT_DECREASE = 1e-4
_MOST_HALVINGS = 40
_REMEMBERED_STEPS = 20


def minimise(
    objective: Objective,
    start: Floats,
    tolerance: float,
    *,
    hessian: Hessian | None = None,
    steps_per_gram: int | None = 1,
    most_steps: int = 200,
) -> Floats:
    """Stops once a further step promises less than `tolerance`. A given `hessian` stands in for the first."""
    point = objective.at(start, with_gram=hessian is None)
    history: deque[tuple[Floats, Floats]] = deque(maxlen=_REMEMBERED_STEPS)
    for count in range(1, most_steps + 1):
        if point.gram is not None:
            hessian = Hessian(point.gram, objective.penalty, objective.design.dense)
            history.clear()
        assert hessian is not None
        step = pinned_step(partial(_solve, hessian, history), point, objective.design.steps)
        decrement = -float(point.gradient @ step)
        if decrement / 2 <= tolerance:
            return point.weights + step
        reached = _line_search(
            objective, point, step, with_gram=bool(steps_per_gram and count % steps_per_gram == 0)
        )
        if reached is None:
            break
        moved, turned = reached.weights - point.weights, reached.gradient - point.gradient
        if moved @ turned > 0:
            history.append((moved, turned))
        point = reached
    return point.weights


def pinned_step(solve: Callable[[Floats], Floats], point: Point, pins: Floats) -> Floats:
    """The step to the minimum of the quadratic model, among weights with pins @ weights >= 0."""
    step = -solve(point.gradient)
    slack = pins @ (point.weights + step)
    if (slack >= 0).all():
        return step
    from scipy.optimize import nnls

    # The dual: minimise m' (P H⁻¹ P') m / 2 + m' slack over multipliers m >= 0.
    pushes = solve(pins.T)
    dual = pins @ pushes
    root = np.linalg.cholesky(dual + 1e-12 * np.diag(dual.diagonal()))
    multipliers = nnls(root.T, -np.linalg.solve(root, slack), maxiter=100 * len(slack))[0]
    push: Floats = pushes @ multipliers
    return step + push


def _solve(hessian: Hessian, history: Sequence[tuple[Floats, Floats]], vectors: Floats) -> Floats:
    """The two-loop recursion of L-BFGS, around the last X'WX."""
    shares = []
    for moved, turned in reversed(history):
        shares.append(moved @ vectors / (moved @ turned))
        vectors = vectors - np.multiply.outer(turned, shares[-1])
    solved = hessian.solve(vectors)
    for (moved, turned), share in zip(history, reversed(shares), strict=True):
        solved += np.multiply.outer(moved, share - turned @ solved / (moved @ turned))
    return solved


def _line_search(objective: Objective, point: Point, step: Floats, with_gram: bool) -> Point | None:
    """Halve the step until the loss falls. None means that rounding hides any further gain."""
    for _ in range(_MOST_HALVINGS):
        reached = objective.at(point.weights + step, with_gram)
        if reached.value <= point.value + _SUFFICIENT_DECREASE * float(point.gradient @ step):
            return reached
        step = step / 2
    return None
