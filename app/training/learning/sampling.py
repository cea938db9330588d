"""Which rows auto mode looks at, and how much each counts."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from app.core.columns import Floats, Ints
from app.training.examples import Chunks, Examples, Sums
from app.training.learning.drift import Recency, has_clock, with_clock
from app.training.learning.usual import with_labels

_HELD_OUT_ONE_IN = 5


@dataclass(frozen=True)
class Weighing:
    """Prepares rows for a fit. Weights are scaled to count rows, since shrinkage depends on that count.

    Each class is scaled alone, since weights often undo a sampling by class. That moves only the intercept.
    """

    fraud: bool
    # For targets of 0 and above 0.
    scales: tuple[float, float]
    clock: bool
    recency: Recency | None

    @classmethod
    def of(cls, examples: Examples, fraud: bool, half_life: float | None = None) -> Weighing:
        recency = (
            None if half_life is None or examples.times is None else Recency.over(examples.times, half_life)
        )
        unscaled = cls(fraud, (1.0, 1.0), has_clock(examples), recency)
        weights, positive = unscaled(examples).weights, examples.target > 0
        low, high = (weights[~positive], weights[positive]) if fraud else (weights, weights)
        return replace(unscaled, scales=(_row_scale(low), _row_scale(high)))

    @property
    def log_odds_shift(self) -> float:
        return float(np.log(self.scales[1] / self.scales[0]))

    def __call__(self, examples: Examples) -> Examples:
        weights = examples.weights * np.where(examples.target > 0, self.scales[1], self.scales[0])
        if self.recency is not None and examples.times is not None:
            weights *= self.recency.weights(examples.times)
        examples = with_labels(examples, self.fraud)
        return replace(with_clock(examples) if self.clock else examples, weights=weights)


def _row_scale(weights: Floats) -> float:
    """Brings the weights' sum to Kish's effective number of rows."""
    return float(weights.sum() / (weights @ weights)) if weights.any() else 1.0


@dataclass(frozen=True)
class WeighedChunks:
    chunks: Chunks
    weighing: Weighing

    def total(self, measure: Callable[[Examples], Sums]) -> Sums:
        return self.chunks.total(partial(_measure_weighed, self.weighing, measure))


def _measure_weighed(weighing: Weighing, measure: Callable[[Examples], Sums], chunk: Examples) -> Sums:
    return measure(weighing(chunk))


def thinned(examples: Examples, fraud: bool, most: int) -> tuple[Examples, tuple[float, float]]:
    """About `most` rows, sparing the rarer class. Also the chances of a target of 0, and above 0, to stay."""
    if len(examples) <= most:
        return examples, (1.0, 1.0)
    positive = examples.target > 0
    chances = (most / len(examples),) * 2
    if fraud:
        counts = np.maximum(np.bincount(positive, minlength=2), 1)
        low, high = np.minimum(max(most / 2, most - int(counts.min())) / counts, 1.0).tolist()
        chances = (low, high)
    stays = np.random.default_rng(0).random(len(examples)) < np.where(positive, chances[1], chances[0])
    return examples[stays], chances


def split(examples: Examples) -> tuple[Ints, Ints]:
    """Rows to fit, and a fifth to hold out: the latest, or else an even draw across the target's values."""
    rows = np.arange(len(examples))
    if has_clock(examples):
        held = rows >= len(rows) - len(rows) // _HELD_OUT_ONE_IN
    else:
        by_target = np.lexsort((np.random.default_rng(0).random(len(rows)), examples.target))
        held = np.argsort(by_target) % _HELD_OUT_ONE_IN == _HELD_OUT_ONE_IN // 2
    return rows[~held], rows[held]
