"""How good predictions are, with bootstrap intervals.

A measure takes predictions and truths, and gives a function of the rows' weights. A resample is
then only a new set of weights, and nothing is sorted twice.
"""

from collections.abc import Callable

import numpy as np

from app.core.columns import Floats

Weighed = Callable[[Floats], float]
Measure = Callable[[Floats, Floats], Weighed]

_RESAMPLES = 200
_SUREST = 1e-15


def mean_of(values: Floats) -> Weighed:
    return lambda weights: _share((values * weights).sum(), weights.sum())


def weighted_median(values: Floats, weights: Floats) -> float:
    return float(np.quantile(values, 0.5, weights=weights, method="inverted_cdf"))


def _share(part: float, whole: float) -> float:
    return float(part / whole) if whole else np.nan


def _by_score(scores: Floats, fraud: Floats) -> Callable[[Floats], tuple[Floats, Floats]]:
    """The weight of fraud and of good orders at each distinct score, highest score first."""
    ranks, good = np.unique(-scores, return_inverse=True)[1], 1 - fraud

    def summed(values: Floats) -> Floats:
        return np.bincount(ranks, values).astype(float, copy=False)

    return lambda weights: (summed(weights * fraud), summed(weights * good))


def auc(scores: Floats, fraud: Floats) -> Weighed:
    tally = _by_score(scores, fraud)

    def weighed(weights: Floats) -> float:
        bad, good = tally(weights)
        return _share((good * (np.cumsum(bad) - bad / 2)).sum(), bad.sum() * good.sum())

    return weighed


def average_precision(scores: Floats, fraud: Floats) -> Weighed:
    tally = _by_score(scores, fraud)

    def weighed(weights: Floats) -> float:
        bad, good = tally(weights)
        met = bad > 0
        return _share((bad[met] * np.cumsum(bad)[met] / np.cumsum(bad + good)[met]).sum(), bad.sum())

    return weighed


def log_loss(probabilities: Floats, fraud: Floats) -> Weighed:
    given_to_truth = np.where(fraud == 1, probabilities, 1 - probabilities)
    return mean_of(-np.log(np.maximum(given_to_truth, _SUREST)))


def precision(probabilities: Floats, fraud: Floats, threshold: float = 0.5) -> Weighed:
    return lambda weights: mean_of(fraud)(weights * (probabilities >= threshold))


def recall(probabilities: Floats, fraud: Floats, threshold: float = 0.5) -> Weighed:
    return lambda weights: mean_of((probabilities >= threshold).astype(float))(weights * fraud)


def mean_absolute_error(estimates: Floats, durations: Floats) -> Weighed:
    return mean_of(np.abs(estimates - durations))


def root_mean_squared_error(estimates: Floats, durations: Floats) -> Weighed:
    mean_square = mean_of(np.square(estimates - durations))
    return lambda weights: float(np.sqrt(mean_square(weights)))


def median_absolute_error(estimates: Floats, durations: Floats) -> Weighed:
    errors = np.abs(estimates - durations)
    order = errors.argsort()

    def weighed(weights: Floats) -> float:
        running = np.cumsum(weights[order])
        return float(errors[order[np.searchsorted(running, running[-1] / 2)]])

    return weighed


# What decides between two models. Log-loss rewards both ranking and calibration.
LOSSES: dict[str, tuple[str, Measure]] = {
    "fraud": ("log-loss", log_loss),
    "delivery": ("mean absolute error", mean_absolute_error),
}


def interval(weighed: Weighed, weights: Floats) -> tuple[float, float]:
    """The middle 95% of the figure over resamples of the rows."""
    random, count = np.random.default_rng(0), len(weights)
    draws = (np.bincount(random.integers(count, size=count), minlength=count) for _ in range(_RESAMPLES))
    low, high = np.nanquantile([weighed(weights * times) for times in draws], [0.025, 0.975])
    return float(low), float(high)
