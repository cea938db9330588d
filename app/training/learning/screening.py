"""Says how much a candidate term would add to a draft, without fitting it.

Near the draft's weights the loss is that of a least-squares problem, whose rows are scaled by the root of
their curvature. There a candidate's Bayes factor has a closed form. It allows for the present terms moving
to make room: without that, correlated columns hide most of what a cross or ratio has to say.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from app.core.columns import Floats, Ints, take
from app.training.examples import Examples
from app.training.learning.declarations import Shape
from app.training.learning.hessian import Hessian
from app.training.learning.objective import Batch, Objective, slabs
from app.training.learning.smoothing import Draft

Singles = NDArray[np.float32]

# A candidate is described by this many patterns: row values whose weights are independent under its prior.
PATTERNS = 12
# Rows times candidates that get the exact test. A rough score decides which those are.
_BUDGET = 500_000
_FINALISTS = 50
_LEAST_EVIDENCE = 2.0
# Rows that together hold this share of the curvature, and are predicted well, are left out.
_NEGLIGIBLE = 0.005


@dataclass(frozen=True, eq=False)
class Candidate:
    shape: Shape
    # Ranks candidates roughly: see `rough_score`.
    promise: float
    patterns: Callable[[], Singles]


def rough_score(slopes: Floats, curvatures: Floats, variance: float) -> Floats:
    """The fall in loss that each weight would bring alone, under a prior of this variance."""
    return slopes**2 / (curvatures + 1 / variance) / 2


class Screen:
    def __init__(self, draft: Draft, examples: Examples) -> None:
        design, batch = draft.design, Batch.of(draft.design, examples)
        objective = Objective(design, batch, draft.loss, draft.penalty())
        point = objective.at(draft.weights, with_gram=True)
        assert point.gram is not None
        hessian = Hessian(point.gram, objective.penalty, design.dense)
        _, slopes, curvatures = batch.derivatives(draft.loss, draft.weights)

        self.rows = _telling_rows(curvatures + slopes**2)
        self.columns = take(examples.columns, self.rows)
        matrix, self.curvatures = batch.matrix[self.rows], curvatures[self.rows] + 1e-12
        roots = np.sqrt(self.curvatures)
        # The present terms can explain the part E E' z of any pattern z.
        self._explained = np.empty((len(self.rows), len(design.dense)), np.float32)
        for part in slabs(len(self.rows)):
            self._explained[part] = hessian.whitened(matrix[part]) * roots[part, None]
        self._roots = roots.astype(np.float32)
        # The slopes as they would be after one more Newton step, in the dense weights.
        gradient = hessian.whitened(csr_array(point.gradient[None]))[0].astype(np.float32)
        self.slopes: Floats = slopes[self.rows] - roots * (self._explained @ gradient)
        # Prior variances to try: from one that the rows can barely tell from zero, upwards.
        self.variances: Floats = 4 * 3.0 ** np.arange(9) / self.curvatures.sum()

    def best(self, candidates: Sequence[Candidate], curves: int, crosses: int) -> list[Shape]:
        """Chosen one at a time, each on what the ones before it leave unexplained, so no two are twins."""
        room, count = {1: curves, 2: crosses}, max(_BUDGET // len(self.rows) // 2, _FINALISTS)
        ranked = sorted(candidates, key=lambda candidate: -candidate.promise)
        ranked = [
            c for size in room if room[size] > 0 for c in [c for c in ranked if len(c.shape) == size][:count]
        ]
        if not ranked:
            return []
        patterns = np.zeros((len(ranked), PATTERNS, len(self.rows)), np.float32)
        for own, candidate in zip(patterns, ranked, strict=True):
            values = candidate.patterns()
            np.multiply(values, self._roots, out=own[: len(values)])
        pulls = (patterns @ (self.slopes / self._roots).astype(np.float32)).astype(float)
        precisions = _inner(patterns) - _overlaps(patterns, self._explained)

        chosen: list[Shape] = []
        explained = [self._explained]
        while ranked:
            scores = _evidence(pulls, precisions, self.variances)
            best, open_to = scores.max(axis=1), np.array([room[len(c.shape)] > 0 for c in ranked])
            order = [i for i in np.argsort(-best, kind="stable") if open_to[i] and best[i] > _LEAST_EVIDENCE][
                :_FINALISTS
            ]
            if not order:
                break
            winner, *rest = order
            chosen.append(ranked[winner].shape)
            room[len(chosen[-1])] -= 1
            # The winner joins the present terms.
            fresh = patterns[winner].T - sum(basis @ (patterns[winner] @ basis).T for basis in explained)
            strengths, directions = np.linalg.eigh(precisions[winner])
            root = directions / np.sqrt(
                np.maximum(strengths, 0) + 1 / self.variances[scores[winner].argmax()]
            )
            explained.append(fresh @ root.astype(np.float32))
            ranked, patterns = [ranked[i] for i in rest], patterns[rest]
            pulls = pulls[rest] - (patterns @ explained[-1]) @ (pulls[winner] @ root)
            precisions = precisions[rest] - _overlaps(patterns, explained[-1])
        return chosen


def _telling_rows(interest: Floats) -> Ints:
    order = np.argsort(interest, kind="stable")
    return np.sort(order[interest[order].cumsum() >= _NEGLIGIBLE * interest.sum()])


def _inner(stack: Singles) -> Floats:
    return np.asarray(stack @ stack.swapaxes(1, 2), np.float64)


def _overlaps(patterns: Singles, basis: Singles) -> Floats:
    """Z E E' Z' for each candidate's Z."""
    return _inner((patterns.reshape(-1, len(basis)) @ basis).reshape(len(patterns), PATTERNS, basis.shape[1]))


def _evidence(pulls: Floats, precisions: Floats, variances: Floats) -> Floats:
    """The log Bayes factor of each candidate at each prior variance."""
    strengths, directions = np.linalg.eigh(precisions)
    # Single precision leaves the weakest directions as noise.
    strengths = np.maximum(strengths, 1e-4 * np.abs(strengths).max(axis=1, keepdims=True) + 1e-12)
    spread = 1 + strengths[..., None] * variances
    squares = (pulls[:, None] @ directions)[:, 0, :, None] ** 2
    scores: Floats = (variances * squares / spread - np.log(spread)).sum(axis=1) / 2
    return scores
