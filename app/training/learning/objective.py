"""The penalised loss of a design, known only through sums over rows: the loss, X'g and X'WX."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple, Protocol

import numpy as np
from scipy.sparse import csr_array

from app.core.columns import Bools, Floats, Ints
from app.training.examples import Chunks, Examples, Sums
from app.training.learning.design import Design
from app.training.learning.losses import Derivatives, Loss
from app.training.spool import add_up, in_threads

# Rows laid out at once: as a sparse batch, and as a dense slab of it.
_BATCH_ROWS = 32_768
_SLAB_ROWS = 2048
# Dense multiplication does about this many products in the time of one sparse product.
_DENSE_ADVANTAGE = 200


@dataclass(frozen=True, eq=False)
class Batch:
    matrix: csr_array
    target: Floats
    weights: Floats
    arrived: Bools | None

    @classmethod
    def of(cls, design: Design, examples: Examples) -> Batch:
        matrix = design.matrix(examples.columns, len(examples))
        return cls(matrix, examples.target, examples.weights, examples.arrived)

    def __getitem__(self, rows: Ints | slice) -> Batch:
        arrived = None if self.arrived is None else self.arrived[rows]
        return Batch(self.matrix[rows], self.target[rows], self.weights[rows], arrived)

    def total(self, measure: Callable[[Batch], Sums]) -> Sums:
        return measure(self)

    def derivatives(self, loss: Loss, weights: Floats) -> Derivatives:
        by_row = loss.at(self.matrix @ weights, self.target, self.arrived)
        return Derivatives(*(self.weights * part for part in by_row))


class Rows(Protocol):
    """A `Batch` held in memory, or chunks that are turned into batches on each pass."""

    def total(self, measure: Callable[[Batch], Sums]) -> Sums: ...


@dataclass(frozen=True)
class Streamed:
    design: Design
    rows: Chunks | Examples

    def total(self, measure: Callable[[Batch], Sums]) -> Sums:
        measure_chunk = partial(_measure_chunk, self.design, measure)
        return measure_chunk(self.rows) if isinstance(self.rows, Examples) else self.rows.total(measure_chunk)


def _measure_chunk(design: Design, measure: Callable[[Batch], Sums], chunk: Examples) -> Sums:
    starts = range(0, max(len(chunk), 1), _BATCH_ROWS)  # An empty chunk has sums too.
    return add_up(measure(Batch.of(design, chunk[start : start + _BATCH_ROWS])) for start in starts)


class Gram(NamedTuple):
    """X'WX: in full for the design's dense weights, and its diagonal for all."""

    dense: Floats
    diagonal: Floats

    def times(self, factor: float) -> Gram:
        return Gram(self.dense * factor, self.diagonal * factor)


class Point(NamedTuple):
    weights: Floats
    value: float
    gradient: Floats
    gram: Gram | None


@dataclass(frozen=True, eq=False)
class Objective:
    """loss + weights' penalty weights / 2"""

    design: Design
    rows: Rows
    loss: Loss
    penalty: csr_array

    def at(self, weights: Floats, with_gram: bool = False) -> Point:
        """One pass over the rows."""
        dense = self.design.dense if with_gram else None
        loss, gradient, *gram = self.rows.total(partial(_sums, self.loss, weights, dense))
        pull = self.penalty @ weights
        return Point(
            weights, float(loss[0] + weights @ pull / 2), gradient + pull, Gram(*gram) if gram else None
        )


def _sums(loss: Loss, weights: Floats, dense: Ints | None, batch: Batch) -> Sums:
    values, slopes, curvatures = batch.derivatives(loss, weights)
    sums = (values.sum(keepdims=True), slopes @ batch.matrix)
    return sums if dense is None else (*sums, *gram_of(batch.matrix, curvatures, dense))


def gram_of(matrix: csr_array, curvatures: Floats, dense: Ints) -> Gram:
    if len(dense) == matrix.shape[1]:
        gram = _weighted_square(matrix, np.sqrt(curvatures))
        return Gram(gram, gram.diagonal().copy())
    squares = csr_array((matrix.data**2, matrix.indices, matrix.indptr), shape=matrix.shape)
    return Gram(_weighted_square(matrix[:, dense], np.sqrt(curvatures)), curvatures @ squares)


def _weighted_square(matrix: csr_array, roots: Floats) -> Floats:
    rows, size = matrix.shape
    gram: Floats = np.zeros((size, size))
    if _DENSE_ADVANTAGE * matrix.nnz**2 < (rows * size) ** 2:
        rooted = _scaled(matrix, roots)
        gram += (rooted.T @ rooted).toarray()
        return gram

    def square(part: slice) -> Floats:
        slab = _scaled(matrix[part], roots[part]).toarray()
        product: Floats = slab.T @ slab
        return product

    # The squares are added in order, so the sum is the same on any number of cores.
    for part in in_threads(square, slabs(rows)):
        gram += part
    return gram


def slabs(rows: int) -> Iterator[slice]:
    return (slice(start, start + _SLAB_ROWS) for start in range(0, rows, _SLAB_ROWS))


def _scaled(matrix: csr_array, by_row: Floats) -> csr_array:
    data = matrix.data * np.repeat(by_row, np.diff(matrix.indptr))
    return csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape)
