"""The softmax regression's objective and its fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from app.core.columns import Floats, Ints
from app.core.router import Table
from app.core.tokens import batches, tokenise
from app.training.support.design import Design, Vocabularies, unstacked, vocabularies_of
from app.training.support.lbfgs import Vector, minimise

DEFAULT_L2 = 0.15
# The right queue must lead by this much before the loss is content, as in a support vector machine.
# It is more accurate than the plain likelihood, and leaves scores too bold until they are calibrated.
MARGIN = 4.0
# The fit ends when the gradient's length, over the root of the number of messages, is below this.
_TOLERANCE = 0.04
_BATCH_CHARACTERS = 2_000_000


@dataclass(frozen=True, eq=False)
class Messages:
    texts: Sequence[str]
    # Each message's queue, as an index below `queue_count`.
    queues: Ints
    weights: Floats
    queue_count: int

    def __getitem__(self, rows: Ints) -> Messages:
        return Messages(
            [self.texts[row] for row in rows], self.queues[rows], self.weights[rows], self.queue_count
        )


@dataclass(frozen=True, eq=False)
class Fit:
    vocabularies: Vocabularies
    # The tables of `vocabularies.tabled`, stacked.
    weights: Table


@dataclass(frozen=True, eq=False)
class Objective:
    """The sum of each message's weighted loss, plus l2 / 2 times the sum of squared weights."""

    messages: Messages
    designs: list[tuple[slice, Design]]
    l2: float

    def __call__(self, point: Vector) -> tuple[float, Vector]:
        weights = point.reshape(-1, self.messages.queue_count)
        gradient = self.l2 * weights
        value = self.l2 / 2 * float(point @ point)
        for batch, design in self.designs:
            loss, residuals = _loss(
                design.times(weights), self.messages.queues[batch], self.messages.weights[batch]
            )
            value += loss
            design.add_transposed_times(residuals, gradient)
        return value, gradient.ravel()


def fit(messages: Messages, l2: float, start: Fit | None = None) -> Fit:
    texts = messages.texts
    runs = list(batches(texts, _BATCH_CHARACTERS))
    # Only one batch's tokens are held, so a file of several is tokenised twice.
    tokens = lru_cache(1)(lambda index: tokenise(texts[runs[index]]))
    vocabularies = vocabularies_of(map(tokens, range(len(runs))), messages.queue_count)
    designs = [(run, Design.of(tokens(index), vocabularies)) for index, run in enumerate(runs)]
    weights = np.zeros((sum(len(v.rarity) for v in vocabularies.tabled), messages.queue_count), np.float32)
    if start:
        _carry_over(start, Fit(vocabularies, weights))
    best = minimise(Objective(messages, designs, l2), weights.ravel(), _TOLERANCE * len(texts) ** 0.5)
    return Fit(vocabularies, best.reshape(weights.shape))


def _loss(scores: Table, queues: Ints, weights: Floats) -> tuple[float, Table]:
    """The loss, and its gradient in the scores: (p - y) times the row's weight. Overwrites `scores`."""
    right = np.arange(len(queues)), queues
    scores[right] -= MARGIN
    scores -= scores.max(axis=1, keepdims=True)
    right_scores = scores[right]
    raised = np.exp(scores, out=scores)
    totals = raised.sum(axis=1)
    raised *= (weights / totals).astype(np.float32)[:, None]
    raised[right] -= weights
    return float(weights @ (np.log(totals) - right_scores)), raised


def _carry_over(source: Fit, target: Fit) -> None:
    old, new = source.vocabularies.tabled, target.vocabularies.tabled
    tables = zip(old, new, unstacked(source.weights, old), unstacked(target.weights, new), strict=True)
    for was, now, old_table, new_table in tables:
        _, old_rows, new_rows = np.intersect1d(was.keys, now.keys, assume_unique=True, return_indices=True)
        new_table[new_rows] = old_table[old_rows]
