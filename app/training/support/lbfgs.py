"""L-BFGS in single precision.

With millions of weights the time goes into passes over the weight vector. SciPy's L-BFGS-B works in
double precision and handles bounds, so it makes several times as many.
"""

from collections import deque
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg.blas import saxpy

Vector = NDArray[np.float32]
Objective = Callable[[Vector], tuple[float, Vector]]

_MEMORY = 4
_MOST_STEPS = 200
_MOST_HALVINGS = 20
_SUFFICIENT_DECREASE = 1e-4


class _Step(NamedTuple):
    moved: Vector
    # The change of the gradient over the step, and its product with the step.
    turned: Vector
    curvature: float


def minimise(objective: Objective, start: Vector, small_gradient: float) -> Vector:
    """`objective` is convex and gives its value and gradient. Stops once the gradient's length is small."""
    point, history = start, deque[_Step](maxlen=_MEMORY)
    value, gradient = objective(point)
    for _ in range(_MOST_STEPS):
        if np.linalg.norm(gradient) <= small_gradient:
            break
        step = _direction(gradient, history)
        for _ in range(_MOST_HALVINGS):
            trial = point + step
            new_value, new_gradient = objective(trial)
            if new_value <= value + _SUFFICIENT_DECREASE * float(gradient @ step):
                break
            step *= 0.5
        else:
            break  # Single precision can tell no lower point.
        turned = new_gradient - gradient
        if (curvature := float(step @ turned)) > 0:
            history.append(_Step(step, turned, curvature))
        point, value, gradient = trial, new_value, new_gradient
    return point


def _direction(gradient: Vector, history: deque[_Step]) -> Vector:
    """The two-loop recursion: minus the gradient, times the inverse Hessian that the last steps imply."""
    direction = -gradient
    if not history:
        return direction / np.linalg.norm(gradient)
    shares = []
    for moved, turned, curvature in reversed(history):
        shares.append(float(moved @ direction) / curvature)
        direction = saxpy(turned, direction, a=-shares[-1])
    direction *= history[-1].curvature / float(history[-1].turned @ history[-1].turned)
    for (moved, turned, curvature), share in zip(history, reversed(shares), strict=True):
        direction = saxpy(moved, direction, a=share - float(turned @ direction) / curvature)
    return direction
