"""Proposes crosses. Two matrix products give every pair of sources its rough score at once."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations

import numpy as np

from app.core.axes import Axis
from app.core.columns import Floats
from app.training.learning.priors import cross_kernel
from app.training.learning.screening import PATTERNS, Candidate, Screen, Singles, rough_score

_PATTERNS_PER_AXIS = 6


def cross_candidates(screen: Screen, axes: Sequence[Axis]) -> Iterator[Candidate]:
    if len(axes) < 2:
        return
    by_axis = [_patterns(axis, screen) for axis in axes]
    patterns = np.concatenate([values for values, _ in by_axis])
    starts = np.cumsum([0, *(len(values) for values, _ in by_axis[:-1])])
    squares = patterns**2 * np.sqrt(screen.curvatures).astype(np.float32)
    slopes = (patterns * screen.slopes.astype(np.float32)) @ patterns.T
    scores = rough_score(slopes.astype(float), (squares @ squares.T).astype(float), screen.variances[2])
    promise = np.add.reduceat(np.add.reduceat(scores, starts, axis=0), starts, axis=1)
    for i, j in combinations(range(len(axes)), 2):
        yield Candidate(
            (axes[i].source, axes[j].source), promise[i, j], partial(_products, *by_axis[i], *by_axis[j])
        )


def _patterns(axis: Axis, screen: Screen) -> tuple[Singles, Floats]:
    """The prior's likeliest uncorrelated shapes along this axis: their row values and variances."""
    touches = axis.touches(screen.columns)
    shares = screen.curvatures / screen.curvatures.sum()
    pairs = [
        np.bincount(i * axis.size + j, shares * u * v, axis.size**2) for i, u in touches for j, v in touches
    ]
    moments = np.sum(pairs, axis=0).reshape(axis.size, axis.size)
    kernel = cross_kernel(axis, moments.sum(axis=0))
    variances, directions = np.linalg.eigh(kernel)
    root = directions * np.sqrt(np.maximum(variances, 0.0))
    variances, directions = np.linalg.eigh(root.T @ moments @ root)
    count = int(np.clip((variances > 0.01 * variances[-1]).sum(), 1, _PATTERNS_PER_AXIS))
    shapes = (root @ directions[:, -count:]).T.astype(np.float32)
    by_touch = [shapes.take(slots, axis=1) * weights.astype(np.float32) for slots, weights in touches]
    return np.sum(by_touch, axis=0), variances[-count:]


def _products(down: Singles, down_variances: Floats, across: Singles, across_variances: Floats) -> Singles:
    likeliest = np.argsort(-np.outer(down_variances, across_variances), axis=None)[:PATTERNS]
    i, j = np.divmod(likeliest, len(across))
    return down[i] * across[j]
