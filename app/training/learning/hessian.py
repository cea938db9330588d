"""X'WX plus the penalty, factored."""

from functools import cached_property

import numpy as np
from scipy.linalg import blas, cho_solve, lapack
from scipy.sparse import csr_array

from app.core.columns import Floats, Ints
from app.training.learning.objective import Gram

_TINY = 1e-300


class Hessian:
    def __init__(self, gram: Gram, penalty: csr_array, dense: Ints) -> None:
        self._dense = dense
        self._diagonal: Floats = np.maximum(gram.diagonal + penalty.diagonal(), _TINY)
        if len(dense) < len(self._diagonal):
            penalty = penalty[dense][:, dense]
        self._factor = _cholesky(gram.dense + penalty.toarray(), self._diagonal[dense])

    def solve(self, vectors: Floats) -> Floats:
        """H⁻¹ times a vector, or times each column of a matrix."""
        solved: Floats = (vectors.T / self._diagonal).T
        solved[self._dense] = cho_solve((self._factor, True), vectors[self._dense], check_finite=False)
        return solved

    def whitened(self, rows: csr_array) -> Floats:
        """E with E E' = X H⁻¹ X', over the dense weights."""
        whitened: Floats = blas.dtrmm(
            1.0, self._inverse_factor, rows[:, self._dense].toarray().T, lower=True
        ).T
        return whitened

    @cached_property
    def _inverse_factor(self) -> Floats:
        inverse: Floats = lapack.dtrtri(self._factor, lower=True)[0]
        return inverse

    @cached_property
    def _inverse(self) -> Floats:
        """Only the lower triangle is filled."""
        inverse: Floats = lapack.dpotri(self._factor, lower=True)[0]
        return inverse

    @cached_property
    def variances(self) -> Floats:
        """The diagonal of H⁻¹."""
        variances = 1 / self._diagonal
        variances[self._dense] = self._inverse.diagonal()
        return variances

    def covariance(self, span: slice) -> Floats:
        """The block of H⁻¹ for a run of dense weights."""
        start = int(np.searchsorted(self._dense, span.start))
        within = slice(start, start + span.stop - span.start)
        lower = self._inverse[within, within]
        covariance: Floats = lower + lower.T - np.diag(lower.diagonal())
        return covariance


def _cholesky(matrix: Floats, diagonal: Floats) -> Floats:
    """Rounding can leave a nearly singular matrix indefinite. Damping changes the steps, not the optimum."""
    for damping in 10.0 ** np.arange(-13, 1, 2):
        np.fill_diagonal(matrix, diagonal * (1 + damping))
        factor: Floats
        factor, failed = lapack.dpotrf(matrix.T, lower=True)
        if not failed:
            return factor
    raise FloatingPointError("X'WX is not finite")
